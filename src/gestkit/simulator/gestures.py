"""The radar paper's fourteen gestures: seven strokes, each made once or twice."""

from collections.abc import Callable

import numpy as np

from gestkit.errors import DatasetError
from gestkit.simulator.hand import POSE, POSE_RATE, Motion, Person
from gestkit.simulator.movement import glide, out_and_back, rest, tremor

Columns = dict[str, np.ndarray]
Stroke = Callable[[np.ndarray], Columns]
"""From progress, 0 to 1, to the pose columns that move. Each starts and ends at zero."""


def _blink(progress: np.ndarray) -> Columns:
    flick = out_and_back(progress, 0.4, 0.5)
    return {"opening": flick, "lift": 0.6 * flick}


def _push_pull(progress: np.ndarray) -> Columns:
    push = out_and_back(progress, 0.49, 0.51)
    return {"z": -0.11 * push, "opening": 0.3 * push}


def _round(progress: np.ndarray) -> Columns:
    angle = glide(progress, [0, 1], [0, 2 * np.pi])
    return {"x": 0.045 * (1 - np.cos(angle)), "y": 0.02 * np.sin(angle), "z": -0.04 * np.sin(angle)}


def _swipe(progress: np.ndarray) -> Columns:
    sweep = out_and_back(progress, 0.32, 0.34)
    return {"x": -0.14 * sweep, "z": 0.02 * sweep, "yaw": 0.5 * sweep}


def _thumbs_up(progress: np.ndarray) -> Columns:
    fist = out_and_back(progress, 0.35, 0.65)
    return {"y": 0.04 * fist, "z": -0.035 * fist, "roll": 1.1 * fist, "opening": -0.8 * fist, "lift": fist}


def _waving(progress: np.ndarray) -> Columns:
    swing = glide(progress, [0, 0.22, 0.5, 0.78, 1], [0, 1, -1, 1, 0])
    return {"x": -0.02 * swing, "yaw": 0.35 * swing, "roll": 0.4 * swing, "opening": out_and_back(progress, 0.3, 0.7)}


def _slide(progress: np.ndarray) -> Columns:
    return {"slide": out_and_back(progress, 0.49, 0.51), "lift": glide(progress, [0, 0.4, 0.7, 1], [0, 0, 0.4, 0])}


_STROKES: dict[str, tuple[Stroke, float]] = {
    "blink": (_blink, 0.48),
    "push-pull": (_push_pull, 0.68),
    "round": (_round, 0.72),
    "swipe": (_swipe, 0.72),
    "thumbs-up": (_thumbs_up, 0.70),
    "waving": (_waving, 0.72),
    "slide": (_slide, 0.52),
}
"""Each stroke, and the seconds that it takes an average person."""

_REPEATS = {"single": 1, "double": 2}

GESTURES = tuple(f"{count}-{stroke}" for stroke in _STROKES for count in _REPEATS)


def check_gesture(label: str) -> None:
    if label not in GESTURES:
        raise DatasetError(label, "the simulator has no such gesture", f"Choose from {', '.join(GESTURES)}")


def perform(label: str, person: Person, rng: np.random.Generator) -> Motion:
    """One take of the gesture `label`, with 0.2 to 0.4 s of resting hand before and after."""
    check_gesture(label)
    count, name = label.split("-", 1)
    parts = [rest(rng.uniform(0.2, 0.4)), _stroke(name, person, rng)]
    for _ in range(_REPEATS[count] - 1):
        parts += [rest(rng.uniform(0, 0.04)), _stroke(name, person, rng)]
    parts.append(rest(rng.uniform(0.2, 0.4)))
    poses = np.concatenate(parts)
    poses[:, :3] += tremor(len(poses), rng)
    return Motion(person, poses, len(parts[0]) / POSE_RATE, (len(poses) - len(parts[-1]) - 1) / POSE_RATE)


def _stroke(name: str, person: Person, rng: np.random.Generator) -> np.ndarray:
    """The poses of one stroke, which never has quite the same pace, extent or direction twice."""
    stroke, seconds = _STROKES[name]
    poses = rest(seconds / person.speed * rng.uniform(0.95, 1.05))
    progress = np.linspace(0, 1, len(poses)) ** rng.uniform(0.9, 1.1)
    for column, values in stroke(progress).items():
        poses[:, POSE.index(column)] = values * rng.uniform(0.85, 1.05)
    # Reach belongs to the arm and wrist: the fingers' travel is set by the hand's size.
    poses[:, :6] *= person.reach
    poses[:, :3] += np.outer(out_and_back(progress, 0.49, 0.51), rng.normal(0, 0.002, 3))
    return poses
