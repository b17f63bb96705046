"""Colour video to the 21 landmarks of one hand."""

from collections.abc import Mapping
from typing import ClassVar, Literal, Self

from pydantic import Field, PrivateAttr

from gestkit.errors import ModelError
from gestkit.frontends.base import FrontEnd, Push, Span
from gestkit.frontends.camera import CameraFrontEnd
from gestkit.frontends.hands.models import LANDMARKS, PALM
from gestkit.types import Signal, Video


class LandmarksFrontEnd(FrontEnd):
    """A frame is float32 (22, 6), and all zeros if it shows no hand.

    Rows 0 to 20 are the landmarks: x, y and z from the middle of the image in units of its longer side, then x, y and
    z from the middle of the hand in metres. Row 21 is 1, the presence score, right-handedness from 0 to 1, and zeros.
    """

    longest_take: ClassVar[float] = CameraFrontEnd.longest_take
    shortest: ClassVar[int] = CameraFrontEnd.shortest
    margins: ClassVar[Span] = CameraFrontEnd.margins

    kind: Literal["landmarks"] = "landmarks"
    frames: int = Field(default=32, ge=2, le=4096)
    max_rate: float = Field(default=15.0, gt=0)
    """Frames that come faster than this are skipped."""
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
        return "colour video"

    def accepts(self, signal: Signal) -> bool:
        return isinstance(signal, Video) and signal.pixels in ("color", "gray") and not signal.measured

    def start(self, signal: Signal) -> Push:
        from gestkit.frontends.hands.networks import load
        from gestkit.frontends.hands.stream import LandmarksStream

        assert isinstance(signal, Video)
        try:
            networks = load(self.models[PALM], self.models[LANDMARKS])
        except (KeyError, ValueError) as error:
            cause = f"the hand models are missing or damaged ({error})"
            raise ModelError("landmarks", cause, "Copy or train the model again") from error
        return LandmarksStream(networks, signal, self.max_rate).push
