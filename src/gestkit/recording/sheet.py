"""Adding rows to a manifest, which keeps its own columns, separator, line ends and encoding."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import charset_normalizer

from gestkit.files import atomic

HEADER = "path,label,person\n"
SEPARATORS = ",;\t|"


def extend(path: Path, rows: Sequence[Mapping[str, str]]) -> None:
    """Add `rows`, and any columns that they need, to a manifest that is valid or absent."""
    text, encoding = _decoded(path) if path.exists() else (HEADER, "utf_8")
    lines = io.StringIO(text, newline="").readlines()
    separator, header, header_lines = _header(lines)
    newline = _ending(lines[header_lines[0]]) or "\n"
    lines[-1] += "" if _ending(lines[-1]) else newline
    # Rows may be shorter than the header, so the old ones stay as they are.
    added = [name for name in dict.fromkeys(name for row in rows for name in row) if name not in header]
    for index in header_lines:
        lines[index] = separator.join([lines[index].rstrip("\r\n"), *added]) + newline
    new = io.StringIO()
    writer = csv.writer(new, delimiter=separator, lineterminator=newline)
    writer.writerows([row.get(name, "") for name in header + added] for row in rows)
    text = "".join(lines) + new.getvalue()
    try:
        data = text.encode(encoding)
    except UnicodeEncodeError:
        data = text.encode("utf_8_sig")  # Excel needs the mark to see that it is UTF-8.
    with atomic(path.resolve()) as file:
        file.write(data)


def _decoded(path: Path) -> tuple[str, str]:
    match = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    assert match is not None
    encoding = "utf_8" if match.encoding == "ascii" else match.encoding
    return str(match), "utf_8_sig" if encoding == "utf_8" and match.bom else encoding


def _header(lines: list[str]) -> tuple[str, list[str], list[int]]:
    """The separator, the columns, and the lines on which a header ends: joined files have several."""
    for separator in SEPARATORS:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows = [(reader.line_num - 1, [cell.strip().casefold() for cell in cells]) for cells in reader]
        if header := next((names for _, names in rows if {"path", "label"} <= set(names)), None):
            return separator, header, [index for index, names in rows if names == header]
    raise AssertionError("A valid manifest has a header")


def _ending(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]
