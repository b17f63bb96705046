"""HDF5 files, told apart by what they hold. One that leads to any other file is refused."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gestkit.errors import RecordingError, install
from gestkit.sources.faults import parsing
from gestkit.sources.limits import MAX_CHUNK
from gestkit.types import Hints, Source

try:
    import h5py
except ModuleNotFoundError as error:
    raise RecordingError("HDF5", "needs h5py, which is not installed", install("formats")) from error


def read(path: Path, hints: Hints) -> Source:
    from gestkit.sources import soli
    from gestkit.sources.radar import acconeer, variables

    with opened(path) as file:
        if soli.is_soli(file):
            return soli.read(path, hints)
        if acconeer.is_acconeer(file):
            return acconeer.read(path, file, hints)
        return variables.source(path, variables.in_hdf5(path, file), hints)


@contextmanager
def opened(path: Path) -> Iterator[h5py.File]:
    """The file, with every fault in it an error that names it."""
    # h5py raises SystemError when it meets a damaged link while visiting.
    errors = OSError, LookupError, ValueError, TypeError, RuntimeError, ArithmeticError, SystemError
    with parsing(path, "an HDF5 recording", *errors), h5py.File(path, "r") as file:
        # Links come first, since looking at an object could follow one.
        if name := file.visititems_links(_outward_link) or file.visititems(_outward_data):
            raise RecordingError(path, f"keeps {name} in another file", "Save it with all of its data inside")
        if name := file.visititems(_oversized):
            raise RecordingError(path, f"stores {name} in chunks of over {MAX_CHUNK >> 20} MB", "Run h5repack on it")
        yield file


def _outward_link(name: str, link: object) -> str | None:
    return None if isinstance(link, h5py.HardLink | h5py.SoftLink) else name


def _outward_data(name: str, item: object) -> str | None:
    return name if isinstance(item, h5py.Dataset) and (item.external or item.is_virtual) else None


def _oversized(name: str, item: object) -> str | None:
    is_large = isinstance(item, h5py.Dataset) and math.prod(item.chunks or ()) * item.dtype.itemsize > MAX_CHUNK
    return name if is_large else None
