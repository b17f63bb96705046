"""A hand's path as a network's input, and the moments at which to look at it."""

import numpy as np

from gestkit.types import Features

TRAVEL = 14
"""How many values `travel` gives for each moment."""


def moments(take: Features, marks: np.ndarray, by_motion: float = 0.5) -> np.ndarray:
    """When the take is `marks` (0 to 1) done, counting the share `by_motion` in motion and the rest in time.

    A short gesture in a long take then still gets many frames, and a held pose keeps some.
    """
    if not len(steps := np.diff(take.times)):
        return np.full(len(marks), take.times[0])
    moved = (np.sqrt(take.motion[1:]) + 1e-6) * steps
    done = np.concatenate([[0], np.cumsum(by_motion * moved / moved.sum() + (1 - by_motion) * steps / steps.sum())])
    return np.interp(marks, done, take.times)


def between(times: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Rows of `values` interpolated at the times `wanted`. They stay put beyond their ends. None give 0."""
    if not len(times):
        return np.zeros((len(wanted), *values.shape[1:]), np.float32)
    rows = np.interp(wanted, times, np.arange(len(times)))
    before = rows.astype(int)
    blend = (rows - before).astype(np.float32).reshape(-1, *[1] * (values.ndim - 1))
    return values[before] * (1 - blend) + values[np.minimum(before + 1, len(times) - 1)] * blend


def travel(times: np.ndarray, path: np.ndarray, found: np.ndarray) -> np.ndarray:
    """(moments, TRAVEL) from a `path` (moments, 3) in hand lengths. Where the gesture was made drops out.

    Place and velocity come once as they are, and once relative to the gesture's own size.
    """
    seconds = np.maximum(np.diff(times, prepend=2 * times[0] - times[1]), 1e-3)[:, None]
    place, step = path - path.mean(0), np.diff(path, axis=0, prepend=path[:1])
    size = np.sqrt((place**2).sum(1).mean()) + 0.1
    measures = np.arcsinh(np.hstack([2 * place, step / seconds / 2, place / size, step / size * (len(times) / 5)]))
    return np.hstack([measures, found[:, None], np.log(seconds * len(times)) / 2], dtype=np.float32)
