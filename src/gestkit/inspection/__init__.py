"""What a recording, a model or a data set holds, and what is wrong with it."""

from pathlib import Path
from typing import Any

from gestkit import datasets
from gestkit.datasets.manifest import is_manifest
from gestkit.errors import GestkitError
from gestkit.runtime import archive
from gestkit.sources import SUFFIXES, annotations, clips_of, is_take, open_source
from gestkit.types import Hints


def inspect(
    path: str | Path,
    *,
    rate: float | None = None,
    channels: str | None = None,
    partial: bool = False,
    plot: str | Path | None = None,
    speed: bool = False,
    quick: bool = False,
) -> dict[str, Any]:
    """Facts about `path`, as plain JSON values. `kind` says what it is, and `problems` what is wrong with it.

    `plot` names a PNG file to draw a recording in. `speed` times a model. `quick` only counts a data set's takes.
    """
    path, hints = Path(path), Hints(rate=rate, channels=channels)
    suffix = path.suffix.lower()
    is_model = suffix == ".gest" or (path.is_file() and suffix not in SUFFIXES and archive.is_model(path))
    is_dataset = not is_model and (is_manifest(path) or (path.is_dir() and not is_take(path)))
    if plot is not None and (is_model or is_dataset):
        raise GestkitError(path, "is not one recording, so it cannot be plotted", "Give a take, or leave out --plot")
    if speed and not is_model:
        raise GestkitError(path, "is not a model, so it cannot be timed", "Give a .gest file, or leave out --speed")
    if is_model:
        return _model(path, speed)
    return _dataset(path, hints, partial, quick) if is_dataset else _take(path, hints, plot)


def _model(path: Path, speed: bool) -> dict[str, Any]:
    from gestkit.inspection.speed import measure
    from gestkit.runtime.model import Model

    model = Model(path)
    card = model.card.model_dump(mode="json")
    for name, frontend in model.frontends.items():
        card["branches"][name]["input"] = frontend.takes
    facts = {"kind": "model", "path": str(model.path), "parameters": model.card.parameters, **card}
    return facts | {"speed": measure(model)} if speed else facts


def _dataset(path: Path, hints: Hints, partial: bool, quick: bool) -> dict[str, Any]:
    from gestkit.inspection.audit import audit, counts

    if quick:
        return counts(datasets.load(path, hints, partial=partial))
    unreadable: list[GestkitError] = []
    takes = datasets.listed(path, hints, unreadable.append)
    return audit(datasets.present(path, takes, partial=True) if partial else takes, unreadable)


def _take(path: Path, hints: Hints, plot: str | Path | None) -> dict[str, Any]:
    from gestkit.inspection import plots
    from gestkit.inspection.recording import describe

    if plot is not None:
        plots.check_target(Path(plot), path)
    clips = clips_of(path, hints)
    streams = {clip.path.name: describe(clip) for clip in clips}
    facts: dict[str, Any] = next(iter(streams.values())) if len(streams) == 1 else {"kind": "take", "streams": streams}
    if labelled := annotations(path, hints):
        facts["annotations"] = [{"start": start, "end": end, "label": label} for start, end, label in labelled]
    if plot is not None:
        plots.save([open_source(clip.path, clip.hints) for clip in clips], Path(plot))
        facts["plot"] = str(plot)
    return facts
