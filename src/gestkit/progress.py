"""Progress bars and notes, on standard error. A command that shows neither does not wait for rich to load."""

import logging
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")

log = logging.getLogger("gestkit")


class _ToConsole(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from gestkit.terminal import console

        console.print(record.getMessage(), style="yellow" if record.levelno >= logging.WARNING else None)


# What was held out or left out is part of the result, so it shows in Python too. Raise the level to hide it.
log.addHandler(_ToConsole())
log.setLevel(logging.INFO)
log.propagate = False


def bar() -> "Progress":
    """A progress bar that shows only on a terminal, and leaves nothing behind."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    from gestkit.terminal import console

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
