"""Unbroken radar samples, whatever file or device they came from."""

from collections.abc import Callable, Iterator

import numpy as np

from gestkit.errors import RecordingError
from gestkit.sources.channels import REMEDY
from gestkit.sources.limits import MAX_ANTENNAS, MAX_RATE, MIN_RATE, check
from gestkit.types import Chunk, Radar, Source

BLOCK = 1 << 16
"""Samples read at a time."""

Blocks = Callable[[], Iterator[np.ndarray | float]]
"""Reads samples from the start. A number between two blocks is the time at which they resume after a gap."""


def antennas(name: str, table: np.ndarray) -> np.ndarray:
    """(samples,) or (samples, channels) as (samples, antennas). Real channels pair up as I1, Q1, I2, Q2 and so on."""
    table = table[:, None] if table.ndim == 1 else table
    channels = table.shape[1]
    if channels > 1 and channels % 2 and not np.iscomplexobj(table):
        raise RecordingError(name, f"has {channels} channels, which do not pair up as I and Q", REMEDY)
    with np.errstate(over="ignore", invalid="ignore"):
        if np.iscomplexobj(table):
            return np.asarray(table, np.complex64)
        table = np.ascontiguousarray(table, np.float32)
    return table if channels == 1 else table.view(np.complex64)


def checked_rate(name: str, rate: float | None) -> float:
    if rate is None:
        raise RecordingError(name, "does not say its sample rate", "Give it with --rate, or rate= in Python")
    if not MIN_RATE <= rate <= MAX_RATE:
        remedy = f"Use a rate from {MIN_RATE} to {MAX_RATE}"
        raise RecordingError(name, f"has {rate:g} samples a second", remedy)
    return float(rate)


def check_antennas(name: str, count: int) -> None:
    check(name, count, MAX_ANTENNAS, "antennas", "Shape the array (samples, antennas), or pick some with --channels")


def first_block(name: str, blocks: Blocks) -> np.ndarray:
    first = next(blocks(), None)
    if not isinstance(first, np.ndarray) or not first.size:
        raise RecordingError(name, "holds no samples", "Record it again")
    return first


def radar_source(name: str, rate: float | None, blocks: Blocks) -> Source:
    """A source over `blocks` of samples, each shaped (samples,) or (samples, channels)."""
    rate = checked_rate(name, rate)
    first = antennas(name, first_block(name, blocks))
    check_antennas(name, first.shape[1])
    iq = is_iq(first)

    def chunks() -> Iterator[Chunk]:
        origin, position = 0.0, 0
        for block in blocks():
            if isinstance(block, np.ndarray):
                samples = antennas(name, block)
                yield Chunk(origin + position / rate, samples if iq else samples.real)
                position += len(samples)
            else:
                origin, position = max(block, origin + (position + 1) / rate), 0

    return Source(name, Radar(rate, first.shape[1], iq), chunks)


def is_iq(samples: np.ndarray) -> bool:
    """Not if Q is blank or a copy of I, as when a real signal is saved as stereo."""
    with np.errstate(invalid="ignore"):
        is_copy = not samples.imag.any() or (samples.imag == samples.real).all()
        is_one_channel = is_copy and (samples != samples[0]).any()
    return np.iscomplexobj(samples) and not is_one_channel
