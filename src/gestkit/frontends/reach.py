"""How fast and how far away things move in a radar's recording."""

from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from gestkit.frontends.range_doppler import RangeDoppler, ranges
from gestkit.frontends.stft import Resuming
from gestkit.types import Chunk, Radar, Source

SECONDS = 30.0
"""Of each recording are looked at."""
BINS = 256


def doppler_reach(source: Source, widest: float, farthest: float | None) -> float:
    """The highest Doppler frequency that moves, within a band of `widest`. Steady noise and hum do not count."""
    signal = source.signal
    assert isinstance(signal, Radar)
    band = min(signal.rate, widest)
    spectra = (
        RangeDoppler(signal, band=band, bins=BINS, segment=0.064, hop=0.016, farthest=farthest)
        if signal.bursts
        else Resuming(signal, band=band, bins=BINS, segment=0.064, hop=0.016)
    )
    parts = [np.abs(spectra.push(chunk)[1][0]) ** 2 for chunk in _opening(source)]
    if not len(power := np.concatenate(parts)):
        return 0.0
    half = BINS // 2
    quiet, loud = np.quantile(power[:, half + 1 :] + power[:, half - 1 : 0 : -1], [0.25, 0.99], axis=0)
    moves = (loud > 12 * quiet) & (loud > 1e-4 * loud.max())
    # The band ends at the first stretch of stillness past the strongest motion: what lies beyond is interference.
    still = np.convolve(moves, np.ones(12), "same") < 3
    still[: np.argmax(loud * moves) + 6] = False
    return (np.argmax(still) if still.any() else half) * band / BINS


def range_reach(source: Source) -> float:
    """For FMCW, the metres to the far edge of the strongest motion. What moves beyond a still stretch is not it."""
    signal = source.signal
    assert isinstance(signal, Radar)
    assert signal.bursts
    assert signal.bursts.resolution
    power = np.max([ranges(signal, chunk.data[:, :1]).var(0)[0] for chunk in _opening(source)], axis=0)
    peak = int(power.argmax())
    is_still = np.append(power[peak:] < max(1e-3 * power[peak], 4 * np.quantile(power, 0.25)), True)
    return (peak + 1 + int(is_still.argmax())) * signal.bursts.resolution


def _opening(source: Source) -> Iterator[Chunk]:
    return takewhile(lambda chunk: chunk.time <= SECONDS, source.chunks())
