"""Progress bars and notes, on standard error."""

import logging
from collections.abc import Iterator, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

T = TypeVar("T")

log = logging.getLogger("gestkit")
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


class _ToConsole(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.print(record.getMessage(), style="yellow" if record.levelno >= logging.WARNING else None)


# What was held out or left out is part of the result, so it shows in Python too. Raise the level to hide it.
log.addHandler(_ToConsole())
log.setLevel(logging.INFO)
log.propagate = False


def bar() -> Progress:
    """A progress bar that shows only on a terminal, and leaves nothing behind."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    return Progress(*columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal)


def track(items: Sequence[T], description: str) -> Iterator[T]:
    """Iterate over `items` behind a progress bar."""
    with bar() as progress:
        yield from progress.track(items, description=description)


def some(items: Sequence[object], limit: int = 3) -> str:
    """The first few of `items`, and how many more there are."""
    shown = ", ".join(map(str, items[:limit]))
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit} more"
