"""Recordings as sources of timestamped chunks. A format is one module, and one entry in `READERS`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from gestkit.errors import RecordingError
from gestkit.sources import limits
from gestkit.sources.arrays import array_source
from gestkit.sources.channels import columns_of
from gestkit.sources.faults import AGAIN
from gestkit.sources.formats import READERS, SUFFIXES, reader
from gestkit.sources.frames import folder_source, frame_files
from gestkit.sources.names import is_clutter, named, natural
from gestkit.sources.radar import bgt60
from gestkit.sources.takes import clips_of, is_take, modalities
from gestkit.types import Chunk, Hints, Radar, Source

__all__ = ["READERS", "SUFFIXES", "annotations", "clips_of", "is_clutter", "is_take", "natural", "open_source"]

# Quiet. OpenCV reads this once, when the process first reads or writes any video, so it cannot wait for `opencv`.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


def open_source(recording: Path | np.ndarray, hints: Hints) -> Source:
    """One file, folder of frames or array as a source whose chunks are all finite."""
    if isinstance(recording, np.ndarray):
        source = array_source("the array", lambda: recording, hints)
    else:
        with _reading(recording):
            source = _read(recording, named(recording, hints))

    def chunks() -> Iterator[Chunk]:
        with _reading(source.name):
            for chunk in source.chunks():
                _check(source, chunk)
                yield chunk

    return replace(source, chunks=chunks)


def _check(source: Source, chunk: Chunk) -> None:
    limits.check_duration(source.name, chunk.time)
    if chunk.data.dtype.kind in "fc":
        values = columns_of(chunk.data)
        largest = max(values.max(), -values.min())
        if not np.isfinite(largest):
            raise RecordingError(source.name, "holds non-finite values (NaN or infinity)", "Repair or record it again")
        if largest > limits.MAX_VALUE and isinstance(source.signal, Radar):
            raise RecordingError(source.name, "holds values too large to be samples", "Check how it was saved")


def annotations(path: Path, hints: Hints = Hints()) -> list[tuple[float, float, str]]:
    """The start, end and label of each stretch that a recording itself labels. Only SigMF does."""
    if SUFFIXES.get(path.suffix.lower()) != "radar.sigmf":
        return []
    with _reading(path):
        return reader(path).annotations(path, hints)


def _read(path: Path, hints: Hints) -> Source:
    if not path.exists():
        raise RecordingError(path, "does not exist", "Check the path")
    if samples := bgt60.data_file(path):
        return bgt60.read(samples, hints)
    if path.is_dir():
        return _read_folder(path, hints)
    if path.suffix.lower() not in SUFFIXES:
        raise RecordingError(path, "is not a recording that gestkit reads", f"Give one of {', '.join(SUFFIXES)}")
    if not path.stat().st_size:
        raise RecordingError(path, "is empty", AGAIN)
    return reader(path).read(path, hints)


def _read_folder(folder: Path, hints: Hints) -> Source:
    if parts := modalities(folder):
        raise RecordingError(folder, "has a recording for each modality", f"Give one of them, such as {parts[0]}")
    if not is_take(folder):
        remedy = "Give one recording, or a folder that holds only the frames of one"
        raise RecordingError(folder, "is not a recording or a folder of frames", remedy)
    return folder_source(folder, frame_files(folder), hints)


@contextmanager
def _reading(subject: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"cannot be read ({error.strerror or error})"
        raise RecordingError(error.filename or subject, cause, "Check the path and its permissions") from error
