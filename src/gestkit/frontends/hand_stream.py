"""The hand front end at work, a frame at a time."""

from itertools import takewhile

import cv2
import numpy as np

from gestkit.frontends import pictures
from gestkit.frontends.finders import MovingFinder, NearestFinder, Sighting, focal_length
from gestkit.frontends.hand import HandFrontEnd
from gestkit.frontends.tracking import Box
from gestkit.frontends.video import Pacer
from gestkit.types import Chunk, Features, Source

DETAIL = 320
"""Frames are thinned to at least this many pixels along their longer side before anything else."""
HAND = 0.6
"""A hand's length over the close view's side."""


class HandStream:
    def __init__(self, settings: HandFrontEnd) -> None:
        self._settings, self._pacer = settings, Pacer(settings.max_rate)
        self._size, self._record = settings.image_size, settings.record
        self._finder = NearestFinder() if settings.is_metric else MovingFinder()
        self._previous: tuple[float, np.ndarray] | None = None
        self._hand: Sighting | None = None

    def push(self, chunk: Chunk) -> Features:
        """A chunk holds one frame."""
        if not self._pacer.is_due(chunk.time):
            return Features(np.empty(0), np.empty(0, self._record), np.empty(0, np.float32))
        settings, frame = self._settings, self._prepare(chunk.data[0])
        then, before = self._previous or (chunk.time - 1 / settings.max_rate, frame)
        self._previous, elapsed = (chunk.time, frame), chunk.time - then

        height, width = frame.shape
        self._hand = self._finder.push(frame, elapsed) or self._hand
        x, y, distance, _ = self._hand or (width / 2, height / 2, 1.0, 0.0)
        side = settings.follow * self._pixels_per_unit(frame, distance)
        # Both frames are seen through the present crop, so that the hand's travel counts as motion.
        both = cv2.merge([before, frame])
        close, wide = (self._view(both, Box(x, y, side * n, side * n, distance), n) for n in (1, settings.wide))

        views = cv2.merge([*self._planes(*close, elapsed), *self._planes(*wide, elapsed)])
        place = np.array([(x - width / 2) / side, (y - height / 2) / side, distance / settings.follow]) / HAND
        motion = pictures.change(*(close if settings.is_metric else wide)) / elapsed
        record = np.array([(views, place, self._hand is not None)], self._record)
        return Features(np.array([chunk.time]), record, np.array([motion], np.float32) ** 2)

    def radius(self, frame: np.ndarray) -> float:
        """Of what was last followed, in the unit of `follow`."""
        return self._hand.radius / self._pixels_per_unit(self._prepare(frame), self._hand.distance) if self._hand else 0

    def _pixels_per_unit(self, frame: np.ndarray, distance: float) -> float:
        return focal_length(frame) / max(distance, 0.05) if self._settings.is_metric else max(frame.shape)

    def _prepare(self, frame: np.ndarray) -> np.ndarray:
        frame = pictures.thinned(frame, DETAIL)
        if self._settings.is_metric:
            return pictures.metres(frame, self._settings.depth_unit)
        # A copy, as it is kept until the next frame and callers may reuse their buffer.
        return pictures.gray(np.atleast_3d(frame)).copy() if frame.dtype == np.uint8 else pictures.brightness(frame)

    def _view(self, both: np.ndarray, box: Box, zoom: float) -> tuple[np.ndarray, np.ndarray]:
        """Two frames through `box`. Depth shows a slab as deep as the box is wide, so a background drops out."""
        both, box = pictures.around(both, box)
        if self._settings.is_metric:
            gain = 255 / (self._settings.follow * zoom)
            levels = cv2.convertScaleAbs(
                cv2.min(both, (far := box.distance + 140 / gain, far)), None, -gain, far * gain
            )
            both = levels * (both > 0)
        before, after = cv2.split(pictures.view(both, box, self._size))
        return before, after

    def _planes(self, before: np.ndarray, after: np.ndarray, elapsed: float) -> tuple[np.ndarray, ...]:
        if self._settings.modality == "flow":
            return tuple(cv2.split(pictures.flow(before, after, elapsed)))
        if self._settings.modality == "normals":
            return tuple(cv2.split(pictures.normals(after[..., None]))[:2])
        return after, cv2.addWeighted(after, 1, before, -1, 128)


def survey(settings: HandFrontEnd, source: Source, seconds: float = 4.0) -> tuple[float, float]:
    """A take's duration, up to `seconds`, and the usual radius of what moves in it."""
    stream, radii, end = HandStream(settings), [], 0.0
    for chunk in takewhile(lambda chunk: chunk.time < seconds, source.chunks()):
        end = chunk.time
        if len(stream.push(chunk)) and (radius := stream.radius(chunk.data[0])):
            radii.append(radius)
    return end, float(np.median(radii or [0]))
