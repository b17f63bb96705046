"""A data set to a model file."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from gestkit import datasets
from gestkit.datasets import examples, splits
from gestkit.datasets.examples import Example
from gestkit.datasets.splits import Division
from gestkit.datasets.store import store
from gestkit.errors import DatasetError, ModelError
from gestkit.frontends import AnyFrontEnd, pixels_for
from gestkit.networks.own import Own
from gestkit.progress import log, some
from gestkit.runtime import archive
from gestkit.training import survey
from gestkit.training.branch import train_branch
from gestkit.training.fit import find_device, fit
from gestkit.training.history import History
from gestkit.training.machine import quiet
from gestkit.training.planner import Planner, modalities_in
from gestkit.training.recipes import check_seed
from gestkit.training.run import Run, Step
from gestkit.training.team import Team
from gestkit.training.trained import Trained, assemble
from gestkit.types import IDLE, Seen, Take, spread


def train(
    data: str | Path,
    out: str | Path,
    *,
    model: str | Own | None = None,
    modality: str | Sequence[str] = (),
    epochs: int | None = None,
    seed: int = 0,
    recipe: str = "default",
    settings: Mapping[str, object] | None = None,
    validation: float = 0.15,
    false_per_hour: float | None = None,
    rate: float | None = None,
    channels: str | None = None,
    weights: str | Path | None = None,
    partial: bool = False,
    device: str = "auto",
    metrics: str | Path | None = None,
    tensorboard: str | Path | None = None,
    on_step: Callable[[Step], None] | None = None,
) -> Trained:
    """Train on the data set `data`, write the model to `out`, and return it. An interrupted run resumes when repeated.

    `model` names the network, or is your own module. Each `modality` gets a branch. `settings` changes the network's
    options, the recipe or the front end. `validation` is the share of takes to hold out. `false_per_hour` sets the
    stream's threshold from the held-out idle takes. `rate` is for recordings that do not state theirs. Each epoch's
    loss and accuracy go to the CSV file `metrics` and the folder `tensorboard`.

    Under torchrun or srun, the processes train the one model together.
    """
    out, device = Path(out), find_device(device)
    changes = {**(settings or {}), **({} if epochs is None else {"epochs": epochs})}
    modalities = modalities_in(modality)
    _check(out, seed, validation, false_per_hour)
    # Absolute, as a team's other processes may have started elsewhere.
    folder, team = out.with_name(f"{out.name}.training").absolute(), Team.launched()
    team.join(device)
    if not team.leads:
        with quiet():
            team.follow(lambda *lesson: fit(*lesson, run=Run(folder, device, team=team)))  # type: ignore[misc]
            return Trained(out, [], [])
    run = Run(folder, device, on_step, history=History(metrics, tensorboard), team=team)
    takes = datasets.load(data, survey.hints_for(modalities, rate, channels), partial=partial)
    takes, tests = [take for take in takes if take.split != "test"], [take for take in takes if take.split == "test"]
    if IDLE not in _labels(data, takes) and false_per_hour is not None:
        raise DatasetError(data, "has no idle recordings, which --false-per-hour needs", "Add a folder called idle")
    planner = Planner(None if model == "" else model, recipe, changes, seed, weights, device)
    fronts = planner.frontends(survey.sample(takes), modalities)
    takes, tests = (survey.hinted(part, pixels_for(fronts.values())) for part in (takes, tests))

    folder.mkdir(parents=True, exist_ok=True)
    try:
        stored = _without_tests(store(examples.read(takes, fronts, partial=partial), folder / "features"), tests)
        labels = _labels(data, [example.take for example in stored if not example.pause])
        division = splits.divide(stored, validation, seed)
        log.info(f"{len(division.train)} takes to train on, {len(division.validation)} held out: {division.held_out}")
        fronts = _seeing(fronts, division.train)
        own = {name: _having(name, division, labels, false_per_hour) for name in fronts}
        results = {}
        for name, frontend in fronts.items():
            with quiet():
                plan = planner.plan(name, frontend, own[name].train)
                results[name] = train_branch(plan, own[name], labels, run, false_per_hour)
        trained = assemble(out, labels, division, results)
        for checkpoint in folder.glob("*.ckpt"):
            checkpoint.unlink()
    finally:
        run.history.close()
        (folder / "features").unlink(missing_ok=True)
        if folder.exists() and not any(folder.iterdir()):
            folder.rmdir()
    team.tell(None)
    return trained


def _check(out: Path, seed: int, validation: float, false_per_hour: float | None) -> None:
    archive.check_target(out)
    check_seed(seed)
    if not 0 <= validation <= 0.5:
        raise ModelError("validation", f"{validation:g} is out of range", "Give a share from 0 to 0.5")
    if false_per_hour is not None and not 0 <= false_per_hour < 1e6:
        raise ModelError("--false-per-hour", f"{false_per_hour:g} is out of range", "Give a number, zero or more")


def _labels(data: str | Path, takes: Sequence[Take]) -> list[str]:
    labels = sorted({take.label for take in takes})
    if len(labels) < 2:
        cause = f"has only one class to train on, {labels[0]}" if labels else "has only test takes"
        raise DatasetError(data, cause, "Give at least two labels, one of which may be idle")
    return labels


def _seeing(fronts: dict[str, AnyFrontEnd], train: Sequence[Example]) -> dict[str, AnyFrontEnd]:
    """Without those that mostly see nothing, as landmarks do with gloves or whole bodies."""
    sample, kept = spread([example for example in train if example.label != IDLE], 200), {}
    for name, frontend in fronts.items():
        seen = [frontend.sees(example.features[name]) for example in sample if name in example.features]
        if 2 * sum(seen) >= len(seen):
            kept[name] = frontend
        else:
            log.warning(f"Leaving out {name}: a hand was found in only {sum(seen)} of {len(seen)} takes")
    if not kept:
        raise DatasetError("landmarks", "most takes show no hand", "Leave out --modality, to learn from pixels")
    return kept


def _having(modality: str, division: Division, labels: list[str], false_per_hour: float | None) -> Division:
    """The examples that have `modality`, which must be enough to train its branch."""
    train, held = ([e for e in part if modality in e.features] for part in (division.train, division.validation))
    if lacking := sorted(set(labels) - {example.label for example in train}):
        raise DatasetError(
            modality, f"no training take of {some(lacking)} has it", "Add some, or leave the modality out"
        )
    if len(train) < len(division.train):
        log.warning(f"{len(division.train) - len(train)} training takes have no recording for {modality}")
    unchecked = sorted(set(labels) - {example.label for example in held})
    if IDLE in unchecked and false_per_hour is not None:
        remedy = "Record idle with every person, or mark some as validation in the manifest"
        raise DatasetError("--false-per-hour", "no idle takes are held out to measure it on", remedy)
    if held and unchecked:
        log.warning(f"Not validated, as none of their takes are held out: {some(unchecked)}")
    return Division(train, held, division.held_out)


def _without_tests(stored: list[Example], tests: Sequence[Take]) -> list[Example]:
    tested = Seen(examples.fingerprints(tests))
    if copies := [
        example.take.clips[0] for example in stored if tested.any(example.fingerprints) and not example.pause
    ]:
        log.warning(f"Left out, as the test split has their duplicates: {some(copies)}")
    return [example for example in stored if not tested.any(example.fingerprints)]
