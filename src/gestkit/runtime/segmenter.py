"""An endless stream cut into motions, by how much moves in each frame."""

import math
from collections import deque
from itertools import pairwise

import numpy as np

from gestkit.card import Gate
from gestkit.frontends.base import Span

SMOOTHING = 0.03
"""Seconds."""
FLOOR_MEMORY = 6.0
"""Seconds for which the quietest level is remembered. It outlasts any gesture."""
MAX_FRAMES = 4096
"""Of one motion that are remembered. No gesture has so many."""
ROUNDING = 1e-6
"""Seconds. A span of a whole number of frames must end on the same one however long the stream has run."""


def levels(motion: np.ndarray, least: float | None = None) -> np.ndarray:
    """Motion in dB, no lower than `least`."""
    return 10 * np.log10(np.maximum(motion, 10 ** ((-300 if least is None else least) / 10), dtype=np.float64))


class Segmenter:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._quietest: deque[tuple[float, float]] = deque()
        self._time, self._clock, self._level = -math.inf, 0.0, 0.0
        self._loud: deque[tuple[float, float]] = deque(maxlen=MAX_FRAMES)
        self._peak = -math.inf

    @property
    def under_way(self) -> Span | None:
        """The motion so far, if one has started and not ended."""
        return (self._loud[0][0], self._loud[-1][0]) if self._loud else None

    def push(self, times: np.ndarray, motion: np.ndarray) -> list[tuple[float, Span]]:
        """The motions that these frames complete, each with the time of the frame that completes it."""
        gate, quietest, found = self._gate, self._quietest, []
        lowest = None if gate.least is None else gate.least - gate.rise
        for time, raw in zip(times.tolist(), levels(motion, lowest).tolist(), strict=True):
            level = self._level = raw + (self._level - raw) * math.exp((self._time - time) / SMOOTHING)
            # A long gap does not age the floor, which is the best guess for what follows it.
            clock = self._clock = self._clock + min(time - self._time, 1.0)
            self._time = time
            while quietest and quietest[-1][1] >= level:
                quietest.pop()
            quietest.append((clock, level))
            while quietest[0][0] < clock - FLOOR_MEMORY + ROUNDING:
                quietest.popleft()

            if level > max(quietest[0][1] + gate.rise, self._peak - gate.drop):
                self._loud.append((time, level))
                self._peak = max(self._peak, level)
            elif self._loud and time - self._loud[-1][0] >= gate.pause - ROUNDING:
                found.append((time, self._finish()))
        return found

    def _finish(self) -> Span:
        """The motion, without a start that its later peak has shown to be quiet."""
        times = [time for time, level in self._loud if level > self._peak - self._gate.drop] or [self._loud[0][0]]
        self._loud.clear()
        self._peak = -math.inf
        starts = [after for before, after in pairwise(times) if after - before > self._gate.pause + ROUNDING]
        return max(starts, default=times[0]), times[-1]
