"""A 24 GHz continuous-wave radar at the origin, with one transmitter and two receivers."""

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from gestkit.simulator.hand import DIGITS, ELBOW, WRIST, Motion
from gestkit.types import Settings

RADAR_RATE = 2000
WAVELENGTH = 299_792_458 / 24e9

_RECEIVERS_X = (WAVELENGTH / 4, -WAVELENGTH / 4)
ANTENNAS = len(_RECEIVERS_X)

# Each joint is a scatterer, and the wrist and knuckles stand for the palm. The scale keeps the largest hand at its
# nearest below the full scale of 1.
_STRENGTHS = np.empty(DIGITS.max() + 1)
_STRENGTHS[[ELBOW, WRIST]] = 0.002
_STRENGTHS[DIGITS] = 0.0012, 0.0006, 0.0005, 0.0005


class Impairments(Settings):
    """What a real receiver adds to the echo. Amplitudes are fractions of full scale."""

    noise: float = Field(default=0.0005, ge=0)
    """The RMS amplitude of complex thermal noise."""
    clutter: float = Field(default=0.05, ge=0)
    """The amplitude of the constant echo from the room, whose phase is random at each receiver."""
    gain_error: float = 0.03
    """How much stronger Q is than I, as a fraction."""
    phase_error: float = 0.03
    """How far Q is from quadrature, in radians."""


_TYPICAL = Impairments()


def echo(positions: ArrayLike, strengths: ArrayLike) -> np.ndarray:
    """The ideal baseband signal, complex64 (samples, 2), of point scatterers.

    `positions` is (samples, scatterers, 3) in metres, and `strengths`, (scatterers,), each one's amplitude at 1 m.
    An approaching target has the positive Doppler shift 2v / WAVELENGTH. A target at an angle theta from boresight
    towards +x gives angle(X1 * conj(X2)) = pi * sin(theta).
    """
    x, y, z = np.moveaxis(np.asarray(positions, np.float32), -1, 0)
    off_axis = y * y + z * z
    outward = np.sqrt(x * x + off_axis)
    signal = np.empty((len(x), ANTENNAS), np.complex64)
    for channel, receiver in zip(signal.T, _RECEIVERS_X, strict=True):
        back = np.sqrt((x - receiver) ** 2 + off_axis)
        phase = (outward + back) * (-2 * np.pi / WAVELENGTH)
        amplitude = np.asarray(strengths, np.float32) / (outward * back)
        # NumPy vectorises the real cosine and sine, but not the complex exponential.
        channel.real = np.einsum("ij,ij->i", amplitude, np.cos(phase))
        channel.imag = np.einsum("ij,ij->i", amplitude, np.sin(phase))
    return signal


def hand_echo(motion: Motion, *, rate: float = RADAR_RATE) -> np.ndarray:
    """The ideal echo of `motion`, `rate` samples a second from time zero."""
    return echo(motion.joints(rate), _STRENGTHS * motion.person.size)


def impair(
    signal: np.ndarray, rng: np.random.Generator, impairments: Impairments = _TYPICAL, *, room: np.ndarray | None = None
) -> np.ndarray:
    """`signal`, (samples, antennas), with clutter, noise and then I/Q imbalance: complex64 of the same shape.

    `room` is the clutter's phase at each antenna, in turns. Without it, the room is a new one.
    """
    clutter = impairments.clutter * np.exp(2j * np.pi * (rng.random(signal.shape[1]) if room is None else room))
    noise = rng.normal(0, impairments.noise / np.sqrt(2), (*signal.shape, 2)).view(complex)[..., 0]
    received = signal + clutter + noise
    received.imag = (1 + impairments.gain_error) * (received * np.exp(1j * impairments.phase_error)).imag
    return received.astype(np.complex64)


def record_radar(
    motion: Motion, rng: np.random.Generator, *, rate: float = RADAR_RATE, impairments: Impairments = _TYPICAL
) -> np.ndarray:
    """What the radar receives from `motion`: complex64 (samples, 2), `rate` samples a second from time zero."""
    return impair(hand_echo(motion, rate=rate), rng, impairments)
