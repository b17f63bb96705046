"""The landmarks front end at work, a frame at a time."""

import numpy as np

from gestkit.frontends import pictures
from gestkit.frontends.camera import CameraFrontEnd
from gestkit.frontends.camera_stream import CameraStream
from gestkit.frontends.hands.geometry import Hand
from gestkit.frontends.hands.networks import Networks
from gestkit.frontends.hands.tracker import HandTracker
from gestkit.types import Chunk, Features, Video

THUMBNAIL = 96
SHAPE = 2, 22, 6


class LandmarksStream:
    def __init__(self, networks: Networks, signal: Video, max_rate: float, hands: int) -> None:
        # The camera's own stream picks the frames and measures motion, so every branch of a model agrees on both.
        scale = THUMBNAIL / max(signal.height, signal.width)
        size = max(round(scale * signal.height), 16), max(round(scale * signal.width), 16)
        self._thumbnails = CameraStream(
            CameraFrontEnd(
                modality="color",
                origin="color",
                measured=False,
                source_width=signal.width,
                size=size,
                max_rate=max_rate,
            )
        )
        self._trackers = [HandTracker(networks) for _ in range(hands)]

    def push(self, chunk: Chunk) -> Features:
        """A chunk holds one frame."""
        step = max(max(chunk.data.shape[1:3]) // (3 * THUMBNAIL), 1)
        small = self._thumbnails.push(Chunk(chunk.time, chunk.data[:, ::step, ::step]))
        frames = np.zeros((len(small), *SHAPE), np.float32)
        if len(small):
            frame = np.ascontiguousarray(chunk.data[0])  # Else OpenCV would copy it for every crop.
            hand, thumbnail = None, pictures.gray(small.frames[0])
            for rows, tracker in zip(frames[0], self._trackers, strict=False):
                if not (hand := tracker.push(frame, thumbnail, chunk.time, beside=hand)):
                    break
                rows[:] = _rows(hand, *frame.shape[:2])
        return Features(small.times, frames, small.motion)


def _rows(hand: Hand, height: int, width: int) -> np.ndarray:
    places = hand.places - complex(width, height) / 2
    image = np.column_stack([places.real, places.imag, hand.depths]) / max(height, width)
    return np.vstack([np.hstack([image, hand.world]), [1, hand.presence, hand.right, 0, 0, 0]])
