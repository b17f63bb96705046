"""What the report on takes shows."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gestkit.evaluation import Evaluation
from gestkit.evaluation.metrics import Summary
from gestkit.report import tables
from gestkit.report.mistakes import Mistake, gallery, short_names
from gestkit.report.tables import Share
from gestkit.types import Clip


def content(result: Evaluation) -> dict[str, Any]:
    answers, counts = result.takes, np.array(result.confusion)
    names = short_names(answer.path for answer in answers)
    mistakes = []
    for answer in answers:
        if answer.predicted != answer.label:
            clip = Clip(Path(answer.recording), answer.start or 0.0, answer.end or np.inf, answer.hints)
            name = names[answer.path]
            mistakes.append(Mistake(answer.label, answer.predicted, answer.confidence, name, clip, answer.person))
    classes = {
        label: Share(
            int(counts[i, i]), row.n, [row.precision if counts[:, i].any() else None, row.f1 if row.n else None]
        )
        for i, (label, row) in enumerate(result.classes.items())
    }
    return {
        "takes": result.n,
        "overall": Share(int(counts.trace()), result.n),
        "incomplete": sum(bool(answer.missing) for answer in answers),
        "matrix": tables.matrix(result.labels, counts),
        "classes": tables.shares(classes),
        "people": _accuracies(result.people),
        "branches": _accuracies(result.branches),
        "calibration": tables.calibration([a.confidence for a in answers], [a.predicted == a.label for a in answers]),
        "gallery": gallery(mistakes),
    }


def _accuracies(groups: Mapping[str, Summary]) -> dict[str, Any]:
    return tables.shares({name: Share(round(row.accuracy * row.n), row.n, [row.f1]) for name, row in groups.items()})
