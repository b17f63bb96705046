"""Folders with a file for each frame."""

import zlib
from pathlib import Path
from tokenize import TokenError
from zipfile import BadZipFile

import numpy as np

from gestkit.errors import RecordingError
from gestkit.sources import arrays, image
from gestkit.sources.formats import READERS
from gestkit.sources.names import is_clutter, natural
from gestkit.sources.pixels import indexed_source
from gestkit.types import Hints, Source

FRAME_SUFFIXES = (*READERS["image"], ".npy", ".npz")
MIN_SAMPLES = 64
"""A narrow table with fewer rows is too short for radar samples, and is a frame from a sensor of a few pixels."""


def is_numbered(path: Path) -> bool:
    """Frames have numbers. Notes that share their formats, such as preview.jpg and timestamps.npy, do not."""
    return any(map(str.isdigit, path.stem))


def frame_files(folder: Path) -> list[Path]:
    """The frames in `folder`, in order. There are none if its arrays are whole recordings."""
    files = [path for path in folder.iterdir() if path.suffix.lower() in FRAME_SUFFIXES and not is_clutter(path)]
    files = sorted(list(filter(is_numbered, files)) or files, key=natural)
    if files and files[0].suffix.lower() not in READERS["image"] and not _is_frame(_load(files[0])):
        return []
    return files


def folder_source(folder: Path, files: list[Path], hints: Hints) -> Source:
    first = _load(files[0])

    def frame(index: int) -> np.ndarray:
        pixels = _load(files[index]) if index else first
        if (pixels.shape, pixels.dtype) != (first.shape, first.dtype):
            cause = (
                f"is {pixels.dtype} shaped {pixels.shape}, but {files[0].name} is {first.dtype} shaped {first.shape}"
            )
            raise RecordingError(
                files[index], cause, "Keep one stream in each folder, with frames of one size and type"
            )
        return pixels

    return indexed_source(str(folder), frame, len(files), hints)


def _is_frame(array: np.ndarray) -> bool:
    """Whether `array` is one picture, and not radar samples or a whole video."""
    is_picture = array.ndim >= 2 and array.shape[2:] in arrays.CHANNELS and array.dtype.kind in "uif"
    return is_picture and array.size > 0 and (array.shape[1] > arrays.MAX_REAL_CHANNELS or len(array) < MIN_SAMPLES)


def _load(path: Path) -> np.ndarray:
    return {".npy": arrays.load, ".npz": _load_archive}.get(path.suffix.lower(), image.decode)(path)


def _load_archive(path: Path) -> np.ndarray:
    remedy = "Save each frame as one array with numpy.savez"
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            if len(archive) != 1:
                raise RecordingError(path, f"holds {len(archive)} arrays", remedy)
            return np.asarray(archive[archive.files[0]])
    except (BadZipFile, EOFError, TokenError, ValueError, zlib.error) as error:
        raise RecordingError(path, f"is truncated or is not a NumPy array of numbers ({error})", remedy) from error
