"""How a table of samples is written, worked out from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from gestkit.errors import RecordingError
from gestkit.sources.channels import component, tokens

CLOCK = re.compile(
    r"\b(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[T ])?(\d\d?):(\d\d):(\d\d)(?:(?:\.|,(?=\d+[ \]]))(\d+))?(?:Z|[-+]\d\d:\d\d)?"
)
"""A time of day. A comma after it may just as well come before the next column."""
LOGGED = re.compile(r"(?:\b([A-Za-z]\w{0,20}) ?[:=]\s{0,8})?(-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)")
"""A number in a serial log, such as `I:512`."""
DRESSED = re.compile(r"\(?-?\d[\d ]{0,12}(?:[.,]\d+)?(?:\)|-| ?[mµμu]?[sV])|-?\d{1,3}(?:[\s']\d{3})+")
"""A number with brackets, a minus after it, a unit, or its thousands set apart."""
DELIMITERS = ";\t|,"
SAMPLED = 100
"""Lines that decide the dialect."""
OVER_RANGE = 1e300
"""Stands for the ∞ or Infinity of a PicoScope's export."""


@dataclass(frozen=True)
class Dialect:
    delimiter: str | None
    """None for any run of spaces."""
    is_log: bool = False
    """Whether numbers stand among labels, arrows or brackets."""
    is_complex: bool = False
    has_clock: bool = False
    """Whether rows have a time of day."""
    has_ending: bool = False
    """Whether a delimiter ends the rows."""
    has_commas: bool = False
    """Whether numbers have decimal commas."""
    width: int = 0
    columns: tuple[int, ...] = ()
    """Those of the `width` that hold numbers."""

    @cached_property
    def is_plain(self) -> bool:
        return len(self.columns) == self.width

    def tidy(self, text: str) -> str:
        """`text` with its signs and times of day as Python writes numbers."""
        text = text.replace("\N{MINUS SIGN}", "-").replace("\0", "")
        text = text.replace("∞", str(OVER_RANGE)).replace("Infinity", str(OVER_RANGE))
        if self.has_clock:
            text = CLOCK.sub(_seconds, text)
        if self.has_ending:
            text = "\n".join(line.rstrip(DELIMITERS + " ") for line in text.split("\n"))
        if self.is_complex:
            text = re.sub(r"(?<=[\d.])i\b", "j", text.replace(" + ", "+").replace(" - ", "-").replace("+-", "-"))
        return text

    def cells(self, line: str) -> list[str]:
        """Of a tidy line, without the empty ones at its end."""
        if self.is_log:
            return [] if re.search(r"[^\W_]", LOGGED.sub("", line)) else [cell for _, cell in LOGGED.findall(line)]
        cells = line.split(self.delimiter)
        if '"' in line:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=self.delimiter or " ", skipinitialspace=True))
        while cells and not cells[-1].strip():
            cells.pop()
        return [cell.strip() for cell in cells]

    def number(self, cell: str) -> complex | None:
        try:
            return (complex if self.is_complex else float)(cell.replace(",", "."))
        except ValueError:
            return None

    def row(self, line: str) -> list[complex] | None:
        """The numbers in a tidy line, if it is a row of the table."""
        cells = self.cells(line)
        if len(cells) <= self.columns[-1] or (self.is_plain and not self._has_only_notes(cells[self.width :])):
            return None
        values = [value for column in self.columns if (value := self.number(cells[column])) is not None]
        return values if len(values) == len(self.columns) else None

    def _has_only_notes(self, cells: Sequence[str]) -> bool:
        return all(self.number(cell) is None for cell in cells)


def _seconds(time: re.Match[str]) -> str:
    return str(3600 * int(time[1]) + 60 * int(time[2]) + int(time[3])) + (f".{time[4]}" if time[4] else "")


def dialect_of(name: object, head: Sequence[str], channels: str | None) -> Dialect | None:
    """How the lines `head` are written, or None if they are not mostly rows of numbers."""
    lines = [line for line in head if re.search(r"\d", line) and not line.lstrip().startswith(("#", "%"))]
    lines = lines[len(lines) // 2 :][-SAMPLED:]

    def mostly(pattern: str | re.Pattern[str]) -> bool:
        return 2 * sum(bool(re.search(pattern, line)) for line in lines) > len(lines)

    is_complex = any(re.search(r"[\d.] ?[-+][- ]?[\d.][\d.,eE+-]{0,30}[ij]\b", line) for line in lines)
    base = Dialect(None, is_complex=is_complex, has_clock=mostly(CLOCK), has_ending=mostly(f"[{DELIMITERS}] ?$"))
    head, lines = (base.tidy("\n".join(part)).split("\n") for part in (head, lines))
    delimiters = [mark for mark in DELIMITERS if mostly(re.escape(mark))][:1]
    candidates = [replace(base, delimiter=mark) for mark in [*delimiters, None]]
    candidates += [replace(base, is_log=True)] * mostly(r"->|[A-Za-z]\d* ?[:=]|^\s*[(\[][^,\s]*[, ]")
    dialect = base
    for candidate in candidates:
        if _fitness(dialect) < 2:
            dialect = max(dialect, _measured(candidate, lines), key=_fitness)
    if not dialect.columns or _has_unlike_rows(name, dialect, lines):
        return None
    if dialect.delimiter == "," and not mostly('"') and _has_fractions(name, dialect, head, channels):
        dialect = _measured(base, lines)
    rows = [dialect.cells(line) for line in lines]
    if dialect.delimiter and 2 * len(dressed := [c for row in rows for c in row if DRESSED.fullmatch(c)]) > len(rows):
        raise RecordingError(name, f"has cells such as {dressed[0]!r}", "Save plain numbers, with units in the heading")
    cells = [row[column] for row in rows for column in dialect.columns if column < len(row)]
    _check_thousands(name, cells)
    return replace(dialect, has_commas=any("," in cell for cell in cells)) if dialect.columns else None


def _measured(dialect: Dialect, lines: Sequence[str]) -> Dialect:
    rows = [dialect.cells(line) for line in lines]
    numeric = Counter(i for row in rows for i, cell in enumerate(row) if dialect.number(cell) is not None)
    columns = tuple(sorted(column for column, count in numeric.items() if 2 * count > len(rows)))
    return replace(dialect, columns=columns, width=Counter(map(len, rows)).most_common(1)[0][0])


def _fitness(dialect: Dialect) -> int:
    return bool(dialect.columns) * (1 + dialect.is_plain)


def _has_unlike_rows(name: object, dialect: Dialect, lines: Sequence[str]) -> bool:
    """Whether labels change from line to line, as in a list of settings. Channels that take turns are an error."""
    labels = [match[0] for line in lines if (match := re.search(r"(?<![\w.])[A-Za-z]\w*", line))]
    are_names = dialect.is_log or all(map(component, labels))
    if not are_names or 2 * sum(this != last for last, this in pairwise(labels)) <= len(lines):
        return False
    if 4 * len(set(labels)) <= len(labels):
        cause = f"has {labels[0]} and {labels[1]} on lines of their own"
        raise RecordingError(name, cause, "Put all channels of a sample on one line")
    return True


def _has_fractions(name: object, dialect: Dialect, head: Sequence[str], channels: str | None) -> bool:
    """Whether lines such as `0,0512` are one number with a decimal comma, and not two integers."""
    rows = [line.strip().split(",") for line in head if re.fullmatch(r"-?\d+(,-?\d+)+", line.strip())]
    rows = [row for row in rows if len(row) == dialect.width]
    if 2 * len(rows) <= sum(bool(re.match(r"\s*-?\d", line)) for line in head):
        return False
    padded = [any(re.match(r"0\d", cell) for cell in column) for column in zip(*rows, strict=True)]
    is_evident = (any(padded[1::2]) and not any(padded[::2])) or any("-0" in row for row in rows)
    if dialect.width > 2 and is_evident:
        cause = f"has commas both in numbers and between them, as in {','.join(rows[0])}"
        raise RecordingError(name, cause, "Save it with semicolons between the columns")
    if dialect.width > 2 or any(row[1].startswith("-") for row in rows):
        return False
    if channels:
        return (len(tokens(channels)) == 1 and is_evident) or tokens(channels) == ["i"]
    # Fractions show a leading zero sooner or later, unless they stay between two whole numbers, such as 2,4 to 2,6 V.
    wholes, fractions = (len(set(column)) for column in zip(*rows, strict=True))
    is_unclear = len(rows) < 30 or wholes == 1 < fractions
    if not is_evident and is_unclear and not any(re.fullmatch(r"\D.*,.*", line) for line in head):
        cause = f"could hold two columns, or one with decimal commas, as in {','.join(rows[0])}"
        raise RecordingError(name, cause, "Give --channels I,Q for two, or --channels I for one")
    return is_evident


def _check_thousands(name: object, cells: Sequence[str]) -> None:
    grouped = [cell for cell in cells if re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", cell)]
    whole = [cell for cell in cells if re.fullmatch(r"-?\d{1,3}", cell)]
    if grouped and len(grouped) + len(whole) == len(cells) and any(len(cell.lstrip("-")) == 3 for cell in whole):
        cause = f"has numbers such as {grouped[0]}, whose mark could be for decimals or for thousands"
        raise RecordingError(name, cause, "Save it without thousands separators")
