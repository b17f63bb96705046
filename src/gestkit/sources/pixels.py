"""Video frames, whatever they came from: what their pixels are, and the one form that each kind is given in."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from gestkit.errors import RecordingError
from gestkit.sources import limits
from gestkit.types import Chunk, Hints, Pixels, Source, Video

DEFAULT_RATE = 30.0
SAMPLES = 12
"""Frames looked at to tell grey from colour. They span the recording, as a colour one may begin black."""
MAX_GRAY_SPREAD = 10
"""Levels between a grey pixel's channels. Lossy codecs leave up to about 4."""
MIN_COLOR_SHARE = 0.001
"""The share of a frame's pixels that must have colour for the video to have it."""
WHITES = (1, 255, 1023, 4095, 65535)
OVERSHOOT = 0.25
"""How far resampling may have pushed values past black or white, as a share of white."""


@dataclass(frozen=True)
class Picture:
    """What every frame of a video is like."""

    width: int
    height: int
    pixels: Pixels
    white: int | None
    """The value that becomes 255. None for measurements, which keep their values."""

    def at(self, rate: float) -> Video:
        return Video(rate, self.width, self.height, self.pixels, self.white is None)

    def convert(self, name: str, frame: np.ndarray) -> np.ndarray:
        """(height, width[, 1 or 3]) as (height, width, 3) for `color`, and as (height, width) for the rest."""
        frame = np.atleast_3d(frame)
        if self.pixels == "color":
            frame = np.broadcast_to(frame, (*frame.shape[:2], 3))
        else:
            frame = frame[..., frame.shape[2] // 2]  # Of three, green is nearest to the luma that a codec stored.
        return np.ascontiguousarray(_measured(frame) if self.white is None else _eight_bit(name, frame, self.white))


def sampled(count: int) -> list[int]:
    """Which of `count` frames to give to `describe`."""
    return sorted({index * (count - 1) // (SAMPLES - 1) for index in range(SAMPLES)})


def describe(name: str, samples: Iterable[np.ndarray], hint: Pixels | None) -> Picture:
    """What one or more `samples` of a video show it to be. No more of them are taken than it needs."""
    frames = iter(samples)
    first = next(frames)
    height, width, channels = np.atleast_3d(first).shape
    limits.check_pixels(name, height, width)
    frames = chain([first], frames)
    white, measured = 255, first.dtype != np.uint8
    if measured and channels == 3:
        values = [_measured(frame) for frame in frames]
        peak = max(frame.max() for frame in values)
        whites = WHITES if first.dtype.kind == "f" else WHITES[1:]
        white = next((level for level in whites if peak <= level * (1 + OVERSHOOT)), WHITES[-1])
        frames = (_eight_bit(name, frame, white) for frame in values)
        measured = white > 255 or hint in ("depth", "ir")

    if channels == 3 and (hint == "color" or any(map(_has_color, frames))):
        return Picture(width, height, "color", white)
    if measured:
        return Picture(width, height, "ir" if hint == "ir" else "depth", None)
    return Picture(width, height, hint or "gray", white)


def video_source(
    name: str, rate: float, picture: Picture, frames: Callable[[], Iterator[tuple[float, np.ndarray]]]
) -> Source:
    """A source over `frames`, each with its time."""

    def chunks() -> Iterator[Chunk]:
        for time, frame in frames():
            yield Chunk(time, picture.convert(name, frame)[None])

    return Source(name, picture.at(rate), chunks)


def indexed_source(name: str, frame: Callable[[int], np.ndarray], count: int, hints: Hints) -> Source:
    """A source over `count` frames that have no clock of their own."""
    rate = float(hints.rate or DEFAULT_RATE)
    limits.check_duration(name, count / rate)
    picture = describe(name, map(frame, sampled(count)), hints.pixels)
    return video_source(name, rate, picture, lambda: ((index / rate, frame(index)) for index in range(count)))


def _has_color(frame: np.ndarray) -> bool:
    step = max(1, len(frame) // 120)
    red, green, blue = np.moveaxis(frame[::step, ::step], 2, 0)
    spread = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)
    return bool(np.count_nonzero(spread > MAX_GRAY_SPREAD) > MIN_COLOR_SHARE * spread.size)


def _measured(frame: np.ndarray) -> np.ndarray:
    """uint16 as it is, and anything else as float32 with 0 for no reading."""
    if (frame.dtype.kind, frame.dtype.itemsize) == ("u", 2):
        return np.asarray(frame, np.uint16)
    with np.errstate(over="ignore"):
        return np.nan_to_num(frame.astype(np.float32), copy=False, posinf=0, neginf=0)


def _eight_bit(name: str, frame: np.ndarray, white: int) -> np.ndarray:
    if frame.dtype == np.uint8:
        return frame
    levels = frame.astype(np.float32) / white
    if not (np.isfinite(levels) & (levels >= -OVERSHOOT)).all():
        remedy = "Give colour from 0 to 1 or from 0 to 255, and depth as one channel"
        raise RecordingError(name, "has three channels with negative or non-finite values", remedy)
    return np.rint(levels.clip(0, 1) * 255).astype(np.uint8)
