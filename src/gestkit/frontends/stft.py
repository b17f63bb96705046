"""A streaming short-time Fourier transform that also decimates and removes static clutter."""

from functools import lru_cache, partial

import numpy as np

from gestkit.types import Chunk, Radar

NODES = 6
"""Values that stand for each block of a fast signal's samples."""
MAX_BLOCK_RATE = 32_000
"""Blocks a second, whatever the band. With more, one basis could take hundreds of MB."""
ONE_THREAD = 520_000
"""Multiplications in a product that OpenBLAS keeps on one thread. Its others spin, and stall on a busy machine."""


def doppler_bins(band: float, bins: int) -> np.ndarray:
    """Each bin's frequency in Hz, rising from -band / 2, with zero at `bins // 2`."""
    return (np.arange(bins) - bins // 2) * (band / bins)


@lru_cache(maxsize=8)
def basis(rate: float, band: float, bins: int, segment: float) -> np.ndarray:
    """(samples, bins): clutter removal, a Hann taper and a DFT at the wanted frequencies, as one matrix."""
    length = max(round(segment * rate), 3)
    taper = np.sin(np.pi * (np.arange(length) + 0.5) / length)[:, None] ** 2
    taper /= taper.sum()
    frequencies = doppler_bins(band, bins)
    waves = np.exp(-2j * np.pi * np.outer(np.arange(length) / rate, frequencies))
    # Subtracting the segment's tapered mean removes whatever does not move, with no filter to settle.
    matrix = taper * (waves - (taper * waves).sum(0))
    matrix[:, np.abs(frequencies) > 0.5001 * rate] = 0
    return matrix.astype(np.complex64)


@lru_cache(maxsize=8)
def real_basis(rate: float, band: float, bins: int, segment: float, iq: bool) -> np.ndarray:
    """`basis` between views of the samples and the spectra as floats, which is faster."""
    matrix = basis(rate, band, bins, segment)
    return (np.stack([matrix, 1j * matrix], axis=1).reshape(-1, bins) if iq else matrix).view(np.float32)


@lru_cache(maxsize=8)
def condenser(block: int, iq: bool) -> np.ndarray:
    """From a block's samples, as floats, to NODES evenly spaced ones that give every slow wave the same sum.

    It is Lagrange interpolation transposed, so it is exact for a wave that is a polynomial across the block.
    """
    samples, nodes = (np.vander((np.arange(count) + 0.5) / count - 0.5, NODES) for count in (block, NODES))
    return np.kron(samples @ np.linalg.inv(nodes) * NODES / block, np.eye(1 + iq)).astype(np.float32)


class Stft:
    """Spectra of `segment` seconds every `hop` seconds, at `bins` frequencies that span `band` Hz.

    Bins and segments are set in hertz and seconds, so every input rate gives the same spectra: evaluating only these
    bins is the decimation, with the taper as its filter. A resampler in front would hold samples back.
    """

    def __init__(self, rate: float, *, band: float, bins: int, segment: float, hop: float) -> None:
        self._settings = rate, band, bins, segment
        self._rate, self._step = rate, hop * rate
        self._held = self._offset = np.empty((0, 0), np.float32)
        self._dropped = self._frames = 0

    def push(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(samples, antennas) to the centre times (n,) and spectra (antennas, n, bins) of the segments completed."""
        iq = samples.dtype.kind == "c"
        if is_first := not (self._held.size or self._dropped):
            # Taking out the first sample keeps a large DC offset from eating float32's precision.
            self._offset = samples[:1].T.copy()
        held = _less(samples, self._offset)
        held = held if is_first else np.concatenate([self._held, held], axis=1)
        matrix = real_basis(*self._settings, iq)
        length = len(matrix) // (1 + iq)
        last_start = self._dropped + held.shape[1] - length
        starts = np.rint(np.arange(self._frames, (last_start + 1) / self._step + 1) * self._step).astype(np.int64)
        starts = starts[starts <= last_start]
        spectra = _transformed(held, starts - self._dropped, matrix).view(np.complex64)
        self._frames += len(starts)
        spent = min(round(self._frames * self._step) - self._dropped, held.shape[1])
        self._held, self._dropped = held[:, spent:], self._dropped + spent
        return (starts + length / 2) / self._rate, spectra


def _less(samples: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """(samples, antennas) less `offset` (antennas, 1), as contiguous (antennas, samples) in single precision."""
    return np.subtract(samples.T, offset, order="C", dtype=np.complex64 if samples.dtype.kind == "c" else np.float32)


def _transformed(samples: np.ndarray, starts: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Floats (antennas, starts, columns): segments of contiguous (antennas, samples), as floats, times `matrix`."""
    length, columns = matrix.shape
    products = np.empty((len(samples), len(starts), columns), np.float32)
    if not len(starts):
        return products
    # Every segment, as a view. sliding_window_view would take half as long as a short take's transform.
    shape, strides = (len(samples), starts[-1] + 1, length), (*samples.strides, products.itemsize)
    segments = np.ndarray(shape, np.float32, samples, 0, strides)
    rows = min(max(ONE_THREAD // matrix.size, 30), len(starts))
    depth = max(ONE_THREAD // (rows * columns), 64)
    for first in range(0, len(starts), rows):
        part, total = segments[:, starts[first : first + rows]], products[:, first : first + rows]
        np.matmul(part[..., :depth], matrix[:depth], out=total)
        for done in range(depth, length, depth):
            total += part[..., done : done + depth] @ matrix[done : done + depth]
    return products


class Resuming:
    """An `Stft` on the clock of the chunks. It starts afresh after a gap, so that no segment spans one.

    A fast signal is first condensed, in blocks so short that the taper and the band's waves are smooth across them.
    """

    def __init__(self, signal: Radar, *, band: float, bins: int, segment: float, hop: float) -> None:
        self._signal, self._block = signal, int(signal.rate // min(max(2 * band, 50 / segment), MAX_BLOCK_RATE))
        self._condenser = condenser(self._block, signal.iq) if self._block >= 2 * NODES else None
        rate = signal.rate if self._condenser is None else signal.rate * NODES / self._block
        self._fresh = partial(Stft, rate, band=band, bins=bins, segment=segment, hop=hop)
        self._origin, self._samples = -np.inf, 0

    def push(self, chunk: Chunk) -> tuple[np.ndarray, np.ndarray]:
        samples = chunk.data
        if self._signal.is_gap(self._origin + self._samples / self._signal.rate, chunk.time):
            self._stft, self._origin, self._samples, self._spare = self._fresh(), chunk.time, 0, samples[:0]
        if not self._samples:
            self._offset = samples[:1].T.copy()  # Condensed, a constant would become a faint tone.
        self._samples += len(samples)
        if self._condenser is not None:
            samples = self._condensed(samples, self._condenser)
        times, spectra = self._stft.push(samples)
        return times + self._origin, spectra

    def _condensed(self, samples: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        """The whole blocks that `samples` complete."""
        samples = np.concatenate([self._spare, samples]) if len(self._spare) else samples
        whole = len(samples) // self._block * self._block
        self._spare = samples[whole:].copy()
        blocks = _less(samples[:whole], self._offset)
        condensed = _transformed(blocks, np.arange(0, whole, self._block), matrix)
        return condensed.view(blocks.dtype).reshape(len(blocks), -1).T
