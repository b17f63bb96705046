"""A thread and a bounded queue for one action, so that it delays nothing else."""

import threading
import time
from collections import Counter, deque

from gestkit.actions.base import Action
from gestkit.progress import log
from gestkit.types import Event

QUEUE_LENGTH = 32
QUIET_SECONDS = 60.0


class Worker:
    """`counts` holds how many events were `done`, `failed` and `dropped`."""

    def __init__(self, name: str, action: Action) -> None:
        self.name, self.action = name, action
        self.counts: Counter[str] = Counter()
        self._queue: deque[tuple[float, Event]] = deque()
        self._changed = threading.Condition()
        self._open = self._busy = False
        self._quiet_until: dict[str, float] = {}

    def start(self) -> None:
        self._open = True
        # A daemon, because an action that hangs must not keep the program from ending.
        threading.Thread(target=self._run, name=self.name, daemon=True).start()

    def put(self, event: Event) -> None:
        with self._changed:
            if not self._open:
                raise RuntimeError("actions take events only inside their with block")
            if len(self._queue) == QUEUE_LENGTH:
                self._lose("dropped", self._queue.popleft()[1], "too many events were waiting")
            self._queue.append((time.monotonic(), event))
            self._changed.notify_all()

    def drain(self, deadline: float) -> None:
        """Wait for what is queued, until `deadline` on the monotonic clock."""
        with self._changed:
            self._changed.wait_for(lambda: not (self._queue or self._busy), deadline - time.monotonic())

    def stop(self) -> None:
        """Give up whatever is unfinished, and report the totals if anything was lost."""
        with self._changed:
            self._open = False
            self.counts += Counter(dropped=len(self._queue), failed=int(self._busy))
            self._queue.clear()
            self._changed.notify_all()
        self.action.abort()
        if self.counts.total() > self.counts["done"]:
            log.warning("%s: %s.", self.name, self._totals())

    def _run(self) -> None:
        while event := self._next():
            failure = None
            try:
                self.action.send(event)
            except Exception as error:  # Whatever went wrong, the next event may get through.
                failure = str(error) or type(error).__name__
            with self._changed:
                if not self._open:
                    return
                self._busy = False
                if failure:
                    self._lose("failed", event, failure)
                else:
                    self.counts["done"] += 1

    def _next(self) -> Event | None:
        """Wait for an event that is still fresh, or for the end."""
        with self._changed:
            while self._open:
                if not self._queue:
                    self._changed.notify_all()
                    self._changed.wait()
                    continue
                queued, event = self._queue.popleft()
                if time.monotonic() - queued <= self.action.max_age:
                    self._busy = True
                    return event
                self._lose("dropped", event, f"it waited more than {self.action.max_age:g} s")
        return None

    def _lose(self, outcome: str, event: Event, reason: str) -> None:
        self.counts[outcome] += 1
        if (now := time.monotonic()) >= self._quiet_until.get(outcome, now):
            self._quiet_until[outcome] = now + QUIET_SECONDS
            log.warning("%s: %r %s: %s. So far %s.", self.name, event.label, outcome, reason, self._totals())

    def _totals(self) -> str:
        return ", ".join(f"{self.counts[outcome]} {outcome}" for outcome in ("done", "failed", "dropped"))
