"""The camera front end at work, a frame at a time."""

from dataclasses import replace

import numpy as np

from gestkit.frontends import pictures
from gestkit.frontends.camera import CameraFrontEnd
from gestkit.frontends.tracking import Box, Tracker
from gestkit.frontends.video import Pacer
from gestkit.types import Chunk, Features

CHANNELS = {"color": 3, "depth": 1, "ir": 1, "normals": 3, "flow": 2}
DETAIL = 6
"""Frames are thinned to about this many times the image's size before anything else."""


class CameraStream:
    def __init__(self, settings: CameraFrontEnd) -> None:
        self._settings = settings
        self._tracker = Tracker(settings.follow or 0.3) if settings.is_metric else None
        self._pacer = Pacer(settings.max_rate)
        self._previous: tuple[float, np.ndarray, Box, np.ndarray] | None = None

    def push(self, chunk: Chunk) -> Features:
        """A chunk holds one frame."""
        settings, period = self._settings, 1 / self._settings.max_rate
        if not self._pacer.is_due(chunk.time):
            empty = np.empty((0, *settings.image_size, CHANNELS[settings.modality]), np.uint8)
            return Features(np.empty(0), empty, np.empty(0, np.float32))

        (frame,) = chunk.data
        frame = self._prepare(frame)
        elapsed = chunk.time - self._previous[0] if self._previous else period
        box = self._box(frame, elapsed)
        image = before = self._view(frame, box)
        if self._previous:
            # Both frames are seen through the present crop, so that the hand's travel counts as motion.
            _, last_frame, last_box, last_image = self._previous
            before = last_image if last_box == box else self._view(last_frame, box)
        self._previous = chunk.time, frame, box, image

        pair = pictures.gray(before), pictures.gray(image)
        if settings.modality == "normals":
            image = pictures.normals(image)
        elif settings.modality == "flow":
            image = pictures.flow(*pair, elapsed)
        return Features(
            np.array([chunk.time]), image[None], np.array([pictures.change(*pair) / elapsed], np.float32) ** 2
        )

    def _prepare(self, frame: np.ndarray) -> np.ndarray:
        frame = pictures.thinned(frame, DETAIL * max(self._settings.image_size))
        if self._settings.is_metric:
            return pictures.metres(frame, self._settings.depth_unit)
        # A copy, as it is kept until the next frame and callers may reuse their buffer.
        return frame.copy() if frame.dtype == np.uint8 else pictures.brightness(frame)

    def _box(self, frame: np.ndarray, elapsed: float) -> Box:
        """The crop around the hand, or the smallest one that holds the whole frame."""
        (height, width), (rows, columns) = frame.shape[:2], self._settings.image_size
        hand = self._tracker.push(frame, elapsed) if self._tracker else Box(0, 0, 0, 0)
        if self._tracker and self._settings.follow:
            return replace(hand, height=hand.width * rows / columns)
        scale = max(height / rows, width / columns)
        return Box(width / 2, height / 2, scale * columns, scale * rows, hand.distance)

    def _view(self, frame: np.ndarray, box: Box) -> np.ndarray:
        view = pictures.depth_view if self._settings.origin == "depth" else pictures.view
        return view(frame, box, self._settings.image_size)
