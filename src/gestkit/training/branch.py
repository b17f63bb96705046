"""One branch, from examples to graphs."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

from gestkit import networks
from gestkit.card import Branch, Validation
from gestkit.datasets.examples import Example
from gestkit.datasets.splits import Division
from gestkit.frontends import AnyFrontEnd
from gestkit.progress import log, track
from gestkit.runtime.archive import WEIGHTS
from gestkit.runtime.recogniser import Recogniser
from gestkit.training.export import export, quantise
from gestkit.training.fit import fit
from gestkit.training.recipes import Recipe
from gestkit.training.windows import Windows
from gestkit.types import Settings, spread

MAX_QUANTISATION_COST = 0.005
MIN_VALIDATION_TO_QUANTISE = 20
MAX_PROBABILITY_MOVED = 0.03
"""On average. A few takes can all stay right by luck, but their probabilities still show the damage."""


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


def train_branch(
    plan: Plan, division: Division, labels: list[str], folder: Path, device: str
) -> tuple[Branch, dict[str, bytes]]:
    """The branch's card and files. Its checkpoint goes in `folder`, under a name that only the same job would give."""
    name, frontend, recipe = plan.name, plan.frontend, plan.recipe
    train, validation = ([e for e in part if name in e.features] for part in (division.train, division.validation))
    classes = list(dict.fromkeys([*labels, *(example.label for example in train)]))
    sample = [frontend.window(example.features[name]) for example in spread(train, 48)]

    torch.manual_seed(plan.seed)
    network = networks.build(plan.network, sample[0].shape, len(classes), plan.options.model_dump())
    parameters = sum(parameter.numel() for parameter in network.parameters())
    network.load_pretrained(plan.weights)
    network.freeze(recipe.frozen_stages)
    log.info(
        f"Training {plan.network} on {name}: windows of {' x '.join(map(str, sample[0].shape))}, "
        f"{recipe.epochs} epochs, {recipe.precision.partition('-')[0].replace('32', 'float32')} on {device}"
    )
    job = hashlib.sha256(repr((plan, [(example.label, example.fingerprints) for example in train])).encode())
    windows = Windows(train, name, frontend, classes, recipe.augmentation, plan.seed)
    fit(network, windows, recipe, folder / f"{job.hexdigest()[:16]}.ckpt", device)

    log.info("Exporting")
    graphs = export(network, spread(sample, 6))
    accuracy, probabilities = _validate(plan, classes, graphs, validation, labels)
    scores = Validation(held_out=division.held_out, n=len(validation), accuracy=accuracy, float_accuracy=accuracy)
    quantised = False
    if accuracy is not None and len(validation) >= MIN_VALIDATION_TO_QUANTISE:
        small = quantise(graphs, sample)
        small_accuracy, small_probabilities = _validate(plan, classes, small, validation, labels)
        assert small_accuracy is not None
        moved = np.abs(small_probabilities - probabilities).sum(1).mean() / 2
        if quantised := bool(accuracy - small_accuracy < MAX_QUANTISATION_COST and moved < MAX_PROBABILITY_MOVED):
            graphs, accuracy = small, small_accuracy
        scores = scores.model_copy(update={"accuracy": accuracy, "quantised_accuracy": small_accuracy})

    branch = Branch(
        frontend=frontend,
        classes=classes,
        network=plan.network,
        options=plan.options.model_dump(mode="json"),
        parameters=parameters,
        encoder=network.encoder is not None,
        quantised=quantised,
        recipe=recipe.model_dump(mode="json"),
        seed=plan.seed,
        takes=len(train),
        validation=scores,
    )
    weights = safetensors.torch.save({key: tensor.contiguous() for key, tensor in network.state_dict().items()})
    return branch, graphs | {WEIGHTS: weights}


def _validate(
    plan: Plan, classes: list[str], graphs: Mapping[str, bytes], examples: Sequence[Example], labels: list[str]
) -> tuple[float | None, np.ndarray]:
    """The accuracy and the probabilities, through the code that `predict` runs."""
    if not examples:
        return None, np.empty((0, len(labels)))
    recogniser = Recogniser(plan.frontend, classes, graphs)
    answers = np.array([recogniser.probabilities(e.features[plan.name], labels) for e in track(examples, "Validating")])
    return float(np.mean(answers.argmax(1) == [labels.index(example.label) for example in examples])), answers
