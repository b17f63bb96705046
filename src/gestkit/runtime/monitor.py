"""A stream for someone who is watching it: its events, and what the model makes of each moment."""

import numpy as np

from gestkit.frontends import route
from gestkit.frontends.base import Push, Span
from gestkit.runtime.detector import Branch, Detector
from gestkit.runtime.model import Model
from gestkit.runtime.poses import HOLD
from gestkit.runtime.recogniser import late_fusion
from gestkit.runtime.segmenter import Segmenter
from gestkit.runtime.stream import _is_gap
from gestkit.types import IDLE, Chunk, Event, Source, Spectrogram

LINGER = 1.0
"""Seconds for which a finished motion keeps its scores."""


class Monitor:
    """Gives the events that a `Stream` would, from chunks of `source` that the caller reads."""

    def __init__(self, model: Model, source: Source, threshold: float | None = None) -> None:
        model.stream(threshold=threshold)  # Refuses a model with no clock, and a threshold that is out of range.
        assert not isinstance(source.signal, Spectrogram)
        detections = {name: branch.detection for name, branch in model.card.branches.items() if branch.detection}
        names = route([source], {name: model.frontends[name] for name in detections})
        self._branches = [Branch(model.recognisers[name], detections[name]) for name in names]
        self._signal, self._settings = source.signal, self._branches[0].detection
        self._labels = [*self._settings.durations, IDLE]
        self._segmenter = Segmenter(self._settings.gate)
        self._pushes, self._due, self._now = list[Push](), 0.0, 0.0
        self._scored: tuple[Span | None, np.ndarray] = None, np.eye(len(self._labels))[-1]
        self._last: Span = -np.inf, -np.inf
        self.ended: list[Span] = []
        """The motions that the last chunk completed, whether or not they were gestures."""
        self.set_threshold(threshold)

    def set_threshold(self, threshold: float | None) -> None:
        """With None, the model's own. A motion that is under way may give no event."""
        self._detector = Detector(self._branches, threshold, {})

    def push(self, chunk: Chunk) -> list[Event]:
        """The events that `chunk` completes."""
        if self._pushes and _is_gap(self._signal, self._due, chunk.time):
            self._detector.interrupt(chunk.time)
            self._pushes = []
        self._pushes = self._pushes or [branch.recogniser.frontend.start(self._signal) for branch in self._branches]
        self._due = chunk.time + len(chunk.data) / self._signal.rate
        features = [push(chunk) for push in self._pushes]
        self.ended = [span for _, span in self._segmenter.push(features[0].times, features[0].motion)]
        self._now, self._last = float(features[0].times.max(initial=self._now)), max([self._last, *self.ended])
        return self._detector.push(features)

    def scores(self) -> dict[str, float]:
        """Each gesture's probability, and idle's, for the motion that is under way or has just ended."""
        if (span := self._span()) != self._scored[0]:
            answers = (branch.vote(span, self._labels) for branch in self._branches) if span else None
            self._scored = span, late_fusion(answers) if answers else np.eye(len(self._labels))[-1]
        return dict(zip(self._labels, self._scored[1].tolist(), strict=True))

    def _span(self) -> Span | None:
        before, after = self._branches[0].recogniser.frontend.margins
        longest = max(longest for _, longest in self._settings.durations.values())
        if loud := self._segmenter._loud:
            return max(loud[0][0], loud[-1][0] - longest) - before, min(loud[-1][0] + max(after, 0), self._now)
        start, end = self._last
        if self._now - end < self._settings.gate.pause + LINGER:
            return max(start, end - longest) - before, min(end + after, self._now)
        return (self._now - HOLD, self._now) if self._settings.poses and self._now else None
