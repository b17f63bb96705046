"""Random changes, and what makes windows with them."""

from collections.abc import Iterable

import cv2
import numpy as np

from gestkit.frontends import FrontEnd
from gestkit.frontends.base import Span
from gestkit.frontends.travel import moments
from gestkit.types import Features


class Dice:
    """Random changes, each up to its usual size times `strength`."""

    def __init__(self, rng: np.random.Generator, strength: float, beyond_paper: bool = True) -> None:
        self.rng, self.strength, self.beyond_paper = rng, strength, beyond_paper

    def offset(self, size: float) -> float:
        return self.rng.uniform(-1, 1) * size * self.strength

    def factor(self, largest: float) -> float:
        return largest ** self.offset(1)

    def span(self, span: Span, stretch: float, shift: float) -> Span:
        start, end = span
        middle, half = (start + end) / 2 + (end - start) * self.offset(shift), (end - start) / 2 * stretch
        return middle - half, middle + half

    def moments(self, take: Features, count: int) -> np.ndarray:
        """Times to look at a take, with its ends trimmed and its pace uneven."""
        pace = np.interp(np.linspace(0, 3, count - 1), range(4), [self.factor(1.5) for _ in range(4)]).cumsum()
        first, last = (max(self.offset(0.15), 0) for _ in range(2))
        return moments(take, first + (1 - first - last) * np.append(0, pace / pace[-1]), 0.5 + self.offset(0.25))

    def turn(self, tilt: float, roll: float) -> np.ndarray:
        """A rotation by up to these radians out of the image's plane, and within it."""
        return cv2.Rodrigues(np.array([self.offset(tilt), self.offset(tilt), self.offset(roll)]))[0]

    def path(self, path: np.ndarray) -> np.ndarray:
        """A path (moments, 3) in hand lengths, with other proportions, and some sway."""
        sway = cv2.resize(
            self.rng.normal(0, 0.06 * self.strength, (4, 3)), (3, len(path)), interpolation=cv2.INTER_CUBIC
        )
        return path * [self.factor(1.25) for _ in range(3)] * self.factor(1.4) + sway * self.rng.uniform(0, 2)


class Augmenter:
    """Makes training windows. `sample` is some of the training takes, for variations that depend on the data."""

    def __init__(self, frontend: FrontEnd, sample: Iterable[Features]) -> None:
        self.frontend = frontend

    def __call__(self, take: Features, dice: Dice) -> np.ndarray:
        raise NotImplementedError
