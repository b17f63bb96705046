"""A model's events scored against the gestures in each recording."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gestkit import datasets
from gestkit.datasets import examples
from gestkit.evaluation.matching import Gesture, explained, match, scored
from gestkit.evaluation.metrics import edit_distance, poisson_interval
from gestkit.evaluation.takes import select, warn_of_training_takes
from gestkit.frontends.base import Push, active
from gestkit.progress import log, some
from gestkit.runtime.model import Model
from gestkit.types import IDLE, Chunk, Clip, Event, Features, Hints, Source


class Watched(NamedTuple):
    """One recording: what was done in it, what fired, and how long it is in seconds."""

    gestures: Sequence[Gesture]
    events: Sequence[Event]
    seconds: float


@dataclass(frozen=True)
class EventScores:
    n: int
    """Gestures."""
    right: int
    false: int
    duplicates: int
    """The false events that repeat a right one."""
    precision: float
    recall: float
    f1: float
    hours: float
    false_per_hour: float
    false_per_hour_interval: tuple[float, float]
    median_delay: float | None
    """Seconds from a gesture's end to its event."""
    levenshtein: float | None
    """One less the edits that turn the events' labels into the gestures', for each gesture."""


@dataclass(frozen=True)
class Recording:
    path: str
    hints: Hints
    person: str | None
    """If all of its takes are one person's."""
    seconds: float
    gestures: list[Gesture]
    unscored: list[Gesture]
    """The gestures of other splits, whose events are left out."""
    events: list[Event]


@dataclass(frozen=True)
class EventEvaluation(EventScores):
    takes: int
    in_training: int
    """How many of the takes the model was trained on."""
    recordings: list[Recording] = field(repr=False)


class _Watcher:
    """Passes recordings through streams. The features on the way also time the gestures, so each is read once."""

    def __init__(self, model: Model) -> None:
        self._model, self.events, self.seconds = model, dict[Clip, list[Event]](), dict[Clip, float]()
        self.is_cut_short: dict[Clip, bool] = {}

    def start(self, clip: Clip, source: Source) -> Push:
        stream, self.events[clip] = self._model.stream(), []
        segmenter = stream.connect(source).segmenter

        def push(chunk: Chunk) -> Features:
            self.events[clip] += stream.feed(source, chunk)
            self.seconds[clip], self.is_cut_short[clip] = stream.time, bool(segmenter.under_way)
            return stream.features[0]

        return push


def score(recordings: Sequence[Watched]) -> EventScores:
    delays, false, duplicates, edits = [], 0, 0, 0
    for gestures, events, _ in recordings:
        gestures, in_time = sorted(gestures, key=lambda gesture: gesture.start), explained(gestures, events)
        for gesture, event in match(gestures, events):
            if gesture and event:
                delays.append(event.time - gesture.end)
            elif event:
                false, duplicates = false + 1, duplicates + (event in in_time)
        edits += edit_distance([gesture.label for gesture in gestures], [event.label for event in events])
    n, right = sum(len(recording.gestures) for recording in recordings), len(delays)
    hours, (low, high) = sum(recording.seconds for recording in recordings) / 3600, poisson_interval(false)
    return EventScores(
        n=n,
        right=right,
        false=false,
        duplicates=duplicates,
        precision=right / max(right + false, 1),
        recall=right / max(n, 1),
        f1=2 * right / max(n + right + false, 1),
        hours=hours,
        false_per_hour=false / hours,
        false_per_hour_interval=(low / hours, high / hours),
        median_delay=float(np.median(delays)) if delays else None,
        levenshtein=1 - edits / n if n else None,
    )


def evaluate_events(
    model: Model | str | Path,
    data: str | Path,
    *,
    split: str | None = None,
    rate: float | None = None,
    channels: str | None = None,
    partial: bool = False,
) -> EventEvaluation:
    """Watch each recording in `data` from start to end. Gestures with no listed times are timed by their motion."""
    model = model if isinstance(model, Model) else Model(model)
    model.stream()  # Refuses a model that cannot watch, before the work.
    takes, others, _ = select(model, data, model.hints(rate, channels), split=split, partial=partial)
    trained_on, repeats = model.trained_on, []
    listed = {clip for take in takes for clip in take.clips if clip.end < np.inf}
    truth: dict[Clip, list[Gesture]] = defaultdict(list)
    people: dict[Path, set[str | None]] = defaultdict(set)
    watcher = _Watcher(model)
    for example in examples.read(takes, model.frontends, partial=partial, through=watcher.start):
        clip, features = example.leader
        gestures = truth[Clip(clip.path, hints=clip.hints)]
        people[clip.path].add(example.take.person)
        if example.label != IDLE:
            start, end = (clip.start, clip.end) if clip in listed else active(features)
            gestures.append(Gesture(example.label, float(start), float(end)))
        if not example.pause:
            repeats.append(trained_on.any(example.fingerprints))
    warn_of_training_takes(repeats)
    if short := [clip for clip, gestures in truth.items() if gestures and watcher.is_cut_short[clip]]:
        log.warning(f"The last motion gives no event where the recording ends too soon after it: {some(short)}")

    known = {datasets.spelling(label): label for label in model.labels}
    unscored = defaultdict(list)
    for take in others:
        for clip in take.clips:
            unscored[clip.path].append(Gesture(known.get(datasets.spelling(take.label), IDLE), clip.start, clip.end))
    recordings = []
    for clip, gestures in truth.items():
        seconds, events = watcher.seconds[clip], scored(watcher.events[clip], gestures, unscored[clip.path])
        rest = [gesture._replace(end=min(gesture.end, seconds)) for gesture in unscored[clip.path]]
        person = next(iter(people[clip.path])) if len(people[clip.path]) == 1 else None
        recordings.append(Recording(str(clip.path), clip.hints, person, seconds, gestures, rest, events))
    scores = score([Watched(recording.gestures, recording.events, recording.seconds) for recording in recordings])
    return EventEvaluation(**vars(scores), takes=len(repeats), in_training=sum(repeats), recordings=recordings)
