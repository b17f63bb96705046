"""Motions that are no gesture, made up from the takes, so that a model can reject what it was never shown."""

from collections.abc import Callable

import cv2
import numpy as np

from gestkit.frontends import FrontEnd
from gestkit.frontends.base import active
from gestkit.frontends.camera import CameraFrontEnd
from gestkit.frontends.radar import RadarFrontEnd
from gestkit.frontends.video import VideoFrontEnd
from gestkit.types import Features

Draw = Callable[[], Features]
"""Gives a random training take."""
MIN_UNSTEADINESS = 0.45
"""The share of a coarse spectrogram that changes over time. Strokes have about 0.6, and oscillations 0.35."""


def outlier(frontend: FrontEnd, draw: Draw, rng: np.random.Generator) -> Features:
    """Some come out like a real gesture by chance. They are too few and too varied to outvote its takes."""
    if isinstance(frontend, RadarFrontEnd):
        kinds = _bend, _bend, _bend, _collage, _collage, _loop, _fragment, _traces, _traces
        frames = kinds[rng.integers(len(kinds))](frontend, draw, rng)
        motion = (10 ** ((frames[..., 0] - frames[..., 0].max()) / 10)) @ frontend.moving
        return Features(np.arange(len(frames)) * frontend.hop, frames, motion)
    assert isinstance(frontend, VideoFrontEnd)
    frames = (_freeze, _pass, _pass, _wander)[rng.integers(4)](frontend, draw(), rng)
    return Features(np.linspace(0, frontend.seconds or 1, len(frames)), frames, np.ones(len(frames)))


def _motion(frontend: RadarFrontEnd, draw: Draw, rng: np.random.Generator) -> np.ndarray:
    """The frames in which some take moves, with its peak at 0 dB.

    Not a steady gesture such as a wiggle: however that is cut or bent, it is still the same gesture.
    """
    for _ in range(4):
        start, end = active(take := draw())
        frames = take.between(start - 0.03, end + 0.03).frames.copy()
        for antenna in range(frontend.antennas):
            frames[..., antenna] -= frames[..., antenna].max()
        outline = cv2.resize(10 ** (frames[..., 0] / 20), (12, 8), interpolation=cv2.INTER_AREA)
        if np.linalg.norm(outline - outline.mean(0)) > MIN_UNSTEADINESS * np.linalg.norm(outline):
            return frames
    return _traces(frontend, draw, rng)


def _piece(frames: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    length = max(round(share * len(frames)), 4)
    return frames[rng.integers(max(len(frames) - length, 0) + 1) :][:length]


def _faster(frames: np.ndarray, speed: float) -> np.ndarray:
    return frames[np.linspace(0, len(frames) - 1, max(round(len(frames) / speed), 4)).round().astype(int)]


def _collage(frontend: RadarFrontEnd, draw: Draw, rng: np.random.Generator) -> np.ndarray:
    """Scraps of several gestures, some backwards and some with towards and away swapped."""
    pieces = []
    for _ in range(rng.integers(2, 6)):
        piece = _piece(_motion(frontend, draw, rng), rng.uniform(0.15, 0.55), rng)[:: rng.choice([-1, 1])]
        pieces.append(np.roll(piece[:, ::-1], 1, axis=1) if rng.random() < 0.5 else piece)
    return _faster(np.concatenate(pieces), 1.5 ** rng.uniform(-1, 1))


def _bend(frontend: RadarFrontEnd, draw: Draw, rng: np.random.Generator) -> np.ndarray:
    """A real hand's echo on another course: its speed scaled, and in places turned round, by a wandering factor."""
    frames = _faster(_piece(_motion(frontend, draw, rng), rng.uniform(0.5, 1.3), rng), 1.6 ** rng.uniform(-1, 1))
    knots = rng.uniform(0.15, 1.2, rng.integers(3, 8)) * rng.uniform(0.3, 1)
    knots[rng.permutation(len(knots))[: rng.integers(len(knots) // 2, len(knots))]] *= -1
    factor = np.interp(np.linspace(0, len(knots) - 1, len(frames)), np.arange(len(knots)), knots)[:, None]
    middle = frontend.bins // 2
    bins = np.rint((np.arange(frontend.bins) - middle) / np.copysign(np.maximum(np.abs(factor), 0.1), factor)) + middle
    # What would come from beyond the band is noise, as its outermost bins mostly are.
    bins = np.where((bins >= 0) & (bins < frontend.bins), bins, rng.integers(-4, 4, bins.shape)).astype(int)
    return frames[np.arange(len(frames))[:, None], bins]


def _loop(frontend: RadarFrontEnd, draw: Draw, rng: np.random.Generator) -> np.ndarray:
    """A gesture, or part of one, over and over."""
    piece = _piece(_motion(frontend, draw, rng), rng.uniform(0.3, 1), rng)
    return _faster(np.concatenate([piece] * rng.integers(3, 8)), rng.uniform(1, 2.5))


def _fragment(frontend: RadarFrontEnd, draw: Draw, rng: np.random.Generator) -> np.ndarray:
    """One stroke, as of a hand that arrives or leaves."""
    return _faster(_piece(_motion(frontend, draw, rng), rng.uniform(0.1, 0.35), rng), rng.uniform(0.3, 1.2))


def _traces(frontend: RadarFrontEnd, draw: Draw, rng: np.random.Generator) -> np.ndarray:
    """Echoes whose speed and strength wander at random, over noise: fidgeting, passers-by and interference."""
    length, bins = round((frontend.seconds or 1) * rng.uniform(0.15, 1.2) / frontend.hop) + 4, frontend.bins
    axis = np.linspace(-1, 1, bins, endpoint=False)

    def wander(size: float) -> np.ndarray:
        knots = rng.normal(0, size, (2 + round(length * frontend.hop * rng.uniform(1, 12)), 1))
        return cv2.resize(knots, (1, length), interpolation=cv2.INTER_CUBIC)

    power = 10 ** (-frontend.dynamic_range * rng.uniform(0.6, 1.2) / 10) + np.zeros((length, bins))
    for _ in range(rng.integers(1, 4)):
        reach, width = 10 ** rng.uniform(-1.7, -0.3), 10 ** rng.uniform(-1.7, -0.3)
        speed = wander(reach) + rng.normal(0, reach / 2)
        shape = 1 / (1 + ((axis - speed) / width) ** 2) ** rng.uniform(1, 4)
        power = power + shape * 10 ** (wander(rng.uniform(1, 7)) / 10 - rng.uniform(0, 1))
    power[:, bins // 2] *= 0.05  # The front end removes what does not move.
    speckle = cv2.blur(rng.exponential(size=power.shape), rng.integers([1, 2], [3, 6]).tolist())
    angles = [np.broadcast_to(wander(0.3) + rng.normal(0, 0.2), power.shape)] * (frontend.antennas - 1)
    return np.stack([*[10 * np.log10(power * speckle)] * frontend.antennas, *angles], axis=-1, dtype=np.float32)


def _freeze(frontend: VideoFrontEnd, take: Features, rng: np.random.Generator) -> np.ndarray:
    """A hand that rests where a gesture only passes through, or nothing at all."""
    frames = take.frames[[rng.choice(np.argsort(take.motion)[-max(len(take) // 8, 1) :])] * 3]
    return frontend.empty(frames) if rng.random() < 0.3 else frontend.still(frames)


def _pass(frontend: VideoFrontEnd, take: Features, rng: np.random.Generator) -> np.ndarray:
    """A hand that comes into view and rests, or leaves."""
    if type(frontend) is not CameraFrontEnd:  # The others follow the hand, so it is there from one frame to the next.
        rest = frontend.still(take.frames[[rng.choice([0, -1])] * rng.integers(2, 10)])
        return np.concatenate([frontend.empty(rest[: rng.integers(1, 6)]), rest])[:: rng.choice([-1, 1])]
    frame, (rows, columns) = take.frames[rng.choice([0, -1, int(rng.integers(len(take)))])], frontend.image_size
    heading, frames = np.exp(2j * np.pi * rng.random()) * max(rows, columns), []
    for away in np.clip(np.linspace(rng.uniform(1, 1.6), -rng.uniform(0, 0.6), frontend.frames), 0, None):
        matrix = np.array([[1, 0, away * heading.real], [0, 1, away * heading.imag]])
        frames.append(np.atleast_3d(cv2.warpAffine(frame, matrix, (columns, rows), borderValue=(frontend.blank,) * 3)))
    return np.stack(frames)[:: rng.choice([-1, 1])]


def _wander(frontend: VideoFrontEnd, take: Features, rng: np.random.Generator) -> np.ndarray:
    """A hand that dithers: a random walk back and forth through a take."""
    steps = rng.normal(0, len(take) * rng.uniform(0.05, 0.25), frontend.frames)
    return take.frames[
        np.abs((rng.integers(len(take)) + steps.cumsum()) % (2 * len(take) - 2) - len(take) + 1).astype(int)
    ]
