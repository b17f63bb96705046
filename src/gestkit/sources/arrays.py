"""NumPy arrays and files. Shape and type tell what an array holds."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tokenize import TokenError

import numpy as np

from gestkit.errors import RecordingError
from gestkit.sources.image import spectrogram_source
from gestkit.sources.pixels import indexed_source
from gestkit.sources.samples import BLOCK
from gestkit.sources.tables import Table, table_source
from gestkit.types import Hints, Source

MAX_REAL_CHANNELS = 8
"""A real table any wider is an image."""
MAX_PLANES = 4
"""A last axis any longer is a video's width."""
CHANNELS = ((), (1,), (3,))
"""What may follow a frame's height and width."""


def is_samples(array: np.ndarray) -> bool:
    return array.ndim == 1 or (array.ndim == 2 and (np.iscomplexobj(array) or array.shape[1] <= MAX_REAL_CHANNELS))


def array_source(name: str, mapped: Callable[[], np.ndarray], hints: Hints, *, is_file: bool = False) -> Source:
    """`mapped` gives the array afresh for each part that is read, so that a file's pages do not pile up in memory."""
    array = mapped()
    if array.dtype.kind not in "uifc" or not array.ndim:
        raise RecordingError(name, f"holds {array.dtype} shaped {array.shape}", "Give an array of numbers")
    if not array.size:
        raise RecordingError(name, "holds no samples", "Record it again")
    is_complex = np.iscomplexobj(array)
    if is_samples(array) or (hints.channels and array.ndim == 2):
        rows, columns = len(array), array.size // len(array)

        def blocks() -> Iterator[np.ndarray]:
            return (mapped()[start : start + BLOCK].reshape(-1, columns) for start in range(0, rows, BLOCK))

        names = [""] * columns if is_file and columns > 1 and not is_complex else None  # One of them may be a clock.
        return table_source(name, Table(blocks, rows=rows, names=names), hints)
    is_flat = np.atleast_3d(array).shape[2] <= MAX_PLANES
    if not is_complex and is_flat and array.ndim <= 3 and len(array) > MAX_REAL_CHANNELS:
        return spectrogram_source(name, array)
    if not is_complex and not is_flat and array.shape[3:] in CHANNELS:
        return indexed_source(name, lambda index: mapped()[index], len(array), hints)
    remedy = (
        "Shape radar samples (samples, antennas), a spectrogram (height, width, planes), "
        "and video (frames, height, width) or (frames, height, width, 3)"
    )
    raise RecordingError(name, f"holds {array.dtype} shaped {array.shape}", remedy)


def load(path: Path) -> np.ndarray:
    """A .npy file, mapped and not read."""
    try:
        return np.lib.format.open_memmap(path, "r")
    except (ValueError, OverflowError, SyntaxError, TypeError, TokenError) as error:
        cause = f"is truncated or is not a NumPy array of numbers ({error})"
        raise RecordingError(path, cause, "Save it again with numpy.save") from error


def read(path: Path, hints: Hints) -> Source:
    return array_source(str(path), lambda: load(path), hints, is_file=True)
