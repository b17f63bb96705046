"""Recordings as sources of timestamped chunks. A format is one module, and one entry in `READERS`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

from gestkit.errors import RecordingError
from gestkit.sources.arrays import array_source
from gestkit.types import Chunk, Clip, Hints, Source

READERS = {
    "wav": (".wav", ".flac"),
    "arrays": (".npy",),
    "image": (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff"),
}
"""Each module has `read(path, hints) -> Source`, and is imported when it is first needed."""
SUFFIXES = {suffix: module for module, suffixes in READERS.items() for suffix in suffixes}


def open_source(recording: Path | np.ndarray, hints: Hints) -> Source:
    """One file or array as a source whose chunks are all finite."""
    if hints.rate is not None and not 0 < hints.rate < np.inf:
        raise RecordingError("rate", f"{hints.rate:g} is not a rate", "Give samples or frames a second, above zero")
    source = (
        array_source("the array", recording, hints) if isinstance(recording, np.ndarray) else _read(recording, hints)
    )

    def chunks() -> Iterator[Chunk]:
        for chunk in source.chunks():
            if chunk.data.dtype.kind in "fc" and not np.isfinite(chunk.data).all():
                raise RecordingError(
                    source.name, "holds non-finite values (NaN or infinity)", "Repair or record it again"
                )
            yield chunk

    return replace(source, chunks=chunks)


def clips_of(path: Path, hints: Hints) -> tuple[Clip, ...]:
    """The recordings that make up the take at `path`."""
    return (Clip(path, hints=hints),)


def natural(path: Path) -> list[tuple[str, int]]:
    """A sort key that puts take-2 before take-10."""
    return [(text, int(number or -1)) for text, number in re.findall(r"(\D*)(\d*)", str(path).casefold())]


def _read(path: Path, hints: Hints) -> Source:
    if not path.exists():
        raise RecordingError(path, "does not exist", "Check the path")
    if path.is_dir() or path.suffix.lower() not in SUFFIXES:
        raise RecordingError(path, "is not a recording that gestkit reads", f"Give one of {', '.join(SUFFIXES)}")
    if not path.stat().st_size:
        raise RecordingError(path, "is empty", "Copy or record it again")
    return import_module(f"{__name__}.{SUFFIXES[path.suffix.lower()]}").read(path, hints)
