"""Features to events: one for each gesture, and none for anything else."""

from collections import deque
from collections.abc import Mapping, Sequence

import numpy as np

from gestkit.card import Detection
from gestkit.frontends.base import Span, active
from gestkit.runtime.poses import HOLD, Poses
from gestkit.runtime.recogniser import Encoded, Recogniser, late_fusion
from gestkit.runtime.segmenter import Segmenter
from gestkit.types import IDLE, Event, Features

SETTLING = 0.15
"""Seconds that a front end needs after a gap."""
RETURN_WITHIN = 0.9
"""Seconds after a gesture in which its opposite is the hand coming back."""


class Branch:
    """One modality's recent features, and their encodings."""

    def __init__(self, recogniser: Recogniser, detection: Detection) -> None:
        self.recogniser, self.detection = recogniser, detection
        self._parts: deque[Features] = deque()
        self._encoded: Encoded = {}

    def add(self, features: Features, keep_from: float) -> None:
        if len(features):
            self._parts.append(features)
        while self._parts and self._parts[0].times[-1] < keep_from:
            self._parts.popleft()
        self._encoded = {time: code for time, code in self._encoded.items() if time >= keep_from}

    def between(self, start: float, end: float) -> Features:
        """The frames from `start` to `end`, both included."""
        parts = [part for part in self._parts if part.times[-1] >= start and part.times[0] <= end]
        return Features.join(part.between(start, np.nextafter(end, np.inf)) for part in parts or [self._parts[-1]])

    def vote(self, span: Span, labels: Sequence[str]) -> np.ndarray:
        if not len(take := self.between(*span)):
            return np.array([label == IDLE for label in labels]) * self.recogniser.weight
        return self.recogniser.vote(take, labels, self._encoded, self.detection.temperature)


class Detector:
    """A motion is classified whole, once it has ended, so that a double tap is never also two taps.

    The first branch cuts the motions, and all of them vote.
    """

    def __init__(self, branches: Sequence[Branch], threshold: float | None, repeat: Mapping[str, float]) -> None:
        self.branches, self._settings = branches, branches[0].detection
        self._margins = branches[0].recogniser.frontend.margins
        self.labels = [*self._settings.durations, IDLE]
        own = np.average([b.detection.threshold for b in branches], weights=[b.recogniser.weight for b in branches])
        self.threshold = float(own) if threshold is None else threshold
        self.ended: list[Span] = []
        """The motions that the last frames completed, whether or not they were gestures."""
        self.segmenter, self._poses = Segmenter(self._settings.gate), Poses(self._settings.poses, repeat)
        self._longest = 1.5 * max(longest for _, longest in self._settings.durations.values()) + 0.5
        self._last: Event | None = None
        self._whole_from = -np.inf

    def interrupt(self, resumed: float) -> None:
        """Data was lost before the time `resumed`. A motion that starts soon after may be the rest of another."""
        self._whole_from = resumed + self._settings.gate.pause + SETTLING

    def push(self, features: Sequence[Features]) -> list[Event]:
        """The events that the next frames, from each branch, complete."""
        leader = features[0]
        oldest = leader.times[0] - self._longest - self._settings.gate.pause - 1 if len(leader) else -np.inf
        for branch, part in zip(self.branches, features, strict=True):
            branch.add(part, oldest)
        motions = dict(self.segmenter.push(leader.times, leader.motion))
        self.ended = list(motions.values())
        looks = set(self._poses.due(leader.times))
        events: list[Event | None] = []
        for time in sorted({*motions, *looks}):
            if time in motions:
                events += self._motion(motions[time], time)
            if time in looks:
                events.append(self._poses.saw(*self._classify((time - HOLD, time)), time))
        return [event for event in events if event]

    def scores(self, span: Span) -> np.ndarray:
        """How likely each of `labels` is, for the frames in `span`."""
        return late_fusion(branch.vote(span, self.labels) for branch in self.branches)

    def _motion(self, span: Span, now: float) -> list[Event]:
        if span[1] - span[0] > self._longest or span[0] < self._whole_from:
            return []
        if event := self._gesture(span, now, *self._margins):
            return [event] if self._accept(event) else []
        # A gesture and its return stroke, with no pause between them.
        if self._settings.returns and (turn := self._turning_point(span)):
            before, after = self._margins
            there, back = self._gesture((span[0], turn), now, before, 0), self._gesture((turn, span[1]), now, 0, after)
            if there and back and self._settings.returns.get(there.label) == back.label and self._accept(there):
                self._last = None
                return [there]
        return []

    def _gesture(self, span: Span, now: float, before: float, after: float) -> Event | None:
        """The gesture that the motion in `span` is, if the network is sure and it lasts as long as that one does."""
        seen = span[0] - before, min(span[1] + after, now)
        shortest = min(shortest for shortest, _ in self._settings.durations.values())
        if span[1] - span[0] < shortest or len(take := self.branches[0].between(*seen)) < 2:
            return None
        label, confidence = self._classify(seen)
        if label == IDLE:
            return None
        # With no margin of rest to stand out from, a steady motion seems shorter than it did in its takes.
        rested = take if self._margins[1] > 0 else self.branches[0].between(seen[0], now)
        lengths = [end - start for start, end in map(active, (take, rested))]
        shortest, longest = self._settings.durations[label]
        return Event(label, *span, now, confidence) if shortest <= max(lengths) and lengths[0] <= longest else None

    def _accept(self, event: Event) -> bool:
        last, self._last = self._last, None
        if last and event.start - last.end < RETURN_WITHIN and self._settings.returns.get(last.label) == event.label:
            return False
        self._last = event
        return self._poses.take_up(event)

    def _classify(self, span: Span) -> tuple[str, float]:
        fused = self.scores(span)
        best = int(fused.argmax())
        return self.labels[best] if fused[best] >= self.threshold else IDLE, float(fused[best])

    def _turning_point(self, span: Span) -> float | None:
        """The stillest moment in the middle half of a motion."""
        quarter = (span[1] - span[0]) / 4
        middle = self.branches[0].between(span[0] + quarter, span[1] - quarter)
        return float(middle.times[middle.motion.argmin()]) if len(middle) else None
