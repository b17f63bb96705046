"""A long recording that repeats its gesture, cut into takes and pauses."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gestkit.frontends.base import Span
from gestkit.frontends.video import VideoFrontEnd
from gestkit.types import Features

MIN_CONTRAST = 6.0
"""In dB. Motion and pauses that differ by less cannot be told apart."""
MAX_RISE = 6
"""In dB, of the threshold inside a motion that is too long."""
MARGIN = 0.2
"""Seconds kept on each side of a take, for its faint start and end."""
MIN_PAUSE = 0.3
MAX_HOLD = 1.5
"""Seconds of a held pose that its take keeps."""


@dataclass(frozen=True)
class Cut:
    takes: list[Span]
    pauses: list[Span]
    odd: list[Span]
    """Motion far slighter or longer than the rest, such as a twitch or the hand arriving."""


def cut(recording: Features) -> Cut:
    """Takes are the bursts of motion that resemble each other. With no clear bursts, there are none."""
    times, level = recording.times, _level(recording)
    threshold = _threshold(level)
    if threshold is None:
        return Cut([], [], [])
    starts, ends, _ = _motions(times, level - threshold, lull=0)
    # A lull much shorter than the usual pause lies inside a gesture, as between the two halves of a double tap.
    gaps = np.append(starts, times[-1]) - np.insert(ends, 0, times[0])
    lull = np.clip(0.3 * _weighted_median(gaps, gaps), 0.25, 0.8)
    starts, ends, strengths = _motions(times, level - threshold, lull)
    weakest = 0.2 * _weighted_median(strengths, strengths)
    longest = 2.2 * np.median((ends - starts)[strengths > weakest])

    # Fidgeting can draw a gesture out, or join it to the next, and a higher threshold frees it. The first and the last
    # motion get no such chance, as they may be the hand arriving and leaving.
    for _ in range(MAX_RISE):
        for start, end in zip(starts[1:-1], ends[1:-1], strict=True):
            if end - start > longest:
                level[(start <= times) & (times <= end)] -= 1
        starts, ends, strengths = _motions(times, level - threshold, lull)
    usual = (strengths > weakest) & (ends - starts <= longest)

    between = np.concatenate([times[:1], (ends[:-1] + starts[1:]) / 2, times[-1:]])
    starts, ends = np.maximum(starts - MARGIN, between[:-1]), np.minimum(ends + MARGIN, between[1:])
    bursts = np.column_stack([starts, ends])
    pauses = np.column_stack([np.insert(ends, 0, times[0]), np.append(starts, times[-1])])
    groups = bursts[usual], pauses[pauses[:, 1] - pauses[:, 0] >= MIN_PAUSE], bursts[~usual]
    return Cut(*([(start, end) for start, end in group.tolist()] for group in groups))


def with_holds(found: Cut, video: Features, frontend: VideoFrontEnd) -> Cut:
    """If pauses alternate between two looks, the first is rest and the other a held pose, which belongs to its take.

    Each take is then the motion into a hold, and the hold. The motions back to rest are left out.
    """
    middles = np.searchsorted(video.times, np.reshape(found.pauses, (-1, 2)).mean(1))
    if len(middles) < 4:
        return found
    looks = frontend.looks(video.frames[middles])
    to_next, to_next_but_one = (np.median(np.abs(looks[step:] - looks[:-step]).mean(1)) for step in (1, 2))
    if to_next < 1.5 * to_next_but_one + 0.5:
        return found
    is_held = np.abs(looks - looks[0]).mean(1) > np.abs(looks - looks[1]).mean(1)
    rests = [pause for pause, held in zip(found.pauses, is_held, strict=True) if not held]
    steps = zip(pairwise(found.pauses), pairwise(is_held), strict=True)
    takes = [(rest[1], min(hold[1], hold[0] + MAX_HOLD)) for (rest, hold), held in steps if held == (False, True)]
    return Cut(takes, rests, [])


def pieces(recording: Features, seconds: float) -> list[Span]:
    """The whole recording in equal pieces of about `seconds`."""
    first, last = recording.times[0], recording.times[-1]
    edges = np.linspace(first, last, max(round((last - first) / seconds), 1) + 1).tolist()
    return list(pairwise(edges))


def _motions(times: np.ndarray, excess: np.ndarray, lull: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The start, end and strength of each stretch where `excess` is positive but for lulls of up to `lull` seconds."""
    edges = np.flatnonzero(np.diff(excess > 0, prepend=False, append=False)).reshape(-1, 2)
    starts, ends = times[edges[:, 0]], times[edges[:, 1] - 1]
    apart = starts[1:] - ends[:-1] > lull
    first, last = np.insert(apart, 0, True), np.append(apart, True)
    return starts[first], ends[last], np.add.reduceat(np.maximum(excess, 0), edges[first, 0])


def _level(recording: Features) -> np.ndarray:
    """Motion in dB, smoothed over 70 ms, down to 50 dB below the loud parts."""
    width = max(round(0.07 / np.median(np.diff(recording.times))), 1)
    energy = np.convolve(recording.motion, np.ones(width) / width, "same")
    return 10 * np.log10(np.maximum(energy, 1e-5 * np.quantile(energy, 0.99) + 1e-300))


def _threshold(level: np.ndarray) -> float | None:
    """Midway between the means of the quiet and the loud frames (Ridler and Calvard's method)."""
    quiet, loud = np.quantile(level, [0.1, 0.995])
    for _ in range(10):
        if loud - quiet < MIN_CONTRAST:
            return None
        moving = level > (quiet + loud) / 2
        quiet, loud = level[~moving].mean(), level[moving].mean()
    return (quiet + loud) / 2


def _weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    return float(np.quantile(values, 0.5, weights=weights + 1e-9, method="inverted_cdf"))
