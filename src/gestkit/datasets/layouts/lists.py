"""What the sets that list a take on each line share."""

from collections.abc import Callable
from pathlib import Path

from gestkit.errors import DatasetError
from gestkit.files import read_text
from gestkit.types import Take


def read(listing: Path, name: str, take: Callable[[str], Take]) -> list[Take]:
    """A take for each line of the set called `name`. `take` raises KeyError or ValueError for a bad line."""
    takes = []
    for number, line in enumerate(read_text(listing)[0].splitlines(), 1):
        try:
            takes += [take(line)] if line.strip(" \t,;") else []
        except (KeyError, OverflowError, ValueError) as error:
            raise DatasetError(listing, f"line {number} is not an {name} take", "Download the list again") from error
    if not takes:
        raise DatasetError(listing, "is empty", "Download the list again")
    return takes


def span(first: int, stop: int, rate: float) -> tuple[float, float]:
    """The times of the frames from `first`, counted from 0, up to but without `stop`."""
    if not 0 <= first < stop:
        raise ValueError("no frames")
    # Halfway between frames, so that a rounded timestamp cannot carry one across a boundary.
    return max(0, first - 0.5) / rate, (stop - 0.5) / rate
