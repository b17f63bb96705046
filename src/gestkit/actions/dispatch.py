"""Hand each event to the actions that want it."""

import time
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

from gestkit.actions.worker import Worker
from gestkit.types import Event

GRACE_SECONDS = 3.0
"""How long queued actions get to finish, all together, at the end."""


@dataclass
class Route:
    """The labels that one action answers, and the stream time at which its next repeat is due."""

    labels: Collection[str]
    worker: Worker
    due: float = 0.0


class Actions:
    """Inside its `with` block, call it with each event. The call returns at once.

    `repeats` has the seconds between the repeats that the stream should give while a label's pose is held.
    """

    def __init__(self, routes: Sequence[Route]) -> None:
        self._routes = routes
        self.repeats: dict[str, float] = {}
        for route in routes:
            if seconds := route.worker.action.repeat:
                self.repeats |= {label: min(seconds, self.repeats.get(label, seconds)) for label in route.labels}

    @property
    def counts(self) -> Counter[str]:
        """How many times an action was `done`, `failed` or `dropped`."""
        return sum((route.worker.counts.copy() for route in self._routes), Counter())

    def __enter__(self) -> Self:
        for route in self._routes:
            route.worker.start()
        return self

    def __call__(self, event: Event) -> None:
        for route in self._routes:
            if event.label not in route.labels:
                continue
            seconds = route.worker.action.repeat
            if not event.repeat:
                route.due = event.time + (seconds or 0)
            # The stream repeats at the fastest pace asked for. A slower action takes the repeats nearest its own.
            elif seconds and event.time >= route.due - self.repeats[event.label] / 2:
                route.due = max(route.due + seconds, event.time)
            else:
                continue
            route.worker.put(event)

    def __exit__(self, *_: object) -> None:
        deadline = time.monotonic() + GRACE_SECONDS
        try:
            for route in self._routes:
                route.worker.drain(deadline)
        finally:  # A second Ctrl+C ends the wait, and must leave no command running.
            for route in self._routes:
                route.worker.stop()
