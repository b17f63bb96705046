"""Where the hand is in each frame. Of several, it is the nearest that moves, and it stays the same one."""

from typing import NamedTuple

import cv2
import numpy as np

THUMBNAIL = 64
HAND_DEPTH = 0.12
"""Metres behind the nearest point that still count as the hand."""
CHANGE = 0.02
"""Metres that a pixel must move to have moved."""
MEMORY = 2.0
"""Seconds for which a place counts as moving."""
LOYALTY = 0.1
"""Metres by which another thing must be nearer than the followed hand to take its place."""
NOISE = 10
"""8-bit levels of change that are not motion."""
AFTERGLOW = 0.12
"""Seconds for which a change in brightness still draws the crop."""


class Sighting(NamedTuple):
    """In pixels, but for the `distance` in metres."""

    x: float
    y: float
    distance: float
    radius: float


def focal_length(frame: np.ndarray) -> float:
    """In pixels. Depth cameras see 60 to 90 degrees along the longer side, and this is 67."""
    return 0.75 * max(frame.shape)


class NearestFinder:
    """For measured depth. Until something moves, the hand is the nearest thing."""

    def __init__(self) -> None:
        self._previous: np.ndarray | None = None
        self._moved_at: np.ndarray | float = -np.inf
        self._followed: np.ndarray | float = 0.0
        self._clock, self._has_moved = 0.0, False
        self.still_for = 0.0

    def push(self, metres: np.ndarray, elapsed: float) -> Sighting | None:
        """The hand in the next frame (height, width), `elapsed` seconds after the last. 0 is no reading."""
        step = max(max(metres.shape) // THUMBNAIL, 1)
        depth = np.ascontiguousarray(metres[step // 2 :: step, step // 2 :: step])
        candidates = self._candidates(depth, elapsed)
        if np.count_nonzero(candidates) < 4:
            return None
        ranks = np.where(candidates, depth - self._followed, np.inf).ravel()
        anchor = np.argpartition(ranks, 3)[3]  # Not the very nearest pixel, which may be a speck.
        slab = (candidates & (np.abs(depth - depth.flat[anchor]) < HAND_DEPTH)).view(np.uint8)
        _, pieces = cv2.connectedComponents(cv2.dilate(slab, np.ones((3, 3), np.uint8)))
        hand = (pieces == pieces.flat[anchor]).view(np.uint8) & slab
        self._followed = cv2.dilate(hand, np.ones((9, 9), np.uint8)) * np.float32(LOYALTY)
        return _sighting(hand, step, step // 2, cv2.mean(depth, hand)[0])

    def _candidates(self, depth: np.ndarray, elapsed: float) -> np.ndarray:
        self._clock += elapsed
        if self._previous is not None:
            # The median drops the specks and thin edges that flicker in any depth image.
            changed = cv2.medianBlur((cv2.absdiff(depth, self._previous) > CHANGE).view(np.uint8), 3)
            self.still_for = 0.0 if changed.any() else self.still_for + elapsed
            reach = np.ones((len(depth) // 3 | 1,) * 2, np.uint8)
            self._moved_at = np.where(cv2.dilate(changed, reach), self._clock, self._moved_at)
        self._previous, valid = depth, depth > 0
        moving = valid & (self._moved_at > self._clock - MEMORY)
        self._has_moved |= bool(moving.any())
        return moving if self._has_moved else valid


class MovingFinder:
    """For video without distances, where the nearest mover is the one that changes the picture most."""

    def __init__(self) -> None:
        self._previous: np.ndarray | None = None
        self._heat: np.ndarray | float = 0.0
        self._followed: np.ndarray | None = None

    def push(self, gray: np.ndarray, elapsed: float) -> Sighting | None:
        step = max(max(gray.shape) // THUMBNAIL, 1)
        small = cv2.blur(gray, (step, step))[step // 2 :: step, step // 2 :: step]
        before, self._previous = small if self._previous is None else self._previous, small
        # A change in exposure moves every pixel alike.
        change = cv2.subtract(small, before, dtype=cv2.CV_32F)
        change = cv2.medianBlur(np.clip(np.abs(change - np.median(change[::4, ::4])) - NOISE, 0, 4 * NOISE), 3)
        self._heat = heat = self._heat * np.float32(np.exp(-elapsed / AFTERGLOW)) + change
        if not change.any():
            return None
        glow = cv2.blur(heat, (7, 7))
        _, pieces = cv2.connectedComponents((glow > 0.1 * glow.max()).view(np.uint8))
        votes = heat if self._followed is None else heat * (1 + 2 * self._followed)
        self._followed = pieces == np.bincount(pieces.ravel(), votes.ravel(), 2)[1:].argmax() + 1
        return _sighting(heat * self._followed, step, step // 2, 1.0)


def _sighting(weights: np.ndarray, step: int, offset: int, distance: float) -> Sighting | None:
    moments = cv2.moments(weights)
    if not (mass := moments["m00"]):
        return None
    radius = ((moments["mu20"] + moments["mu02"]) / mass) ** 0.5
    return Sighting(
        moments["m10"] / mass * step + offset, moments["m01"] / mass * step + offset, distance, radius * step
    )
