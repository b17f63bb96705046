"""A crop that follows the hand through depth video."""

from dataclasses import dataclass

import cv2
import numpy as np

THUMBNAIL = 64
FOCAL_LENGTH = 0.75
"""In widths of the frame's longer side. Depth cameras see 60 to 90 degrees, and this is 67."""
HAND_DEPTH = 0.12
"""Metres behind the nearest point that still count as the hand."""
CHANGE = 0.02
"""Metres that a pixel must move to have moved."""
MEMORY, LAG = 2.0, 1.0
"""Seconds for which a place counts as moving, and by which the crop trails the hand."""
LEASH = np.array([0.2, 0.2, 0.25])
"""How far the hand may get from the crop's middle, as a share of its side."""
REST = 0.7
"""Seconds of stillness after which the crop is centred again, as it is when a take begins."""
JUMP = 3.5
"""Leashes. What appears farther away than this is another thing, and the crop starts afresh on it."""


@dataclass(frozen=True)
class Box:
    """A part of a frame by its centre and size in pixels, and the distance in metres of what it looks at."""

    x: float
    y: float
    width: float
    height: float
    distance: float = 0.0


class Tracker:
    """Follows the nearest thing that moves, with a crop `side` metres across.

    The crop trails the hand, so the hand's place in it shows which way the hand has just travelled.
    """

    def __init__(self, side: float) -> None:
        self._side = side
        self._previous: np.ndarray | None = None
        self._heat: np.ndarray | float = 0.0
        self._centre: np.ndarray | None = None
        self._has_moved, self._still_for = False, 0.0

    def push(self, metres: np.ndarray, elapsed: float) -> Box:
        """The crop for the next frame (height, width), `elapsed` seconds after the last. 0 is no reading."""
        height, width = metres.shape
        focal = FOCAL_LENGTH * max(height, width)
        step = max(max(height, width) // THUMBNAIL, 1)
        was_resting = self._still_for > REST
        if (hand := self._find(metres[step // 2 :: step, step // 2 :: step], elapsed)) is not None:
            hand[:2] = hand[:2] * step + step // 2
            leash = LEASH * self._side * np.array([focal / hand[2], focal / hand[2], 1])
            lead = 0 if self._centre is None else (hand - self._centre) * np.exp(-elapsed / LAG)
            is_new = was_resting or (np.abs(lead) > JUMP * leash).any()
            self._centre = hand if is_new else hand - np.clip(lead, -leash, leash)
        x, y, distance = (width / 2, height / 2, 1.0) if self._centre is None else self._centre.tolist()
        distance = max(distance, 0.05)
        side = self._side * focal / distance
        return Box(x, y, side, side, distance)

    def _find(self, depth: np.ndarray, elapsed: float) -> np.ndarray | None:
        """The hand's column, row and distance. Until something moves, it is the nearest thing."""
        valid = depth > 0
        if self._previous is not None:
            # The median drops the specks and thin edges that flicker in any depth image.
            changed = cv2.medianBlur((np.abs(depth - self._previous) > CHANGE).view(np.uint8), 3)
            self._still_for = 0.0 if changed.any() else self._still_for + elapsed
            reach = np.ones((len(depth) // 3 | 1,) * 2, np.uint8)
            self._heat = np.maximum(self._heat * np.exp(-elapsed / MEMORY), cv2.dilate(changed, reach))
        self._previous = depth
        moving = valid & (self._heat > np.exp(-1))
        self._has_moved |= bool(moving.any())
        candidates = moving if self._has_moved else valid
        if np.count_nonzero(candidates) < 4:
            return None
        nearest = np.partition(depth[candidates], 3)[3]
        rows, columns = np.nonzero(candidates & (depth < nearest + HAND_DEPTH) & (depth > nearest - HAND_DEPTH))
        return np.array([columns.mean(), rows.mean(), depth[rows, columns].mean()], np.float64)
