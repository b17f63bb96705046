"""Stays on one hand, and runs the networks as seldom as it can."""

import cv2
import numpy as np

from gestkit.frontends import pictures
from gestkit.frontends.hands.geometry import Crop, Hand
from gestkit.frontends.hands.motion import Motion
from gestkit.frontends.hands.networks import Networks

FAINT, LIKELY, SURE = 0.3, 0.5, 0.8
"""Scores. A hand must be likely after a likely palm or a frame that showed it, and otherwise sure."""
SEARCH_RATE, SEARCH_BURST = 4.0, 8.0
"""Searches for a palm that each second earns, and how many can be saved up."""
RIVAL_COST = 4.0
"""A search for another hand counts as this many."""
SECOND_COST = 3.0
"""And a search for a second hand, which is mostly not there, as this many."""
NEARER = 1.25
"""How much larger another hand must be to take over from one that moves."""
RETRY = 0.3
"""Seconds for which a lost hand is looked for where it was."""
ZOOM, FAR = 0.4, 0.12
"""Shares of the frame's side: what a close search sees, and a crop so small that a search for it starts close."""
SMALLEST = 32
"""The least side of a hand's crop, in pixels. Enlarged enough, any smudge can pass for a hand."""
VIEWS = 2
"""The searches that a still scene gets: a whole one and a close one."""
PATCH, STILL = 48, 0.2
"""The side in pixels of the picture that tells whether a hand has changed shape, and the change that it takes."""
LOOK_RATE, LOOK_BURST, SLIGHT = 3.0, 4.0, 4.0
"""Looks at a changed shape that each second earns, how many can be saved up, and the change that can wait for one."""
TAPER = cv2.createHanningWindow((PATCH, PATCH), cv2.CV_32F)


class HandTracker:
    """Follows the nearest hand that moves. Until one moves, it is the nearest."""

    def __init__(self, networks: Networks) -> None:
        self._networks, self._motion = networks, Motion()
        self._hand: Hand | None = None
        self._patch: np.ndarray = np.empty(0)
        self._time = self._seen_at = -np.inf
        self._credit, self._untried, self._is_close = SEARCH_BURST, VIEWS, False
        self._looks = LOOK_BURST

    def push(self, frame: np.ndarray, thumbnail: np.ndarray, time: float, beside: Hand | None = None) -> Hand | None:
        """The hand in the next frame, other than `beside`. `thumbnail` is all of it in grey, with square pixels."""
        self._credit = min(self._credit + SEARCH_RATE * (time - self._time), SEARCH_BURST)
        self._looks = min(self._looks + LOOK_RATE * (time - self._time), LOOK_BURST)
        moved = self._motion.push(thumbnail, max(frame.shape), time)
        if beside:
            moved = moved[~beside.crop.holds(moved)]
        if len(moved):
            self._untried = VIEWS

        hand = None
        if self._hand and self._seen_at == self._time:
            hand = self._slid(frame, self._hand) or self._look(frame, self._hand.crop, LIKELY)
        elif self._hand and time - self._seen_at < RETRY:
            hand = self._look(frame, self._hand.crop, SURE)
        else:
            self._hand = None

        if not hand and self._untried and self._credit >= 1:
            hand = self._search(frame, moved, beside)
        elif (
            hand and not beside and self._credit >= SEARCH_BURST and np.count_nonzero(~hand.crop.holds(moved, 1.2)) > 8
        ):
            hand = self._rival(frame, hand.crop) or hand

        if hand and beside and _is_same(hand.crop, beside.crop):
            hand = self._hand = None

        self._time = time
        if hand:
            self._hand, self._seen_at, self._untried = hand, time, VIEWS
            self._is_close = hand.crop.side < FAR * max(frame.shape)
        return hand

    def _slid(self, frame: np.ndarray, hand: Hand) -> Hand | None:
        """The hand, if it looks as it did when the network last saw it, there or a little way off."""
        patch = patch_of(frame, hand.crop)
        if pictures.change(self._patch, patch) < STILL:
            return hand
        shift, _ = cv2.phaseCorrelate(self._patch.astype(np.float32), patch.astype(np.float32), TAPER)
        hand = hand.shifted(complex(*shift) * hand.crop.across / PATCH)
        if pictures.change(self._patch, patch_of(frame, hand.crop)) < (STILL if self._looks >= 1 else SLIGHT):
            return hand
        self._looks = max(self._looks - 1, 0)
        return None

    def _look(self, frame: np.ndarray, crop: Crop, presence: float) -> Hand | None:
        hand = self._networks.hand(frame, crop)
        if hand.presence > presence and hand.crop.side >= SMALLEST:
            self._patch = patch_of(frame, hand.crop)
            return hand
        return None

    def _search(self, frame: np.ndarray, moved: np.ndarray, beside: Hand | None) -> Hand | None:
        """In the whole frame, and every other time close up to what moves, since a far hand shows only there."""
        view, moves = _whole(frame), self._motion.within
        if self._is_close and not beside:
            centre = complex(np.median(moved.real), np.median(moved.imag)) if len(moved) else view.centre
            view = Crop(centre, ZOOM * view.side)
        self._credit -= SECOND_COST if beside else 1
        self._untried, self._is_close = self._untried - 1, not self._is_close
        palms = self._networks.palms(frame, view, FAINT)
        if beside:
            palms = [(crop, score) for crop, score in palms if not _is_same(crop, beside.crop)]
        if self._hand:  # One blurred frame must not hand over to someone who keeps still.
            palms = [(crop, score) for crop, score in palms if moves(crop) or self._hand.crop.holds(crop.centre)]
        palms.sort(key=lambda palm: (moves(palm[0]), palm[1] > LIKELY, palm[0].side), reverse=True)
        hands = (self._look(frame, crop, LIKELY if score > LIKELY else SURE) for crop, score in palms[:2])
        return next(filter(None, hands), None)

    def _rival(self, frame: np.ndarray, own: Crop) -> Hand | None:
        """Another hand that moves, if the one in `own` is still or farther away."""
        self._credit -= RIVAL_COST
        moves = self._motion.within
        palms = [crop for crop, _ in self._networks.palms(frame, _whole(frame), LIKELY)]
        # Palm is compared with palm where possible, as a crop from landmarks shrinks when the hand closes.
        side = next((crop.side for crop in palms if own.holds(crop.centre, 0.7)), own.side)
        least = NEARER * side if moves(own) else 0
        rivals = [crop for crop in palms if crop.side > least and moves(crop) and not own.holds(crop.centre, 0.7)]
        return self._look(frame, max(rivals, key=lambda crop: crop.side), SURE) if rivals else None


def _is_same(one: Crop, other: Crop) -> bool:
    return abs(one.centre - other.centre) < 0.22 * max(one.side, other.side)


def _whole(frame: np.ndarray) -> Crop:
    height, width = frame.shape[:2]
    return Crop(complex(width, height) / 2, max(width, height))


def patch_of(frame: np.ndarray, crop: Crop) -> np.ndarray:
    """Cut at twice the size and averaged, to quieten the sensor's noise."""
    return pictures.gray(np.atleast_3d(cv2.resize(crop.cut(frame, 2 * PATCH), (PATCH, PATCH))))
