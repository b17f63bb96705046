"""What the lines above a table of samples say: its columns' names and units, and perhaps its rate."""

import re
from collections.abc import Sequence

from gestkit.sources.channels import component
from gestkit.sources.radar.dialect import LOGGED, Dialect
from gestkit.sources.tables import UNITS, VOLTS

NUMBER = r"(?![1-9]\d{0,2}[, ']\d{3}\b)(\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)"
"""Not 100,000, which could be a hundred."""
BETWEEN = r"(?: ?[(\[]?([kmuμn]?)(?:hz|s|sa/s)[)\]]?)?[ \t:=,;\"]{1,8}"
RATE = re.compile(rf"\b(?:sampl(?:e|ing)[ _]?(?:rate|frequency)|fs)_?{BETWEEN}{NUMBER} ?(?:([km])(?:hz|s|$))?", re.M)
INTERVAL = re.compile(rf"\bsampl(?:e|ing)[ _]?(?:interval|period)_?{BETWEEN}{NUMBER} ?(?:([muμn])s)?")
OTHER_UNITS = {"", "v", "volt", "volts", "counts", "lsb", "sequence"}


def labels(dialect: Dialect, above: Sequence[str], first_row: str) -> tuple[list[str], list[str]]:
    """The name and the unit of each column of numbers, blank where there is none."""
    blank = [""] * len(dialect.columns)
    if dialect.is_log:
        return [label for label, _ in LOGGED.findall(first_row)][: len(blank)], blank
    lines = [line.lstrip("#% ") for line in above if re.search(r"\w", line) and not is_spoilt_row(dialect, line)]
    rows = []
    for line in lines[-2:]:
        cells = dialect.cells(line if dialect.delimiter else re.sub(r" (?=[(\[])", "", line))
        if dialect.delimiter and _are_units(cells):
            cells += [""] * dialect.width
        if len(cells) > dialect.columns[-1] and (dialect.delimiter or len(cells) == dialect.width):
            rows.append([cells[column] for column in dialect.columns])
    *_, upper, lower = blank, blank, *rows
    if _are_units(lower) or (any(map(component, upper)) and not any(map(component, lower))):
        return upper, lower
    return lower, blank


def _are_units(cells: Sequence[str]) -> bool:
    return all(cell.strip("()[]").casefold() in {*UNITS, *VOLTS, *OTHER_UNITS} for cell in cells)


def is_spoilt_row(dialect: Dialect, line: str) -> bool:
    """Whether a line above the first whole row has samples in it. A channel's name may be a digit, but no more."""
    cells = dialect.cells(line)
    numbers = [
        cell for column, cell in enumerate(cells) if column in dialect.columns and dialect.number(cell) is not None
    ]
    return any(len(cell) > 1 for cell in numbers) and 2 * len(numbers) >= len(cells)


def stated_rate(lines: Sequence[str]) -> float | None:
    """From a line such as `Sample rate: 2 kHz`, or from the Increment above a Rigol oscilloscope's first row."""
    text = "\n".join(lines).casefold()
    if match := RATE.search(text):
        return float(match[2].replace(",", ".")) * {"k": 1e3, "m": 1e6}.get(match[1] or match[3], 1)
    if match := INTERVAL.search(text):
        seconds = float(match[2].replace(",", ".")) * UNITS[f"{match[1] or match[3] or ''}s"]
    elif match := re.search(rf"\bstart,increment,?\n.{{0,200}},{NUMBER},?$", text, re.MULTILINE):
        seconds = float(match[1].replace(",", "."))
    else:
        return None
    return 1 / seconds if seconds else None
