"""What the lines above a table of samples say: its columns' names and units, and perhaps its rate."""

import re
from collections.abc import Sequence

from gestkit.sources.radar.dialect import LOGGED, Dialect
from gestkit.sources.tables import UNITS, VOLTS

NUMBER = r"(\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)"
BETWEEN = r"(?: ?[(\[]?([kmuμn]?)(?:hz|s|sa/s)[)\]]?)?[\s:=,;\"]{1,8}"
RATE = re.compile(rf"\b(?:sampl(?:e|ing)[ _]?(?:rate|frequency)|fs)_?{BETWEEN}{NUMBER} ?(?:([km])(?:hz|s))?")
INTERVAL = re.compile(rf"\bsampl(?:e|ing)[ _]?(?:interval|period)_?{BETWEEN}{NUMBER} ?(?:([muμn])s)?")
OTHER_UNITS = {"", "v", "volt", "volts", "counts", "lsb", "sequence"}


def labels(dialect: Dialect, above: Sequence[str], first_row: str) -> tuple[list[str], list[str]]:
    """The name and the unit of each column of numbers, blank where there is none."""
    names = units = [""] * len(dialect.columns)
    if dialect.is_log:
        return [label for label, _ in LOGGED.findall(first_row)][: len(names)], units
    lines = [line.lstrip("#% ") for line in above if re.search(r"\w", line) and not is_spoilt_row(dialect, line)]
    for line in reversed(lines[-2:]):
        cells = dialect.cells(line if dialect.delimiter else re.sub(r" (?=[(\[])", "", line))
        if len(cells) > dialect.columns[-1] and (dialect.delimiter or len(cells) == dialect.width):
            cells = [cells[column] for column in dialect.columns]
            if any(units) or not all(cell.strip("()[]").casefold() in {*UNITS, *VOLTS, *OTHER_UNITS} for cell in cells):
                return cells, units
            units = cells
    return names, units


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
