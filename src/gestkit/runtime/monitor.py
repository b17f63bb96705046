"""A stream for someone who is watching it: what the model makes of each moment, between the events too."""

import numpy as np

from gestkit.frontends.base import Span
from gestkit.runtime.poses import HOLD
from gestkit.runtime.stream import Stream
from gestkit.types import Chunk, Event, Source

LINGER = 1.0
"""Seconds for which a finished motion keeps its scores."""


class Monitor:
    """Follows `stream` through chunks of `source` that the caller reads."""

    def __init__(self, stream: Stream, source: Source) -> None:
        self._stream, self._source, self.detector = stream, source, stream.connect(source)
        self._idle = np.eye(len(self.detector.labels))[-1]
        self._scored: tuple[Span | None, np.ndarray] = None, self._idle
        self._last: Span = -np.inf, -np.inf
        self._now = 0.0

    def push(self, chunk: Chunk) -> list[Event]:
        """The events that `chunk` completes."""
        events = self._stream.feed(self._source, chunk)
        self._now = float(self._stream.features[0].times.max(initial=self._now))
        self._last = max([self._last, *self.detector.ended])
        return events

    def scores(self) -> dict[str, float]:
        """Each gesture's probability, and idle's, for the motion that is under way or has just ended."""
        if (span := self._span()) != self._scored[0]:
            self._scored = span, self.detector.scores(span) if span else self._idle
        return dict(zip(self.detector.labels, self._scored[1].tolist(), strict=True))

    def _span(self) -> Span | None:
        leader = self.detector.branches[0]
        settings, (before, after) = leader.detection, leader.recogniser.frontend.margins
        under_way = self.detector.segmenter.under_way
        start, end = under_way or self._last
        if self._now - end >= settings.gate.pause + LINGER:
            return (self._now - HOLD, self._now) if settings.poses and self._now else None
        longest = max(longest for _, longest in settings.durations.values())
        return max(start, end - longest) - before, min(end + (max(after, 0) if under_way else after), self._now)
