"""A study as training runs, and running those that are not done."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from gestkit.errors import ModelError
from gestkit.frontends.video import VideoFrontEnd
from gestkit.progress import log
from gestkit.studies.job import Job
from gestkit.studies.material import Material, Split
from gestkit.studies.study import Budget, Row, Study
from gestkit.training.planner import Planner
from gestkit.training.run import Run

Jobs = dict[tuple[str, str], list[Job]]
"""By row and modality: a run for each seed, then one for each fold."""


def jobs_of(
    study: Study, budget: Budget, material: Material, modalities: Sequence[str], weights: str | Path | None, device: str
) -> Jobs:
    """Every mistake in a row or a setting is refused here, before any work."""
    split = Split(budget.seed, study.random_share)
    runs = [(budget.seed + number, split) for number in range(budget.seeds)]
    runs += [(budget.seed, replace(split, folds=budget.folds, fold=fold)) for fold in range(budget.folds)]
    jobs = {}
    for row in study.rows:
        for modality in modalities:
            first = _job(row, budget, material, modality, Planner(row.model, budget.recipe, {}, 0, weights, device))
            jobs[row.name, modality] = [
                replace(first, planner=replace(first.planner, seed=seed), split=split) for seed, split in runs
            ]
    if budget.cached and not any(job.cached for job, *_ in jobs.values()):
        raise ModelError("--cached", "no row of this study has a pretrained backbone", "Leave it out")
    if budget.components and not any(job.cached for job, *_ in jobs.values()):
        raise ModelError("--components", "it reduces a frozen backbone's features", "Give --cached too")
    return jobs


def _job(row: Row, budget: Budget, material: Material, modality: str, planner: Planner) -> Job:
    planner.check()
    fitted = material.fitted(modality, compact=not planner.as_paper)
    changes: dict[str, object] = {"epochs": budget.epochs} if budget.epochs else {}
    if side := budget.pixels:
        changes |= {"size": (side, side)} if isinstance(fitted, VideoFrontEnd) else {"frames": side, "bins": side}
    planner = replace(planner, changes={**changes, **budget.settings, **row.settings})
    frontend = planner.sized({modality: fitted})[modality]
    has_backbone = "backbone" in dict(planner.draft(modality, frontend, 1).options)
    if row.cached and not has_backbone:
        raise ModelError(row.name, "it has no pretrained backbone to cache", "Leave out cached=True")
    if cached := has_backbone and (row.cached or budget.cached):
        planner = replace(planner, changes={**planner.changes, "augmentation": 0, "outliers": 0})
    return Job(material, planner, modality, frontend, Split(0, 0), cached, budget.components if cached else None)


def pending(jobs: Jobs) -> list[tuple[str, Job]]:
    """Those not yet done, each once and with a name. Every row's first run comes before any row's second."""
    rounds = zip(*jobs.values(), strict=True)
    named = {
        job.path: (f"{row} on {modality}, {_which(job)}", job)
        for runs in rounds
        for (row, modality), job in zip(jobs, runs, strict=True)
    }
    return [pair for path, pair in named.items() if not path.exists()]


def _which(job: Job) -> str:
    return f"fold {job.split.fold + 1}" if job.split.folds else f"seed {job.planner.seed}"


def work(todo: Sequence[tuple[str, Job]], run: Run) -> None:
    """Run the jobs that no other process is running, then wait for the rest, and take over any that was dropped."""
    for wait in (False, True):
        for number, (name, job) in enumerate(todo, 1):
            with suppress(Timeout), FileLock(job.path.with_suffix(".lock"), blocking=wait):
                if not job.path.exists():
                    log.info(f"Run {number} of {len(todo)}: {name}")
                    with _hushed():
                        job.run(run)


@contextmanager
def _hushed() -> Iterator[None]:
    """Without a line for every epoch of every run."""
    level = log.level
    log.setLevel(max(level, logging.WARNING))
    try:
        yield
    finally:
        log.setLevel(level)
