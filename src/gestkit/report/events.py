"""What the report on events shows."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gestkit.evaluation import EventEvaluation
from gestkit.evaluation.events import Recording
from gestkit.evaluation.matching import Outcome, match, under_way
from gestkit.evaluation.metrics import confusion
from gestkit.report import tables
from gestkit.report.mistakes import Mistake, gallery, short_names
from gestkit.report.tables import Share
from gestkit.report.thresholds import trade
from gestkit.report.timeline import timeline
from gestkit.runtime.model import Model
from gestkit.types import IDLE, Clip

CONTEXT = 0.3
"""Seconds on each side of a mistake in its picture."""

Matched = Sequence[tuple[Recording, list[Outcome]]]


def content(result: EventEvaluation, model: Model) -> dict[str, Any]:
    names = short_names(recording.path for recording in result.recordings)
    matched = [(recording, match(recording.gestures, recording.events)) for recording in result.recordings]
    outcomes = [outcome for _, some in matched for outcome in some]
    fired = [(event.confidence, bool(gesture)) for gesture, event in outcomes if event]
    mistakes = [mistake for recording, some in matched for mistake in _mistakes(recording, some, names[recording.path])]

    labels = [*(label for label in model.labels if label != IDLE), IDLE]
    pairs = [(gesture.label, event.label) for gesture, event in outcomes if gesture and event]
    pairs += [(mistake.truth, mistake.answer) for mistake in mistakes]
    truths, answers = np.array([labels.index(label) for pair in pairs for label in pair], int).reshape(-1, 2).T
    return {
        "takes": result.takes,
        "found": Share(result.right, result.n),
        "precision": Share(result.right, result.right + result.false),
        "trade": trade(result, model),
        "matrix": tables.matrix(labels, confusion(truths, answers, len(labels))),
        "classes": _by(matched, lambda _, outcome: outcome.label),
        "people": _by(matched, lambda recording, _: recording.person),
        "calibration": tables.calibration([sure for sure, _ in fired], [right for _, right in fired]),
        "gallery": gallery(mistakes),
        "timeline": timeline([(names[recording.path], recording.seconds, some) for recording, some in matched]),
        "numbers": {label: number for number, label in enumerate(labels[:-1], 1)},
    }


def _mistakes(recording: Recording, outcomes: Sequence[Outcome], name: str) -> list[Mistake]:
    """A false event in the time of a missed gesture is one mistake: that gesture, taken for another."""

    def mistake(truth: str, answer: str, confidence: float | None, start: float, end: float) -> Mistake:
        clip = Clip(Path(recording.path), max(start - CONTEXT, 0), end + CONTEXT, recording.hints)
        return Mistake(truth, answer, confidence, name, clip, recording.person)

    missed = dict.fromkeys(gesture for gesture, event in outcomes if gesture and not event)
    mistakes = []
    for event, near in under_way(list(missed), [event for gesture, event in outcomes if event and not gesture]):
        if gesture := next((gesture for gesture in reversed(near) if gesture in missed), None):
            del missed[gesture]
        mistakes.append(
            mistake(gesture.label if gesture else IDLE, event.label, event.confidence, event.start, event.end)
        )
    return mistakes + [mistake(label, IDLE, None, start, end) for label, start, end in missed]


def _by(matched: Matched, key: Callable[[Recording, Outcome], str | None]) -> dict[str, Any]:
    """For each group, its gestures that were found, and its false events."""
    groups = defaultdict(list)
    for recording, outcomes in matched:
        for outcome in outcomes:
            groups[key(recording, outcome)].append(outcome.kind)
    rows = {}
    for name in sorted(filter(None, groups)):
        right, missed, false = map(groups[name].count, ("right", "missed", "false"))
        rows[name] = Share(right, right + missed, [false])
    return tables.shares(rows)
