"""Radar samples to a spectrogram for each antenna, and angle maps."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Literal, Self

import numpy as np
from pydantic import Field

from gestkit.errors import RecordingError
from gestkit.frontends.base import FrontEnd, Push, active
from gestkit.frontends.range_doppler import RangeDoppler
from gestkit.frontends.reach import doppler_reach, range_reach
from gestkit.frontends.stft import Resuming, doppler_bins
from gestkit.progress import log
from gestkit.types import Bursts, Chunk, Features, Radar, Signal, Source

MIN_BAND, MAX_BAND = 300.0, 4000.0
"""In Hz. The widest holds a hand at 4 m/s in front of a 77 GHz radar."""
SLOWEST_MOTION = 20.0
"""In Hz. A resting hand and drifting clutter lie below it."""
MIN_BURST = 4
"""Samples in a burst, and in a chirp. Fewer give no spectrum."""
IN_CACHE = 256
"""Frames worked on at a time."""
ARCTAN = np.array([-0.0117212, 0.05265332, -0.11643287, 0.19354346, -0.33262347, 0.99997726], np.float32) / np.pi
"""Hastings's odd polynomial for arctan from -1 to 1, highest power first."""
DECIBELS, TINY = np.float32(10 / np.log(10)), np.finfo(np.float32).tiny


class RadarFrontEnd(FrontEnd):
    """A frame is (bins, planes): each antenna's power in dB, then each further antenna's phase difference over pi."""

    kind: Literal["radar"] = "radar"
    frames: int = Field(default=180, ge=2, le=4096)
    sample_rate: float = Field(gt=0)
    """The training recordings' rate, assumed for arrays that come without one."""
    antennas: int = Field(ge=1)
    iq: bool
    band: float = Field(gt=0)
    """The span of the Doppler bins in Hz, which is the rate after decimation."""
    bins: int = Field(default=60, ge=2, le=1024)
    segment: float = Field(gt=0, le=1)
    hop: float = Field(default=0.01, ge=0.001)
    dynamic_range: float = Field(default=40.0, gt=0)
    """The window shows this many dB below its strongest echo."""
    slowest: float = Field(default=SLOWEST_MOTION, ge=0)
    """The Doppler shift in Hz from which an echo counts as motion."""
    bursts: Bursts | None = None
    """How the training recordings were framed, which is how a stream expects its arrays."""
    farthest: float | None = Field(default=None, gt=0)
    """Metres. An FMCW radar's echoes from further away are ignored."""

    @classmethod
    def fit(cls, sources: Sequence[Source], signal: Radar) -> Self:
        """Settings whose band holds the motion in `sources`, which are all like `signal` but for their rate."""
        for source in sources:
            _check_bursts(source.name, source.signal)
        farthest = (
            round(1.25 * float(np.quantile(list(map(range_reach, sources)), 0.9)), 2) + 0.1 if signal.fmcw else None
        )
        needed = 2.4 * np.quantile([doppler_reach(source, MAX_BAND, farthest) for source in sources], 0.9)
        band = min(float(np.clip(50 * np.ceil(needed / 50), MIN_BAND, MAX_BAND)), signal.rate)
        segment = min(cls.model_fields["bins"].default / band, 0.1)
        return cls(
            sample_rate=signal.rate,
            antennas=signal.antennas,
            iq=signal.iq,
            band=band,
            segment=segment,
            bursts=signal.bursts,
            farthest=farthest,
        )

    def tuned(self, takes: Iterable[Features]) -> Self:
        """A window that holds nearly every gesture, and shows levels down to the noise."""
        rows = [(*active(take), take.frames[..., 0].max() - np.median(take.frames[..., 0])) for take in takes]
        starts, ends, above_noise = np.transpose(rows)
        seconds = round(max(1.3 * np.quantile(ends - starts, 0.95), 0.5), 2)
        return self.changed({"seconds": seconds, "dynamic_range": np.clip(np.median(above_noise).round(), 20, 40)})

    @property
    def signal(self) -> Radar:
        return Radar(self.sample_rate, self.antennas, self.iq, self.bursts)

    @property
    def moving(self) -> np.ndarray:
        """(bins,): 1 for those that count as motion."""
        return (np.abs(doppler_bins(self.band, self.bins)) > self.slowest).astype(np.float32)

    @property
    def takes(self) -> str:
        return str(self.signal)

    def accepts(self, signal: Signal) -> bool:
        return isinstance(signal, Radar) and (signal.antennas, signal.has_direction) == (
            self.antennas,
            self.signal.has_direction,
        )

    def start(self, signal: Signal) -> Push:
        assert isinstance(signal, Radar)
        _check_bursts("the radar", signal)
        if max(ratio := self._heard(signal) / self._heard(self.signal), 1 / ratio) > 2:
            _warn_of_blur(round(1e3 * self._heard(signal)), round(1e3 * self._heard(self.signal)))
        stft = (
            RangeDoppler(
                signal, band=self.band, bins=self.bins, segment=self.segment, hop=self.hop, farthest=self.farthest
            )
            if signal.bursts
            else Resuming(signal, band=self.band, bins=self.bins, segment=self.segment, hop=self.hop)
        )
        moving = self.moving

        def push(chunk: Chunk) -> Features:
            times, spectra = stft.push(chunk)
            frames = np.empty((len(times), self.bins, 2 * self.antennas - 1), np.float32)
            motion = np.empty(len(times), np.float32)
            for first in range(0, len(times), IN_CACHE):
                rows = slice(first, first + IN_CACHE)
                part = spectra[:, rows]
                power = np.square(np.abs(part))
                motion[rows] = (power @ moving).sum(0)
                planes = [*(DECIBELS * np.log(power + TINY))]  # NumPy vectorises log on more processors than log10.
                planes += (half_turns(part[0] * other.conj()) for other in part[1:])
                _interleave(planes, frames[rows])
            return Features(times, frames, motion)

        return push

    def _heard(self, signal: Radar) -> float:
        """The seconds that each spectrum is made from."""
        return min(self.segment, signal.bursts.length / signal.rate) if signal.bursts else self.segment

    def check_source(self, source: Source) -> None:
        _check_bursts(source.name, source.signal)
        super().check_source(source)

    def check_features(self, name: str, features: Features) -> None:
        if not features.motion.any():
            raise RecordingError(name, "is silent: its samples never change", "Check the sensor and record again")

    def finish(self, frames: np.ndarray, outside: np.ndarray) -> np.ndarray:
        """The paper's image, from 0 to 1. Levels are relative to each antenna's peak, so gain drops out."""
        planes = frames.transpose(2, 0, 1).copy()
        level, angle = planes[: self.antennas], planes[self.antennas :]
        level -= level.max(axis=(1, 2), keepdims=True) - self.dynamic_range
        level[:, outside] = 0
        np.maximum(level / self.dynamic_range, 0, out=level)
        if len(angle):
            # Phase is noise where there is no echo, so it fades to boresight (0.5) with the weaker antenna's level.
            angle[:] = 0.5 + angle * np.minimum(np.minimum(level[0], level[1:]), 0.5)
        return _interleave(planes, np.empty_like(frames, order="C"))

    def reverse(self, frames: np.ndarray) -> np.ndarray:
        return np.roll(frames[::-1, ::-1], 1 - self.bins % 2, axis=1)


def half_turns(values: np.ndarray) -> np.ndarray:
    """np.angle over pi, to within 1e-6. Without AVX-512, np.angle takes five times as long, and half the front end."""
    across, up = np.abs(values.real) + TINY, np.abs(values.imag)
    slope = (up - across) / (up + across)  # The tangent from the first quadrant's diagonal.
    square, series = slope * slope, ARCTAN[0]
    for coefficient in ARCTAN[1:]:
        series = series * square + coefficient
    return np.copysign(0.5 - np.copysign(0.25 - series * slope, values.real), values.imag)


def _interleave(planes: Iterable[np.ndarray], frames: np.ndarray) -> np.ndarray:
    """`frames`, filled a plane at a time, which is several times faster than a transpose."""
    for index, plane in enumerate(planes):
        frames[..., index] = plane
    return frames


@cache
def _warn_of_blur(given: int, trained: int) -> None:
    log.warning(
        f"This radar gives spectra of {given} ms, and the model learnt from {trained} ms, so it may miss gestures. "
        "Train on recordings in this format"
    )


def _check_bursts(name: str, signal: Signal) -> None:
    if isinstance(signal, Radar) and (bursts := signal.bursts):
        if bursts.length < MIN_BURST:
            cause = f"has only {bursts.length} chirps or sweeps in each frame, too few to measure speed"
            raise RecordingError(name, cause, "Record with 16 or more")
        if signal.fmcw and bursts.points < MIN_BURST:
            cause = f"has only {bursts.points} samples in each chirp, too few to measure range"
            raise RecordingError(name, cause, "Record with 32 or more")
