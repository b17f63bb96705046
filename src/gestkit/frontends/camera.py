"""Video to images of colour, depth, infrared, surface normals or optical flow."""

from collections.abc import Sequence
from itertools import islice
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from gestkit.frontends.base import Push
from gestkit.frontends.video import VideoFrontEnd
from gestkit.types import Signal, Source, Video

Modality = Literal["color", "depth", "ir", "normals", "flow"]
Origin = Literal["color", "depth", "ir"]
Side = Annotated[int, Field(ge=16, le=1024)]

ORIGINS: dict[str, tuple[Origin, ...]] = {
    "color": ("color",),
    "depth": ("depth",),
    "ir": ("ir",),
    "normals": ("depth",),
    "flow": ("color", "depth", "ir"),
}
"""The streams that each modality can be made from, the best first."""


class CameraFrontEnd(VideoFrontEnd):
    """A frame is an 8-bit image (height, width, channels), scaled by fixed numbers or by that frame alone."""

    kind: Literal["camera"] = "camera"
    frames: int = Field(default=12, ge=2, le=4096)
    modality: Modality
    origin: Origin
    measured: bool
    """Whether the stream holds measurements, such as millimetres, and not 8-bit levels."""
    depth_unit: float = Field(default=0.001, gt=0)
    """Metres in one step of measured depth that is not in metres already."""
    source_width: int = Field(gt=0)
    """Of the training video, in pixels."""
    size: tuple[Side, Side] = (64, 64)
    """The network's height and width."""
    keep: float = Field(default=1.0, ge=0.5, le=1)
    """The network sees this middle share of each image's sides. Augmentation draws on the rest."""
    follow: float | None = Field(default=None, gt=0.05, le=2)
    """The side in metres of a crop that follows the hand through measured depth. Without it, the whole frame."""

    @classmethod
    def fit(cls, modality: Modality, origin: Origin, sources: Sequence[Source], signal: Video) -> Self:
        """Settings that a CPU can train on."""
        fitted = cls(modality=modality, origin=origin, measured=signal.measured, source_width=signal.width)
        if fitted.is_metric:
            # Some close-range cameras count in eighths of a millimetre, which would put the nearest thing metres away.
            is_fine = np.median([_nearest(source) for source in sources]) > 3000
            return fitted.changed({"follow": 0.31, "keep": 0.88, "depth_unit": 0.000125 if is_fine else 0.001})
        aspect = (signal.width / signal.height) ** 0.5
        return fitted.changed({"size": [max(16 * round(6 * share), 32) for share in (1 / aspect, aspect)]})

    @property
    def is_metric(self) -> bool:
        return self.origin == "depth" and self.measured

    @property
    def blank(self) -> int:
        """The value of a pixel that shows nothing."""
        return 128 if self.modality in ("normals", "flow") else 0

    @property
    def image_size(self) -> tuple[int, int]:
        height, width = (round(side / self.keep) for side in self.size)
        return height, width

    @property
    def takes(self) -> str:
        return str(Video(self.max_rate, *self.size, self.origin, self.measured))

    def accepts(self, signal: Signal) -> bool:
        if not isinstance(signal, Video) or (self.origin == "depth" and signal.measured != self.measured):
            return False
        return signal.pixels == self.origin or (signal.pixels == "gray" and self.origin != "color")

    def _start(self, signal: Video) -> Push:
        from gestkit.frontends.camera_stream import CameraStream  # Radar never waits for OpenCV to load.

        return CameraStream(self).push

    def finish(self, frames: np.ndarray, outside: np.ndarray) -> np.ndarray:
        (height, width), (rows, columns) = self.size, self.image_size
        return np.ascontiguousarray(frames[:, (rows - height) // 2 :, (columns - width) // 2 :][:, :height, :width])

    def empty(self, frames: np.ndarray) -> np.ndarray:
        return np.full_like(frames, self.blank)

    def still(self, frames: np.ndarray) -> np.ndarray:
        return self.empty(frames) if self.modality == "flow" else frames

    def reverse(self, frames: np.ndarray) -> np.ndarray:
        return np.negative(frames[::-1]) if self.modality == "flow" else frames[::-1]  # 256 - x, about 128


def _nearest(source: Source) -> float:
    """How near things come in the first 60 frames, in the source's own unit."""
    readings = (chunk.data[chunk.data > 0] for chunk in islice(source.chunks(), 0, 60, 5))
    return min((float(np.quantile(values, 0.01)) for values in readings if values.size), default=0.0)
