"""Video to two small views that follow the hand, with its travel as a separate input."""

from collections.abc import Sequence
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, field_validator

from gestkit.frontends import travel
from gestkit.frontends.base import Push, Span, nearest
from gestkit.frontends.camera import CameraFrontEnd, Modality, Origin, Side
from gestkit.types import Features, Source, Video, spread

PLANES = 4
BRIEF = 0.8
"""Seconds. Takes shorter than this need every frame."""
ELSEWHERE = 1.5
"""Hand lengths. What was followed this far from where the first motion came was not the hand."""

Backdrop = Literal["black", "white"]


class HandFrontEnd(CameraFrontEnd):
    """A frame is a record of `views`, `place`, `found`, and `guessed`, which holds until something has moved.

    `views` has two 8-bit planes for a close view and two for a wide one, both centred on the hand: the level and its
    change since the last frame, or the two components of the normals or the flow. `place` is in hand lengths.
    """

    wide: ClassVar[float] = 3.0
    """The wide view's side over the close one's."""

    kind: Literal["hand"] = "hand"  # type: ignore[assignment]
    frames: int = Field(default=20, ge=2, le=4096)
    size: tuple[Side, Side] = (32, 32)
    keep: float = Field(default=0.8, ge=0.5, le=1)
    follow: float = Field(default=0.3, gt=0.01, le=1000)
    """The close view's side: in metres for measured depth, and otherwise as a share of the frame's longer side."""
    backdrop: Backdrop | None = None
    """The blank around silhouettes and other cut-out things, whose outline is then followed."""

    @field_validator("size")
    @classmethod
    def _is_square(cls, size: tuple[int, int]) -> tuple[int, int]:
        if size[0] != size[1] or size[0] % 16:
            raise ValueError("the views are square, with a side of 16, 32, 48 and so on")
        return size

    @classmethod
    def fit(cls, modality: Modality, origin: Origin, sources: Sequence[Source], signal: Video) -> Self:
        """A close view that holds what moves in `sources`, be that a hand or a whole body."""
        from gestkit.frontends.hand_stream import backdrop, survey

        fitted = cls(**CameraFrontEnd.fit(modality, origin, sources, signal).model_dump(include=FACTS))
        sources = spread(sources, 20)
        if not fitted.is_metric:
            fitted = fitted.changed({"backdrop": backdrop(sources)})
        durations, radii = zip(*(survey(fitted, source) for source in sources), strict=True)
        side = (6 if fitted.is_metric else 4) * np.median([radius for radius in radii if radius] or [0.05])
        side = np.clip(side, *((0.25, 1000) if fitted.is_metric else (0.15, 1) if fitted.backdrop else (0.25, 0.6)))
        return fitted.changed({"follow": round(side, 2), "max_rate": 30 if np.median(durations) < BRIEF else 15})

    @property
    def record(self) -> np.dtype:
        views = "views", np.uint8, (*self.image_size, PLANES)
        return np.dtype([views, ("place", np.float32, 3), ("found", bool), ("guessed", bool)])

    @property
    def neutral(self) -> np.ndarray:
        """Each plane's value where there is nothing."""
        return np.array([self.blank, 128] * 2, np.uint8)

    def _start(self, signal: Video) -> Push:
        from gestkit.frontends.hand_stream import HandStream

        return HandStream(self).push

    def window(self, take: Features, span: Span | None = None) -> np.ndarray:
        times = travel.moments(take, np.linspace(0, 1, self.frames))
        views, path, found = self.at(take, times)
        return self.pack(self.finish(views, found), travel.travel(times, path, found))

    def at(self, take: Features, times: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The views, the place and whether the hand was found, at `times`."""
        rows, place, found = nearest(take.times, times), take.frames["place"], take.frames["found"]
        if (sure := found & ~take.frames["guessed"]).any():
            found = sure | (found & (np.linalg.norm(place - place[sure.argmax()], axis=1) < ELSEWHERE))
        path = travel.between(take.times[found], place[found], times)
        return take.frames["views"][rows], path, found[rows]

    def pack(self, views: np.ndarray, measures: np.ndarray) -> np.ndarray:
        """The network's input: a row for each frame, of its pixels from 0 to 1 and then its travel."""
        window = np.empty((len(views), views[0].size + travel.TRAVEL), np.float32)
        np.multiply(views.reshape(len(views), -1), np.float32(1 / 255), out=window[:, : -travel.TRAVEL])
        window[:, -travel.TRAVEL :] = measures
        return window

    def looks(self, frames: np.ndarray) -> np.ndarray:
        return super().looks(frames["views"])

    def empty(self, frames: np.ndarray) -> np.ndarray:
        frames = np.zeros_like(frames)
        frames["views"] = self.neutral
        return frames

    def still(self, frames: np.ndarray) -> np.ndarray:
        frames = frames.copy()
        frames["views"][..., self._moving] = 128
        return frames

    def reverse(self, frames: np.ndarray) -> np.ndarray:
        frames = frames[::-1].copy()
        frames["views"][..., self._moving] = np.negative(frames["views"][..., self._moving])  # 256 - x, about 128
        return frames

    @property
    def _moving(self) -> slice:
        """The planes that show motion."""
        return {"flow": slice(None), "normals": slice(0)}.get(self.modality, slice(1, None, 2))


FACTS = {"modality", "origin", "measured", "depth_unit", "source_width"}
