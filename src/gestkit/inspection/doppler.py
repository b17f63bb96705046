"""Any radar's Doppler spectra, for looking at."""

from dataclasses import replace

import numpy as np

from gestkit.frontends.radar import MAX_BAND, MIN_BURST
from gestkit.frontends.range_doppler import RangeDoppler
from gestkit.frontends.stft import Resuming, doppler_bins
from gestkit.types import Chunk, Radar

OVERSAMPLING = 4
"""Faster input is first averaged down to about this many times the band, so that megahertz stay cheap."""


class Doppler:
    """Spectra of `segment` seconds every `hop`, at `frequencies` that span the rate or `band`, whichever is less."""

    def __init__(self, signal: Radar, *, bins: int, segment: float, hop: float, band: float = MAX_BAND) -> None:
        band = min(signal.rate, band)
        self.frequencies, self._signal = doppler_bins(band, bins), signal
        self._factor = 1 if signal.bursts else max(int(signal.rate / band / OVERSAMPLING), 1)
        self._spare, self._end = np.empty((0, signal.antennas), np.float32), -np.inf
        self._spectra: RangeDoppler | Resuming | None = None
        if not signal.bursts:
            slower = replace(signal, rate=signal.rate / self._factor)
            self._spectra = Resuming(slower, band=band, bins=bins, segment=segment, hop=hop)
        elif signal.bursts.length >= MIN_BURST and not (signal.fmcw and signal.bursts.points < MIN_BURST):
            self._spectra = RangeDoppler(signal, band=band, bins=bins, segment=segment, hop=hop, farthest=None)

    def push(self, chunk: Chunk) -> tuple[np.ndarray, np.ndarray]:
        """The times (n,) and spectra (antennas, n, bins) that `chunk` completes. Very short bursts have none."""
        if self._spectra is None:
            return np.empty(0), np.empty((self._signal.antennas, 0, len(self.frequencies)), complex)
        with np.errstate(all="ignore"):
            times, spectra = self._spectra.push(chunk if self._factor == 1 else self._averaged(chunk))
        return times, np.nan_to_num(spectra.astype(complex), posinf=0, neginf=0)

    def _averaged(self, chunk: Chunk) -> Chunk:
        spare = self._spare[:0] if self._signal.is_gap(self._end, chunk.time) else self._spare
        samples = np.concatenate([spare, chunk.data])
        whole = len(samples) - len(samples) % self._factor
        self._spare, self._end = samples[whole:], chunk.time + len(chunk.data) / self._signal.rate
        means = samples[:whole].reshape(-1, self._factor, self._signal.antennas).mean(1)
        return Chunk(chunk.time - len(spare) / self._signal.rate, means)
