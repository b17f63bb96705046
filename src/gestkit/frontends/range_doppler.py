"""The bursts of an FMCW, pulsed or interrupted continuous-wave radar, as the spectra that `Stft` gives."""

import numpy as np

from gestkit.frontends.stft import basis, doppler_bins
from gestkit.types import Chunk, Radar

USABLE = 0.9
"""The share of a complex chirp's bins that hold echoes. The rest hold mirror images of the nearest."""


def ranges(signal: Radar, burst: np.ndarray, farthest: float | None = None) -> np.ndarray:
    """A burst, (length, antennas, points), with echoes by range along its last axis, out to `farthest` metres.

    For FMCW, index k lies k + 1 bins away. A pulsed radar's points are ranges already, gated by its own settings.
    """
    assert signal.bursts
    if not (resolution := signal.bursts.resolution):
        return burst
    points = burst.shape[-1]
    count = int(USABLE * points) if signal.iq else (points - 1) // 2
    if farthest:
        count = min(count, int(farthest / resolution) + 1)
    tapered = (burst - burst.mean(-1, keepdims=True)) * np.hanning(points + 2)[1:-1].astype(np.float32)
    spectrum = (np.fft.fft if signal.iq else np.fft.rfft)(tapered, norm="forward")
    # A beat's phase grows with range where a carrier's falls, so this makes approaching positive for both.
    return spectrum[..., 1 : count + 1].conj()


class RangeDoppler:
    """Doppler is measured within each burst alone. Every `hop` seconds then has the spectrum nearest to it in time."""

    def __init__(
        self, signal: Radar, *, band: float, bins: int, segment: float, hop: float, farthest: float | None
    ) -> None:
        assert signal.bursts
        self._signal, self._hop, self._farthest = signal, hop, farthest
        self._basis = basis(signal.rate, band, bins, min(segment, signal.bursts.length / signal.rate))
        spare = signal.bursts.length - len(self._basis)
        self._starts = np.linspace(0, spare, 1 + int(np.ceil(spare / (hop * signal.rate)))).round().astype(int)
        self._centres = (self._starts + len(self._basis) / 2) / signal.rate
        # A transmitter that takes its turn later sees a moving target further on, which would pass for an angle.
        turns = signal.bursts.transmitters
        delays = np.arange(signal.antennas) // (signal.antennas // turns) / (turns * signal.rate)
        self._undelay = np.exp(-2j * np.pi * np.outer(delays, doppler_bins(band, bins))).astype(np.complex64)
        self._bins = np.arange(bins)
        self._end, self._origin, self._frames = -np.inf, 0.0, 0
        self._last: tuple[float, np.ndarray]

    def push(self, chunk: Chunk) -> tuple[np.ndarray, np.ndarray]:
        """One burst to the times (n,) and spectra (antennas, n, bins) of the frames that it completes."""
        # Taking out the first sample keeps strong clutter from eating float32's precision.
        echoes = ranges(self._signal, chunk.data - chunk.data[0], self._farthest).transpose(1, 2, 0)
        times = chunk.time + self._centres
        spectra = [self._strongest(echoes[..., start : start + len(self._basis)]) for start in self._starts]
        if self._signal.is_gap(self._end, chunk.time):
            self._origin, self._frames = times[0], 0
        else:
            times, spectra = np.append(self._last[0], times), [self._last[1], *spectra]
        self._end, self._last = chunk.time + len(chunk.data) / self._signal.rate, (times[-1], spectra[-1])
        count = max(int((times[-1] - self._origin) / self._hop) + 1, self._frames)
        due, self._frames = self._origin + np.arange(self._frames, count) * self._hop, count
        return due, np.stack(spectra, axis=1)[:, np.searchsorted((times[1:] + times[:-1]) / 2, due)]

    def _strongest(self, echoes: np.ndarray) -> np.ndarray:
        """(antennas, ranges, samples) to (antennas, bins): at each speed, the range that echoes most."""
        cube = (echoes.reshape(-1, echoes.shape[-1]) @ self._basis).reshape(*echoes.shape[:2], -1)
        return cube[:, (cube.real**2 + cube.imag**2).sum(0).argmax(0), self._bins] * self._undelay
