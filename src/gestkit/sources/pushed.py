"""Arrays from a caller's own device loop, as one continuing signal."""

from collections.abc import Iterator

import numpy as np

from gestkit.errors import RecordingError
from gestkit.sources import open_source
from gestkit.sources.arrays import MAX_REAL_CHANNELS
from gestkit.sources.samples import BLOCK, antennas, checked_rate
from gestkit.types import Chunk, Hints, Pixels, Radar, Signal, Source, Video

NAME = "the chunk"


class Pushed:
    """`three_channels` is what three channels are taken for, since one dark frame cannot show its colour."""

    def __init__(self, hints: Hints, three_channels: Pixels | None) -> None:
        self._hints, self._three_channels = hints, three_channels
        self._signal: Signal | None = None
        self._origin, self._count = 0.0, 0

    def source(self, array: np.ndarray, time: float | None) -> Source | None:
        """`array` as a source that starts at `time`, or where the last one ended. None if it is empty."""
        if not array.size:
            return None
        is_table = array.ndim == 1 or (
            array.ndim == 2 and (np.iscomplexobj(array) or array.shape[1] <= MAX_REAL_CHANNELS)
        )
        signal, parts = self._radar(array) if is_table else self._video(array)
        if self._signal not in (None, signal):
            raise RecordingError(
                NAME, f"is {signal}, unlike the chunks before it", "Start a new stream for a new signal"
            )
        if time is not None:
            if not np.isfinite(time) or (self._signal and time <= self._origin + (self._count - 1) / signal.rate):
                raise RecordingError(NAME, f"starts at {time:g} s, before the last one ended", "Give rising times")
            self._origin, self._count = time, 0
        self._signal = signal

        def chunks() -> Iterator[Chunk]:
            for data in parts:
                self._count += len(data)
                yield Chunk(self._origin + (self._count - len(data)) / signal.rate, data)

        return Source(NAME, signal, chunks)

    def _radar(self, array: np.ndarray) -> tuple[Radar, Iterator[np.ndarray]]:
        if array.dtype.kind not in "uifc" or not np.isfinite(array).all():
            raise RecordingError(
                NAME, "holds non-finite values, or no numbers", "Leave it out, and give the next a time="
            )
        samples = antennas(NAME, array)
        rate = checked_rate(NAME, self._hints.rate or self._hints.radar_rate or 1000.0)
        signal = Radar(rate, samples.shape[1], np.iscomplexobj(samples))
        return signal, (samples[start : start + BLOCK] for start in range(0, len(samples), BLOCK))

    def _video(self, array: np.ndarray) -> tuple[Video, Iterator[np.ndarray]]:
        frames = array[None] if array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (1, 3)) else array
        pixels = self._three_channels if frames.shape[3:] == (3,) else None
        source = open_source(frames, Hints(self._hints.rate, pixels=pixels or self._hints.pixels))
        if not isinstance(source.signal, Video):
            raise RecordingError(NAME, f"is shaped {array.shape}", "Give samples, frames or one frame")
        return source.signal, (chunk.data for chunk in source.chunks())
