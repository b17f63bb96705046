"""Where the hand is in each frame. Of several, it is the nearest that moves, and it stays the same one."""

from typing import NamedTuple

import cv2
import numpy as np

THUMBNAIL = 64
HAND_DEPTH = 0.12
"""Metres behind the nearest point that still count as the hand."""
CHANGE = 0.02
"""Metres that a pixel must move to have moved. Beyond 1.4 m it grows with the distance squared, as noise does."""
MEMORY = 2.0
"""Seconds for which a place counts as moving."""
LOYALTY = 0.1
"""Metres by which another thing must be nearer than the followed hand to take its place."""
BEHIND = 0.25
"""Metres by which a pixel must drop back in one frame to show what was behind the hand."""
NOISE = 10
"""8-bit levels of change that are not motion."""
AFTERGLOW, PATIENCE = 0.12, 0.5
"""Seconds for which a change in brightness still draws the crop, and still counts in the choice between movers."""
FLICKER = 100
"""A change, in levels summed over the thumbnail, that draws the crop only half way."""


class Sighting(NamedTuple):
    """In pixels, but for the `distance` in metres."""

    x: float
    y: float
    distance: float
    radius: float
    is_guess: bool = False
    """Whether nothing has moved yet, so that this may be furniture."""


def focal_length(frame: np.ndarray) -> float:
    """In pixels. Depth cameras see 60 to 90 degrees along the longer side, and this is 67."""
    return 0.75 * max(frame.shape)


class NearestFinder:
    """For measured depth. Until something moves, the hand is the nearest thing."""

    def __init__(self) -> None:
        self._previous: np.ndarray | None = None
        self._scenery = self._moved_at = self._arrived_at = self._followed = np.zeros(0)
        self._clock = self._distance = self.still_for = 0.0
        self._has_moved = False

    def push(self, metres: np.ndarray, elapsed: float) -> Sighting | None:
        """The hand in the next frame (height, width), `elapsed` seconds after the last. 0 is no reading."""
        step = _step(metres)
        depth = np.ascontiguousarray(metres[step // 2 :: step, step // 2 :: step])
        was_still = not self._has_moved
        is_scenery = self._note_motion(depth, elapsed)
        moving, arrived = ((depth > 0) & (at > self._clock - MEMORY) for at in (self._moved_at, self._arrived_at))
        alike = (depth > 0) & (np.abs(depth - self._distance) < HAND_DEPTH)
        held = alike & (self._followed > 0) & ~is_scenery
        if not self._has_moved:
            hand = self._nearest(depth, depth > 0, depth > 0)
        elif (hand := self._nearest(depth, moving, arrived | held)) is None:
            hand = self._nearest(depth, alike, held)
        if hand is None:
            return None
        if was_still and hand[1:-1, 1:-1].sum() == hand.sum():
            self._scenery[hand > 0] = 0  # A desk or a wall reaches the rim of the frame. A hand held up does not.
        self._followed, self._distance = _grown(hand, 9) * np.float32(LOYALTY), cv2.mean(depth, hand)[0]
        return _sighting(hand, step, self._distance, not self._has_moved)

    def _nearest(self, depth: np.ndarray, candidates: np.ndarray, proof: np.ndarray) -> np.ndarray | None:
        """The nearest piece of `candidates` that holds some of `proof`, as a desk beside the hand does not."""
        while np.count_nonzero(candidates & proof) >= 4:
            ranks = np.where(candidates, depth - self._followed, np.inf).ravel()
            anchor = np.argpartition(ranks, 3)[3]  # Not the very nearest pixel, which may be a speck.
            slab = (candidates & (np.abs(depth - depth.flat[anchor]) < HAND_DEPTH)).view(np.uint8)
            _, pieces = cv2.connectedComponents(_grown(slab, 3))
            piece = (pieces == pieces.flat[anchor]).view(np.uint8) & slab
            if piece[proof].any():
                return piece
            candidates = candidates & (piece == 0)
        return None

    def _note_motion(self, depth: np.ndarray, elapsed: float) -> np.ndarray:
        """Gives the pixels that show the scenery, which is the first frame without a hand held up in it."""
        if self._previous is None:
            self._moved_at, self._arrived_at = np.full((2, *depth.shape), -np.inf)
            self._scenery, self._previous, self._followed = depth.copy(), depth, np.zeros_like(depth)
            return depth > 0
        before, self._previous, self._clock = self._previous, depth, self._clock + elapsed
        differs, is_scenery = _differs(depth, before), ~_differs(depth, self._scenery)
        # The median drops the specks and thin edges that flicker in any depth image.
        changed = cv2.medianBlur(differs.view(np.uint8), 3)
        self.still_for = 0.0 if changed.any() else self.still_for + elapsed
        self._has_moved |= bool(changed.any())
        self._moved_at[_within_reach(changed) > 0] = self._clock
        self._arrived_at[differs & (changed > 0)] = self._clock
        self._arrived_at[is_scenery | ((before > 0) & (depth > before + BEHIND))] = -np.inf
        return is_scenery


class MovingFinder:
    """For video without distances, where the nearest mover is the one that changes the picture most."""

    def __init__(self) -> None:
        self._previous: np.ndarray | None = None
        self._heat: np.ndarray | float = 0.0
        self._warmth: np.ndarray | float = 0.0
        self._followed: np.ndarray | float = 0.0
        self._last: Sighting | None = None

    def push(self, gray: np.ndarray, elapsed: float) -> Sighting | None:
        step = _step(gray)
        small = cv2.blur(gray, (step, step))[step // 2 :: step, step // 2 :: step]
        before, self._previous = small if self._previous is None else self._previous, small
        # A change in exposure moves every pixel alike.
        change = cv2.subtract(small, before, dtype=cv2.CV_32F)
        change = cv2.medianBlur(np.clip(np.abs(change - np.median(change[::4, ::4])) - NOISE, 0, 4 * NOISE), 3)
        return self._find(small, change, step, elapsed)

    def _find(self, small: np.ndarray, change: np.ndarray, step: int, elapsed: float) -> Sighting | None:
        self._heat = heat = _faded(self._heat, elapsed, AFTERGLOW) + change
        self._warmth = warmth = _faded(self._warmth, elapsed, PATIENCE) + change
        if not change.any():
            return None
        glow = cv2.blur(warmth, (9, 9))
        weights = heat * self._choose(glow > 0.1 * glow.max(), warmth)
        if not (seen := _sighting(weights, step)):
            return None
        last, doubt = self._last or seen, FLICKER / (FLICKER + float(weights.sum()))
        self._last = seen._replace(x=seen.x + doubt * (last.x - seen.x), y=seen.y + doubt * (last.y - seen.y))
        return self._last

    def _choose(self, mask: np.ndarray, votes: np.ndarray) -> np.ndarray:
        """The piece of `mask` with the most `votes`. Those for the piece last chosen count three times."""
        _, pieces = cv2.connectedComponents(mask.view(np.uint8))
        tally = np.bincount(pieces.ravel(), (votes * (1 + 2 * self._followed)).ravel(), 2)
        self._followed = chosen = pieces == tally[1:].argmax() + 1
        return chosen


class OutlineFinder(MovingFinder):
    """For things on black, as in silhouettes and 8-bit depth. Only their edges change, but the whole is followed."""

    _has_moved = False

    def _find(self, small: np.ndarray, change: np.ndarray, step: int, elapsed: float) -> Sighting | None:
        self._has_moved |= bool(change.any())
        self._heat = np.maximum(_faded(self._heat, elapsed, PATIENCE), _within_reach((change > 0).view(np.uint8)))
        # Of a body, the part near the motion. What has long been still keeps a little weight, so a held hand stays.
        weights = (small > 2 * NOISE) * (self._heat + np.float32(0.02))
        piece = self._choose(_grown((weights > 0).view(np.uint8), 3) > 0, weights)
        return _sighting(weights * piece, step, is_guess=not self._has_moved)


def _step(frame: np.ndarray) -> int:
    """Between the pixels of a frame's thumbnail."""
    return max(min(max(frame.shape) // THUMBNAIL, *frame.shape), 1)


def _differs(depth: np.ndarray, other: np.ndarray) -> np.ndarray:
    return cv2.absdiff(depth, other) > CHANGE * np.maximum(np.minimum(depth, other) ** 2 / 2, 1)


def _grown(mask: np.ndarray, side: int) -> np.ndarray:
    return cv2.dilate(mask, np.ones((side, side), np.uint8))


def _within_reach(changed: np.ndarray) -> np.ndarray:
    """All of a hand of which only a finger or an edge has `changed`."""
    return _grown(changed, len(changed) // 3 | 1)


def _faded(values: np.ndarray | float, elapsed: float, seconds: float) -> np.ndarray:
    return np.multiply(values, np.exp(-elapsed / seconds), dtype=np.float32)


def _sighting(weights: np.ndarray, step: int, distance: float = 1.0, is_guess: bool = False) -> Sighting | None:
    moments = cv2.moments(weights)
    if not (mass := moments["m00"]):
        return None
    x, y = (moments[first] / mass * step + step // 2 for first in ("m10", "m01"))
    return Sighting(x, y, distance, max((moments["mu20"] + moments["mu02"]) / mass, 0) ** 0.5 * step, is_guess)
