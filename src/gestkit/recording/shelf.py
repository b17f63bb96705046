"""A data set's folder, to which whole takes are added one at a time, by any number of recorders."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from filelock import FileLock

from gestkit.datasets import folders, layouts, manifest
from gestkit.errors import DatasetError
from gestkit.recording import sheet
from gestkit.recording.names import MANIFEST, is_formula
from gestkit.sources.names import stream_of
from gestkit.types import Hints, Take


class Shelf:
    def __init__(self, root: Path, labels: list[str]) -> None:
        """Whatever would stop a take from being added is an error now, before anyone has made a gesture."""
        self.root = root
        for folder in root, *(root / label for label in labels):
            if folder.exists() and not folder.is_dir():
                raise DatasetError(folder, "is not a folder", "Move it, or choose another name")
        if root.is_dir():
            if layouts.find(root):
                raise DatasetError(root, "holds a public data set, whose takes are fixed", "Choose another folder")
            self._survey()

    @contextmanager
    def draft(self, ending: str) -> Iterator[Path]:
        """Where to write a take. It is hidden, so that what a kill leaves of it is no part of the data set."""
        self.root.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".recording-", dir=self.root) as folder:
            yield Path(folder) / f"take{ending}"

    def add(self, draft: Path, label: str, person: str) -> Path:
        """Give a finished `draft` the next number in its label's folder, and then list it."""
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        with self._lock:
            listing, listed, rows = self._survey()
            path = next_take(self.root / label, draft.name.removeprefix("take"), listed)
            path.parent.mkdir(exist_ok=True)
            draft.rename(path)
            sheet.extend(listing, [*rows, self._row(Take(path, label, (), person))])
        return path

    @contextmanager
    def listing(self) -> Iterator[Path]:
        """The manifest, made if need be, to edit while other recorders wait."""
        with self._lock:
            listing, _, rows = self._survey()
            if not listing.exists():
                sheet.extend(listing, rows)
            yield listing

    @property
    def _lock(self) -> FileLock:
        return FileLock(self.root / ".recording.lock")

    def _survey(self) -> tuple[Path, list[Path], list[dict[str, str]]]:
        """The manifest, the paths that it lists, and if it is yet to be made, rows for the takes already here."""
        for child in self.root.iterdir():
            if child.name.casefold() == MANIFEST:
                return child, [row.path for row in manifest.read(child)], []
        return self.root / MANIFEST, [], [self._row(take) for take in folders.find(self.root, Hints())]

    def _row(self, take: Take) -> dict[str, str]:
        path = Path(os.path.relpath(take.path, self.root)).as_posix()
        cells = {"path": path, "label": take.label, "person": take.person, "split": take.split}
        for clip in take.clips[:1]:
            numbers = {"start": clip.start, "end": clip.end, "rate": clip.hints.rate}
            cells |= {name: repr(number) for name, number in numbers.items() if number and number < np.inf}
        row = {name: cell for name, cell in cells.items() if cell}
        if any(is_formula(cell) or not cell.isprintable() or cell.startswith("#") for cell in row.values()):
            raise DatasetError(take.path, "has a name that is not safe in a manifest", "Rename it or its folder")
        return row


def next_take(folder: Path, ending: str, listed: Iterable[Path]) -> Path:
    """The next number in `folder`. One that is `listed` stays taken after its file is deleted."""
    taken = [*folder.glob("*"), *(path for path in listed if path.parent.name.casefold() == folder.name.casefold())]
    numbers = (int(match[1]) for path in taken if (match := re.match(r"take-(\d+)", path.name.casefold())))
    return folder / f"take-{max(numbers, default=0) + 1:03}{ending}"


def ending_of(path: Path) -> str:
    """What the name of a recording says about it, and so must keep when it is numbered."""
    stream = stream_of(path)
    return (f"-{stream}" if stream else "") + ("" if path.is_dir() else path.suffix.lower())
