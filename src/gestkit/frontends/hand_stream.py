"""The hand front end at work, a frame at a time."""

from collections.abc import Sequence
from itertools import islice, takewhile
from typing import cast

import cv2
import numpy as np

from gestkit.frontends import pictures
from gestkit.frontends.finders import MovingFinder, NearestFinder, OutlineFinder, Sighting, focal_length
from gestkit.frontends.hand import Backdrop, HandFrontEnd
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
        flat = MovingFinder if settings.backdrop is None else OutlineFinder
        self._finder = NearestFinder() if settings.is_metric else flat()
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
        x, y, distance, _, is_guess = self._hand or Sighting(width / 2, height / 2, 1.0, 0.0, True)
        side = settings.follow * self._pixels_per_unit(frame, distance)
        # Both frames are seen through the present crop, so that the hand's travel counts as motion.
        both = cv2.merge([before, frame])
        close, wide = (self._view(both, Box(x, y, side * n, side * n, distance), n) for n in (1, settings.wide))

        views = cv2.merge([*self._planes(*close, elapsed), *self._planes(*wide, elapsed)])
        place = np.array([(x - width / 2) / side, (y - height / 2) / side, distance / settings.follow]) / HAND
        motion = pictures.change(*(close if settings.is_metric else wide)) / elapsed
        record = np.array([(views, place, self._hand is not None, is_guess)], self._record)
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
        gray = _levels(frame)
        # A copy, as it is kept until the next frame and callers may reuse their buffer.
        return ~gray if self._settings.backdrop == "white" else gray.copy()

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


def survey(settings: HandFrontEnd, source: Source) -> tuple[float, float]:
    """A take's duration, up to the longest, and the usual radius of what moves in it while it is lively."""
    stream, motions, radii, end = HandStream(settings), [], [], 0.0
    for chunk in takewhile(lambda chunk: chunk.time < settings.longest_take, source.chunks()):
        end = chunk.time
        if len(part := stream.push(chunk)) and (radius := stream.radius(chunk.data[0])):
            motions.append(part.motion[0] ** 0.5)
            radii.append(radius)
    return end, float(np.median(np.compress(np.array(motions) >= 0.5 * np.mean(motions), radii))) if radii else 0.0


def backdrop(sources: Sequence[Source]) -> Backdrop | None:
    """What fills most of the rim of the frames, if that is pure black or white and things stand out sharply from it."""
    grays = [
        _levels(pictures.thinned(chunk.data[0], DETAIL))
        for source in sources
        for chunk in islice(source.chunks(), 0, 6, 5)
    ]
    rims = np.concatenate([[], *(edge.ravel() for gray in grays for edge in (gray[[0, -1]], gray[:, [0, -1]]))])
    counts = sum((np.bincount(gray.ravel(), minlength=256) for gray in grays), np.zeros(256))
    for name, level, away in (("black", 0, counts), ("white", 255, counts[::-1])):
        is_sharp = away[5:20].sum() <= 0.5 * away[20:].sum()  # A dark room in infrared is full of dim things.
        if is_sharp and np.count_nonzero(np.abs(rims - level) < 5) > 0.6 * len(rims):
            return cast(Backdrop, name)
    return None


def _levels(frame: np.ndarray) -> np.ndarray:
    return pictures.gray(np.atleast_3d(frame)) if frame.dtype == np.uint8 else pictures.brightness(frame)
