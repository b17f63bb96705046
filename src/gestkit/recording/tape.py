"""A stream, read a stretch at a time by its own clock."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np

from gestkit.types import Chunk, Radar, Video

MAX_FRAME_GAP = 0.25
"""In seconds. Cameras are often a frame or two late, and a video bridges that by repeating a frame."""


class GapError(Exception):
    """Data was lost inside a stretch."""


class Tape:
    """Reading past the end of the stream raises EOFError."""

    def __init__(self, chunks: Iterator[Chunk], signal: Radar | Video) -> None:
        self._chunks, self._signal = chunks, signal
        self._rest: Chunk | None = None
        self._due = np.inf

    def play(self, seconds: float) -> Iterator[Chunk]:
        """The next `seconds` of the stream, gaps included."""
        rate, end = self._signal.rate, None
        while True:
            chunk, self._rest = self._rest or next(self._chunks, None), None
            if chunk is None:
                raise EOFError
            end = chunk.time + max(seconds, 1 / rate) if end is None else end
            count = max(round((end - chunk.time) * rate), 0)
            if count < len(chunk.data):
                self._rest = Chunk(chunk.time + count / rate, chunk.data[count:])
            self._due = chunk.time + min(count, len(chunk.data)) / rate
            # Even with nothing before the end, the time shows whether a gap came first.
            yield Chunk(chunk.time, chunk.data[:count])
            if count <= len(chunk.data):
                return

    def unbroken(self, seconds: float) -> Iterator[Chunk]:
        """The next `seconds` of the stream, or GapError. A gap just before them counts: the prompt came during it."""
        rate, due = self._signal.rate, self._due
        slack = 0.5 / rate if isinstance(self._signal, Radar) else max(MAX_FRAME_GAP, 1.5 / rate)
        for chunk in self.play(seconds):
            if chunk.time - due > slack:
                raise GapError
            due = self._due
            yield chunk


def evenly(chunks: Iterator[Chunk], rate: float) -> Iterator[np.ndarray]:
    """The frame nearest each tick of `rate`, as a video file has one rate and a camera's wanders."""
    tick = 0
    origin, last = 0.0, None
    for chunk in chunks:
        for index, frame in enumerate(chunk.data):
            time = chunk.time + index / rate
            if last is None:
                origin = time
            while last is not None and origin + tick / rate < (last[0] + time) / 2:
                yield last[1]
                tick += 1
            last = time, frame
    if last is not None:
        yield from repeat(last[1], round((last[0] - origin) * rate) + 1 - tick)
