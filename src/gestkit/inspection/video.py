"""Faults in a video, found a frame at a time."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from gestkit.frontends import pictures
from gestkit.inspection.problem import Problem, Spans
from gestkit.sources.opencv import cv2
from gestkit.types import Chunk, Video

SIDE = 160
"""Frames are thinned to about this many pixels across."""
MOST = 0.95
"""The share of frames that must be dark, white or empty for the video to be."""
DARK, WHITE = 32, 250
WASHED_OUT = 0.6
"""Of a frame's pixels."""
LEAST_READINGS = 0.0005
MOVING = 0.001
"""The share of pixels that change when something moves."""
FREEZE = 0.4
"""Seconds."""
LATE = 3.5
"""Frame periods. A phone halves its rate in dim light, which loses nothing."""


class VideoCheck:
    def __init__(self, signal: Video) -> None:
        self._signal, self._step = signal, max(max(signal.width, signal.height) // SIDE, 1)
        self._counts, self._frozen, self._dropped = Counter[str](), Spans(), Spans()
        self._last: np.ndarray | None = None
        self._first: np.ndarray
        self._time = self._changed = 0.0
        self._was_moving = self._moves = False

    def push(self, chunk: Chunk) -> None:
        frame, rate = chunk.data[0, :: self._step, :: self._step].copy(), self._signal.rate
        fault = self._exposure(frame)
        self._counts[fault] += 1
        if self._last is None:
            self._first, self._changed = frame, chunk.time
        else:
            if chunk.time - self._time > LATE / rate:
                self._dropped.add(self._time + 1 / rate, chunk.time)
            if not np.array_equal(frame, self._last):
                # A codec repeats a still scene exactly, but no hand stops dead and then jumps.
                is_moving = _share_moved(self._last, frame) > MOVING
                if self._is_frozen and is_moving:
                    self._frozen.add(self._changed, self._time)
                self._changed, self._was_moving = chunk.time, is_moving and not fault
                self._moves = self._moves or _share_moved(self._first, frame) > MOVING
        self._last, self._time = frame, chunk.time

    @property
    def _is_frozen(self) -> bool:
        return self._was_moving and self._time - self._changed >= max(FREEZE, LATE / self._signal.rate)

    def problems(self) -> Iterator[Problem]:
        frames = self._counts.total()
        fault, count = self._counts.most_common(1)[0]
        if fault and count >= MOST * frames:
            yield EXPOSURES[fault]
        elif frames > 1 and not self._moves:
            yield Problem("still", "nothing moves", "Check that the hand is in view, unless this is a pose or idle")
        if self._is_frozen and self._time - self._changed > 3 * FREEZE:
            self._frozen.add(self._changed, self._time)
        busy = "Record at a lower size or rate, with other programs closed, and on a USB port of its own"
        if self._frozen.count:
            yield Problem("frozen", f"the picture freezes for {self._frozen}", busy)
        if self._dropped.count:
            yield Problem("gaps", f"frames were dropped for {self._dropped}", busy)

    def _exposure(self, frame: np.ndarray) -> str:
        """The key in `EXPOSURES` of what is wrong with one frame, if anything."""
        if self._signal.pixels == "depth":
            return "empty" if np.mean(frame > 0) < LEAST_READINGS else ""
        if self._signal.measured:
            return "" if frame.any() else "dark"
        if np.mean(frame > DARK) < LEAST_READINGS:
            return "dark"
        return "clipping" if np.mean(frame >= WHITE) > WASHED_OUT else ""


EXPOSURES = {
    "empty": Problem("empty", "the depth has no readings", "Keep the hand within the camera's range, out of sunlight"),
    "dark": Problem("dark", "the picture is dark", "Uncover the lens, and add light or exposure"),
    "clipping": Problem("clipping", "the picture is clipping to white", "Use less light or exposure"),
}


def _share_moved(before: np.ndarray, after: np.ndarray) -> float:
    """The share of pixels that differ by more than noise does. Lone ones, such as flickering holes, do not count."""
    one, other = (pictures.gray(np.atleast_3d(frame)).astype(np.float32) for frame in (before, after))
    noise = 10 if before.dtype == np.uint8 else 0.02 * np.maximum(one, other)
    return float(cv2.medianBlur((np.abs(one - other) > noise).astype(np.uint8), 3).mean())
