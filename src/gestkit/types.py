"""The plain data that joins the parts. Times are in seconds from the start of a recording."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Self, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from gestkit.errors import RecordingError

T = TypeVar("T")

IDLE = "idle"
"""The label that means no gesture."""


class Settings(BaseModel):
    """A small frozen group of settings. A misspelt key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def changed(self, changes: Mapping[str, object]) -> Self:
        """A checked copy with those of `changes` that name one of these settings."""
        return self.model_validate({key: changes.get(key, value) for key, value in self})


class Bursts(Settings):
    """How a radar that works in frames takes its samples: `length` of them at its rate, and then a pause."""

    length: int = Field(ge=1)
    """Samples, chirps or sweeps in each burst."""
    period: float = Field(gt=0)
    """The usual seconds from the start of one burst to the start of the next."""
    steady: bool = True
    """Whether a timer starts them. Otherwise each starts when the last has been read out, and many are late."""
    points: int = Field(default=1, ge=1)
    """Values in each: a chirp's ADC samples, a pulsed radar's range points, or 1 for a continuous wave."""
    resolution: float | None = Field(default=None, gt=0)
    """For FMCW only, the metres between the bins of an FFT over the points, which run from low frequency to high."""
    transmitters: int = Field(default=1, ge=1)
    """That take turns. The antennas are then every receiver for the first, every receiver for the second, and so on."""


@dataclass(frozen=True)
class Radar:
    """Samples shaped (samples, antennas): complex64 if `iq`, else float32.

    With `bursts`, each chunk is one whole burst shaped (length, antennas, points), and `rate` holds within it.
    Either way a chunk ends at `time + len(data) / rate`, and the last one's end is the recording's duration.
    """

    rate: float
    antennas: int
    iq: bool
    bursts: Bursts | None = None

    @property
    def fmcw(self) -> bool:
        return bool(self.bursts and self.bursts.resolution)

    @property
    def has_direction(self) -> bool:
        """Whether it tells towards from away, as even real chirps do."""
        return self.iq or self.fmcw

    def is_gap(self, end: float, start: float) -> bool:
        """Whether data was lost between a chunk that ends at `end` and the next. The usual pause is no gap."""
        if self.bursts is None:
            return start - end > 0.5 / self.rate
        return start - end + self.bursts.length / self.rate > (1.5 if self.bursts.steady else 3) * self.bursts.period

    def __str__(self) -> str:
        kind = "an FMCW" if self.fmcw else "an I/Q" if self.iq else "a real"
        return f"{kind} radar signal from {self.antennas} antenna{'s' * (self.antennas > 1)}"


@dataclass(frozen=True)
class Spectrogram:
    """A ready-made image of one whole take, with no clock: float32 (height, width, planes) from 0 to 1."""

    width: int
    height: int
    planes: int

    def __str__(self) -> str:
        return f"a spectrogram image of {self.planes} plane{'s' * (self.planes > 1)}"


Pixels = Literal["color", "depth", "ir", "gray"]


@dataclass(frozen=True)
class Video:
    """Frames shaped (frames, height, width), or (frames, height, width, 3) RGB for `color`.

    `gray` is one 8-bit channel that could be depth, infrared or a monochrome camera.
    """

    rate: float
    width: int
    height: int
    pixels: Pixels
    measured: bool = False
    """Whether values are 16-bit or float measurements, and not 8-bit levels."""

    def __str__(self) -> str:
        depth = "depth video in millimetres or metres" if self.measured else "8-bit depth video"
        return {"color": "colour video", "depth": depth, "ir": "infrared video", "gray": "8-bit grey video"}[
            self.pixels
        ]


Signal = Radar | Spectrogram | Video
Split = Literal["train", "validation", "test"]


@dataclass(frozen=True)
class Chunk:
    """Consecutive samples or frames, evenly spaced at the signal's rate, the first of them at `time`."""

    time: float
    data: np.ndarray


@dataclass(frozen=True)
class Source:
    """A signal, and a way to read it. A file is a source that ends, and can be read again."""

    name: str
    signal: Signal
    chunks: Callable[[], Iterator[Chunk]]


@dataclass(frozen=True)
class Features:
    """What a front end gives: for each of n frames a time, its features, and how much moved (an energy, not dB)."""

    times: np.ndarray
    frames: np.ndarray
    motion: np.ndarray

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice | np.ndarray) -> "Features":
        return Features(self.times[rows], self.frames[rows], self.motion[rows])

    def between(self, start: float, end: float) -> "Features":
        """The frames from `start` up to, but without, `end`."""
        return self[slice(*np.searchsorted(self.times, [start, end]))]

    @staticmethod
    def join(parts: Iterable["Features"]) -> "Features":
        columns = zip(*((part.times, part.frames, part.motion) for part in parts), strict=True)
        return Features(*map(np.concatenate, columns))


@dataclass(frozen=True)
class Hints:
    """What a recording may not say about itself. Whatever it does say wins, except over `channels`."""

    rate: float | None = None
    """Samples or frames a second."""
    radar_rate: float | None = None
    """The rate to assume, with a warning, for radar samples when `rate` is not given."""
    pixels: Pixels | None = None
    channels: str | None = None
    """A radar's columns: what each is (`Q,I` or `ms,I,Q,_`), or the names or numbers of those to take (`3,2`)."""

    def __post_init__(self) -> None:
        if self.rate is not None and not 0 < self.rate < np.inf:
            raise RecordingError("rate", f"{self.rate:g} is not a rate", "Give samples or frames a second, above zero")


@dataclass(frozen=True)
class Clip:
    """A stretch of one recording."""

    path: Path
    start: float = 0.0
    end: float = np.inf
    hints: Hints = Hints()

    @property
    def whole(self) -> bool:
        return (self.start, self.end) == (0, np.inf)

    def __str__(self) -> str:
        return str(self.path) if self.whole else f"{self.path} from {self.start:.2f} to {self.end:.2f} s"


@dataclass(frozen=True)
class Take:
    """One labelled performance of a gesture, with a clip for each sensor that saw it."""

    path: Path
    label: str
    clips: tuple[Clip, ...]
    person: str | None = None
    split: Split | None = None


class Fingerprint(NamedTuple):
    """A hash of a recording's content, and a stretch of it."""

    digest: str
    start: float
    end: float


class Seen:
    """Fingerprints to look duplicates up in. Stretches are duplicates if they share a quarter of the shorter one."""

    def __init__(self, fingerprints: Iterable[Fingerprint]) -> None:
        spans = defaultdict(list)
        for digest, *span in fingerprints:
            spans[digest].append(span)
        self._spans = {digest: np.transpose(rows) for digest, rows in spans.items()}

    def any(self, fingerprints: Iterable[Fingerprint]) -> bool:
        for digest, start, end in fingerprints:
            if digest in self._spans:
                starts, ends = self._spans[digest]
                shared = np.minimum(ends, end) - np.maximum(starts, start)
                if (shared >= np.minimum(ends - starts, end - start) / 4).any():
                    return True
        return False


@dataclass(frozen=True)
class Prediction:
    """The most likely label, and each label's probability. `missing` lists the modalities that had no input."""

    label: str
    confidence: float
    scores: dict[str, float]
    missing: list[str] = field(default_factory=list)


def spread(items: Sequence[T], count: int) -> Sequence[T]:
    """At most `count` of `items`, evenly spaced."""
    return items[:: max(-(-len(items) // count), 1)]


@dataclass(frozen=True)
class Event:
    """One gesture in a stream. It ran from `start` to `end`, and was recognised at `time`."""

    label: str
    start: float
    end: float
    time: float
    confidence: float
    repeat: bool = False
    """Whether this repeats the event of a pose that is still held."""
