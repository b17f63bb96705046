"""What every front end shares: features from a stream, and a window of them for the network."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from typing import ClassVar, Self

import numpy as np
from pydantic import Field

from gestkit.errors import RecordingError
from gestkit.frontends.spool import Spool
from gestkit.types import Chunk, Features, Settings, Signal, Source

Push = Callable[[Chunk], Features]
Span = tuple[float, float]


class FrontEnd(Settings):
    """A front end's settings. They come from the training data and are stored in the model."""

    shortest: ClassVar[int] = 4
    """The fewest frames that make a take."""
    longest_take: ClassVar[float] = 8.0
    """Seconds. A longer recording in a data set is taken to repeat its gesture."""
    margins: ClassVar[Span] = 0.15, 0.15
    """Seconds before and after a motion in a stream that the network sees with it."""

    frames: int = Field(ge=2, le=4096)
    """Frames in the network's window."""
    seconds: float | None = Field(default=None, gt=0)
    """The window's duration. Without one, each take is stretched to fill the window."""

    @property
    @abstractmethod
    def takes(self) -> str:
        """The signal that it accepts, in words."""

    @abstractmethod
    def accepts(self, signal: Signal) -> bool: ...

    @abstractmethod
    def start(self, signal: Signal) -> Push:
        """A function from each next chunk to the frames that it completes, the same however the input is cut."""

    def tuned(self, takes: Iterable[Features]) -> Self:
        """These settings with the window suited to `takes`. The features themselves stay as they are."""
        return self

    def extract(self, source: Source) -> Features:
        """A whole recording's features."""
        return extract(source, [self])[0]

    def check_source(self, source: Source) -> None:
        if not self.accepts(source.signal):
            raise mismatch(source, [self])

    def check_features(self, name: str, features: Features) -> None:
        """Refuse a whole recording for what its features show."""

    def check_length(self, name: str, frames: int) -> None:
        if frames < self.shortest:
            cause = f"is too short: it gives {frames} frames of features, and a take needs {self.shortest}"
            raise RecordingError(name, cause, "Record the whole gesture")

    def span(self, take: Features) -> Span:
        """Where the window lies: over the whole take, or for `seconds` around the middle of its motion."""
        if self.seconds is None:
            return take.times[0], take.times[-1]
        middle = sum(active(take, self.seconds)) / 2
        return middle - self.seconds / 2, middle + self.seconds / 2

    def window(self, take: Features, span: Span | None = None) -> np.ndarray:
        """The network's input, (frames, ...)."""
        return self.finish(*self.sample(take, span or self.span(take)))

    def sample(self, take: Features, span: Span) -> tuple[np.ndarray, np.ndarray]:
        """The take's frames nearest to evenly spaced times, and which of those times lie outside the take."""
        rows, outside = self.rows(take, span)
        return take.frames[rows], outside

    def rows(self, take: Features, span: Span) -> tuple[np.ndarray, np.ndarray]:
        """Like `sample`, with the frames' indices."""
        times = np.arange(self.frames) * ((span[1] - span[0]) / (self.frames - 1)) + span[0]  # A faster linspace.
        times[-1] = span[1]
        return nearest(take.times, times), (times < take.times[0]) | (times > take.times[-1])

    def finish(self, frames: np.ndarray, outside: np.ndarray) -> np.ndarray:
        """The last touch to a window. Frames `outside` the take repeat its first or last."""
        return frames

    def sees(self, take: Features) -> bool:
        """Whether `take` shows what this front end looks for. If not, a model goes by its other branches."""
        return True

    def reverse(self, frames: np.ndarray) -> np.ndarray:
        """The frames that the same motion would give backwards."""
        return frames[::-1]


def extract(source: Source, frontends: Sequence[FrontEnd], pushes: Sequence[Push] = ()) -> list[Features]:
    """Each front end's features from one reading of `source`, through `pushes` if given. Long ones are mapped."""
    for frontend in frontends:
        frontend.check_source(source)
    with ExitStack() as files:
        spools = [(push, Spool(files)) for push in pushes or [front.start(source.signal) for front in frontends]]
        for chunk in source.chunks():
            for push, spool in spools:
                spool.add(push(chunk))
        extracted = []
        for frontend, (_, spool) in zip(frontends, spools, strict=True):
            frontend.check_length(source.name, len(spool))
            extracted.append(spool.features())
            frontend.check_features(source.name, extracted[-1])
    return extracted


def nearest(times: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    return ((times[1:] + times[:-1]) / 2).searchsorted(wanted)


def active(take: Features, longest: float = np.inf) -> Span:
    """When the motion starts and ends, within the stretch of `longest` seconds that has the most of it."""
    # Amplitude, not energy: else the moment when the hand is nearest would outweigh the rest of the gesture.
    amplitude = np.sqrt(take.motion, dtype=np.float64)
    floor = np.sort(amplitude)[len(take) // 10]
    total = np.zeros(len(amplitude) + 1)
    np.maximum(amplitude - 1.5 * floor, 0).cumsum(out=total[1:])
    if not total[-1]:
        return take.times[0], take.times[-1]
    ends = take.times.searchsorted(take.times + longest)
    first = (total[ends] - total[:-1]).argmax()
    low, high = total[first], total[ends[first]]
    start, end = total[1:].searchsorted([low + (high - low) * share for share in (0.02, 0.98)])
    return take.times[start], take.times[end]


def mismatch(source: Source, frontends: Iterable[FrontEnd]) -> RecordingError:
    """The error for a source that none of `frontends` accepts."""
    wanted = " or ".join(dict.fromkeys(frontend.takes for frontend in frontends))
    remedy = "Use one sensor, with the same channels, for all of a model's recordings"
    return RecordingError(source.name, f"is {source.signal}, but the model takes {wanted}", remedy)
