"""Motion that is no gesture. A hand's poses here are relative to the pose that it holds, and start at zero."""

import numpy as np

from gestkit.simulator.hand import POSE
from gestkit.simulator.movement import glide, out_and_back, rest

# How far each column of a pose strays, as a standard deviation.
_FIDGET = np.array([0.006, 0.006, 0.006, 0.08, 0.08, 0.10, 0.20, 0.15, 0.15])
_SCRATCH = np.array([0.002, 0.004, 0.002, 0.04, 0.01, 0.01, 0.12, 0.0, 0.0])
_POSTURE = np.array([0.025, 0.020, 0.025, 0.15, 0.15, 0.15, 0.20, 0.0, 0.0])

# A walker's scatterers, with the sensor at chest height. Each row: metres to the side, metres up, metres of swing along
# the path (an arm swings against the leg on its side), and the echo's amplitude at 1 m.
_HALF_BODY = np.array(
    [
        [0.10, 0.10, 0.01, 0.025],  # Chest
        [0.04, 0.45, 0.00, 0.006],  # Head
        [0.22, -0.10, -0.08, 0.008],  # Elbow
        [0.24, -0.40, -0.20, 0.005],  # Hand
        [0.12, -0.30, 0.03, 0.015],  # Hip
        [0.10, -0.70, 0.16, 0.012],  # Knee
        [0.10, -1.10, 0.33, 0.008],  # Foot
    ]
)
_SIDE, _UP, _SWING, BODY_STRENGTHS = np.concatenate([_HALF_BODY, _HALF_BODY * [-1, 1, -1, 1]]).T
_STRIDE_METRES = 1.4
_PATH_METRES = 6.0


def fidget(rng: np.random.Generator) -> np.ndarray:
    """Some of the fingers' and the wrist's ways of moving, each wandering at its own irregular pace."""
    poses = rest(seconds := rng.uniform(0.6, 3.5))
    for column in rng.choice(len(POSE), rng.integers(2, 7), replace=False):
        knots = np.cumsum(rng.uniform(0.4, 1.6, 2 + round(seconds / rng.uniform(0.2, 0.5))))
        values = rng.normal(0, _FIDGET[column], len(knots))
        values[[0, -1]] = 0
        poses[:, column] = glide(np.linspace(knots[0], knots[-1], len(poses)), knots, values)
    return poses


def scratch(rng: np.random.Generator) -> np.ndarray:
    """Quick small strokes, about three to six a second, of uneven length and pace."""
    seconds = rng.uniform(0.8, 2.5)
    knots = np.cumsum(rng.uniform(0.7, 1.3, round(2 * seconds * rng.uniform(3, 6))))
    turns = rng.uniform(0.5, 1.5, len(knots)) * (-1) ** np.arange(len(knots))
    progress = _progress(seconds)
    strokes = glide(knots[0] + progress * np.ptp(knots), knots, turns) * out_and_back(progress, 0.2, 0.8)
    return np.outer(strokes, rng.normal(0, _SCRATCH))


def posture(rng: np.random.Generator) -> np.ndarray:
    """A pose to rest in."""
    return rng.normal(0, _POSTURE)


def away(rng: np.random.Generator) -> np.ndarray:
    """A pose out of the beam: low down, further off and to either side."""
    return posture(rng) + np.pad(rng.uniform([-0.3, -0.4, 0.0], [0.3, -0.15, 0.3]), (0, len(POSE) - 3))


def move(by: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """From zero to the pose `by`, along a path that bends."""
    progress = _progress(rng.uniform(0.6, 1.3))
    return np.column_stack([glide(progress ** rng.uniform(0.75, 1.3), [0, 1], [0, end]) for end in by])


def walk(rng: np.random.Generator, rate: float) -> np.ndarray:
    """A body's scatterers, float32 (samples, scatterers, 3), on a straight path 1 to 3 m from the sensor."""
    speed, distance, bearing = rng.uniform([0.8, 1, -1], [1.6, 3, 1])
    outward = np.array([np.sin(bearing), 0, np.cos(bearing)])
    forward = rng.choice([-1, 1]) * np.cross([0, 1, 0], outward)
    travelled = np.arange(-_PATH_METRES / 2, _PATH_METRES / 2, speed / rate)
    swing = np.sin(2 * np.pi * (travelled / _STRIDE_METRES + rng.random()))
    standing = np.outer(distance + _SIDE, outward) + np.outer(_UP, [0, 1, 0])
    along = (travelled[:, None] + np.outer(swing, _SWING)).astype(np.float32)
    return standing.astype(np.float32) + along[..., None] * forward.astype(np.float32)


def _progress(seconds: float) -> np.ndarray:
    return np.linspace(0, 1, len(rest(seconds)))
