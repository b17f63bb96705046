"""A data set to a model file."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import ValidationError

from gestkit import datasets, frontends, networks
from gestkit.card import Card
from gestkit.datasets import examples, splits
from gestkit.datasets.examples import Example
from gestkit.datasets.store import store
from gestkit.errors import DatasetError, ModelError
from gestkit.progress import log, some
from gestkit.runtime import archive
from gestkit.runtime.model import Model
from gestkit.sources import open_source
from gestkit.training import recipes
from gestkit.training.branch import Plan, train_branch
from gestkit.training.fit import find_device
from gestkit.training.machine import quiet
from gestkit.types import Hints, Seen, Settings, Take, spread


def train(
    data: str | Path,
    out: str | Path,
    *,
    model: str | None = None,
    epochs: int | None = None,
    seed: int = 0,
    recipe: str = "default",
    settings: Mapping[str, object] | None = None,
    validation: float = 0.15,
    rate: float | None = None,
    weights: str | Path | None = None,
    partial: bool = False,
    device: str = "auto",
) -> Model:
    """Train on the data set `data`, write the model to `out`, and return it. An interrupted run resumes when repeated.

    `model` names the network, and `settings` changes any of its options or of the recipe's. `validation` is the share
    of takes to hold out. `rate` is for recordings that do not state theirs.
    """
    out, device = Path(out), find_device(device)
    settings = {**(settings or {}), **({} if epochs is None else {"epochs": epochs})}
    _check(out, seed, validation)
    takes = datasets.load(data, Hints(rate=rate), partial=partial)
    takes, tests = [take for take in takes if take.split != "test"], [take for take in takes if take.split == "test"]
    labels = _labels(data, takes)
    sources = [open_source(clip.path, clip.hints) for take in spread(takes, 60) for clip in take.clips]
    fronts = {"radar": frontends.fit(sources)}
    network = model or "radar-vit"
    # A misspelt setting is refused before the takes are read.
    _apply(settings, networks.architecture(network)[1](), recipes.choose(recipe, network, len(takes)))

    folder = out.with_name(f"{out.name}.training")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        stored = _without_tests(store(examples.read(takes, fronts), folder / "features"), tests)
        labels = _labels(data, [example.take for example in stored if not example.pause])
        division = splits.divide(stored, validation, seed)
        log.info(f"{len(division.train)} takes to train on, {len(division.validation)} held out: {division.held_out}")
        branches, parts = {}, {}
        for name, frontend in fronts.items():
            own = [example for example in division.train if name in example.features]
            frontend = frontend.tuned(
                [example.features[name] for example in spread(own, 400) if example.label != "idle"]
            )
            options, steps = _apply(
                settings, networks.architecture(network)[1](), recipes.choose(recipe, network, len(own))
            )
            with quiet():
                plan = Plan(name, frontend, network, options, steps, seed, weights)
                branches[name], parts[name] = train_branch(plan, division, labels, folder, device)
        marks = (mark for example in division.train for mark in example.fingerprints)
        archive.write(out, Card(labels=labels, branches=branches), parts, marks)
        shutil.rmtree(folder)
    finally:
        (folder / "features").unlink(missing_ok=True)
        if folder.exists() and not any(folder.iterdir()):
            folder.rmdir()
    return Model(out)


def _check(out: Path, seed: int, validation: float) -> None:
    archive.check_target(out)
    if not 0 <= seed < 2**32:
        raise ModelError("seed", f"{seed} is out of range", f"Give a number from 0 to {2**32 - 1}")
    if not 0 <= validation <= 0.5:
        raise ModelError("validation", f"{validation:g} is out of range", "Give a share from 0 to 0.5")


def _labels(data: str | Path, takes: Sequence[Take]) -> list[str]:
    labels = sorted({take.label for take in takes})
    if len(labels) < 2:
        cause = f"has only one class to train on, {labels[0]}" if labels else "has only test takes"
        raise DatasetError(data, cause, "Give at least two labels, one of which may be idle")
    return labels


def _without_tests(stored: list[Example], tests: Sequence[Take]) -> list[Example]:
    tested = Seen(examples.fingerprints(tests))
    if copies := [
        example.take.clips[0] for example in stored if tested.any(example.fingerprints) and not example.pause
    ]:
        log.warning(f"Left out, as the test split has their duplicates: {some(copies)}")
    return [example for example in stored if not tested.any(example.fingerprints)]


def _apply(changes: Mapping[str, object], options: Settings, recipe: recipes.Recipe) -> tuple[Settings, recipes.Recipe]:
    """The network's options and the recipe, each with those of `changes` that it has."""
    known = [*type(options).model_fields, *type(recipe).model_fields]
    if unknown := [key for key in changes if key not in known]:
        raise ModelError(unknown[0], "there is no such setting", f"Choose from {', '.join(known)}")
    try:
        return options.changed(changes), recipe.changed(changes)
    except ValidationError as error:
        first = error.errors()[0]
        raise ModelError(
            first["loc"][0] if first["loc"] else "settings", first["msg"], "Correct the setting"
        ) from error
