"""Scores for a classifier's answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

Z95 = 1.959964


@dataclass(frozen=True)
class Scores:
    """Over several classes, precision, recall and F1 are plain means over those that have takes."""

    n: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Summary(Scores):
    accuracy: float
    interval: tuple[float, float]
    """Wilson's 95% interval for the accuracy. It treats takes as independent, which one person's are not quite."""


@dataclass(frozen=True)
class Band:
    """The answers whose confidence lies in one tenth of its range."""

    n: int
    right: int
    confidence: float
    """Their mean."""


def confusion(truth: Sequence[int] | np.ndarray, answers: Sequence[int] | np.ndarray, classes: int) -> np.ndarray:
    """Counts, with a row for each true class and a column for each answer."""
    return np.bincount(np.asarray(truth) * classes + answers, minlength=classes**2).reshape(classes, classes)


def by_class(matrix: np.ndarray) -> list[Scores]:
    right, takes, answers = matrix.diagonal(), matrix.sum(1), matrix.sum(0)
    ratios = right / np.maximum(answers, 1), right / np.maximum(takes, 1), 2 * right / np.maximum(takes + answers, 1)
    return [Scores(*row) for row in zip(takes.tolist(), *(ratio.tolist() for ratio in ratios), strict=True)]


def summarise(matrix: np.ndarray) -> Summary:
    n, right = int(matrix.sum()), int(matrix.trace())
    means = np.mean([(row.precision, row.recall, row.f1) for row in by_class(matrix) if row.n], axis=0)
    precision, recall, f1 = means.tolist()
    return Summary(n, precision, recall, f1, right / n, wilson(right, n))


def reliability(confidences: Sequence[float], right: Sequence[bool]) -> list[Band]:
    """The bands that have answers, from the least sure."""
    places = np.searchsorted(np.arange(1, 10) / 10, confidences)
    counts, rights, sums = (np.bincount(places, weights).tolist() for weights in (None, right, confidences))
    return [Band(n, int(hits), total / n) for n, hits, total in zip(counts, rights, sums, strict=True) if n]


def calibration_error(bands: Sequence[Band]) -> float:
    """The expected calibration error: how far an answer's band is from being right as often as it is sure."""
    return sum(abs(band.right - band.n * band.confidence) for band in bands) / sum(band.n for band in bands)


def wilson(right: int, n: int) -> tuple[float, float]:
    middle = (right + Z95**2 / 2) / (n + Z95**2)
    reach = Z95 * (right * (n - right) / n + Z95**2 / 4) ** 0.5 / (n + Z95**2)
    return 0.0 if right == 0 else middle - reach, 1.0 if right == n else middle + reach


def poisson_interval(count: int) -> tuple[float, float]:
    """The 95% interval for the mean of a count, by Byar's approximation."""

    def bound(k: int, z: float) -> float:
        return k * (1 - 1 / (9 * k) + z / (3 * k**0.5)) ** 3 if k else 0.0

    return bound(count, -Z95), bound(count + 1, Z95)


def edit_distance(first: Sequence[str], second: Sequence[str]) -> int:
    """Levenshtein's: the fewest insertions, deletions and substitutions."""
    row = steps = np.arange(len(second) + 1)
    others = np.array(second, str)
    for index, item in enumerate(first, 1):
        row = np.concatenate([[index], np.minimum(row[1:] + 1, row[:-1] + (others != item))])
        row = np.minimum.accumulate(row - steps) + steps
    return int(row[-1])
