"""An endless radar recording of one person, made a scene at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gestkit.simulator import idle
from gestkit.simulator.gestures import GESTURES, check_gesture, perform
from gestkit.simulator.hand import POSE, POSE_RATE, Motion, Person
from gestkit.simulator.movement import glide, out_and_back, rest, tremor
from gestkit.simulator.radar import ANTENNAS, RADAR_RATE, Impairments, echo, hand_echo, impair

Kind = Literal[
    "gesture", "resting", "empty", "arriving", "leaving", "fidgeting", "scratching", "repositioning", "passer-by"
]

_WITH_HAND: tuple[Kind, ...] = ("fidgeting", "fidgeting", "scratching", "repositioning", "passer-by", "leaving")
_WITHOUT_HAND: tuple[Kind, ...] = ("passer-by", "arriving")
_PAUSE_SECONDS = 0.61, 1.69
"""With the rest that each gesture has on both sides, this leaves 1 to 2.5 s between gestures."""
_CALM_SECONDS = 2.0, 22.0


@dataclass(frozen=True, eq=False)
class Scene:
    """`samples`, complex64 (samples, 2) at RADAR_RATE, the first of them at `time` in the stream.

    What happens runs from `start` to `end`, in stream time too. Only a gesture has a `label`.
    """

    kind: Kind
    samples: np.ndarray
    time: float
    start: float
    end: float
    label: str | None = None


def scenes(
    person: Person,
    rng: np.random.Generator,
    gestures: Sequence[str] = GESTURES,
    *,
    impairments: Impairments = Impairments(),
) -> Iterator[Scene]:
    """Scenes that join with no jump: each of `gestures` in shuffled rounds, or with no gestures, idle."""
    for label in gestures:
        check_gesture(label)
    room, position = rng.random(ANTENNAS), 0
    for scene in _performing(person, rng, gestures) if gestures else _idling(person, rng):
        time = position / RADAR_RATE
        samples = impair(scene.samples, rng, impairments, room=room)
        yield replace(scene, samples=samples, time=time, start=time + scene.start, end=time + scene.end)
        position += len(samples)


def _performing(person: Person, rng: np.random.Generator, gestures: Sequence[str]) -> Iterator[Scene]:
    while True:
        for label in rng.permutation(list(gestures)).tolist():
            yield _scene("resting", _resting(person, np.zeros(len(POSE)), rng.uniform(*_PAUSE_SECONDS), rng))
            motion = perform(label, person, rng)
            yield Scene("gesture", hand_echo(motion), 0, motion.start, motion.end, label)


def _idling(person: Person, rng: np.random.Generator) -> Iterator[Scene]:
    pose, present = idle.away(rng), False

    def calm(seconds: float) -> np.ndarray:
        if present:
            return _resting(person, pose, seconds, rng)
        return np.zeros((round(seconds * RADAR_RATE), ANTENNAS), np.complex64)

    while True:
        yield _scene("resting" if present else "empty", calm(rng.uniform(*_CALM_SECONDS)))
        kinds = _WITH_HAND if present else _WITHOUT_HAND
        kind = kinds[rng.integers(len(kinds))]
        if kind == "passer-by":
            body = echo(idle.walk(rng, RADAR_RATE), idle.BODY_STRENGTHS)
            signal = calm(len(body) / RADAR_RATE + 0.01)
            signal[: len(body)] += body * out_and_back(np.linspace(0, 1, len(body)), 0.3, 0.7)[:, None]
        elif kind in ("fidgeting", "scratching"):
            signal = hand_echo(_motion(person, pose + (idle.fidget if kind == "fidgeting" else idle.scratch)(rng), rng))
        else:
            target = idle.away(rng) if kind == "leaving" else idle.posture(rng)
            signal = hand_echo(_motion(person, pose + idle.move(target - pose, rng), rng))
            # The antennas have no pattern, so a fade stands for the edge of the beam.
            signal *= glide(np.linspace(0, 1, len(signal)), [0.2, 0.8], [present, kind != "leaving"])[:, None]
            pose, present = target, kind != "leaving"
        yield _scene(kind, signal)


def _scene(kind: Kind, signal: np.ndarray) -> Scene:
    return Scene(kind, signal, 0, 0, len(signal) / RADAR_RATE)


def _motion(person: Person, poses: np.ndarray, rng: np.random.Generator) -> Motion:
    poses[:, :3] += tremor(len(poses), rng)
    return Motion(person, poses, 0, (len(poses) - 1) / POSE_RATE)


def _resting(person: Person, pose: np.ndarray, seconds: float, rng: np.random.Generator) -> np.ndarray:
    """Tremor is so slow that its echo can be found once a pose and interpolated, which saves most of the cost."""
    coarse = hand_echo(_motion(person, pose + rest(seconds), rng), rate=POSE_RATE)
    steps = np.arange(0, 1, POSE_RATE / RADAR_RATE, dtype=np.float32)[:, None]
    return (coarse[:, None] + np.diff(coarse, axis=0, append=coarse[-1:])[:, None] * steps).reshape(-1, ANTENNAS)
