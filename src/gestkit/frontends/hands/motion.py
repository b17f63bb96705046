"""Where a picture moves."""

import cv2
import numpy as np

from gestkit.frontends.hands.geometry import Crop

STEP = 12
"""Levels by which a pixel of the thumbnail must change to have moved."""
MEMORY = 1.0
"""Seconds for which a place counts as moving."""


class Motion:
    def __init__(self) -> None:
        self._scene: np.ndarray | None = None

    def push(self, thumbnail: np.ndarray, side: int, time: float) -> np.ndarray:
        """The places that have just moved, in a frame whose longer side is `side` pixels."""
        if self._scene is None:
            self._scene, self._moved_at = thumbnail.copy(), np.full(thumbnail.shape, -np.inf)
            rows, columns = np.indices(thumbnail.shape) + 0.5
            self._places = (columns + 1j * rows) * side / max(thumbnail.shape)
        # Each pixel is compared with its level when it last moved, so that slow motion adds up.
        moved = cv2.medianBlur((cv2.absdiff(thumbnail, self._scene) > STEP).view(np.uint8), 3).view(bool)
        self._scene[moved], self._moved_at[moved], self._time = thumbnail[moved], time, time
        return self._places[moved]

    def within(self, crop: Crop) -> bool:
        """Whether the middle of `crop` has moved lately."""
        return int(crop.holds(self._places[self._moved_at > self._time - MEMORY], 0.7).sum()) > 3
