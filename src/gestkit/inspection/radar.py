"""Faults that show in a radar's spectrum: hum, I/Q imbalance, and no motion."""

from collections.abc import Iterator

import numpy as np

from gestkit.frontends.radar import SLOWEST_MOTION
from gestkit.inspection.doppler import Doppler
from gestkit.inspection.levels import LevelCheck
from gestkit.inspection.problem import Problem
from gestkit.types import Chunk, Radar

BINS, SEGMENT = 255, 0.064
"""An odd number of bins gives each frequency its mirror."""
MAINS = 50, 60, 100, 120
HUM_PROMINENCE, HUM_DEPTH = 12.0, 25.0
"""In dB. Hum stands this far over its neighbours, and matters unless it is that far under the strongest motion."""
MAX_MIRROR = 0.25
"""The correlation with its mirror image that 2.2 dB or 14 degrees between I and Q give a signal."""
LEAST_CHANGE = 7.0
"""In dB, of a frequency's mean power over its geometric mean. Steady noise has 2.5."""
LEAST_PEAK = 16.0
"""In dB, of a frequency's highest power over its geometric mean. A day of steady noise has 15."""
ENOUGH = 1.5
"""Seconds. In less, a gesture itself can pass for hum or imbalance."""
TINY = 1e-70


class RadarCheck:
    def __init__(self, signal: Radar) -> None:
        self._signal, self._levels = signal, LevelCheck(signal)
        self._motion = _Spectrum(Doppler(signal, bins=BINS, segment=SEGMENT, hop=SEGMENT / 2))
        # The pauses between bursts leave too little of a cycle to see hum in.
        self._slow = None if signal.bursts else _Spectrum(Doppler(signal, bins=141, segment=0.5, hop=0.25, band=282))
        self._mirror = np.zeros((2, signal.antennas, BINS // 2), complex)

    def push(self, chunk: Chunk) -> None:
        self._levels.push(chunk)
        spectra = self._motion.push(chunk)
        if self._slow:
            self._slow.push(chunk)
        above, below = spectra[..., BINS // 2 + 1 :], spectra[..., BINS // 2 - 1 :: -1]
        power = (np.abs(above) ** 2 + np.abs(below) ** 2) / 2
        # By amplitude, so that the moment when the hand is nearest does not decide alone.
        weights = 1 / np.sqrt(power + TINY)
        self._mirror += [(above * below * weights).sum(1), (power * weights).sum(1)]

    def problems(self) -> Iterator[Problem]:
        yield from self._levels.problems()
        if self._levels.is_dead.all() or self._motion.count < 8:
            return
        is_long = self._motion.count * SEGMENT / 2 >= ENOUGH
        if hum := self._hum() if is_long else []:
            remedy = "Use a battery or a quieter supply, shorter shielded leads, and keep away from fluorescent lamps"
            yield Problem("hum", f"it has mains hum at {' and '.join(map(str, hum))} Hz", remedy)
        if not self._moves():
            yield Problem("still", "there is no motion", "Move nearer or raise the gain, unless this is idle")
        elif is_long and self._signal.iq and not self._signal.fmcw and not self._levels.is_dead.any():
            yield from self._imbalance(hum)

    def _hum(self) -> list[int]:
        if not self._slow or self._slow.count < 3:
            return []
        frequencies, steady = np.abs(self._slow.doppler.frequencies), self._slow.steady
        found = []
        for mains in MAINS:
            away = np.abs(frequencies - mains)
            if mains + 9 < frequencies.max():
                line, around = steady[away < 1.5].max(), np.median(steady[(away > 5) & (away < 9)])
                found += [mains] * bool(line > max(around + HUM_PROMINENCE, self._motion.peak.max() - HUM_DEPTH))
        return found

    def _moves(self) -> bool:
        motion = self._motion
        changes = _decibels(motion.total / motion.count) - motion.steady > LEAST_CHANGE
        is_one_sided = self._signal.has_direction and (motion.steady - motion.steady[::-1]).max() > LEAST_PEAK
        return bool(is_one_sided or (changes | (motion.peak - motion.steady > LEAST_PEAK)).any())

    def _imbalance(self, hum: list[int]) -> Iterator[Problem]:
        """Unequal I and Q put a copy of each echo at the opposite frequency, in step with it."""
        frequencies = self._motion.doppler.frequencies[BINS // 2 + 1 :]
        used = frequencies > 2 * SLOWEST_MOTION
        for mains in hum:
            used &= np.abs(frequencies - mains) > 2 / SEGMENT
        together, power = self._mirror[..., used].sum(-1)
        for antenna, mirror in enumerate(together / (power + TINY), 1):
            if abs(mirror) > MAX_MIRROR:
                real = np.clip(mirror.real, -0.999, 0.999)
                gain = 10 * np.log10((1 + real) / (1 - real))
                phase = np.degrees(np.arcsin(np.clip(mirror.imag / np.sqrt(1 - real**2), -1, 1)))
                cause = (
                    f"antenna {antenna} has an I/Q imbalance, which mixes towards and away: "
                    f"I is {gain:+.1f} dB from Q, and they are {abs(phase):.0f} degrees off square"
                )
                yield Problem("imbalance", cause, "Match the two channels' gain and filters, and check --channels")


class _Spectrum:
    """Running totals of the power at each frequency, over all antennas."""

    def __init__(self, doppler: Doppler) -> None:
        self.doppler, self.count = doppler, 0
        self.total, self._levels = np.zeros((2, len(doppler.frequencies)))
        self.peak = np.full(len(doppler.frequencies), -np.inf)

    def push(self, chunk: Chunk) -> np.ndarray:
        _, spectra = self.doppler.push(chunk)
        power = (np.abs(spectra) ** 2).sum(0) * (np.abs(self.doppler.frequencies) > SLOWEST_MOTION)
        levels = _decibels(power := power[power.any(1)])
        self.count += len(power)
        self.total += power.sum(0)
        self._levels += levels.sum(0)
        self.peak = np.maximum(self.peak, levels.max(0, initial=-np.inf))
        return spectra

    @property
    def steady(self) -> np.ndarray:
        """The mean level in dB, which a passing gesture hardly moves."""
        return self._levels / self.count


def _decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power + TINY)
