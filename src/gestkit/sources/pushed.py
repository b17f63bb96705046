"""Arrays from a caller's own device loop, as one continuing signal."""

from collections.abc import Iterator

import numpy as np

from gestkit.errors import RecordingError
from gestkit.sources.arrays import CHANNELS, is_samples
from gestkit.sources.pixels import DEFAULT_RATE, Picture, describe, sampled
from gestkit.sources.samples import BLOCK, MAX_RATE, antennas, checked_rate, is_iq
from gestkit.types import Chunk, Hints, Radar, Source, Video

NAME = "the chunk"
JITTER = 0.02
"""Seconds by which a radar's chunk may be stamped early or late, and still follow the last."""
ENOUGH_SAMPLES = 32
"""To tell a real signal in two channels from I/Q."""


class Pushed:
    """The first chunk decides what the signal is. With `in_color`, three channels are colour however dark."""

    def __init__(self, hints: Hints, in_color: bool) -> None:
        self._hints, self._in_color = hints, in_color
        self._form: tuple[np.dtype, tuple[int, ...]] | None = None
        self._signal: Radar | Video
        self._picture: Picture | None = None
        self._origin, self._count, self._lead = 0.0, 0, 0.0

    def source(self, array: np.ndarray, time: float | None) -> Source | None:
        """`array` as a source that starts at `time`, or where the last one ended. None if it is empty."""
        if not array.size:
            return None
        is_radar = is_samples(array)
        array = _samples(array) if is_radar else _frames(array)
        if is_first := self._form is None:
            self._signal = self._radar(array) if is_radar else self._video(array)
            self._form = array.dtype, array.shape[1:]
        elif self._form != (array.dtype, array.shape[1:]):
            remedy = "Start a new stream for a new signal"
            raise RecordingError(NAME, "differs in type or shape from the chunks before it", remedy)
        if time is not None:
            self._move_to(time, is_first)

        def chunks() -> Iterator[Chunk]:
            step = BLOCK if is_radar else 1
            for start in range(0, len(array), step):
                data, now = self._convert(array[start : start + step]), self._now
                self._count += len(data)
                yield Chunk(now, data)

        return Source(NAME, self._signal, chunks)

    @property
    def _now(self) -> float:
        return self._origin + self._count / self._signal.rate

    def _move_to(self, time: float, is_first: bool) -> None:
        """Radar keeps the time of its samples through a caller's jitter and drift, and only a jump moves it."""
        is_radar, late = self._picture is None, time - self._lead - self._now
        if not np.isfinite(time) or (not is_first and late <= -(JITTER if is_radar else 1 / self._signal.rate)):
            raise RecordingError(NAME, f"starts at {time:g} s, before the last one ended", "Give rising times")
        if is_radar and not is_first and late < JITTER:
            self._lead += late
        else:
            self._origin, self._count = time - self._lead, 0

    def _radar(self, samples: np.ndarray) -> Radar:
        # With no rate the model is not a radar's, and will say so.
        rate = checked_rate(NAME, self._hints.rate or self._hints.radar_rate or MAX_RATE)
        return Radar(
            rate, samples.shape[1], is_iq(samples) if len(samples) >= ENOUGH_SAMPLES else np.iscomplexobj(samples)
        )

    def _video(self, frames: np.ndarray) -> Video:
        hint = "color" if self._in_color and frames.shape[3:] == (3,) else self._hints.pixels
        self._picture = describe(NAME, frames[sampled(len(frames))], hint)
        return self._picture.at(self._hints.rate or DEFAULT_RATE)

    def _convert(self, data: np.ndarray) -> np.ndarray:
        if self._picture:
            return self._picture.convert(NAME, data[0])[None]
        return data if isinstance(self._signal, Radar) and self._signal.iq else data.real


def _samples(array: np.ndarray) -> np.ndarray:
    if array.dtype.kind not in "uifc" or not np.isfinite(array).all():
        raise RecordingError(NAME, "holds non-finite values, or no numbers", "Leave it out, and give the next a time=")
    return antennas(NAME, array)


def _frames(array: np.ndarray) -> np.ndarray:
    frames = array[None] if array.ndim == 2 or array.shape[2:] in CHANNELS else array
    if array.dtype.kind not in "uif" or frames.ndim < 3 or frames.shape[3:] not in CHANNELS:
        raise RecordingError(NAME, f"holds {array.dtype} shaped {array.shape}", "Give samples, frames or one frame")
    return frames
