"""One branch, from examples to graphs."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

from gestkit import networks
from gestkit.card import Branch, Validation
from gestkit.datasets.splits import Division
from gestkit.frontends import AnyFrontEnd
from gestkit.frontends.spectrogram import SpectrogramFrontEnd
from gestkit.progress import log, track
from gestkit.runtime.archive import WEIGHTS
from gestkit.runtime.recogniser import Recogniser, softmax
from gestkit.training.calibration import calibrate, limit_false_events
from gestkit.training.export import export, quantise
from gestkit.training.fit import fit
from gestkit.training.recipes import Recipe
from gestkit.training.run import Run
from gestkit.training.windows import Windows
from gestkit.types import IDLE, Settings, spread

MAX_QUANTISATION_COST = 0.005
MIN_VALIDATION_TO_QUANTISE = 20
MAX_PROBABILITY_MOVED = 0.03
"""On average, where takes are too few to show half a point. They can all stay right by luck."""


@dataclass(frozen=True)
class Plan:
    """All that decides how a branch is trained, but for the data."""

    name: str
    frontend: AnyFrontEnd
    network: str
    options: Settings
    recipe: Recipe
    seed: int
    weights: str | Path | None


@dataclass(frozen=True)
class _Validated:
    """Graphs, and their answers on the held-out takes through the code that `predict` runs."""

    graphs: dict[str, bytes]
    recogniser: Recogniser
    logits: np.ndarray
    probabilities: np.ndarray
    accuracy: float | None

    def is_as_good_as(self, other: "_Validated") -> bool:
        is_measurable = len(self.probabilities) * MAX_QUANTISATION_COST >= 1
        moved = np.abs(self.probabilities - other.probabilities).sum(1).mean() / 2
        return (other.accuracy or 0) - (self.accuracy or 0) < MAX_QUANTISATION_COST and (
            is_measurable or moved < MAX_PROBABILITY_MOVED
        )


def train_branch(
    plan: Plan, division: Division, labels: list[str], run: Run, false_per_hour: float | None
) -> tuple[Branch, dict[str, bytes]]:
    """The branch's card and files. Its checkpoint goes under a name that only the same job would give."""
    name, frontend, recipe = plan.name, plan.frontend, plan.recipe
    train, validation = division.train, division.validation
    sample = [frontend.window(example.features[name]) for example in spread(train, 48)]

    torch.manual_seed(plan.seed)
    network = networks.build(plan.network, sample[0].shape, len(labels), plan.options.model_dump())
    parameters = sum(parameter.numel() for parameter in network.parameters())
    network.load_pretrained(plan.weights)
    network.freeze(recipe.frozen_stages)
    log.info(
        f"Training {plan.network} on {name}: windows of {' x '.join(map(str, sample[0].shape))}, "
        f"{recipe.epochs} epochs, {recipe.precision.partition('-')[0].replace('32', 'float32')} on {run.device}"
    )
    job = hashlib.sha256(repr((plan, [(example.label, example.fingerprints) for example in train])).encode())
    windows = Windows(train, name, frontend, labels, recipe, plan.seed)
    fit(network, windows, recipe, run.folder / f"{job.hexdigest()[:16]}.ckpt", run)

    log.info("Exporting")
    outputs = [*(label for label in labels if label != IDLE), IDLE]

    def validate(graphs: dict[str, bytes]) -> _Validated:
        recogniser = Recogniser(frontend, labels, windows.rejects, graphs)
        rows = [recogniser.logits(example.features[name], outputs) for example in track(validation, "Validating")]
        logits = np.reshape(rows, (len(rows), len(outputs)))
        probabilities = softmax(logits[:, [outputs.index(label) for label in labels]])
        right = probabilities.argmax(1) == [labels.index(example.label) for example in validation]
        return _Validated(graphs, recogniser, logits, probabilities, float(right.mean()) if rows else None)

    best = exact = validate(export(network, spread(sample, 4)))
    can_check = sum(example.label != IDLE for example in validation) >= MIN_VALIDATION_TO_QUANTISE
    small = validate(quantise(exact.graphs, sample)) if can_check else None
    if small and small.is_as_good_as(exact):
        best = small

    detection = None
    if not isinstance(frontend, SpectrogramFrontEnd):
        detection = calibrate(best.recogniser, name, train, validation, best.logits)
        if false_per_hour is not None:
            detection = limit_false_events(best.recogniser, detection, name, validation, false_per_hour)

    branch = Branch(
        frontend=frontend,
        classes=labels,
        rejects=windows.rejects,
        network=plan.network,
        options=plan.options.model_dump(mode="json"),
        parameters=parameters,
        encoder=network.encoder is not None,
        quantised=best is small,
        recipe=recipe.model_dump(mode="json"),
        seed=plan.seed,
        takes=len(train),
        validation=Validation(
            held_out=division.held_out,
            n=len(validation),
            accuracy=best.accuracy,
            float_accuracy=exact.accuracy,
            quantised_accuracy=small.accuracy if small else None,
        ),
        detection=detection,
    )
    weights = safetensors.torch.save({key: tensor.contiguous() for key, tensor in network.state_dict().items()})
    return branch, best.graphs | {WEIGHTS: weights}
