"""A crop that trails the hand through depth video."""

from dataclasses import dataclass

import numpy as np

from gestkit.frontends.finders import NearestFinder, focal_length

LAG = 1.0
"""Seconds by which the crop trails the hand."""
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
        self._side, self._finder = side, NearestFinder()
        self._centre: np.ndarray | None = None

    def push(self, metres: np.ndarray, elapsed: float) -> Box:
        """The crop for the next frame (height, width), `elapsed` seconds after the last. 0 is no reading."""
        (height, width), focal = metres.shape, focal_length(metres)
        was_resting = self._finder.still_for > REST
        if sighting := self._finder.push(metres, elapsed):
            hand = np.array(sighting[:3])
            leash = LEASH * self._side * np.array([focal / hand[2], focal / hand[2], 1])
            lead = 0 if self._centre is None else (hand - self._centre) * np.exp(-elapsed / LAG)
            is_new = was_resting or (np.abs(lead) > JUMP * leash).any()
            self._centre = hand if is_new else hand - np.clip(lead, -leash, leash)
        x, y, distance = (width / 2, height / 2, 1.0) if self._centre is None else self._centre.tolist()
        distance = max(distance, 0.05)
        side = self._side * focal / distance
        return Box(x, y, side, side, distance)
