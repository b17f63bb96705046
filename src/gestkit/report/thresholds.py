"""Misses against false events as the threshold moves.

One pass with no threshold gives every candidate, and the less sure are then dropped. That is exact but for a
candidate that changes what follows it: by hiding a return stroke, by keeping a motion from being split, or as a pose.
"""

from collections import Counter
from pathlib import Path
from statistics import mode
from typing import Any, NamedTuple

from gestkit.errors import GestkitError
from gestkit.evaluation import EventEvaluation
from gestkit.evaluation.matching import match, scored
from gestkit.progress import track
from gestkit.runtime.model import Model
from gestkit.sources import open_source

THRESHOLDS = [step / 100 for step in range(100)]


class Point(NamedTuple):
    threshold: float
    missed: int
    false: int


def trade(result: EventEvaluation, model: Model) -> dict[str, Any] | None:
    """A point for each threshold, and the model's own as it was measured. Nothing if a recording cannot be read."""
    detections = [branch.detection for branch in model.card.branches.values() if branch.detection]
    counts, own = {threshold: Counter[str]() for threshold in THRESHOLDS}, []
    for recording in track(result.recordings, "Trying other thresholds"):
        try:
            source = open_source(Path(recording.path), recording.hints)
            own.append(model.stream().connect(source).threshold)
            candidates = scored(list(model.stream(threshold=0).follow(source)), recording.gestures, recording.unscored)
        except GestkitError:
            return None
        for threshold, count in counts.items():
            events = [event for event in candidates if event.confidence >= threshold]
            count.update(outcome.kind for outcome in match(recording.gestures, events))
    return {
        "curve": [Point(threshold, count["missed"], count["false"]) for threshold, count in counts.items()],
        "own": Point(mode(own), result.n - result.right, result.false),
        "is_exact": not any(detection.returns or detection.poses for detection in detections),
        "has_poses": any(detection.poses for detection in detections),
    }
