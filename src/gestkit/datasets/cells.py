"""A manifest's numbers and paths, as other locales and other systems write them."""

import os
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

EMPTY = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null"}
AMBIGUOUS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
GROUPED = re.compile(r"[1-9]\d{0,2}([.,' ])\d{3}(?:\1\d{3})*(?:(?!\1)[.,](\d*))?")
CLOCK = re.compile(r"(\d+:){1,2}[0-5]\d([.,]\d+)?")


def spelling(name: str) -> str:
    """What two spellings of one label, person or file name have in common."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def decimal_marks(cells: Iterable[str], separator: str) -> set[str]:
    """The decimal marks that `cells` show beyond doubt, or else those that go with the separator."""
    clear = (re.search(r"([.,])\d+$", cell) for cell in cells if not AMBIGUOUS.fullmatch(cell))
    return {match[1] for match in clear if match} or {".", "," if separator == ";" else "."}


def number(cell: str, unit: str, marks: set[str]) -> float | None:
    """The value of `cell`, which may end in `unit`. A ValueError holds the remedy."""
    if (text := spelling(cell)) in EMPTY:
        return None
    text = text.removesuffix(unit).strip()
    if match := AMBIGUOUS.fullmatch(text):
        if match[1] not in marks:
            whole, fraction = text.split(match[1])
            small = f"{text}0" if fraction[-1] != "0" else text.rstrip("0").rstrip(match[1])
            raise ValueError(f"Write {whole}{fraction} or {small}, whichever is meant")
    elif match := GROUPED.fullmatch(text):
        text = text.replace(match[1], "")
    parts = text.split(":") if unit == "s" and CLOCK.fullmatch(text) else [text]
    try:
        value = sum(float(part.replace(",", ".")) * 60**place for place, part in enumerate(reversed(parts)))
    except ValueError:
        value = -1
    if not value >= 0:
        raise ValueError("Give a number, zero or more")
    return value


class Finder:
    """Finds what a manifest in `folder` names, whichever system wrote it. Each folder is listed once."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._listings = folder, dict[Path, dict[str, list[str]]]()

    def __call__(self, cell: str) -> Path:
        """The path as it is written if that exists or nothing does, and otherwise in its spelling on this disk."""
        written = self._folder / (text := cell.replace("\\", "/"))
        if os.path.lexists(written):
            return written
        parts = text.split("/")
        if re.match(r"/|[A-Za-z]:/", text):
            # In a data set that has been moved, what follows the name of its folder still holds.
            home = spelling(Path(os.path.normpath(self._folder.absolute())).name)
            if not (starts := [index + 1 for index, part in enumerate(parts) if spelling(part) == home]):
                return written
            parts = parts[starts[-1] :]
        path = self._folder
        for part in parts:
            names = [part] if os.path.lexists(path / part) else self._listing(path).get(spelling(part), [])
            if len(names) != 1:
                return written
            path /= names[0]
        return path

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._listings:
            names = self._listings[folder] = {}
            for child in folder.iterdir() if os.path.isdir(folder) else ():  # noqa: PTH112 - never raises
                names.setdefault(spelling(child.name), []).append(child.name)
        return self._listings[folder]
