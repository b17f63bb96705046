"""Faults in the raw values of a radar's channels: clipping, a dead channel, and lost samples."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from gestkit.inspection.problem import Problem, Spans
from gestkit.progress import some
from gestkit.recording.meter import MIN_LEVELS
from gestkit.sources.channels import columns_of
from gestkit.types import Chunk, Radar

PILE_UP = 4
"""How many times commoner than the values below it a clipped extreme is. A sine's own peak is at most 3.1."""
LEAST_CLIPPED = 0.0002
DEAD = 1e-4
"""Of the strongest channel's power."""
DROPOUT = 0.02
"""Seconds of exact zeros that no sensor gives."""
WIRING = "Check the sensor's power and wiring, and pick the live channels with --channels"


class LevelCheck:
    def __init__(self, signal: Radar) -> None:
        self._signal, antennas = signal, range(1, signal.antennas + 1)
        parts = ("I", "Q") if signal.iq else ("channel ",)
        self._names = [f"{part}{antenna}" for antenna in antennas for part in parts]
        self._extremes = [(Counter[float](), Counter[float]()) for _ in self._names]
        self._count, self._power = 0, np.zeros(len(self._names))
        self._gaps, self._zeros = Spans(), Spans()
        self._end: float | None = None
        self._live: float | None = None

    def push(self, chunk: Chunk) -> None:
        values = columns_of(chunk.data.swapaxes(1, -1)).reshape(-1, len(self._names))
        self._count += len(values)
        self._power += len(values) * values.var(0, dtype=float)
        for channel, (highest, lowest) in zip(values.T, self._extremes, strict=True):
            _keep_highest(highest, channel)
            _keep_highest(lowest, -channel)
        if self._end is not None and self._signal.is_gap(self._end, chunk.time):
            self._gaps.add(self._end, chunk.time)
            self._live = None
        self._end = chunk.time + len(chunk.data) / self._signal.rate
        if not self._signal.bursts:
            self._find_zeros(chunk.time + np.flatnonzero(values.any(1)) / self._signal.rate)

    def _find_zeros(self, live: np.ndarray) -> None:
        """`live` has the times of the samples that are not zero. Silence at either end is only padding."""
        live = live if self._live is None else np.append(self._live, live)
        for index in np.flatnonzero(np.diff(live) > max(DROPOUT, 20 / self._signal.rate)):
            self._zeros.add(live[index] + 1 / self._signal.rate, live[index + 1])
        self._live = live[-1] if len(live) else None

    @property
    def is_dead(self) -> np.ndarray:
        """For each channel."""
        return self._power <= DEAD * self._power.max()

    def problems(self) -> Iterator[Problem]:
        if self.is_dead.all():
            yield Problem("dead", "it is silent: its samples never change", "Check the sensor's power and wiring")
        elif dead := [name for name, is_dead in zip(self._names, self.is_dead, strict=True) if is_dead]:
            yield Problem("dead", f"there is a dead channel: {some(dead)}", WIRING)
        shares = [_clipped(*extremes) / self._count for extremes in self._extremes]
        if clipped := [
            f"{share:.2%} of {name}"
            for name, share, is_dead in zip(self._names, shares, self.is_dead, strict=True)
            if share > LEAST_CLIPPED and not is_dead
        ]:
            yield Problem("clipping", f"samples are clipping: {some(clipped)}", "Lower the gain, or move further away")
        faster = "Record at a lower rate or over a faster link, with other programs closed"
        if self._gaps.count:
            yield Problem("gaps", f"it has gaps: data was lost for {self._gaps}", faster)
        if self._zeros.count:
            remedy = f"{faster}, and turn off any noise gate"
            yield Problem("gaps", f"it has gaps: every sample is zero for {self._zeros}", remedy)


def _keep_highest(highest: Counter[float], values: np.ndarray) -> None:
    """Count the four highest values so far."""
    levels, counts = np.unique(values[values >= min(highest)] if len(highest) == 4 else values, return_counts=True)
    highest.update(dict(zip(levels[-4:].tolist(), counts[-4:].tolist(), strict=True)))
    for level in sorted(highest)[:-4]:
        del highest[level]


def _clipped(highest: Counter[float], lowest: Counter[float]) -> int:
    """How many samples sit on a flat top or bottom. The converter's limits are unknown, so that is all to go by."""
    if len(highest) < 4 or max(highest) + max(lowest) < MIN_LEVELS * np.diff(sorted(highest)).min():
        return 0
    # A converter at its limit may still flicker by one step.
    ends = ([counts[level] for level in sorted(counts)] for counts in (highest, lowest))
    return sum(count for counts in ends for count in counts[2:] if count > PILE_UP * max(counts[:2]) + 4)
