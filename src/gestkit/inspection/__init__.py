"""What a recording, a model or a data set holds."""

import zipfile
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

from gestkit import datasets
from gestkit.runtime.model import Model
from gestkit.sources import clips_of, is_take, open_source
from gestkit.types import Hints, Source, Spectrogram


def inspect(path: str | Path, *, rate: float | None = None, partial: bool = False) -> dict[str, Any]:
    """Facts about `path`, as plain JSON values. `kind` says what it is."""
    path, hints = Path(path), Hints(rate=rate)
    if path.suffix.lower() == ".gest" or (path.is_file() and not is_take(path) and zipfile.is_zipfile(path)):
        return _describe_model(Model(path))
    if path.suffix.lower() == ".csv" or (path.is_dir() and not is_take(path)):
        return _describe_dataset(path, hints, partial)
    streams = {clip.path.name: _describe_source(open_source(clip.path, clip.hints)) for clip in clips_of(path, hints)}
    return next(iter(streams.values())) if len(streams) == 1 else {"kind": "take", "streams": streams}


def _describe_model(model: Model) -> dict[str, Any]:
    card = model.card.model_dump(mode="json")
    for name, frontend in model.frontends.items():
        card["branches"][name]["input"] = frontend.takes
    return {"kind": "model", "path": str(model.path), "parameters": model.card.parameters, **card}


def _describe_source(source: Source) -> dict[str, Any]:
    signal, count, end = source.signal, 0, 0.0
    facts = {"kind": type(signal).__name__.lower(), **asdict(signal)}
    if isinstance(signal, Spectrogram):
        return facts
    for chunk in source.chunks():
        count, end = count + len(chunk.data), chunk.time + len(chunk.data) / signal.rate
    return facts | {"duration": end, "samples" if facts["kind"] == "radar" else "frames": count}


def _describe_dataset(path: Path, hints: Hints, partial: bool) -> dict[str, Any]:
    takes = datasets.load(path, hints, partial=partial)
    columns = {"labels": "label", "people": "person", "splits": "split"}
    counts = {
        key: dict(Counter(filter(None, (getattr(take, name) for take in takes)))) for key, name in columns.items()
    }
    return {"kind": "dataset", "takes": len(takes), **counts}
