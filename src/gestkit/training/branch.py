"""One branch, from examples to graphs."""

import hashlib
import io
from collections.abc import Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass, field, replace
from math import ceil
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

from gestkit import networks
from gestkit.card import Branch, Validation
from gestkit.datasets.examples import Example
from gestkit.datasets.splits import Division
from gestkit.errors import ModelError
from gestkit.frontends import AnyFrontEnd
from gestkit.frontends.landmarks import LandmarksFrontEnd
from gestkit.frontends.spectrogram import SpectrogramFrontEnd
from gestkit.networks import own
from gestkit.networks.base import Network
from gestkit.networks.temporal import Compact
from gestkit.progress import log, track
from gestkit.runtime.archive import WEIGHTS
from gestkit.runtime.recogniser import Recogniser, softmax
from gestkit.training.calibration import calibrate, limit_false_events
from gestkit.training.export import export, quantise
from gestkit.training.fit import fit
from gestkit.training.history import Epoch
from gestkit.training.memory import Memory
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
    module: own.Own | None = field(default=None, repr=False)
    """The user's own, for which `network` is only a name."""

    def build(self, shape: tuple[int, ...], classes: int, *, pretrained: bool = True) -> Network:
        """The network as training starts it, for windows of `shape`."""
        torch.manual_seed(self.seed)
        if self.module is None:
            network = networks.build(self.network, shape, classes, self.options.model_dump())
        else:
            network = own.build(self.module, shape, classes)
        if pretrained:
            network.load_pretrained(self.weights)
        network.freeze(self.recipe.frozen_stages)
        return network

    @property
    def code(self) -> str:
        """Tells one version of the user's module from another."""
        return "" if self.module is None else own.identity(self.module)


@dataclass(frozen=True)
class _Validated:
    """Graphs, and their answers on the held-out takes through the code that `predict` runs."""

    graphs: dict[str, bytes]
    recogniser: Recogniser
    logits: np.ndarray
    probabilities: np.ndarray
    accuracy: float | None
    is_quantised: bool = False

    def is_as_good_as(self, other: "_Validated") -> bool:
        is_measurable = len(self.probabilities) * MAX_QUANTISATION_COST >= 1
        moved = np.abs(self.probabilities - other.probabilities).sum(1).mean() / 2
        return (other.accuracy or 0) - (self.accuracy or 0) < MAX_QUANTISATION_COST and (
            is_measurable or moved < MAX_PROBABILITY_MOVED
        )


@dataclass(frozen=True)
class Result:
    branch: Branch
    parts: dict[str, bytes]
    learnt: Sequence[Example]
    held_out: dict[int, np.ndarray]
    """The vote on each held-out example, by its `id`, from before any was learnt."""
    early: dict[int, np.ndarray]
    """The same for the other examples, from early in training."""


def train_branch(plan: Plan, division: Division, labels: list[str], run: Run, false_per_hour: float | None) -> Result:
    name, frontend, recipe = plan.name, plan.frontend, plan.recipe
    train, validation = division.train, division.validation
    sample = [frontend.window(example.features[name]) for example in spread(train, 48)]

    network = plan.build(sample[0].shape, len(labels))
    if plan.module is not None:
        _check_export(plan.network, network, sample[0])
    log.info(
        f"Training {plan.network} on {name}: {network.size:,} parameters, "
        f"{recipe.epochs} epochs, {recipe.precision.partition('-')[0].replace('32', 'float32')} on {run.device}"
    )
    windows, early = _learn(network, plan, train, labels, run)
    best, checked = _validate(network, windows, sample, division)
    held_out = best.probabilities * np.reshape([best.recogniser.say(e.features[name]) for e in validation], (-1, 1))
    graphs, recogniser = best.graphs, best.recogniser
    if best.accuracy is not None:
        run.history.add(Epoch(name, "validation", recipe.epochs, best.accuracy))

    # A threshold for false events holds only for the network that it was measured on.
    unmarked = [example for example in validation if example.take.split != "validation"]
    if recipe.finish and unmarked and false_per_hour is None:
        log.info(f"{best.accuracy:.1%} right on the held-out takes. Now learning from them too")
        again = replace(
            plan, recipe=recipe.changed({"epochs": ceil(recipe.finish * recipe.epochs)}), seed=plan.seed + 1
        )
        windows, _ = _learn(network, again, train := [*train, *unmarked], labels, replace(run, is_finishing=True))
        graphs = export(network, spread(sample, 4))
        graphs = quantise(graphs, sample) if best.is_quantised else graphs
        recogniser, checked = Recogniser(frontend, labels, windows.rejects, graphs), checked.changed({"finished": True})

    detection = None
    if not isinstance(frontend, SpectrogramFrontEnd):
        detection = calibrate(recogniser, name, train, validation, best.logits)
        if false_per_hour is not None:
            detection = limit_false_events(recogniser, detection, name, validation, false_per_hour)

    branch = Branch(
        frontend=frontend,
        classes=labels,
        rejects=windows.rejects,
        network=plan.network,
        options=plan.options.model_dump(mode="json"),
        parameters=network.size,
        encoder=network.encoder is not None,
        quantised=best.is_quantised,
        recipe=recipe.model_dump(mode="json"),
        seed=plan.seed,
        takes=len(train),
        validation=checked,
        detection=detection,
    )
    memory = Memory.sampled(network, windows) if isinstance(network, Compact) else None
    parts = {
        **graphs,
        WEIGHTS: saved(network, memory),
        **(frontend.models if isinstance(frontend, LandmarksFrontEnd) else {}),
    }
    return Result(branch, parts, train, dict(zip(map(id, validation), held_out, strict=True)), early)


def saved(network: Network, memory: Memory | None) -> bytes:
    tensors = network.state_dict() | (memory.packed() if memory else {})
    return safetensors.torch.save({key: tensor.contiguous() for key, tensor in tensors.items()})


def _check_export(name: str, network: Network, window: np.ndarray) -> None:
    """Before any time is spent on training it."""
    try:
        with redirect_stderr(io.StringIO()):  # The exporter prints the graph that it failed on.
            export(network.eval(), [window])
    except Exception as error:  # The exporter's errors have no common base.
        reason = str(error.__cause__ or error).strip().partition("\n")[0][:200]
        remedy = "Use operations that torch.onnx.export takes, with no branch that depends on the input"
        raise ModelError(name, f"it cannot be exported ({reason})", remedy) from error


def _learn(
    network: Network, plan: Plan, examples: Sequence[Example], labels: list[str], run: Run
) -> tuple[Windows, dict[int, np.ndarray]]:
    """Train `network`, with a checkpoint whose name only the same job would give."""
    job = hashlib.sha256(repr((plan, plan.code)).encode())
    for example in examples:
        job.update(repr((example.label, example.fingerprints)).encode())
    windows = Windows(examples, plan.name, plan.frontend, labels, plan.recipe, plan.seed)
    early = fit(network, windows, plan.recipe, run.folder / f"{job.hexdigest()[:16]}.ckpt", run)
    return windows, dict(zip(map(id, windows.examples), early, strict=False))


def _validate(
    network: Network, windows: Windows, sample: Sequence[np.ndarray], division: Division
) -> tuple[_Validated, Validation]:
    """The graphs to keep: in 8 bits if that costs nothing. A compact network gains nothing from them."""
    name, labels, validation = windows.branch, windows.classes, division.validation
    outputs = [*(label for label in labels if label != IDLE), IDLE]

    def validate(graphs: dict[str, bytes], is_quantised: bool = False) -> _Validated:
        recogniser = Recogniser(windows.frontend, labels, windows.rejects, graphs)
        rows = [recogniser.logits(example.features[name], outputs) for example in track(validation, "Validating")]
        logits = np.reshape(rows, (len(rows), len(outputs)))
        probabilities = softmax(logits[:, [outputs.index(label) for label in labels]])
        right = probabilities.argmax(1) == [labels.index(example.label) for example in validation]
        return _Validated(
            graphs, recogniser, logits, probabilities, float(right.mean()) if rows else None, is_quantised
        )

    exact = validate(export(network, spread(sample, 4)))
    can_check = sum(example.label != IDLE for example in validation) >= MIN_VALIDATION_TO_QUANTISE
    small = validate(quantise(exact.graphs, sample), True) if can_check and not isinstance(network, Compact) else None
    best = small if small and small.is_as_good_as(exact) else exact
    return best, Validation(
        held_out=division.held_out,
        n=len(validation),
        accuracy=best.accuracy,
        float_accuracy=exact.accuracy,
        quantised_accuracy=small.accuracy if small else None,
    )
