"""Adding and changing rows in a manifest, which keeps its own columns, separator, line ends and encoding."""

import csv
import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from gestkit.datasets import manifest
from gestkit.files import atomic, read_text

HEADER = "path,label,person\n"
Cells = dict[str, str]


def extend(path: Path, rows: Sequence[Mapping[str, str]]) -> None:
    """Add `rows`, and any columns that they need, to a manifest that is valid or absent."""
    text, encoding = read_text(path) if path.exists() else (HEADER, "utf_8")
    lines = io.StringIO(text, newline="").readlines()
    separator, header, numbered = manifest.table(path, text)
    # Joined files have several headers.
    header_lines = [line - 1 for line, cells in numbered if manifest.names(cells) == header]
    newline = _ending(lines[header_lines[0]]) or "\n"
    lines[-1] += "" if _ending(lines[-1]) else newline
    # Rows may be shorter than the header, so the old ones stay as they are.
    added = [name for name in dict.fromkeys(name for row in rows for name in row) if name not in header]
    for index in header_lines:
        lines[index] = separator.join([lines[index].rstrip("\r\n"), *added]) + newline
    cells = ([row.get(name, "") for name in header + added] for row in rows)
    _save(path, "".join(lines) + _lines(cells, separator, newline), encoding)


def rewrite(path: Path, change: Callable[[manifest.Row, Cells], Cells | None]) -> None:
    """Put each take's cells through `change`, which gives None to drop them. Other lines stay as they are."""
    text, encoding = read_text(path)
    lines = io.StringIO(text, newline="").readlines()
    separator, header, numbered = manifest.table(path, text)
    filled = [
        line for line, cells in numbered if any(cells) and manifest.names(cells) != header and cells[0][:2] != "# "
    ]
    # From the end, as a row of units may come first.
    rows = dict(zip(reversed(filled), reversed(manifest.read(path)), strict=False))
    parts = lines[: numbered[0][0]]
    for (first, _), (last, cells) in pairwise(numbered):
        old = dict(zip(header, cells, strict=False))
        if last not in rows or (new := change(rows[last], old)) == old:
            parts += lines[first:last]
        elif new is not None:
            # By position, as columns that gestkit does not read may share a name, or have none.
            cells = [cell if new[name] == old[name] else new[name] for name, cell in zip(header, cells, strict=False)]
            parts.append(_lines([cells], separator, _ending(lines[last - 1]) or "\n"))
    _save(path, "".join(parts), encoding)


def _lines(rows: Iterable[list[str]], separator: str, newline: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=newline).writerows(rows)
    return text.getvalue()


def _save(path: Path, text: str, encoding: str) -> None:
    try:
        data = text.encode(encoding)
    except UnicodeEncodeError:
        data = text.encode("utf_8_sig")  # Excel needs the mark to see that it is UTF-8.
    with atomic(path.resolve()) as file:
        file.write(data)


def _ending(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]
