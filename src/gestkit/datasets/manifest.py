"""manifest.csv, as spreadsheets and people save it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gestkit.datasets.cells import EMPTY, Finder, decimal_marks, number, spelling
from gestkit.errors import DatasetError
from gestkit.files import read_text
from gestkit.progress import log
from gestkit.types import Split

COLUMNS = ("path", "label", "person", "split", "start", "end", "rate")
UNITS = {"start": "s", "end": "s", "rate": "hz"}
UNIT_NAMES = {"s": {"s", "sec", "secs", "second", "seconds"}, "hz": {"hz", "fps", "1/s"}}
LOOKALIKES = {
    "person": r"subject|participant|user|person",
    "split": r"split|subset",
    "start": r"start|begin|onset",
    "end": r"\bend|_end|stop",
}
"""Columns that are not read, but that someone may have meant as these."""
SUFFIXES = ".csv", ".tsv", ".txt"
MAX_BYTES = 64 << 20
SPLITS: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
    "testing": "test",
}


@dataclass(frozen=True)
class Row:
    path: Path
    label: str
    person: str | None
    split: Split | None
    start: float
    end: float
    rate: float | None


Cells = dict[str, str]


def is_manifest(path: Path) -> bool:
    """Whether `path` is a list of takes, and not a table of samples or notes. Only its start is read."""
    if path.suffix.lower() not in SUFFIXES or not path.is_file():
        return False
    with path.open("rb") as file:
        lines = file.read(1 << 14).replace(b"\0", b"").lower().splitlines()
    words = (set(re.split(rb"[^a-z_]*[,;\t|][^a-z_]*|^[^a-z_]+|[^a-z_]+$", line[:1000])) for line in lines)
    return "manifest" in path.stem.casefold() or any({b"path", b"label"} <= line for line in words)


def read(path: Path) -> list[Row]:
    """Every row, with paths relative to the manifest's folder."""
    if path.stat().st_size > MAX_BYTES:
        raise DatasetError(path, f"is over the limit of {MAX_BYTES >> 20} MB for a manifest", "Split the data set")
    text, _ = read_text(path)
    separator, header, rows = table(path, text)
    _check_header(path, header, rows[0][1])
    is_ended = text.endswith(("\n", "\r"))
    records = list(_records(path, header, rows, is_ended))
    if not records:
        raise DatasetError(path, "lists no takes", "Add a line for each, or remove the file")
    if not is_ended:
        _warn_of_cut_value(path, header[-1], [cells for _, cells in records])
    marks = decimal_marks((cells.get(name, "") for _, cells in records for name in UNITS), separator)
    finder = Finder(path.parent)
    return [_row(f"{path}, line {line}", cells, finder, marks) for line, cells in records]


def table(path: Path, text: str) -> tuple[str, list[str], list[tuple[int, list[str]]]]:
    """The separator that reveals a header, its names, and the rows from that header on, with their line numbers."""
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        except csv.Error as error:
            raise DatasetError(path, f"is not CSV ({error})", "Check its quotes") from error
        for index, (_, cells) in enumerate(rows):
            if {"path", "label"} <= set(header := names(cells)):
                return separator, header, rows[index:]
    raise DatasetError(path, "has no header with the columns path and label", "Add the line: path,label")


def names(cells: list[str]) -> list[str]:
    """Column names, without case or a unit such as (s)."""
    return [name for name, _ in _columns(cells)]


def _columns(cells: list[str]) -> list[tuple[str, str]]:
    """Each one's name and unit. Beside a start in seconds, start_frame is just another column."""
    pairs = list(map(_name_and_unit, cells))
    usable = {name for name, unit in pairs if _is_usable(name, unit)}
    return [
        (f"{name} ({unit})", "") if name in usable and not _is_usable(name, unit) else (name, unit)
        for name, unit in pairs
    ]


def _is_usable(name: str, unit: str) -> bool:
    return not unit or unit in UNIT_NAMES[UNITS[name]]


def _name_and_unit(cell: str) -> tuple[str, str]:
    text = spelling(cell).lstrip("\N{BOM}")  # Joined files have a mark before each header.
    match = re.fullmatch(r"(start|end|rate)(?: ?[(\[](.+)[)\]]|[_ /](m?s|secs?|seconds|k?hz|fps|frames?))", text)
    return (match[1], match[2] or match[3]) if match else (text, "")


def _check_header(path: Path, header: list[str], cells: list[str]) -> None:
    for name in COLUMNS:
        if header.count(name) > 1:
            raise DatasetError(path, f"has two columns called {name}", "Remove one")
    _check_units(path, dict(_columns(cells)))
    for name, pattern in LOOKALIKES.items():
        if name not in header and (other := next((cell for cell in header if re.search(pattern, cell)), None)):
            log.warning(f"{path}: the column {other!r} is not read. If it is the {name}, call it {name}")


def _check_units(path: Path, units: Cells) -> None:
    for name, wanted in UNITS.items():
        if (unit := spelling(units.get(name, "")).strip("()[]")) not in EMPTY | UNIT_NAMES[wanted]:
            raise DatasetError(path, f"gives its {name} in {unit!r}", "Give times in seconds, and rates in hertz")


def _records(
    path: Path, header: list[str], rows: list[tuple[int, list[str]]], is_ended: bool
) -> Iterator[tuple[int, Cells]]:
    filled = [(line, cells) for line, cells in rows if any(cells) and names(cells) != header]
    for line, cells in filled:
        if cells[0].startswith("# "):
            continue
        if any(cells[len(header) :]):
            remedy = "Put quotes around any value that holds the separator"
            raise DatasetError(f"{path}, line {line}", "has more values than the header has names", remedy)
        if len(cells) < len(header) and line == rows[-1][0] and not is_ended:
            raise DatasetError(f"{path}, line {line}", "is cut off", "Complete or remove the line")
        record = dict(zip(header, cells, strict=False))
        if line == filled[0][0] and _is_units(record):
            _check_units(path, record)
        else:
            yield line, record


def _is_units(cells: Cells) -> bool:
    """Whether the row under the header has words where its numbers would be, and no file."""
    units = [cells[name] for name in UNITS if cells.get(name)]
    has_file = re.search(r"\w[./\\]\w", cells.get("path", ""))
    return bool(units) and not has_file and not any(re.search(r"\d(?!/s)", unit) for unit in units)


def _warn_of_cut_value(path: Path, name: str, records: list[Cells]) -> None:
    """A file with no last line end may stop inside its last value, which would make a new label or person."""
    counts, last = Counter(cells.get(name, "") for cells in records), records[-1].get(name, "")
    whole = [value for value in counts if value != last and value.startswith(last)]
    if name in ("label", "person") and last and counts[last] == 1 and whole:
        log.warning(f"{path}: its last line may be cut off, as its {name} {last!r} is the start of {whole[0]!r}")


def _row(where: str, cells: Cells, finder: Finder, marks: set[str]) -> Row:
    def value(name: str) -> float | None:
        try:
            return number(cells.get(name, ""), UNITS[name], marks)
        except ValueError as remedy:
            raise DatasetError(where, f"its {name} is {cells[name][:40]!r}", str(remedy)) from None

    for name in ("path", "label"):
        if not cells.get(name):
            raise DatasetError(where, f"has no {name}", "Fill it in, or remove the line")
    for name in COLUMNS:
        if re.search(r"[\0-\x1f]", cells.get(name, "")):
            cause = f"its {name} holds a line break or a control character ({cells[name][:40]!r})"
            raise DatasetError(where, cause, "Remove it, or close the quote before it")
    split = spelling(cells.get("split", ""))
    if split not in EMPTY and split not in SPLITS:
        raise DatasetError(where, f"its split is {cells['split'][:40]!r}", "Write train, validation or test")
    start, end, rate = value("start") or 0.0, value("end"), value("rate")
    if end is not None and cells.get("start") and spelling(cells["start"]) in EMPTY:
        raise DatasetError(where, f"has an end, but its start is {cells['start']!r}", "Give a number, zero or more")
    if start >= (end := np.inf if end is None else end):
        raise DatasetError(where, f"starts at {start:g} s and ends at {end:g} s", "Make the end later than the start")
    if rate == np.inf:
        raise DatasetError(where, "its rate is infinite", "Give samples or frames a second")
    person = cells.get("person") or None
    return Row(finder(cells["path"]), cells["label"], person, SPLITS.get(split), start, end, rate or None)
