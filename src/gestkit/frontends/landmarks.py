"""Colour video to the 21 landmarks of a hand."""

from collections.abc import Iterable, Mapping
from typing import Literal, Self

import numpy as np
from pydantic import Field, PrivateAttr

from gestkit.errors import ModelError
from gestkit.frontends import skeleton, travel
from gestkit.frontends.base import Push, Span, nearest
from gestkit.frontends.video import VideoFrontEnd
from gestkit.types import Features, Signal, Video

PALM, LANDMARKS = "palm.tflite", "landmarks.tflite"


class LandmarksFrontEnd(VideoFrontEnd):
    """A frame is float32 (2, 22, 6): the followed hand and a second one, each all zeros if it is not there.

    Rows 0 to 20 are the landmarks: x, y and z from the middle of the image in units of its longer side, then x, y and
    z from the middle of the hand in metres. Row 21 is 1, the presence score, right-handedness from 0 to 1, and zeros.
    """

    kind: Literal["landmarks"] = "landmarks"
    frames: int = Field(default=32, ge=2, le=4096)
    hands: int = Field(default=2, ge=1, le=2)
    """A second hand is followed only if the training takes use one."""
    _models: dict[str, bytes] = PrivateAttr(default_factory=dict)

    @property
    def models(self) -> Mapping[str, bytes]:
        """The hand models by file name. They are stored beside the card, not in it."""
        return self._models

    def with_models(self, models: Mapping[str, bytes]) -> Self:
        copy = self.model_copy()
        copy._models = {name: models[name] for name in (PALM, LANDMARKS) if name in models}
        return copy

    def changed(self, changes: Mapping[str, object]) -> Self:
        return super().changed(changes).with_models(self.models)

    @property
    def takes(self) -> str:
        return "8-bit colour or grey video"

    def accepts(self, signal: Signal) -> bool:
        return isinstance(signal, Video) and signal.pixels != "depth" and not signal.measured

    def _start(self, signal: Video) -> Push:
        from gestkit.frontends.hands.networks import load
        from gestkit.frontends.hands.stream import LandmarksStream

        try:
            networks = load(self.models[PALM], self.models[LANDMARKS])
        except (KeyError, ValueError) as error:
            cause = f"the hand models are missing or damaged ({error})"
            raise ModelError("landmarks", cause, "Copy or train the model again") from error
        return LandmarksStream(networks, signal, self.max_rate, self.hands).push

    def tuned(self, takes: Iterable[Features]) -> Self:
        two_handed = np.mean([found(take)[:, 1].mean() > 0.4 for take in takes])
        return self.changed({"hands": 2 if two_handed > 0.03 else 1})

    def sees(self, take: Features) -> bool:
        return bool(found(take).sum() >= self.shortest)

    def window(self, take: Features, span: Span | None = None) -> np.ndarray:
        """(frames, hands, measures)."""
        times = travel.moments(take, np.linspace(0, 1, self.frames))
        return self.measure(times, *self.at(take, times))

    def at(self, take: Features, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each hand's landmarks (hands, times, 21, 6), which bridge frames without it, and when it was there."""
        there = found(take).T[: self.hands]
        points = [travel.between(take.times[rows], take.frames[rows, i, :21], times) for i, rows in enumerate(there)]
        return np.stack(points), there[:, nearest(take.times, times)]

    def measure(self, times: np.ndarray, points: np.ndarray, there: np.ndarray) -> np.ndarray:
        window = np.zeros((len(times), self.hands, skeleton.MEASURES), np.float32)
        for hand in np.flatnonzero(there.any(1)):
            window[:, hand] = skeleton.measures(times, points[hand, ..., :3], points[hand, ..., 3:], there[hand])
        return window * there.T[..., None]

    def looks(self, frames: np.ndarray) -> np.ndarray:
        return super().looks(frames[:, 0, :21, :2]) * 255


def found(take: Features) -> np.ndarray:
    """(frames, 2): whether each hand is there."""
    return take.frames[:, :, 21, 0] > 0
