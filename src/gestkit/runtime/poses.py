"""Held poses: each fires when it is taken up, and again only after it is released."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from gestkit.types import IDLE, Event

HOLD = 0.35
"""Seconds of video in one look at the pose."""
LOOK_EVERY = 0.15
LOOKS = 3
"""Looks in a row that take a pose up, or release it."""


class Poses:
    def __init__(self, poses: Sequence[str], repeat: Mapping[str, float]) -> None:
        self._poses, self._repeat = poses, repeat
        self._next_look = -math.inf
        self._seen, self._since, self._looks, self._misses = IDLE, 0.0, 0, 0
        self._held: Event | None = None
        self._released, self._released_at, self._fired_at = IDLE, -math.inf, 0.0

    def due(self, times: np.ndarray) -> list[float]:
        """Those of the next frames' `times` at which to look."""
        looks = []
        for time in times.tolist() if self._poses else []:
            if time >= self._next_look:
                looks.append(time)
                self._next_look = time + LOOK_EVERY * 0.85  # Frames never fall exactly on the beat.
        return looks

    def take_up(self, event: Event) -> bool:
        """Whether a motion's event is news: not if it only moved, or let go of, a pose that was already held."""
        if event.label not in self._poses:
            return True
        if (self._held and self._held.label == event.label) or (
            self._released == event.label and self._released_at > event.start
        ):
            return False
        self._held, self._misses, self._fired_at = event, 0, event.time
        return True

    def saw(self, label: str, confidence: float, time: float) -> Event | None:
        """The event, if any, from a look that ended at `time`."""
        if label != self._seen:
            self._seen, self._since, self._looks = label, max(time - HOLD, 0), 0
        self._looks += 1
        if self._held and label == self._held.label:
            self._misses = 0
            if time - self._fired_at < self._repeat.get(label, math.inf):
                return None
            self._fired_at = time
            return Event(label, self._held.start, time, time, confidence, repeat=True)
        self._misses += 1
        if self._held and self._misses >= LOOKS:
            self._released, self._released_at = self._held.label, time
            self._held = None
        event = Event(label, self._since, time, time, confidence)
        return event if label in self._poses and self._looks >= LOOKS and self.take_up(event) else None
