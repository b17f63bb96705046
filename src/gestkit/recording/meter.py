"""The signal's level, and signs that the sensor is set up wrongly."""

from collections.abc import Iterable, Iterator

import numpy as np

from gestkit.types import Chunk, Radar, Video

WINDOW_SECONDS = 0.2
FLOOR = -120.0
CLIPPED_SHARE = 0.02
"""Of a channel's samples, at exactly its highest or its lowest value."""
MIN_LEVELS = 16
"""With fewer distinct values, a quiet signal sits at its extremes without being clipped."""
WASHED_OUT_SHARE = 0.3
THUMBNAIL = 32


class Meter:
    """`level` is how much the signal varied in the last moment, in dB of full scale, and `peak` is its highest."""

    def __init__(self, signal: Radar | Video) -> None:
        self._signal, self._window = signal, list[np.ndarray]()
        self.level = self.peak = FLOOR
        self._clipped, self._varied = False, np.False_

    @property
    def problem(self) -> str | None:
        if isinstance(self._signal, Video):
            if not self._varied:
                return "the picture is silent: it never changes. Check the camera and its cover"
            return "the picture is clipping to white. Use less light" if self._clipped else None
        if not self._varied.all():
            return "a channel is silent: it never changes. Check the wiring and the number of channels"
        return "the signal is clipping. Lower the gain, or move further away" if self._clipped else None

    def follow(self, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        count = 0
        for chunk in chunks:
            self._window.append(self._values(chunk.data))
            count += len(chunk.data)
            if count >= max(WINDOW_SECONDS * self._signal.rate, 2):
                self._measure()
                count = 0
            yield chunk
        if count > 1:
            self._measure()

    def _values(self, data: np.ndarray) -> np.ndarray:
        """As fractions of full scale, and for video only a few of the pixels."""
        if isinstance(self._signal, Radar):
            return np.ascontiguousarray(data).view(np.float32)
        step = max(self._signal.height // THUMBNAIL, 1)
        return data[:, ::step, ::step] / np.iinfo(data.dtype).max

    def _measure(self) -> None:
        values, self._window = np.concatenate(self._window), []
        self.level = max(10 * float(np.log10(values.var(axis=0, dtype=float).mean() + 1e-30)), FLOOR)
        self.peak = max(self.peak, self.level)
        varied = np.ptp(values, axis=0) > 0
        if isinstance(self._signal, Radar):
            self._varied |= varied
            self._clipped |= any(map(_is_clipped, values.T))
        else:
            self._varied |= varied.any()
            self._clipped |= self._signal.pixels != "depth" and np.mean(values == 1) > WASHED_OUT_SHARE


def _is_clipped(channel: np.ndarray) -> bool:
    """The limits are unknown, so this looks for flat peaks: an extreme that is far commoner than other values."""
    _, counts = np.unique(channel, return_counts=True)
    flat = max(counts[0], counts[-1])
    return len(counts) >= MIN_LEVELS and flat > max(CLIPPED_SHARE * len(channel), 3 * np.median(counts))
