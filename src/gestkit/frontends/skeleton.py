"""Landmarks as measures of a hand's shape, bearing and travel, whatever its size and its place in the picture."""

import numpy as np

from gestkit.frontends.travel import TRAVEL, travel

WRIST, PALM, TIPS = 0, [0, 5, 9, 13, 17], [4, 8, 12, 16, 20]
FINGERS = np.column_stack([np.zeros(5, int), np.arange(1, 21).reshape(5, 4)])
PAIRS = np.array([(a, b) for a in TIPS for b in sorted({0, 2, 5, 9, 17, *TIPS}) if b < a or b not in TIPS]).T
POINTERS = np.array([(0, 9), (17, 5), (2, 4), (5, 8), (9, 12), (0, 4)]).T
"""From and to: along the palm, across it, and along some fingers."""
MEASURES = 2 * PAIRS.shape[1] + 15 + 3 * POINTERS.shape[1] + TRAVEL


def measures(times: np.ndarray, image: np.ndarray, world: np.ndarray, found: np.ndarray) -> np.ndarray:
    """(moments, MEASURES) from one hand's landmarks (moments, 21, 3) in the `image` and in metres."""
    size = _palm(image)
    spans = [_length(points[:, PAIRS[0]] - points[:, PAIRS[1]]) / _palm(points) - 1 for points in (image, world)]
    bones = np.diff(world[:, FINGERS], axis=2)
    bones /= _length(bones)[..., None]
    straightness = (bones[:, :, 1:] * bones[:, :, :-1]).sum(-1).reshape(len(times), -1)
    bearings = ((image[:, POINTERS[1]] - image[:, POINTERS[0]]) / size[..., None]).reshape(len(times), -1)
    # A hand that looks a tenth larger has come nearer by about a third of its length.
    path = np.hstack([image[:, PALM, :2].mean(1) / (2 * np.median(size)), -np.log(size)])
    return np.hstack([*spans, straightness, bearings, travel(times, path, found)], dtype=np.float32)


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors)) + 1e-6


def _palm(points: np.ndarray) -> np.ndarray:
    """(moments, 1): from the wrist to the knuckles."""
    return _length(points[:, PALM[1:]] - points[:, [WRIST]]).mean(1, keepdims=True)
