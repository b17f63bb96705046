"""A hand and forearm as a skeleton of joints. Metres, with x right, y up and z away from the sensor."""

from dataclasses import dataclass

import numpy as np

POSE_RATE = 250.0
"""Poses a second. Joints move in straight lines between poses, so a lower rate shows as steps in the Doppler."""

POSE = ("x", "y", "z", "pitch", "yaw", "roll", "opening", "lift", "slide")
"""The columns of a pose, all zero at rest.

The wrist's shift (metres); the hand's turn about x, y and z (radians); the fingers' opening (-1 a fist, 1 flat); the
thumb's lift off the index finger (1 straight out) and its slide along it (1 at the fingertip).
"""

ELBOW, WRIST = 0, 1
DIGITS = np.arange(2, 22).reshape(5, 4)
"""Joint numbers of the thumb and the four fingers, each from knuckle to tip."""

# An average adult hand, measured from the wrist, with the fingers up and the palm towards the sensor.
_FOREARM = np.array([0.0, -0.20, 0.15])
_KNUCKLES = np.array([[0.030, 0.088, 0], [0.009, 0.092, 0], [-0.012, 0.087, 0], [-0.032, 0.078, 0]])
_PHALANGES = np.outer([1.0, 1.08, 1.0, 0.8], [0.042, 0.025, 0.021])
_FIST_ANGLES = np.cumsum([1.3, 1.6, 1.0])
_THUMB_BASE = np.array([0.025, 0.025, -0.010])
_THUMB_OUT = np.array([0.120, 0.065, 0.0])
_BESIDE_INDEX = np.array([0.016, -0.004, 0.0])


@dataclass(frozen=True)
class Person:
    """How one person differs from another.

    `speed`, `size` (of the hand) and `reach` (of a gesture) are factors on the average. `position` is the resting
    wrist's (x, y, z) in metres, and `tilt` the resting hand's (pitch, yaw, roll) in radians.
    """

    speed: float = 1.0
    size: float = 1.0
    reach: float = 1.0
    position: tuple[float, ...] = (0.0, -0.06, 0.40)
    tilt: tuple[float, ...] = (0.0, 0.0, 0.0)

    @classmethod
    def draw(cls, seed: int, index: int = 0) -> "Person":
        """Person number `index` of the population that `seed` stands for."""
        rng = np.random.default_rng([seed, index])
        speed, size, reach = rng.uniform(0.85, 1.15, 3).tolist()
        position = cls.position + rng.uniform(-1, 1, 3) * (0.04, 0.025, 0.05)
        return cls(speed, size, reach, tuple(position.tolist()), tuple(rng.uniform(-0.2, 0.2, 3).tolist()))


@dataclass(frozen=True, eq=False)
class Motion:
    """A person's `poses`, shaped (poses, len(POSE)) at POSE_RATE, with a gesture from `start` to `end` seconds.

    A gesture's first and last poses are zero, so one person's gestures join end to end with no jump.
    """

    person: Person
    poses: np.ndarray
    start: float
    end: float

    @property
    def duration(self) -> float:
        return (len(self.poses) - 1) / POSE_RATE

    def joints(self, rate: float) -> np.ndarray:
        """The joints' positions, float32 (samples, joints, 3), `rate` times a second from time zero."""
        known = _skeleton(self.person, self.poses).astype(np.float32)
        before, fraction = np.divmod(np.arange(int(self.duration * rate)) * (POSE_RATE / rate), 1)
        rows = before.astype(int)
        return known[rows] + np.diff(known, axis=0)[rows] * fraction.astype(np.float32)[:, None, None]


def _skeleton(person: Person, poses: np.ndarray) -> np.ndarray:
    """The joints' positions, (poses, joints, 3)."""
    shift, turn, (opening, lift, slide) = poses[:, None, :3], poses[:, 3:6], poses[:, 6:].T
    fingers = _fingers(opening)
    thumb = _thumb(fingers[:, 0], lift, slide)
    digits = np.concatenate([thumb, fingers.reshape(len(poses), -1, 3)], axis=1)
    wrist = person.position + shift
    # The upper arm takes up part of each movement.
    elbow = person.position + person.size * _FOREARM + 0.4 * shift
    return np.concatenate([elbow, wrist, wrist + digits @ (person.size * _axes(turn + person.tilt))], axis=1)


def _fingers(opening: np.ndarray) -> np.ndarray:
    """The fingers' joints relative to the wrist, (poses, 4, 4, 3). They curl towards the sensor."""
    angles = np.outer((1 - opening) / 2, _FIST_ANGLES)
    directions = np.stack([np.zeros_like(angles), np.cos(angles), -np.sin(angles)], axis=-1)
    joints = [np.broadcast_to(_KNUCKLES, (len(opening), 4, 3))]
    for bone, lengths in enumerate(_PHALANGES.T):
        joints.append(joints[-1] + lengths[:, None] * directions[:, None, bone])
    return np.stack(joints, axis=2)


def _thumb(index: np.ndarray, lift: np.ndarray, slide: np.ndarray) -> np.ndarray:
    """The thumb's joints, (poses, 4, 3), on a line to a tip that follows the `index` finger's joints until lifted."""
    touching = index[:, 1] + slide[:, None] * (index[:, 3] - index[:, 1]) + _BESIDE_INDEX
    tip = touching + lift[:, None] * (_THUMB_OUT - touching)
    return _THUMB_BASE + np.array([0, 0.45, 0.75, 1])[:, None] * (tip - _THUMB_BASE)[:, None]


def _axes(turn: np.ndarray) -> np.ndarray:
    """The hand's own axes as rows, (poses, 3, 3), after turning about x, then y, then z by `turn`, (poses, 3)."""
    (cx, cy, cz), (sx, sy, sz) = np.cos(turn.T), np.sin(turn.T)
    rows = [
        [cy * cz, cy * sz, -sy],
        [sx * sy * cz - cx * sz, sx * sy * sz + cx * cz, sx * cy],
        [cx * sy * cz + sx * sz, cx * sy * sz - sx * cz, cx * cy],
    ]
    return np.moveaxis(np.array(rows), -1, 0)
