"""Soli's range-Doppler maps (Wang et al., UIST 2016) as a spectrogram image. The files have no phase and no clock."""

from pathlib import Path

import h5py
import numpy as np

from gestkit.errors import RecordingError
from gestkit.sources.hdf5 import opened
from gestkit.sources.image import spectrogram_source
from gestkit.types import Hints, Source

SIDE = 32
"""Range bins, and Doppler bins."""
CHANNELS = "ch0", "ch1", "ch2", "ch3"
MAX_FRAMES = 10_000
"""A take has about 50."""


def is_soli(file: h5py.File) -> bool:
    return _is_channel(file, CHANNELS[0])


def read(path: Path, hints: Hints) -> Source:
    """Time runs along x. Red is Doppler, green is range, and blue is the range at which each Doppler bin echoes."""
    maps = _maps(path)
    # The root lifts a finger's faint, fast echo beside the palm's.
    doppler, distance = np.sqrt(maps.max(1)), np.sqrt(maps.max(2))
    whereabouts = np.arange(SIDE, dtype=np.float32) @ maps / (maps.sum(1) + 1e-6) / (SIDE - 1)
    image = np.stack([doppler, distance, np.sqrt(whereabouts)], axis=-1)
    return spectrogram_source(str(path), image.swapaxes(0, 1)[::-1])


def _maps(path: Path) -> np.ndarray:
    """(frames, range, Doppler) from 0 to 1, the mean of the receivers."""
    with opened(path) as file:
        channels = [file[name] for name in CHANNELS if _is_channel(file, name)]
        lengths = sorted({len(channel) for channel in channels})
        if len(lengths) != 1 or not 0 < lengths[0] <= MAX_FRAMES:
            cause = f"has channels of {lengths} frames, and a Soli take has one length, up to {MAX_FRAMES:,}"
            raise RecordingError(path, cause, "Give one gesture in each file")
        with np.errstate(all="ignore"):
            maps = np.abs(sum(channel[()].astype(np.float32) for channel in channels)) / len(channels)
            return (maps / max(maps.max(), 1)).reshape(-1, SIDE, SIDE)


def _is_channel(file: h5py.File, name: str) -> bool:
    data = file.get(name)
    return isinstance(data, h5py.Dataset) and (data.shape or ())[1:] == (SIDE * SIDE,) and data.dtype.kind == "f"
