"""Chunks of a signal to events."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from gestkit.card import Card
from gestkit.errors import ModelError
from gestkit.frontends import route
from gestkit.frontends.base import Push
from gestkit.frontends.radar import RadarFrontEnd
from gestkit.progress import log
from gestkit.runtime.detector import Branch, Detector
from gestkit.runtime.recogniser import Recogniser
from gestkit.sources.pushed import Pushed
from gestkit.types import Chunk, Event, Features, Hints, Radar, Source, Spectrogram, Video

MAX_FRAME_GAP = 0.6
"""Seconds without a frame that break a video."""


class Stream:
    """One signal's events, the same however it is cut into chunks. Use each stream from one thread."""

    def __init__(
        self,
        path: Path,
        card: Card,
        recognisers: Mapping[str, Recogniser],
        hints: Hints,
        threshold: float | None,
        repeat: Mapping[str, float],
    ) -> None:
        self._branches = {n: Branch(recognisers[n], b.detection) for n, b in card.branches.items() if b.detection}
        if not self._branches:
            cause = "was trained on spectrogram images, which have no clock, so it cannot watch a stream"
            raise ModelError(path, cause, "Use predict, or train on the radar's samples")
        if threshold is not None and not 0 <= threshold <= 1:
            raise ModelError("threshold", f"{threshold:g} is out of range", "Give a confidence from 0 to 1")
        self._threshold, self._repeat = threshold, repeat
        self._frontends = {name: recognisers[name].frontend for name in self._branches}
        radar = next((front.signal for front in self._frontends.values() if isinstance(front, RadarFrontEnd)), None)
        in_color = any(front.accepts(Video(1, 1, 1, "color")) for front in self._frontends.values())
        self._pushed = Pushed(hints, in_color, radar, only_radar=len(self._frontends) == 1)
        self._detector: Detector | None = None
        self._pushes: list[Push] = []
        self.features: list[Features] = []
        """What each branch's front end made of the last chunk."""
        self.gaps = 0
        """How often data was lost. A motion that was under way then gives no event."""
        self.time = 0.0
        """Seconds of stream so far."""

    @property
    def threshold(self) -> float:
        """The confidence that an event needs. The model's own is that of the branches that take the signal."""
        return (self._detector or Detector(list(self._branches.values()), self._threshold, {})).threshold

    def push(self, chunk: np.ndarray, *, time: float | None = None) -> list[Event]:
        """The events that `chunk` completes: radar samples, video frames, or one frame.

        A model trained on a radar that works in frames takes bursts, shaped (antennas, chirps or sweeps, points).
        `time` is when the chunk starts, for a device with its own clock. By default it follows the last one.
        """
        source = self._pushed.source(np.asarray(chunk), time)
        return [] if source is None else list(self.follow(source))

    def follow(self, source: Source) -> Iterator[Event]:
        """The events in the rest of `source`. A signal that the model does not take is refused at once."""
        self.connect(source)
        return (event for chunk in source.chunks() for event in self.feed(source, chunk))

    def watch(self, source: Source) -> Iterator[Event]:
        """`follow`, for a source that is the whole stream. It warns if the end cuts a motion short."""
        segmenter, events = self.connect(source).segmenter, self.follow(source)

        def to_the_end() -> Iterator[Event]:
            yield from events
            if segmenter.under_way:
                log.warning(f"{source.name}: its last motion has no pause after it, and gives no event. Try predict")

        return to_the_end()

    def connect(self, source: Source) -> Detector:
        """The stream's detector, which has the branches that take the signal of its first source."""
        names = route([source], self._frontends)
        self._detector = self._detector or Detector([self._branches[n] for n in names], self._threshold, self._repeat)
        return self._detector

    def feed(self, source: Source, chunk: Chunk) -> list[Event]:
        """The events that the next chunk of `source` completes, for a caller that reads the chunks itself."""
        signal, detector = source.signal, self._detector or self.connect(source)
        assert not isinstance(signal, Spectrogram)
        if self._pushes and _is_gap(signal, self.time, chunk.time):
            self.gaps += 1
            self._pushes = []
            detector.interrupt(chunk.time)
        self._pushes = self._pushes or [branch.recogniser.frontend.start(signal) for branch in detector.branches]
        self.time = chunk.time + len(chunk.data) / signal.rate
        self.features = [push(chunk) for push in self._pushes]
        events = detector.push(self.features)
        # Frames between two bursts are known only once the second has ended.
        return (
            [replace(event, time=self.time) for event in events]
            if isinstance(signal, Radar) and signal.bursts
            else events
        )


def _is_gap(signal: Radar | Video, end: float, start: float) -> bool:
    """Whether a chunk at `start` fails to follow one that ended at `end`, by being late or by going back."""
    if isinstance(signal, Video):
        return abs(start - end) > max(MAX_FRAME_GAP, 3 / signal.rate)
    return signal.is_gap(end, start) or signal.is_gap(start, end)
