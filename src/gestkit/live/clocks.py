"""Giving samples and frames their times."""

from collections.abc import Iterator

import numpy as np

from gestkit.live.link import Losses
from gestkit.sources.samples import antennas
from gestkit.types import Chunk

CHUNK_SECONDS = 0.05
MIN_FRAME_SECONDS = 1e-3


def short(chunk: Chunk, rate: float) -> Iterator[Chunk]:
    """`chunk` in equal pieces that are no longer than CHUNK_SECONDS."""
    count, position = -(-len(chunk.data) // max(int(CHUNK_SECONDS * rate), 1)), 0
    for piece in np.array_split(chunk.data, count) if count > 1 else [chunk.data]:
        yield Chunk(chunk.time + position / rate, piece)
        position += len(piece)


class SampleClock:
    """Counts samples, the lost ones too, so that a loss shows as a jump in time."""

    def __init__(self, rate: float, losses: Losses) -> None:
        self._rate, self._losses, self._position = rate, losses, 0

    def skip(self, seconds: float, cause: str) -> None:
        count = max(round(seconds * self._rate), 1)
        self._position += count
        self._losses.add(count / self._rate, cause)

    def stamp(self, table: np.ndarray, cause: str = "samples were not finite") -> Iterator[Chunk]:
        """`table`, (samples, channels), as chunks. A row that is not finite is lost, for `cause`."""
        if not len(table):
            return
        finite = np.isfinite(table).all(axis=1)
        for run in [table] if finite.all() else np.split(table, np.flatnonzero(np.diff(finite)) + 1):
            if np.isfinite(run[0]).all():
                yield from short(Chunk(self._position / self._rate, antennas("samples", run)), self._rate)
                self._position += len(run)
            else:
                self.skip(len(run) / self._rate, cause)


class FrameClock:
    """Follows a device's own clock from zero, and keeps rising if that clock stalls or is set back."""

    def __init__(self) -> None:
        self._previous: float | None = None
        self._time = 0.0

    def stamp(self, frame: np.ndarray, seconds: float) -> Chunk:
        if self._previous is not None:
            self._time += max(seconds - self._previous, MIN_FRAME_SECONDS)
        self._previous = seconds
        return Chunk(self._time, frame[None])
