"""The tables that both reports have, each cut to a size that can be read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gestkit.evaluation.metrics import calibration_error, reliability, wilson

MAX_CLASSES = 40
MAX_ROWS = 60


@dataclass(frozen=True)
class Share:
    """`right` out of `n`, and any other figures that belong in its row."""

    right: int
    n: int
    others: Sequence[float | None] = ()

    @property
    def value(self) -> float:
        return self.right / max(self.n, 1)

    @property
    def interval(self) -> tuple[float, float]:
        return wilson(self.right, self.n) if self.n else (0, 1)


def shares(rows: Mapping[str, Share]) -> dict[str, Any]:
    """The rows in their own order, or the weakest of them if there are too many."""
    weakest = set(sorted(rows, key=lambda name: rows[name].value if rows[name].n else np.inf)[:MAX_ROWS])
    return {"rows": {name: share for name, share in rows.items() if name in weakest}, "total": len(rows)}


def matrix(labels: Sequence[str], counts: np.ndarray) -> dict[str, Any]:
    """A confusion matrix with its labels numbered, or the classes with the most mistakes if there are too many."""
    wrong = counts - np.diag(counts.diagonal())
    shown = np.sort(np.argsort(-wrong.sum(0) - wrong.sum(1), kind="stable")[:MAX_CLASSES]).tolist()
    rows = [
        {"number": i + 1, "label": labels[i], "n": int(counts[i].sum()), "counts": counts[i, shown].tolist()}
        for i in shown
    ]
    commonest = zip(*np.unravel_index(np.argsort(-wrong, axis=None, kind="stable")[:5], wrong.shape), strict=True)
    pairs = [(labels[i], labels[j], int(wrong[i, j])) for i, j in commonest if wrong[i, j]]
    return {"rows": rows, "total": len(labels), "pairs": pairs}


def calibration(confidences: Sequence[float], right: Sequence[bool]) -> dict[str, Any] | None:
    """The reliability diagram's points and its error, if there are any answers."""
    if not confidences:
        return None
    bands = reliability(confidences, right)
    return {
        "points": [(band.confidence, Share(band.right, band.n)) for band in bands],
        "error": calibration_error(bands),
        "confidence": float(np.mean(confidences)),
        "accuracy": float(np.mean(right)),
    }
