"""Samples as CSV or text: oscilloscopes' exports, serial logs and MATLAB's complex numbers."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

import numpy as np

from gestkit.errors import RecordingError
from gestkit.sources import limits
from gestkit.sources.arrays import MAX_REAL_CHANNELS
from gestkit.sources.channels import columns_of
from gestkit.sources.faults import warn
from gestkit.sources.radar import heading, ifrt, lines
from gestkit.sources.radar.dialect import CLOCK, OVER_RANGE, Dialect, dialect_of
from gestkit.sources.samples import first_block
from gestkit.sources.tables import Table, clock_columns, table_source
from gestkit.types import Hints, Source

HEAD = 400
"""Lines that show how a table is written."""
MIN_ROWS = 16
"""Fewer rows of numbers are a note."""
MAX_ROW, MAX_NUMBERS = 4096, 4 * limits.MAX_COLUMNS
"""Characters, and runs of digits. A line with more is a whole channel, or is not a table's."""
LISTINGS = {"path", "label"}, {"file", "label"}, {"filename", "label"}, {"start", "end"}
"""Pairs of columns that make a table a list of takes or events."""
COMMENT = re.compile(r"\s*(%|#(?!N/A|[A-Z/0]+[!?]))")
"""But not a spreadsheet's #DIV/0!."""


def read(path: Path, hints: Hints) -> Source:
    head = _head(path)
    if ifrt.is_text(head):
        return ifrt.read_text(path, hints)
    if (table := _table(path, head, hints.channels)) is None:
        remedy = "Give a row for each sample, with a column for each channel"
        raise RecordingError(path, "is not a table of samples: most of its lines are not numbers", remedy)
    return table_source(str(path), table, hints)


def is_recording(path: Path) -> bool:
    """Whether this holds samples, and not prose, a list of takes or only timestamps. One that is faulty counts."""
    try:
        head = _head(path)
        if ifrt.is_text(head):
            return not ifrt.is_processed(head[0])
        if len(head) < MIN_ROWS and not any(map(_is_long, head)):
            return False
        headings = [set(re.split(r'[\s,;|"]+', line.casefold())) for line in head[:MIN_ROWS]]
        if any(pair <= words for words in headings for pair in LISTINGS):
            return False
        if (table := _table(path, head, None, only_head=True)) is None:
            return False
        rows = columns_of(first_block(str(path), table.blocks))
    except (RecordingError, OSError):
        return True
    return len(rows) >= MIN_ROWS and len(clock_columns(rows, table.names or (), table.units)) < rows.shape[1]


def _head(path: Path) -> list[str]:
    return next(lines.blocks(path, 1 << 15), "").lstrip("\n").split("\n")[:HEAD]


def _table(path: Path, head: list[str], channels: str | None, *, only_head: bool = False) -> Table | None:
    if any(map(_is_long, head)):
        return _channels_in_rows(path)
    if (dialect := dialect_of(path, head, channels)) is None:
        return None
    untidy, head = head, dialect.tidy("\n".join(head)).split("\n")
    parsed = {index: row for index, line in enumerate(head) if (row := dialect.row(line)) is not None}
    rows = list(parsed)
    if not rows:
        return None
    # A line of a long heading can look like a row, but then the lines after it do not.
    written = [index for index, line in enumerate(head) if not _is_blank(line)]
    runs = (written[i : i + 3] for i in range(len(written)))
    start = next((run[0] for run in runs if set(run) <= parsed.keys()), rows[0])
    if start == written[0] and dialect.cells(head[start]) == list(map(str, range(dialect.width))) and start != rows[-1]:
        start = rows[1]  # pandas numbers columns that have no names.
    names, units = heading.labels(dialect, head[:start], head[start])
    if _is_prose(dialect, [head[row] for row in rows], names):
        return None
    if dialect.has_clock and (time := CLOCK.search(untidy[start])):
        seconds, cells = float(dialect.tidy(time[0])), zip(parsed[start], units, strict=True)
        units = ["s" if 0 <= cell.real - seconds < 1 else unit for cell, unit in cells]
    if dialect.is_complex:
        names, units = ([label for label in labels for _ in "IQ"] for labels in (names, units))
    rate = heading.stated_rate(head[: start + 16])
    if only_head:
        return Table(lambda: iter([np.array(list(parsed.values()))]), rate, 0, names, units)
    above = (head[index] for index in reversed(written) if index < start)
    for line in takewhile(lambda line: heading.is_spoilt_row(dialect, line), above):
        if len(dialect.cells(line)) == dialect.width and not heading.stated_rate([line]):
            warn(f"{path}: {line[:60]!r}, above its first whole row, is left out")
    return Table(lambda: _blocks(path, dialect, start), rate, 0, names, units)


def _is_long(line: str) -> bool:
    return len(line) > MAX_ROW or (len(line) > MAX_NUMBERS and len(re.findall(r"[\d.]+", line)) > MAX_NUMBERS)


def _is_blank(line: str) -> bool:
    return not line.strip(' \t;,|"\x1a\xa0') or bool(COMMENT.match(line))


def _is_prose(dialect: Dialect, rows: Sequence[str], names: Sequence[str]) -> bool:
    """Whether rows have words that outnumber their numbers, or that vary and have no heading."""
    notes = [
        [cell for cell in dialect.cells(row) if cell and dialect.number(cell) is None]
        for row in rows[len(rows) // 2 :][-MIN_ROWS:]
    ]
    is_wordy = dialect.delimiter is None and len(notes[-1]) > len(dialect.columns)
    return is_wordy or (not any(names) and len({tuple(note) for note in notes}) > 2)


def _blocks(path: Path, dialect: Dialect, start: int) -> Iterator[np.ndarray]:
    """The rows from line `start` on. As in `_head`, the empty lines that the file begins with do not count."""
    number = 0
    for block in lines.blocks(path):
        text = dialect.tidy(block)
        if not number:
            text = text.lstrip("\n").split("\n", start)[-1]
        number += block.count("\n")
        first_line = number - text.count("\n") + 1
        if not text.endswith("\n"):
            text = _without_cut_row(text, dialect)
        if len(rows := _parse(path, text, dialect, first_line)):
            yield _within_range(path, rows)


def _within_range(path: Path, rows: np.ndarray) -> np.ndarray:
    """Samples that an oscilloscope marks as over its range become the most that their channel shows."""
    if not (is_over := np.abs(rows) == OVER_RANGE).any():
        return rows
    warn(f"{path}: some samples were over the oscilloscope's range, and are read as clipped")
    shown = np.where(is_over, 0, rows)
    return np.where(is_over, rows.clip(shown.min(0), shown.max(0)), rows)


def _without_cut_row(text: str, dialect: Dialect) -> str:
    """A last line with no line break may have been cut short. It stays if it looks as whole as those before it."""
    *before, last = text.rsplit("\n", 20)
    lengths = [len(cells[-1]) for cells in map(dialect.cells, before[1:]) if cells]
    is_whole = dialect.row(last) is not None and len(dialect.cells(last)[-1]) >= min(lengths, default=0)
    return text if is_whole else "\n".join(before)


def _parse(path: Path, text: str, dialect: Dialect, first_line: int) -> np.ndarray:
    dtype = complex if dialect.is_complex else float
    if text.strip() and not dialect.is_log:
        with suppress(ValueError):
            rows = np.loadtxt(
                io.StringIO(text.replace(",", ".") if dialect.has_commas and dialect.delimiter != "," else text),
                dtype,
                comments=None,
                delimiter=dialect.delimiter,
                usecols=None if dialect.is_plain else dialect.columns,
                ndmin=2,
            )
            if rows.shape[1] == len(dialect.columns):
                return rows
    numbered = enumerate(text.split("\n"), first_line)
    parsed = [(number, line, dialect.row(line)) for number, line in numbered if not _is_blank(line)]
    if faulty := [(number, line) for number, line, row in parsed if row is None]:
        cause = f"line {faulty[0][0]} is not a row of {len(dialect.columns)} numbers: {faulty[0][1][:60]!r}"
        if len(faulty) > max(len(parsed) / 100, 10):
            raise RecordingError(path, f"{cause}, nor are {len(faulty) - 1} more", "Keep one table in each file")
        warn(f"{path}: {cause}. Left out: {len(faulty)} of these {len(parsed)} lines")
    return np.array([row for _, _, row in parsed if row is not None], dtype)


def _channels_in_rows(path: Path) -> Table | None:
    """A line for each channel, as MATLAB writes a row vector."""
    channels: list[list[complex | None]] = []
    for line in (line for block in lines.blocks(path) for line in block.split("\n") if _is_long(line)):
        mark = next((mark for mark in ";\t," if mark in line), None)
        dialect = Dialect(mark, is_complex=bool(re.search(r"\d[ij]\b", line)))
        channels.append(list(map(dialect.number, dialect.cells(dialect.tidy(line)))))
        if None in channels[-1] or not channels[-1] or len(channels[-1]) != len(channels[0]):
            return None
        limits.check(path, len(channels), MAX_REAL_CHANNELS, "long lines or more", "Put each sample on a line")
    rows = columns_of(np.array(channels).T)
    return Table(lambda: iter([rows]), names=[""] * rows.shape[1])
