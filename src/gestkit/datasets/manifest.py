"""manifest.csv, as spreadsheets and people save it."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gestkit.errors import DatasetError
from gestkit.files import read_text
from gestkit.types import Split

COLUMNS = ("path", "label", "person", "split", "start", "end", "rate")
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


def read(path: Path) -> list[Row]:
    """Every row, with paths relative to the manifest's folder."""
    return [_row(f"{path}, line {line}", path.parent, cells) for line, cells in _records(path)]


def _records(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    text, _ = read_text(path)
    _, header, rows = table(path, text)
    for name in COLUMNS:
        if header.count(name) > 1:
            raise DatasetError(path, f"has two columns called {name}", "Remove one")
    for line, cells in rows:
        if any(cells[len(header) :]):
            remedy = "Put quotes around any value that holds the separator"
            raise DatasetError(f"{path}, line {line}", "has more values than the header has names", remedy)
        if any(cells) and len(cells) < len(header) and line == rows[-1][0] and not text.endswith(("\n", "\r")):
            raise DatasetError(f"{path}, line {line}", "is cut off", "Complete or remove the line")
        if any(cells) and names(cells) != header and not cells[0].startswith("# "):
            yield line, dict(zip(header, cells, strict=False))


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
    return [re.sub(r"\s*[(\[](s|sec|seconds|hz)[)\]]$", "", cell.casefold()) for cell in cells]


def _row(where: str, folder: Path, cells: dict[str, str]) -> Row:
    def number(name: str, default: float) -> float:
        try:
            value = float(cells[name].replace(",", ".")) if cells.get(name) else default
        except ValueError:
            value = np.nan
        if not value >= 0:
            raise DatasetError(where, f"its {name} is {cells[name]!r}", "Give a number, zero or more")
        return value

    for name in ("path", "label"):
        if not cells.get(name):
            raise DatasetError(where, f"has no {name}", "Fill it in, or remove the line")
    for name in COLUMNS:
        if re.search(r"[\0-\x1f]", cells.get(name, "")):
            cause = f"its {name} holds a line break or a control character ({cells[name][:40]!r})"
            raise DatasetError(where, cause, "Remove it, or close the quote before it")
    split = cells.get("split", "").casefold()
    if split and split not in SPLITS:
        raise DatasetError(where, f"its split is {cells['split']!r}", "Write train, validation or test")
    start, end = number("start", 0.0), number("end", np.inf)
    if start >= end:
        raise DatasetError(where, f"starts at {start:g} s and ends at {end:g} s", "Make the end later than the start")
    path = folder / cells["path"].replace("\\", "/")
    return Row(
        path, cells["label"], cells.get("person") or None, SPLITS.get(split), start, end, number("rate", 0) or None
    )
