"""Stays on one hand, and runs the networks as seldom as it can."""

import cv2
import numpy as np

from gestkit.frontends import pictures
from gestkit.frontends.hands.geometry import Crop, Hand
from gestkit.frontends.hands.networks import Networks

PALM, PRESENT, SURE = 0.3, 0.5, 0.8
"""The score of a palm worth a look, the presence of a hand that is followed, and that of a new one."""
SEARCH_RATE, SEARCH_BURST = 4.0, 8.0
"""Searches a second while there is no hand, and how many can be saved up."""
RIVAL_COST = 4.0
"""A search for another hand counts as this many."""
NEARER = 1.25
"""How much larger another hand must be to take over from one that moves."""
MEMORY = 1.0
"""Seconds for which a place counts as moving, and for which a lost hand is looked for where it was."""
STEP = 12
"""Levels by which a pixel of the thumbnail must change to have moved."""
PATCH, STILL = 48, 0.15
"""The side in pixels of the picture that tells whether a hand has changed, and the change that it takes."""


class HandTracker:
    """Follows the nearest hand that moves. Until one moves, it is the nearest."""

    def __init__(self, networks: Networks) -> None:
        self._networks = networks
        self._hand: Hand | None = None
        self._patch = np.empty(0)
        self._last: tuple[float, Crop] | None = None
        self._credit, self._turn, self._untried = SEARCH_BURST, 0, 0
        self._time = -np.inf
        self._scene: np.ndarray | None = None

    def push(self, frame: np.ndarray, thumbnail: np.ndarray, time: float) -> Hand | None:
        """The hand in the next frame. `thumbnail` is the whole frame in grey, with square pixels."""
        self._credit = min(self._credit + SEARCH_RATE * (time - self._time), SEARCH_BURST)
        self._time = time
        moved = self._watch(frame, thumbnail)
        hand = self._follow(frame, self._hand) if self._hand else None
        if hand is None:
            if self._untried and self._credit >= 1:
                self._credit -= 1
                hand = self._search(frame)
        elif self._credit >= SEARCH_BURST and np.count_nonzero(~hand.crop.holds(moved, 1.2)) > 8:
            self._credit -= RIVAL_COST
            hand = self._rival(frame, hand) or hand
        if hand:
            self._last = time, hand.crop
            if hand is not self._hand:
                self._patch = _patch(frame, hand.crop)
        self._hand = hand
        return hand

    def _watch(self, frame: np.ndarray, thumbnail: np.ndarray) -> np.ndarray:
        """The places that have just moved."""
        if self._scene is None:
            self._scene, self._moved_at, self._untried = thumbnail.copy(), np.full(thumbnail.shape, -np.inf), 3
            rows, columns = np.indices(thumbnail.shape) + 0.5
            self._places = (columns + 1j * rows) * max(frame.shape) / max(thumbnail.shape)
        # Each pixel is compared with its level when it last moved, so that slow motion adds up.
        moved = cv2.medianBlur((cv2.absdiff(thumbnail, self._scene) > STEP).view(np.uint8), 3).view(bool)
        self._scene[moved], self._moved_at[moved] = thumbnail[moved], self._time
        if moved.any():
            self._untried = 3
        return self._places[moved]

    def _moves(self, crop: Crop) -> bool:
        return np.count_nonzero(crop.holds(self._places[self._moved_at > self._time - MEMORY], 0.7)) > 3

    def _follow(self, frame: np.ndarray, hand: Hand) -> Hand | None:
        if pictures.change(self._patch, _patch(frame, hand.crop)) < STILL:
            return hand
        self._untried = 3
        return self._look(frame, hand.crop, PRESENT)

    def _look(self, frame: np.ndarray, crop: Crop, presence: float) -> Hand | None:
        hand = self._networks.hand(frame, crop)
        return hand if hand.presence > presence else None

    def _search(self, frame: np.ndarray) -> Hand | None:
        self._untried -= 1
        palms = self._networks.palms(frame, _whole(frame), PALM)
        palms.sort(key=lambda palm: (self._moves(palm[0]), palm[0].side), reverse=True)
        looks = (self._look(frame, crop, PRESENT if score > 0.5 else SURE) for crop, score in palms[:2])
        return next(filter(None, looks), None)

    def _rival(self, frame: np.ndarray, hand: Hand) -> Hand | None:
        least = NEARER * hand.crop.side if self._moves(hand.crop) else 0
        palms = [crop for crop, _ in self._networks.palms(frame, _whole(frame), 0.5)]
        rivals = [c for c in palms if c.side > least and self._moves(c) and not hand.crop.holds(c.centre, 0.7)]
        return self._look(frame, max(rivals, key=lambda crop: crop.side), SURE) if rivals else None


def _whole(frame: np.ndarray) -> Crop:
    height, width = frame.shape[:2]
    return Crop(complex(width, height) / 2, max(width, height))


def _patch(frame: np.ndarray, crop: Crop) -> np.ndarray:
    return pictures.gray(np.atleast_3d(cv2.resize(crop.cut(frame, 2 * PATCH), (PATCH, PATCH))))
