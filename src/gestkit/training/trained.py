"""A model fresh from training, with what training found out about the data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gestkit.card import Card
from gestkit.datasets.splits import Division
from gestkit.runtime import archive
from gestkit.runtime.model import Model
from gestkit.runtime.recogniser import late_fusion
from gestkit.training.advice import Opinion, advise
from gestkit.training.branch import Result
from gestkit.training.weighting import weigh


@dataclass(frozen=True)
class HeldOut:
    path: str
    start: float | None
    end: float | None
    label: str
    predicted: str
    confidence: float


class Trained(Model):
    """`advice` and `held_out` name the user's files, so they are not stored in the model."""

    def __init__(self, path: Path, trained: Sequence[Opinion], held_out: Sequence[Opinion]) -> None:
        super().__init__(path)
        self.advice = advise(trained, held_out)
        self.held_out = [
            HeldOut(str(o.example.take.path), *o.example.bounds, o.example.label, o.answer, o.scores[o.answer])
            for o in held_out
        ]


def assemble(out: Path, labels: list[str], division: Division, results: Mapping[str, Result]) -> Trained:
    """Write the branches as one model. The one with most say comes first, and so cuts a stream's motions."""
    held = [{n: r.held_out[id(e)] for n, r in results.items() if id(e) in r.held_out} for e in division.validation]
    early = [{n: r.early[id(e)] for n, r in results.items() if id(e) in r.early} for e in division.train]
    weights = weigh(list(results), held, [labels.index(example.label) for example in division.validation])
    names = sorted(results, key=lambda name: -weights[name])
    card = Card(
        labels=labels, branches={name: results[name].branch.changed({"weight": weights[name]}) for name in names}
    )
    marks = (mark for result in results.values() for example in result.learnt for mark in example.fingerprints)
    archive.write(out, card, {name: result.parts for name, result in results.items()}, marks)

    def scores(votes: Mapping[str, np.ndarray]) -> dict[str, float]:
        return dict(
            zip(labels, late_fusion(weights[name] * vote for name, vote in votes.items()).tolist(), strict=True)
        )

    parts = zip(division.train, early, strict=True), zip(division.validation, held, strict=True)
    return Trained(out, *([Opinion(example, scores(votes)) for example, votes in part if votes] for part in parts))
