"""The landmarks front end at work, a frame at a time."""

import cv2
import numpy as np

from gestkit.frontends import pictures
from gestkit.frontends.hands.geometry import Crop, Hand
from gestkit.frontends.hands.networks import Networks
from gestkit.frontends.hands.tracker import HandTracker, patch_of
from gestkit.frontends.video import Pacer
from gestkit.types import Chunk, Features, Video

THUMBNAIL = 96
SHAPE = 2, 22, 6


class LandmarksStream:
    def __init__(self, networks: Networks, signal: Video, max_rate: float, hands: int) -> None:
        scale = THUMBNAIL / max(signal.height, signal.width)
        self._size = max(round(scale * signal.width), 16), max(round(scale * signal.height), 16)
        self._pacer, self._trackers = Pacer(max_rate), [HandTracker(networks) for _ in range(hands)]
        self._patches: dict[Crop, np.ndarray] = {}
        self._seen_at = -np.inf

    def push(self, chunk: Chunk) -> Features:
        """A chunk holds one frame."""
        if not self._pacer.is_due(chunk.time):
            return Features(np.empty(0), np.empty((0, *SHAPE), np.float32), np.empty(0, np.float32))
        frame = np.ascontiguousarray(chunk.data[0])  # Else OpenCV would copy it for every crop.
        small = cv2.resize(pictures.thinned(frame, 3 * THUMBNAIL), self._size, interpolation=cv2.INTER_AREA)
        thumbnail, frames = pictures.gray(np.atleast_3d(small)), np.zeros((1, *SHAPE), np.float32)
        hand, crops = None, []
        for rows, tracker in zip(frames[0], self._trackers, strict=False):
            if not (hand := tracker.push(frame, thumbnail, chunk.time, beside=hand)):
                break
            rows[:] = _rows(hand, *frame.shape[:2])
            crops.append(hand.crop)
        return Features(np.array([chunk.time]), frames, np.array([self._motion(frame, crops, chunk.time)], np.float32))

    def _motion(self, frame: np.ndarray, crops: list[Crop], time: float) -> float:
        """How fast the picture changes where the hands just were. A head or a passer-by must not prolong a gesture."""
        if not crops:  # A hand that vanishes changes so much that it would drown a slight gesture before it.
            return 0.0
        elapsed, self._seen_at = time - self._seen_at, time
        now = {crop: patch_of(frame, crop) for crop in {*self._patches, *crops}}
        changes = [pictures.change(patch, now[crop]) for crop, patch in self._patches.items()]
        self._patches = {crop: now[crop] for crop in crops}
        return (max(changes, default=0.0) / elapsed) ** 2


def _rows(hand: Hand, height: int, width: int) -> np.ndarray:
    places = hand.places - complex(width, height) / 2
    image = np.column_stack([places.real, places.imag, hand.depths]) / max(height, width)
    return np.vstack([np.hstack([image, hand.world]), [1, hand.presence, hand.right, 0, 0, 0]])
