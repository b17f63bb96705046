"""Ready-made spectrogram images."""

from pathlib import Path

import numpy as np

from gestkit.errors import RecordingError
from gestkit.sources import limits
from gestkit.types import Chunk, Hints, Source, Spectrogram

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
"""What comes before the width and the height. A small PNG can unpack to gigabytes."""


def decode(path: Path) -> np.ndarray:
    """An image file as (height, width) or RGB (height, width, 3), at its own bit depth."""
    from gestkit.sources.opencv import cv2

    data = np.fromfile(path, np.uint8)
    if data[:16].tobytes() == PNG and data.size >= 24:
        limits.check_pixels(path, *data[16:24].view(">u4").tolist())
    try:
        pixels = cv2.imdecode(data, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise RecordingError(path, "is truncated or is not an image", "Copy or save it again")
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)


def spectrogram_source(name: str, pixels: np.ndarray) -> Source:
    """8-bit and 16-bit pixels span their type. Other values are stretched to 0..1 unless they already lie there."""
    limits.check_pixels(name, *pixels.shape[:2])
    image = np.atleast_3d(pixels)[..., :3].astype(np.float32)
    low, high = image.min(), image.max()
    if pixels.dtype in (np.uint8, np.uint16):
        image /= np.iinfo(pixels.dtype).max
    elif -np.inf < low < high < np.inf and (low < 0 or high > 1):
        image = (image - low) / (high - low)
    height, width, planes = image.shape
    return Source(name, Spectrogram(width, height, planes), lambda: iter([Chunk(0.0, image)]))


def read(path: Path, hints: Hints) -> Source:
    return spectrogram_source(str(path), decode(path))
