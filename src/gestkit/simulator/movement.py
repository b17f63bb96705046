"""What gestures and idle motion are both made of."""

import numpy as np
from numpy.typing import ArrayLike

from gestkit.simulator.hand import POSE, POSE_RATE

_TREMOR_METRES = 0.00015
_TREMOR_SECONDS = 0.06


def glide(progress: np.ndarray, knots: ArrayLike, values: ArrayLike) -> np.ndarray:
    """Move through `values`, stopping at each of `knots`, with minimum jerk in between."""
    knots, values = np.asarray(knots), np.asarray(values)
    steps = np.arange(len(knots))
    leg, part = np.divmod(np.interp(progress, knots, steps), 1)
    return np.interp(leg + part**3 * (10 - 15 * part + 6 * part**2), steps, values)


def out_and_back(progress: np.ndarray, arrive: float, leave: float) -> np.ndarray:
    return glide(progress, [0, arrive, leave, 1], [0, 1, 1, 0])


def rest(seconds: float) -> np.ndarray:
    """The poses of a hand that does not move."""
    return np.zeros((round(seconds * POSE_RATE), len(POSE)))


def tremor(count: int, rng: np.random.Generator) -> np.ndarray:
    """The wrist's unsteadiness, (count, 3) in metres, zero at both ends."""
    knots = np.linspace(0, count - 1, round(count / POSE_RATE / _TREMOR_SECONDS))
    offsets = rng.normal(0, _TREMOR_METRES, (3, len(knots)))
    offsets[:, [0, -1]] = 0
    return np.column_stack([glide(np.arange(count), knots, axis) for axis in offsets])
