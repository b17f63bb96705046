"""What the front ends for video share."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from pydantic import Field

from gestkit.frontends.base import FrontEnd, Push, Span
from gestkit.types import Chunk, Signal, Video


class VideoFrontEnd(FrontEnd):
    longest_take: ClassVar[float] = 15.0
    shortest: ClassVar[int] = 3
    margins: ClassVar[Span] = 0.0, -0.001
    """A motion's last frame only shows what it left behind, which may be an empty scene."""

    mirror: bool = False
    """Whether every frame is first flipped from left to right."""
    max_rate: float = Field(default=15.0, gt=0)
    """Frames that come faster than this are skipped."""

    @abstractmethod
    def _start(self, signal: Video) -> Push: ...

    def start(self, signal: Signal) -> Push:
        assert isinstance(signal, Video)
        push = self._start(signal)
        return (lambda chunk: push(Chunk(chunk.time, chunk.data[:, :, ::-1]))) if self.mirror else push

    def looks(self, frames: np.ndarray) -> np.ndarray:
        """(frames, values) on the scale of 8-bit levels, which are near for frames that look alike."""
        return frames.reshape(len(frames), -1).astype(np.float32)

    def empty(self, frames: np.ndarray) -> np.ndarray:
        """As many frames that show nothing."""
        return np.zeros_like(frames)

    def still(self, frames: np.ndarray) -> np.ndarray:
        """The frames as they would be if nothing were moving in them."""
        return frames


class Pacer:
    """Lets through at most `rate` frames a second."""

    def __init__(self, rate: float) -> None:
        self._period, self._due = 1 / rate, -np.inf

    def is_due(self, time: float) -> bool:
        if time < self._due - self._period / 4:
            return False
        self._due = max(self._due, time - self._period / 2) + self._period
        return True
