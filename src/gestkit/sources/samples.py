"""Tables of radar samples, whatever file they came from."""

from collections.abc import Callable, Iterator

import numpy as np

from gestkit.errors import RecordingError
from gestkit.types import Chunk, Radar, Source

BLOCK = 1 << 16
"""Samples read at a time."""
MAX_ANTENNAS = 16
MIN_RATE, MAX_RATE = 50, 2_000_000


def antennas(name: str, table: np.ndarray) -> np.ndarray:
    """(samples,) or (samples, channels) as (samples, antennas). Real channels pair up as I1, Q1, I2, Q2 and so on."""
    table = table[:, None] if table.ndim == 1 else table
    channels = table.shape[1]
    if np.iscomplexobj(table):
        return np.asarray(table, np.complex64)
    if channels > 1 and channels % 2:
        raise RecordingError(
            name, f"has {channels} channels", "Give one real channel, or an I and a Q for each antenna"
        )
    table = np.ascontiguousarray(table, np.float32)
    return table if channels == 1 else table.view(np.complex64)


def checked_rate(name: str, rate: float | None) -> float:
    if rate is None:
        raise RecordingError(name, "does not say its sample rate", "Give it with --rate, or rate= in Python")
    if not MIN_RATE <= rate <= MAX_RATE:
        raise RecordingError(name, f"has {rate:g} samples a second", f"Use a rate from {MIN_RATE} to {MAX_RATE}")
    return float(rate)


def radar_source(name: str, rate: float | None, blocks: Callable[[], Iterator[np.ndarray]]) -> Source:
    """A source over `blocks` of samples, each shaped (samples,) or (samples, channels)."""
    rate = checked_rate(name, rate)
    first = antennas(name, next(blocks(), np.empty(0)))
    if not first.size:
        raise RecordingError(name, "holds no samples", "Record it again")
    if first.shape[1] > MAX_ANTENNAS:
        cause = f"has {first.shape[1]} antennas, and the limit is {MAX_ANTENNAS}"
        raise RecordingError(name, cause, "Shape the array (samples, antennas)")
    iq = is_iq(first)

    def chunks() -> Iterator[Chunk]:
        position = 0
        for block in blocks():
            samples = antennas(name, block)
            yield Chunk(position / rate, samples if iq else samples.real)
            position += len(samples)

    return Source(name, Radar(rate, first.shape[1], iq), chunks)


def is_iq(samples: np.ndarray) -> bool:
    """Not if Q is blank or a copy of I, as when a real signal is saved as stereo."""
    is_one_channel = (samples != samples[0]).any() and (not samples.imag.any() or (samples.imag == samples.real).all())
    return np.iscomplexobj(samples) and not is_one_channel
