"""Any radar's Doppler spectra, for looking at."""

import numpy as np

from gestkit.frontends.radar import MAX_BAND, MIN_BURST
from gestkit.frontends.range_doppler import RangeDoppler
from gestkit.frontends.stft import Resuming, doppler_bins
from gestkit.types import Chunk, Radar


class Doppler:
    """Spectra of `segment` seconds every `hop`, at `frequencies` that span the rate or `band`, whichever is less."""

    def __init__(self, signal: Radar, *, bins: int, segment: float, hop: float, band: float = MAX_BAND) -> None:
        band = min(signal.rate, band)
        self.frequencies, self._signal = doppler_bins(band, bins), signal
        self._spectra: RangeDoppler | Resuming | None = None
        if not signal.bursts:
            self._spectra = Resuming(signal, band=band, bins=bins, segment=segment, hop=hop)
        elif signal.bursts.length >= MIN_BURST and not (signal.fmcw and signal.bursts.points < MIN_BURST):
            self._spectra = RangeDoppler(signal, band=band, bins=bins, segment=segment, hop=hop, farthest=None)

    def push(self, chunk: Chunk) -> tuple[np.ndarray, np.ndarray]:
        """The times (n,) and spectra (antennas, n, bins) that `chunk` completes. Very short bursts have none."""
        if self._spectra is None:
            return np.empty(0), np.empty((self._signal.antennas, 0, len(self.frequencies)), complex)
        with np.errstate(all="ignore"):
            times, spectra = self._spectra.push(chunk)
        return times, np.nan_to_num(spectra.astype(complex), posinf=0, neginf=0)
