"""Radars that work in frames, whatever file their bursts came from."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from gestkit.errors import RecordingError
from gestkit.sources import limits
from gestkit.sources.channels import rearranged
from gestkit.sources.samples import check_antennas
from gestkit.types import Chunk, Hints, Radar, Source

LIGHT = 299_792_458.0
BATCH = 1 << 18
"""Values read at a time."""


def resolution(bandwidth: float) -> float:
    """The metres between range bins, for the hertz that a chirp sweeps while it is sampled."""
    return LIGHT / 2 / abs(bandwidth) if bandwidth else 0.0


def size(signal: Radar) -> int:
    """Values in one burst."""
    assert signal.bursts
    return signal.bursts.length * signal.antennas * signal.bursts.points


def batches(signal: Radar, count: int) -> Iterator[slice]:
    """`count` bursts, as many at a time as are worth reading together."""
    step = max(BATCH // size(signal), 1)
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def burst_source(
    name: str, signal: Radar, bursts: Callable[[], Iterable[tuple[float, np.ndarray]]], hints: Hints, count: int = 0
) -> Source:
    """A source over `bursts`, each a time and values shaped (length, antennas, points). There are `count`, if known."""
    layout = signal.bursts
    assert layout
    remedy = "Check the settings that it was recorded with"
    check_antennas(name, signal.antennas)
    limits.check(name, size(signal), limits.MAX_BURST, "values in a frame", remedy)
    limits.check(name, signal.rate, limits.MAX_RATE, "samples a second", remedy)
    limits.check(name, layout.period, limits.MAX_PERIOD, "seconds between frames", remedy)
    limits.check_duration(name, count * layout.period)
    if not layout.length <= 1.1 * layout.period * signal.rate:
        cause = f"has frames of {layout.length} samples at {signal.rate:g} a second, every {layout.period:g} s"
        raise RecordingError(name, f"{cause}, so they would overlap", remedy)

    def chunks() -> Iterator[Chunk]:
        last = -np.inf
        for time, values in bursts():
            if not time > last:
                raise RecordingError(name, f"has a frame at {time:g} s, after one at {last:g} s", "Record it again")
            with np.errstate(over="ignore", invalid="ignore"):
                data = np.asarray(values, np.complex64 if signal.iq else np.float32)
            yield Chunk(last := time, data)
        if last < 0:
            raise RecordingError(name, "holds no whole frame", f"{remedy}, or record it again")

    return rearranged(Source(name, signal, chunks), hints.channels)
