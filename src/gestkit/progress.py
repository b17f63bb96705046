"""Progress bars and notes, on standard error."""

import logging
from collections.abc import Iterator, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

T = TypeVar("T")

log = logging.getLogger("gestkit")
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def bar() -> Progress:
    """A progress bar that shows only on a terminal, and leaves nothing behind."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    return Progress(*columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal)


def track(items: Sequence[T], description: str) -> Iterator[T]:
    """Iterate over `items` behind a progress bar."""
    with bar() as progress:
        yield from progress.track(items, description=description)
