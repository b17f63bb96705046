"""Arrays from a caller's own device loop, as one continuing signal."""

from collections.abc import Iterator

import numpy as np

from gestkit.errors import RecordingError
from gestkit.sources.arrays import CHANNELS, is_samples
from gestkit.sources.channels import columns_of, pick, rearranged
from gestkit.sources.limits import MAX_RATE
from gestkit.sources.pixels import DEFAULT_RATE, Picture, describe, sampled
from gestkit.sources.radar.variables import numbers
from gestkit.sources.samples import BLOCK, antennas, checked_rate, is_iq
from gestkit.sources.tables import JITTER, assumed_rate
from gestkit.types import Chunk, Hints, Radar, Source, Video

NAME = "the chunk"
ENOUGH_SAMPLES = 32
"""To tell a real signal in two channels from I/Q."""


class Pushed:
    """The first chunk decides what the signal is. With `in_color`, three channels are colour however dark.

    `radar` is what the model was trained on, and `only_radar` says that it takes no video.
    """

    def __init__(self, hints: Hints, in_color: bool, radar: Radar | None = None, only_radar: bool = False) -> None:
        self._hints, self._in_color = hints, in_color
        self._bursts = PushedBursts(radar, hints) if radar and radar.bursts else None
        self._has_bursts = only_radar
        self._form: tuple[np.dtype, tuple[int, ...]] | None = None
        self._signal: Radar | Video
        self._picture: Picture | None = None
        self._origin, self._count, self._lead = 0.0, 0, 0.0

    def source(self, array: np.ndarray, time: float | None) -> Source | None:
        """`array` as a source that starts at `time`, or where the last one ended. None if it is empty."""
        if not array.size:
            return None
        if self._bursts and self._form is None and (self._has_bursts or self._bursts.fits(array)):
            self._has_bursts = True
            return self._bursts.source(array, time)
        is_radar = is_samples(array)
        array = _samples(array, self._hints.channels) if is_radar else _frames(array)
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
        rate = checked_rate(NAME, self._hints.rate or assumed_rate(NAME, self._hints.radar_rate) or MAX_RATE)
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


class PushedBursts:
    """Frames from a radar's SDK, laid out as those that the model was trained on."""

    def __init__(self, signal: Radar, hints: Hints) -> None:
        assert signal.bursts
        self._signal, self._bursts, self._channels = signal, signal.bursts, hints.channels
        self._last: float | None = None

    def fits(self, array: np.ndarray) -> bool:
        return self._as_bursts(array) is not None

    def source(self, array: np.ndarray, time: float | None) -> Source:
        """One burst, or several along a first axis, that start at `time` or one period after the last."""
        period = self._bursts.period
        if (bursts := self._as_bursts(array)) is None:
            shape = self._signal.antennas, self._bursts.length, self._bursts.points
            remedy = f"Push {'complex' if self._signal.iq else 'real'} bursts shaped {shape}, as in training"
            raise RecordingError(NAME, f"holds {array.dtype} shaped {array.shape}", remedy)
        _check_numbers(bursts)
        if time is None:
            time = 0.0 if self._last is None else self._last + period
        elif not np.isfinite(time) or (self._last is not None and time <= self._last):
            raise RecordingError(NAME, f"starts at {time:g} s, no later than the last one", "Give rising times")
        data = bursts.astype(np.complex64 if self._signal.iq else np.float32)
        chunks = [Chunk(time + index * period, burst) for index, burst in enumerate(data)]
        self._last = chunks[-1].time
        return rearranged(Source(NAME, self._signal, lambda: (chunk for chunk in chunks)), self._channels)

    def _as_bursts(self, array: np.ndarray) -> np.ndarray | None:
        """([bursts,] antennas, length, points) as (bursts, length, antennas, points). An axis of 1 may be left out."""
        shape = self._signal.antennas, self._bursts.length, self._bursts.points
        wanted, given = ([length for length in lengths if length != 1] for lengths in (shape, array.shape))
        array = numbers(array) if array.dtype.names == ("real", "imag") else array
        if wanted not in (given, given[1:]) or not array.size or np.iscomplexobj(array) != self._signal.iq:
            return None
        return array.reshape(-1, *shape).swapaxes(1, 2)


def _check_numbers(array: np.ndarray) -> None:
    if array.dtype.kind not in "uifc" or not np.isfinite(array).all():
        raise RecordingError(NAME, "holds non-finite values, or no numbers", "Leave it out, and give the next a time=")


def _samples(array: np.ndarray, channels: str | None) -> np.ndarray:
    _check_numbers(array)
    if channels:
        array = columns_of(array.reshape(len(array), -1))
        array = array[:, pick(NAME, [""] * array.shape[1], channels)[0]]
    return antennas(NAME, array)


def _frames(array: np.ndarray) -> np.ndarray:
    frames = array[None] if array.ndim == 2 or array.shape[2:] in CHANNELS else array
    if array.dtype.kind not in "uif" or frames.ndim < 3 or frames.shape[3:] not in CHANNELS:
        raise RecordingError(NAME, f"holds {array.dtype} shaped {array.shape}", "Give samples, frames or one frame")
    return frames
