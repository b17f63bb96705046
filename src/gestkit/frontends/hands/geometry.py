"""Crops, palms and hands. A place in a frame is the complex number x + iy, in pixels from its top left corner."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

STEADY = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]
"""The landmarks that place the next crop: all but the ends of the fingers."""


@dataclass(frozen=True)
class Crop:
    """A square at any angle. `across` runs from its left side to its right."""

    centre: complex
    across: complex

    @property
    def side(self) -> float:
        return abs(self.across)

    def place(self, points: np.ndarray) -> np.ndarray:
        """Where `points` (..., 2), which run from 0 to 1 over the crop, lie in the frame."""
        return self.centre + self.across * (plane(points) - (0.5 + 0.5j))

    def holds(self, places: np.ndarray | complex, share: float = 1.0) -> np.ndarray:
        """Which of `places` lie in the circle that spans this `share` of the side."""
        return np.abs(places - self.centre) < share * self.side / 2

    def cut(self, frame: np.ndarray, size: int, border: int = cv2.BORDER_REPLICATE) -> np.ndarray:
        """The crop's picture, `size` pixels a side. It costs the same in a frame of any size."""
        step = self.across / size
        first = self.centre - (step * (size - 1) + 1) * (0.5 + 0.5j)
        matrix = np.array([[step.real, -step.imag, first.real], [step.imag, step.real, first.imag]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(frame, matrix, (size, size), flags=flags, borderMode=border)


@dataclass(frozen=True)
class Hand:
    places: np.ndarray
    """Of the 21 landmarks."""
    depths: np.ndarray
    """In pixels behind the wrist."""
    world: np.ndarray
    """(21, 3) in metres from the middle of the hand, along the frame's axes."""
    presence: float
    right: float

    @cached_property
    def crop(self) -> Crop:
        """Where to look for it next, by MediaPipe's rule: upright, and twice the size of its steady part."""
        wrist, index, middle, ring = self.places[[0, 5, 9, 13]]
        turn = upright(wrist, (index + 2 * middle + ring) / 4)
        steady = self.places[STEADY] / turn
        low, high = complex(steady.real.min(), steady.imag.min()), complex(steady.real.max(), steady.imag.max())
        width, height = (high - low).real, (high - low).imag
        return Crop(((low + high) / 2 - 0.1j * height) * turn, 2 * max(width, height, 1) * turn)

    def shifted(self, shift: complex) -> "Hand":
        return replace(self, places=self.places + shift)


def plane(points: np.ndarray) -> np.ndarray:
    return points[..., 0] + 1j * points[..., 1]


def upright(wrist: complex, knuckle: complex) -> complex:
    """The direction of `across` in a crop that shows `knuckle` straight above `wrist`."""
    return complex(1j * np.exp(1j * np.angle(knuckle - wrist)))
