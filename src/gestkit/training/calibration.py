"""A branch's settings for live use, from its takes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from gestkit.card import Detection, Gate
from gestkit.datasets.examples import Example
from gestkit.frontends.base import active
from gestkit.frontends.video import VideoFrontEnd
from gestkit.progress import log
from gestkit.runtime.detector import Branch, Detector
from gestkit.runtime.recogniser import Recogniser, softmax
from gestkit.runtime.segmenter import Segmenter, levels
from gestkit.types import IDLE, Features, spread

TEMPERATURES = np.geomspace(0.6, 4, 25)
"""A validation set with no errors would call for a temperature of zero, so the range stops short of that."""
NEW_DAY = 1.2
"""How far a right answer's logit may fall short of the held-out ones, on another day or for another person."""
DURATION_SLACK = 1.4, 1.8
"""How much shorter and longer than the usual takes a gesture may be."""
CAMERA_RANGE, HOLD_RANGE = 36.0, 21.0
"""In dB above a camera's least motion: its loud motion, and the most that a held pose may have."""
MIN_HOLD = 0.5
"""Seconds for which a pose's takes must keep still."""


def calibrate(
    recogniser: Recogniser, name: str, train: Sequence[Example], validation: Sequence[Example], logits: np.ndarray
) -> Detection:
    """`logits` are those of `validation`, for the gestures in the order of the classes and then for idle."""
    gestures = [label for label in recogniser.classes if label != IDLE]
    truth = np.array([[*gestures, IDLE].index(example.label) for example in validation], int)
    return _from_takes(recogniser, name, train, *_confidence(logits, truth))


def recalibrate(old: Detection, recogniser: Recogniser, name: str, takes: Sequence[Example]) -> Detection:
    """`old`, widened to let the new `takes` through. What they show of poses and returns counts for new gestures."""
    if all(example.label == IDLE for example in takes):
        return old
    new = _from_takes(recogniser, name, takes, old.temperature, old.threshold)
    spans = {label: [*old.durations.get(label, ()), *new.durations.get(label, ())] for label in recogniser.classes}
    added = set(new.durations) - set(old.durations)
    changes = {
        "gate": old.gate.changed({"pause": max(old.gate.pause, new.gate.pause)}),
        "durations": {label: (min(ends), max(ends)) for label, ends in spans.items() if ends},
        "poses": [*old.poses, *(label for label in new.poses if label in added)],
        "returns": {label: back for label, back in new.returns.items() if {label, back} & added} | old.returns,
    }
    return old.changed(changes)


def _from_takes(
    recogniser: Recogniser, name: str, train: Sequence[Example], temperature: float, threshold: float
) -> Detection:
    gestures = sorted({example.label for example in train} - {IDLE})
    groups = {label: [example for example in train if example.label == label] for label in gestures}

    def takes(label: str, count: int) -> Iterator[Features]:
        """One at a time, as large video takes would not fit in memory together."""
        return (example.features[name] for example in spread(groups[label], count))

    motions = {label: [replace(take, frames=take.motion) for take in takes(label, 40)] for label in gestures}
    is_camera = isinstance(recogniser.frontend, VideoFrontEnd)
    gate = _gate([take for group in motions.values() for take in group], is_camera)

    durations = {}
    for label, group in motions.items():
        shortest, longest = np.quantile([end - start for start, end in map(active, group)], [0.03, 0.97])
        durations[label] = round(shortest / DURATION_SLACK[0], 2), round(longest * DURATION_SLACK[1] + 0.05, 2)

    return Detection(
        gate=gate,
        durations=durations,
        temperature=temperature,
        threshold=threshold,
        poses=_poses(recogniser, {label: takes(label, 8) for label in gestures}, gate),
        returns=_returns(recogniser, {label: takes(label, 8) for label in gestures}),
    )


def limit_false_events(
    recogniser: Recogniser, detection: Detection, name: str, validation: Sequence[Example], per_hour: float
) -> Detection:
    """`detection` with a threshold at which the held-out idle recordings give at most `per_hour` events."""
    recordings = defaultdict(list)
    for example in validation:
        if example.label == IDLE:
            recordings[example.take.path].append(example.features[name])
    confidences, hours = [], 0.0
    for parts in recordings.values():
        whole = Features.join(sorted(parts, key=lambda part: part.times[0]))
        hours += (whole.times[-1] - whole.times[0]) / 3600
        confidences += [event.confidence for event in Detector([Branch(recogniser, detection)], 0, {}).push([whole])]
    too_many = sorted(confidences, reverse=True)[int(per_hour * hours) :]
    threshold = min(max(too_many[0] + 0.01 if too_many else 0, 0.5), 1.0)
    if per_hour * hours < 3:  # With no event seen, three is the 95% bound.
        threshold = max(threshold, detection.threshold)
        log.warning(
            f"{60 * hours:.1f} minutes of held-out idle can show no less than {3 / hours:.0f} false events an hour"
        )
    return detection.changed({"threshold": threshold})


def _gate(takes: Sequence[Features], is_camera: bool) -> Gate:
    quiet, loud = np.transpose([np.quantile(levels(take.motion), [0.03, 0.9]) for take in takes])
    if is_camera:
        least = round(max(float(np.median(loud)) - CAMERA_RANGE, 0), 1)
        gate = Gate(rise=8, least=least, drop=45, pause=0.4)
    else:
        rise = round(float(np.clip(np.median(loud - quiet) / 2, 6, 20)), 1)
        gate = Gate(rise=rise, drop=round(1.5 * rise, 1), pause=0.25)

    # The pause must outlast the lulls inside gestures: it is the shortest that leaves nearly every take in one piece.
    def is_whole(take: Features, pause: float) -> bool:
        segmenter, step = Segmenter(gate.changed({"pause": pause})), take.times[1] - take.times[0]
        silence = np.full(2, take.motion.min())
        times = np.concatenate([take.times[0] - step * np.array([2, 1]), take.times, take.times[-1] + np.array([1, 3])])
        motions = segmenter.push(times, np.concatenate([silence, take.motion, silence]))
        start, end = active(take)
        shared = [min(b, end) - max(a, start) for _, (a, b) in motions]
        return sum(overlap > 0.1 * (end - start) for overlap in shared) <= 1

    pauses = np.arange(gate.pause, 0.75, 0.05).round(2).tolist()
    enough = (pause for pause in pauses if np.mean([is_whole(take, pause - 0.04) for take in takes]) >= 0.98)
    return gate.changed({"pause": next(enough, pauses[-1])})


def _confidence(logits: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """The temperature that makes the held-out labels most likely, and a threshold that few right answers miss."""
    is_gesture = truth < logits.shape[1] - 1
    if not is_gesture.any():
        return 0.8, 0.7
    likelihoods = [np.log(softmax(logits / t)[np.arange(len(truth)), truth] + 1e-6).mean() for t in TEMPERATURES]
    temperature = float(TEMPERATURES[np.argmax(likelihoods)])
    right = logits[is_gesture & (logits.argmax(1) == truth)]
    doubted = softmax((right - NEW_DAY * (right == right.max(1, keepdims=True))) / temperature)
    # Two odd takes must not lower it, and a few takes cannot show how low the worst ones fall.
    missed = np.clip(3 / max(len(right), 1), 0.03, 0.5)
    usual = np.quantile(doubted[np.arange(len(right)), right.argmax(1)], missed) if len(right) else 0
    highest = np.interp(len(right), [0, 30], [0.7, 0.98])
    return round(temperature, 3), round(float(np.clip(usual, 0.5, highest)), 3)


def _answers(recogniser: Recogniser, takes: Iterable[Features]) -> Counter[str]:
    """How often each label is the answer."""
    labels = list(dict.fromkeys([*recogniser.classes, IDLE]))
    return Counter(labels[recogniser.logits(take, labels).argmax()] for take in takes)


def _returns(recogniser: Recogniser, takes: Mapping[str, Iterable[Features]]) -> dict[str, str]:
    """The gestures that are mostly taken for one other gesture when they run backwards."""
    returns = {}
    for label, group in takes.items():
        backwards = (replace(t, frames=recogniser.frontend.reverse(t.frames), motion=t.motion[::-1]) for t in group)
        answers = _answers(recogniser, backwards)
        answer, count = answers.most_common(1)[0]
        if answer not in (label, IDLE) and 2 * count >= answers.total():
            returns[label] = answer
    return returns


def _poses(recogniser: Recogniser, takes: Mapping[str, Iterable[Features]], gate: Gate) -> list[str]:
    """The gestures whose takes keep still, and which one still frame tells from all the others."""
    if not isinstance(frontend := recogniser.frontend, VideoFrontEnd):
        return []
    stills = {label: [_calmest(take, frontend) for take in group] for label, group in takes.items()}
    answers = {label: _answers(recogniser, (still for still, _ in group)) for label, group in stills.items()}
    everyone = sum(answers.values(), Counter[str]())
    return [
        label
        for label, own in answers.items()
        if np.median([level for _, level in stills[label]]) < (gate.least or 0) + HOLD_RANGE
        and own[label] >= max(0.6 * own.total(), 2 / 3 * everyone[label])
    ]


def _calmest(take: Features, frontend: VideoFrontEnd) -> tuple[Features, float]:
    """The middle frame of the calmest stretch in the last three quarters of `take`, repeated, and its peak level."""
    ends, level = np.searchsorted(take.times, take.times + MIN_HOLD), levels(take.motion, 0)
    starts = [i for i in range(len(take) // 4, len(take)) if ends[i] < len(take)]
    calm, row = min(((level[i : ends[i] + 1].max(), (i + ends[i]) // 2) for i in starts), default=(np.inf, -1))
    return Features(np.arange(3) / 10, frontend.still(take.frames[[row] * 3]), take.motion[[row] * 3]), calm
