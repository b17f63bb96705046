"""A model fitted to a new person, or taught a new gesture, from a few takes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import safetensors.torch
import torch
from torch import Tensor

from gestkit import datasets, networks
from gestkit.card import Branch, Card, Validation
from gestkit.datasets import examples
from gestkit.datasets.examples import Example
from gestkit.errors import DatasetError, ModelError
from gestkit.frontends import AnyFrontEnd
from gestkit.networks.temporal import Compact
from gestkit.progress import log, some
from gestkit.runtime import archive
from gestkit.runtime.model import Model
from gestkit.runtime.recogniser import Recogniser
from gestkit.training.branch import saved
from gestkit.training.calibration import recalibrate
from gestkit.training.export import export
from gestkit.training.fit import fit
from gestkit.training.machine import quiet
from gestkit.training.memory import Memory, Rehearsal
from gestkit.training.recipes import Recipe, check_seed
from gestkit.training.run import Run
from gestkit.training.windows import Windows
from gestkit.types import IDLE, spread

WINDOWS = 1500
"""Varied windows to make of the new takes."""
RECIPE = Recipe(epochs=6, batch=64, learning_rate=1e-3, muon_rate=2e-3, weight_decay=0.01)


def adapt(
    model: Model | str | Path,
    data: str | Path,
    out: str | Path,
    *,
    seed: int = 0,
    rate: float | None = None,
    channels: str | None = None,
    partial: bool = False,
) -> Model:
    """Teach `model` the takes in `data`, and write it to `out`. Labels that it does not know become new gestures."""
    model, out = Model(model.path if isinstance(model, Model) else model), Path(out)
    archive.check_target(out)
    check_seed(seed)
    content = archive.read(model.path)
    trained = {name: _restore(model, name, content.parts[name][archive.WEIGHTS]) for name in model.frontends}

    takes = [take for take in datasets.load(data, model.hints(rate, channels), partial=partial) if take.split != "test"]
    if not takes:
        raise DatasetError(data, "has only test takes", "Give takes to learn from")
    read = list(examples.read(datasets.respelt(takes, model.labels), model.frontends, partial=partial))
    new = sorted({example.label for example in read if not example.pause} - set(model.labels))
    labels = sorted([*model.labels, *new])
    log.info(
        f"Adapting to {sum(not example.pause for example in read)} takes" + f", and adding {some(new)}" * bool(new)
    )

    branches, parts = dict(model.card.branches), content.parts
    for name, frontend in model.frontends.items():
        own = [example for example in read if name in example.features and not example.pause]
        if lacking := sorted(set(new) - {example.label for example in own}):
            raise DatasetError(name, f"no take of {some(lacking)} has it, and the model needs it", "Record it too")
        if own:
            with quiet():
                branches[name], files = _adapt(*trained[name], name, branches[name], frontend, own, seed)
            parts[name] |= files
    marks = [*archive.fingerprints(model.path, content.takes), *(m for example in read for m in example.fingerprints)]
    archive.write(out, Card(labels=labels, branches=branches), parts, marks)
    return Model(out)


def _restore(model: Model, name: str, weights: bytes) -> tuple[Mapping[str, Tensor], Memory]:
    try:
        tensors = safetensors.torch.load(weights)
    except safetensors.SafetensorError as error:
        raise archive.damaged(model.path, error) from error
    if not (memory := Memory.taken_from(tensors)):
        cause = (
            f"was trained with {model.card.branches[name].network}, which keeps no memory of its takes to adapt with"
        )
        raise ModelError(model.path, cause, "Train it again without --model")
    return tensors, memory


def _adapt(
    weights: Mapping[str, Tensor],
    memory: Memory,
    name: str,
    branch: Branch,
    frontend: AnyFrontEnd,
    takes: Sequence[Example],
    seed: int,
) -> tuple[Branch, dict[str, bytes]]:
    """The stem stays as it is, so that the codes in `memory` stay true. The mixer learns old and new together."""
    classes = sorted({*branch.classes, *(example.label for example in takes)})
    sample = [frontend.window(example.features[name]) for example in spread(takes, 4)]
    torch.manual_seed(seed)
    network = networks.build(branch.network, sample[0].shape, len(branch.classes), branch.options)
    assert isinstance(network, Compact)
    network.load_state_dict(weights)
    places = [[*classes, IDLE].index(label) for label in [*branch.classes, IDLE]]
    network.mixer.grow(places[:-1], len(classes))
    memory = Memory(memory.codes, torch.tensor(places)[memory.targets])

    variety = RECIPE.changed({"augmentation": min(Recipe.model_validate(branch.recipe).augmentation, 1)})
    windows = Windows(takes, name, frontend, classes, variety, seed)
    fresh = Memory.of(network, (windows[divmod(count, len(windows))] for count in range(WINDOWS)))
    lessons = Rehearsal(memory, fresh, name, classes, branch.rejects or windows.rejects, seed)
    with TemporaryDirectory() as folder:
        fit(network.on_codes(), lessons, RECIPE, Path(folder, "adapt.ckpt"), Run(Path(folder)))

    graphs = export(network.eval(), sample)
    recogniser = Recogniser(frontend, classes, lessons.rejects, graphs)
    changes = {
        "classes": classes,
        "rejects": lessons.rejects,
        "parameters": network.size,
        "takes": branch.takes + len(takes),
        "validation": Validation(held_out="nothing", n=0),
        "detection": branch.detection and recalibrate(branch.detection, recogniser, name, takes),
    }
    return branch.changed(changes), graphs | {archive.WEIGHTS: saved(network, memory + fresh.thinned(seed))}
