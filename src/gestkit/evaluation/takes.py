"""A model scored on every take of a data set."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np

from gestkit import datasets
from gestkit.datasets import examples
from gestkit.errors import DatasetError
from gestkit.evaluation.metrics import Scores, Summary, by_class, confusion, summarise
from gestkit.progress import log, some
from gestkit.runtime.model import Model
from gestkit.runtime.recogniser import late_fusion
from gestkit.types import IDLE, Hints, Take


@dataclass(frozen=True)
class Answer:
    path: str
    start: float | None
    end: float | None
    person: str | None
    label: str
    predicted: str
    confidence: float
    in_training: bool
    missing: list[str]
    recording: str
    """The file that the first branch read, and what was assumed about it."""
    hints: Hints


@dataclass(frozen=True)
class Evaluation(Summary):
    labels: list[str]
    confusion: list[list[int]]
    """A row for each true label and a column for each answer, in the order of `labels`."""
    classes: dict[str, Scores]
    people: dict[str, Summary]
    branches: dict[str, Summary]
    """Each branch and each combination, such as `depth+flow`, on the takes that have all of its modalities."""
    in_training: int
    """How many of the takes the model was trained on."""
    takes: list[Answer]


def evaluate(
    model: Model | str | Path,
    data: str | Path,
    *,
    split: str | None = None,
    rate: float | None = None,
    channels: str | None = None,
    partial: bool = False,
) -> Evaluation:
    """Score `model` on the takes in `data`: those of `split`, else the test split if there is one, else all."""
    model = model if isinstance(model, Model) else Model(model)
    takes, _, labels = select(model, data, model.hints(rate, channels), split=split, partial=partial)
    trained_on, answers, probabilities = model.trained_on, [], []
    for example in examples.read(takes, model.frontends, partial=partial):
        if example.pause:
            continue
        probabilities.append(model.votes(example.features, labels))
        fused, clip = late_fusion(probabilities[-1].values()), example.leader[0]
        answers.append(
            Answer(
                path=str(example.take.path),
                start=example.bounds[0],
                end=example.bounds[1],
                person=example.take.person,
                label=example.label,
                predicted=labels[fused.argmax()],
                confidence=float(fused.max()),
                in_training=trained_on.any(example.fingerprints),
                missing=[name for name in model.frontends if name not in example.features],
                recording=str(clip.path),
                hints=clip.hints,
            )
        )
    repeats = [answer.in_training for answer in answers]
    warn_of_training_takes(repeats)
    if incomplete := [answer.path for answer in answers if answer.missing]:
        log.warning(f"Answered without one of the model's modalities: {some(incomplete)}")

    def matrix(rows: Sequence[int], branches: Sequence[str] = ()) -> np.ndarray:
        fused = [late_fusion(probabilities[i][name] for name in branches or probabilities[i]) for i in rows]
        return confusion([labels.index(answers[i].label) for i in rows], np.argmax(fused, axis=1), len(labels))

    everyone = range(len(answers))
    people = defaultdict(list)
    for i, answer in enumerate(answers):
        people[answer.person].append(i)
    subsets = [subset for size in range(len(model.frontends)) for subset in combinations(model.frontends, size + 1)]
    having = {subset: [i for i in everyone if set(subset) <= set(probabilities[i])] for subset in subsets}
    return Evaluation(
        **vars(summarise(overall := matrix(everyone))),
        labels=labels,
        confusion=overall.tolist(),
        classes=dict(zip(labels, by_class(overall), strict=True)),
        people={name: summarise(matrix(people[name])) for name in sorted(filter(None, people))},
        branches={"+".join(subset): summarise(matrix(rows, subset)) for subset, rows in having.items() if rows},
        in_training=sum(repeats),
        takes=answers,
    )


def select(
    model: Model, data: str | Path, hints: Hints, *, split: str | None, partial: bool
) -> tuple[list[Take], list[Take], list[str]]:
    """The takes to score in the model's spelling, those of other splits, and the labels to choose among."""
    takes = datasets.load(data, hints, partial=partial)
    split = split or ("test" if any(take.split == "test" for take in takes) else "all")
    if not (chosen := [take for take in takes if split in ("all", take.split or "train")]):
        raise DatasetError(data, f"has no takes in the split {split!r}", "Choose train, validation, test or all")
    if others := [take for take in takes if split not in ("all", take.split or "train")]:
        log.info(f"Scoring the {split} split: {len(chosen)} of {len(takes)} takes")

    chosen = datasets.respelt(chosen, model.labels)
    if unknown := sorted({take.label for take in chosen} - {IDLE, *model.labels}):
        remedy = f"Remove those takes, or train on them too; it knows {', '.join(model.labels)}"
        raise DatasetError(data, f"has labels that the model does not know: {some(unknown)}", remedy)
    return chosen, others, list(dict.fromkeys([*model.labels, *(take.label for take in chosen)]))


def warn_of_training_takes(in_training: Sequence[bool]) -> None:
    if count := sum(in_training):
        log.warning(f"{count} of these {len(in_training)} takes were also in training, so the scores flatter the model")
