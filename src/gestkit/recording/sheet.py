"""Adding rows to a manifest, which keeps its own columns, separator, line ends and encoding."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

from gestkit.datasets import manifest
from gestkit.files import atomic, read_text

HEADER = "path,label,person\n"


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


def _ending(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]
