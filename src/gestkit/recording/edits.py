"""Relabelling, deleting and restoring takes. At no moment does the manifest list a file that is not there."""

import json
import math
import os
import shutil
import time
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from gestkit.datasets import manifest
from gestkit.datasets.manifest import Row
from gestkit.files import atomic
from gestkit.recording import sheet
from gestkit.recording.sheet import Cells
from gestkit.recording.shelf import Shelf, ending_of, next_take
from gestkit.sources import SUFFIXES

Key = tuple[str, float]
"""A take's path within its data set, and its start."""

ROWS = ".rows.json"
"""In each of the trash's folders: the rows that were deleted."""


def relative(root: Path, path: Path) -> str:
    return Path(os.path.relpath(path, root)).as_posix()


def relabel(shelf: Shelf, keys: Collection[Key], label: str) -> None:
    """A take that is a file of its own in its label's folder moves to the new label's. Any other stays in place."""
    root, moved = shelf.root, []
    with shelf.listing() as listing:
        uses = Counter(root / relative(root, row.path) for row in manifest.read(listing))

        def change(row: Row, cells: Cells) -> Cells:
            if (relative(root, row.path), row.start) not in keys or row.label == label:
                return cells
            old = root / relative(root, row.path)
            # The file of a stretch may also be that of deleted ones, which must find it when they are restored.
            is_shared = uses[old] > 1 or row.start > 0 or row.end < math.inf
            if is_shared or old.parent != root / row.label or not _stands_alone(old):
                return cells | {"label": label}
            new = _vacant(root / label / old.name, old, uses)
            with old.open("rb") as source, atomic(new) as copy:
                shutil.copyfileobj(source, copy)
            moved.append(old)
            return cells | {"label": label, "path": relative(root, new)}

        sheet.rewrite(listing, change)
        for path in moved:
            path.unlink()
    _prune(root, moved)


def delete(shelf: Shelf, keys: Collection[Key], trash: Path) -> None:
    """Move takes to a new folder in `trash`. A recording that other takes share stays."""
    root, rows, folder = shelf.root, [], trash / str(time.time_ns())
    with shelf.listing() as listing:

        def change(row: Row, cells: Cells) -> Cells | None:
            if (relative(root, row.path), row.start) not in keys:
                return cells
            rows.append(cells | {"path": relative(root, row.path)})
            return None

        sheet.rewrite(listing, change)
        with atomic(folder / ROWS) as file:
            file.write(json.dumps(rows).encode())
        unused = {row["path"] for row in rows} - {relative(root, row.path) for row in manifest.read(listing)}
        for path in unused:
            if (root / path).exists():
                _move(root / path, folder / path)
    _prune(root, (root / path for path in unused))


def deletions(trash: Path) -> list[Path]:
    """The folders that `delete` made, the latest last."""
    return sorted(rows.parent for rows in trash.glob(f"*/{ROWS}"))


def deleted_rows(folder: Path) -> list[Cells]:
    return json.loads((folder / ROWS).read_bytes())


def restore(shelf: Shelf, folder: Path) -> None:
    """Put back what one of the `deletions` holds. A take whose name has been taken since gets the next number."""
    root, rows, places = shelf.root, deleted_rows(folder), {}
    with shelf.listing() as listing:
        listed = {root / relative(root, row.path) for row in manifest.read(listing)}
        for path in dict.fromkeys(row["path"] for row in rows):
            if (folder / path).exists():
                place = _vacant(root / path, folder / path, listed)
                _move(folder / path, place)
                places[path] = relative(root, place)
            elif (root / path).exists():
                places[path] = path
        sheet.extend(listing, [row | {"path": places[row["path"]]} for row in rows if row["path"] in places])
        shutil.rmtree(folder)


def _stands_alone(path: Path) -> bool:
    """Other formats may keep their settings in a file beside them."""
    return path.is_file() and SUFFIXES.get(path.suffix.lower()) in ("wav", "video", "image")


def _vacant(wanted: Path, recording: Path, listed: Collection[Path]) -> Path:
    is_free = not os.path.lexists(wanted) and wanted not in listed
    return wanted if is_free else next_take(wanted.parent, ending_of(recording), listed)


def _move(old: Path, new: Path) -> None:
    new.parent.mkdir(parents=True, exist_ok=True)
    old.rename(new)


def _prune(root: Path, gone: Iterable[Path]) -> None:
    for folder in {path.parent for path in gone} - {root}:
        if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
            folder.rmdir()
