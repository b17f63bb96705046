"""How a study was run, in words."""

from collections.abc import Iterable, Mapping, Sequence

from gestkit.studies.job import Outcome
from gestkit.studies.material import RANDOM, TEST, VALIDATION
from gestkit.studies.schedule import Jobs
from gestkit.studies.study import Budget, Study


def describe(
    study: Study, budget: Budget, jobs: Jobs, outcomes: Mapping[tuple[str, str], Sequence[Outcome]]
) -> dict[str, str]:
    firsts, done = [runs[0] for runs in jobs.values()], [outcome for runs in outcomes.values() for outcome in runs]
    material, scored = firsts[0].material, done[0].answers
    splits = {
        f"{study.random_share:.0%} of each label drawn at random with seed {budget.seed}": RANDOM in scored,
        "the data set's own test split": TEST in scored,
        f"{budget.folds} folds of the training part for validation": budget.folds,
        "the takes marked as validation": VALIDATION in scored and not budget.folds,
    }
    facts = {
        "Data": f"{len(material.labels)} labels, {_each(f'{runs[0].takes:,}' for runs in outcomes.values())} takes "
        "trained on",
        "Modalities": ", ".join(dict.fromkeys(modality for _, modality in jobs)),
        "Split": "; ".join(how for how, is_used in splits.items() if is_used),
        "Seeds": f"{budget.seed}" + f" to {budget.seed + budget.seeds - 1}" * (budget.seeds > 1),
        "Recipe": f"{budget.recipe}, {_each(job.draft.recipe.epochs for job in firsts)} epochs, the last one scored",
        "Windows": _each(" x ".join(map(str, job.shape)) for job in firsts),
        "Options": options(study, budget) or "none, which is the study's full protocol",
        "Training": f"{len(done)} runs, {sum(outcome.cpu_seconds for outcome in done) / 60:.1f} CPU minutes",
        "Versions": _each(outcome.versions for outcome in done),
        "Hardware": _each(outcome.hardware for outcome in done),
    }
    if cached := [row for (row, _), runs in jobs.items() if runs[0].cached]:
        rows = "Every row" if len(cached) == len(jobs) else ", ".join(dict.fromkeys(cached))
        facts["Frozen backbone"] = f"{rows}. Its features are cached, so nothing is augmented"
    if firsts[0].planner.weights:
        facts["Backbone weights"] = "from a file"
    return facts


def options(study: Study, budget: Budget) -> str:
    """Those that give `budget`, as they would be typed."""
    usual = {"recipe": study.recipe, "seed": 0, "seeds": study.seeds, "folds": study.folds, "cached": False}
    given = {key: value for key, value in budget if key != "settings" and value != usual.get(key)}
    flags = [f"--{key}" if value is True else f"--{key} {value}" for key, value in given.items()]
    return " ".join([*flags, changes(budget.settings)]).strip()


def changes(settings: Mapping[str, object]) -> str:
    def typed(value: object) -> object:
        return ",".join(map(str, value)) + "," * (len(value) == 1) if isinstance(value, list | tuple) else value

    return " ".join(f"--set {key}={typed(value)}" for key, value in settings.items())


def _each(values: Iterable[object]) -> str:
    return " or ".join(dict.fromkeys(map(str, values)))
