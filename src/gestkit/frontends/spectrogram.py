"""Ready-made spectrogram images as features."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from pydantic import Field

from gestkit.frontends.base import FrontEnd, Push, Span
from gestkit.types import Chunk, Features, Signal, Source, Spectrogram

PAPER_HEIGHT, PAPER_WIDTH = 180, 60


class SpectrogramFrontEnd(FrontEnd):
    """A frame is one column of the image, (bins, planes). An image has no clock, so times run from 0 to 1."""

    kind: Literal["spectrogram"] = "spectrogram"
    frames: int = Field(default=PAPER_HEIGHT, ge=2, le=4096)
    bins: int = Field(default=PAPER_WIDTH, ge=2, le=1024)
    planes: int = Field(ge=1, le=3)
    time_axis: Literal["x", "y"] = "x"

    @classmethod
    def fit(cls, sources: Sequence[Source], signal: Spectrogram) -> Self:
        """Time runs along x, but images that already have the paper's shape go to the network as they are."""
        as_paper = all(source.signal == Spectrogram(PAPER_WIDTH, PAPER_HEIGHT, signal.planes) for source in sources)
        return cls(planes=signal.planes, time_axis="y" if as_paper else "x")

    @property
    def takes(self) -> str:
        return str(Spectrogram(self.frames, self.bins, self.planes))

    def accepts(self, signal: Signal) -> bool:
        return isinstance(signal, Spectrogram) and signal.planes == self.planes

    def start(self, signal: Signal) -> Push:
        import cv2

        def push(chunk: Chunk) -> Features:
            image = chunk.data if self.time_axis == "y" else chunk.data.swapaxes(0, 1)
            columns = min(len(image), self.frames)
            shrink = cv2.INTER_AREA if image.shape[1] >= self.bins else cv2.INTER_LINEAR
            frames = np.atleast_3d(cv2.resize(image, (self.bins, columns), interpolation=shrink))
            return Features(np.linspace(0, 1, columns), frames, np.ones(columns, np.float32))

        return push

    def window(self, take: Features, span: Span | None = None) -> np.ndarray:
        """Columns are blended, since an image often has fewer of them than the window."""
        rows = np.interp(np.linspace(*(span or self.span(take)), self.frames), take.times, np.arange(len(take)))
        before = np.minimum(rows.astype(int), len(take) - 2)
        blend = (rows - before).astype(np.float32)[:, None, None]
        return take.frames[before] * (1 - blend) + take.frames[before + 1] * blend
