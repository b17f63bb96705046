"""A study, from its name to its files."""

import runpy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from gestkit import networks
from gestkit.errors import DatasetError, GestkitError
from gestkit.files import atomic
from gestkit.networks import own
from gestkit.progress import log
from gestkit.studies import cost, plot, protocol, provenance, schedule, sheets
from gestkit.studies.material import Material
from gestkit.studies.papers import STUDIES
from gestkit.studies.results import Line, Results, Tally, published
from gestkit.studies.study import Budget, Study
from gestkit.training.fit import duration, find_device
from gestkit.training.machine import quiet
from gestkit.training.planner import changed, modalities_in
from gestkit.training.run import Run
from gestkit.training.survey import hints_for
from gestkit.training.team import Team


def find(name: str | Path) -> Study:
    """One of the papers' studies, or the `STUDY` of a Python file, which is run."""
    if name in STUDIES:
        return STUDIES[str(name)]
    if Path(name).suffix != ".py" or not Path(name).is_file():
        raise GestkitError(name, "there is no such study", f"Choose from {', '.join(STUDIES)}, or name a Python file")
    try:
        study = runpy.run_path(str(name)).get("STUDY")
    except GestkitError:
        raise
    except Exception as error:  # The user's code may raise anything.
        raise GestkitError(name, f"it does not run ({type(error).__name__}: {error})", "Correct it") from error
    if not isinstance(study, Study):
        raise GestkitError(name, "it declares no study", "Add STUDY = Study(...) to it")
    return study


def run(
    study: Study | str | Path,
    data: str | Path | None = None,
    out: str | Path = "studies",
    *,
    epochs: int | None = None,
    seeds: int | None = None,
    folds: int | None = None,
    pixels: int | None = None,
    takes: int | None = None,
    cached: bool = False,
    components: int | None = None,
    recipe: str | None = None,
    settings: Mapping[str, object] | None = None,
    modality: str | Sequence[str] = (),
    seed: int = 0,
    estimate: bool = False,
    weights: str | Path | None = None,
    device: str = "auto",
    rate: float | None = None,
    channels: str | None = None,
    partial: bool = False,
) -> Results:
    """Run `study` on the data set `data`, and write its table into the folder `out` as Markdown, CSV and a plot.

    Runs that `out` has already are not repeated. With `estimate`, it stops once it has said what the rest would cost.
    """
    study, out = study if isinstance(study, Study) else find(study), Path(out)
    if study.window:
        with quiet():
            results = _counted(study, settings or {})
        return results if estimate else _written(results, out)
    if data is None:
        raise DatasetError(study.name, "it needs a data set", f"Run gestkit study {study.name} DATA")
    if out.resolve().is_relative_to(Path(data).resolve()):
        raise GestkitError(out, "lies inside the data set, where it would be taken for a label", "Give another --out")
    given = {"epochs": epochs, "seeds": seeds, "folds": folds, "pixels": pixels, "takes": takes, "recipe": recipe}
    budget = _budget(study, **given, cached=cached, components=components, seed=seed, settings=settings)

    device, wanted = find_device(device), modalities_in(modality)
    team = Team.launched().apart(device)
    material = Material(Path(data), out / "cache", hints_for(wanted, rate, channels), budget.takes, partial)
    if not (study.random_share or any(take.split in ("test", "validation") for take in material.takes)):
        remedy = "Put takes in folders called train and test, or mark them in the manifest's split column"
        raise DatasetError(data, "has no test split to score on", remedy)
    with quiet():
        jobs = schedule.jobs_of(
            study, budget, material, wanted or material.modalities(study.modalities), weights, device
        )
        todo = schedule.pending(jobs)
        seconds = cost.estimate([job for _, job in todo])
        total = len({job.path for runs in jobs.values() for job in runs})
        advice = ". Cut it with --epochs, --seeds, --folds, --pixels, --takes or --cached" * (seconds > 3600)
        left = f"{len(todo)} to do, which will take about {duration(seconds)} on {device}{advice}"
        log.info(f"{study.name}: {total} runs, {left if todo else 'all done'}")
        if estimate:
            return Results(study.name, study.title, {}, [], estimate=seconds)
        schedule.work(todo, Run(out / "runs", device, team=team))
        return _written(replace(_tallied(study, budget, jobs), estimate=seconds), out)


def _budget(study: Study, **given: object) -> Budget:
    usual = {"recipe": study.recipe, "seeds": study.seeds, "folds": study.folds}
    try:
        return Budget.model_validate(usual | {key: value for key, value in given.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        raise GestkitError(f"--{first['loc'][0]}", first["msg"], "Correct it") from error


def _tallied(study: Study, budget: Budget, jobs: schedule.Jobs) -> Results:
    outcomes = {key: [job.outcome() for job in runs] for key, runs in jobs.items()}
    tally, facts = Tally(study, outcomes, budget.folds), protocol.describe(study, budget, jobs, outcomes)
    lines = tally.lines
    if study.timed:
        for (row, modality), (job, *_) in jobs.items():
            network = job.draft.build(job.shape, len(job.material.labels), pretrained=False)
            time, name = cost.milliseconds(network, job.shape), tally.name(row, [modality])
            lines = [replace(line, milliseconds=time) if line.name == name else line for line in lines]
        facts["Times"] = f"one window through the whole network in eager PyTorch, on one thread of {provenance.cpu()}"
    notes = [*study.notes, *["The paper's figures are from its own data, at its full budget."] * bool(study.published)]
    return Results(study.name, study.title, facts, notes, lines, list(tally.verdicts()))


def _counted(study: Study, settings: Mapping[str, object]) -> Results:
    lines = []
    for row in study.rows:
        if isinstance(row.model, str):
            architecture, options = networks.architecture(row.model)
            if unknown := [key for key in (*settings, *row.settings) if key not in options.model_fields]:
                remedy = f"Choose from {', '.join(options.model_fields)}"
                raise GestkitError(unknown[0], "there is no such setting", remedy)
            network = architecture(study.window, study.classes, changed(options(), {**settings, **row.settings}))
        else:
            network = own.build(row.model, study.window, study.classes)
        lines.append(Line(row.name, network.size, published(study, row.name), macs=cost.macs(network, study.window)))
    facts = {"Window": " x ".join(map(str, study.window)), "Classes": str(study.classes)}
    facts |= {"Options": protocol.changes(settings)} if settings else {}
    return Results(study.name, study.title, facts | {"Versions": provenance.versions()}, list(study.notes), lines)


def _written(results: Results, out: Path) -> Results:
    texts = {"md": sheets.markdown(results).encode(), "csv": sheets.spreadsheet(results).encode("utf_8_sig")}
    for suffix, content in (texts | {"png": plot.png(results)}).items():
        with atomic(out / f"{results.name}.{suffix}") as file:
            file.write(content)
    log.info(f"Wrote {out / results.name}.md, .csv and .png")
    return results
