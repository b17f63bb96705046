"""The last moments of a stream, from which a mistake can be saved as a take."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from gestkit.errors import RecordingError
from gestkit.recording.tape import GapError, Tape
from gestkit.types import Chunk, Radar, Video

SECONDS = 30.0
MAX_BYTES = 400 << 20
MARGIN = 0.3
"""Seconds of rest on each side of a motion, as a recorded take has."""


class History:
    def __init__(self, signal: Radar | Video) -> None:
        self._signal, self._chunks, self._bytes = signal, deque[Chunk](), 0

    def push(self, chunk: Chunk) -> None:
        self._chunks.append(chunk)
        self._bytes += chunk.data.nbytes
        while len(self._chunks) > 1 and (self._bytes > MAX_BYTES or chunk.time - self.oldest > SECONDS):
            self._bytes -= self._chunks.popleft().data.nbytes

    @property
    def oldest(self) -> float:
        return self._chunks[0].time

    @property
    def signal(self) -> Radar | Video:
        """With a camera's rate as it has lately been, since one keeps its stated rate only in good light."""
        if isinstance(self._signal, Radar) or len(self._chunks) < 8:
            return self._signal
        period = -np.median(np.diff([chunk.time for chunk in islice(reversed(self._chunks), 60)]))
        return replace(self._signal, rate=float(np.clip(round(1 / period), 1, self._signal.rate)))

    def around(self, start: float, end: float) -> Iterator[Chunk]:
        """The motion from `start` to `end`, with its margins as far as they are here."""
        chunks = [chunk for chunk in self._chunks if start - MARGIN <= chunk.time <= end + MARGIN]
        if start < self.oldest or end <= start or len(chunks) < 4:
            raise RecordingError("That moment", "is no longer in memory", "Make the gesture again")
        try:
            return iter(list(Tape(iter(chunks), self._signal).unbroken(chunks[-1].time - chunks[0].time)))
        except GapError:
            raise RecordingError("That moment", "has data missing", "Make the gesture again") from None
