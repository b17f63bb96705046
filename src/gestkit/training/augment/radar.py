"""Variations of radar takes, from the physics."""

from collections.abc import Iterable

import cv2
import numpy as np

from gestkit.frontends import FrontEnd
from gestkit.frontends.base import active
from gestkit.frontends.radar import RadarFrontEnd
from gestkit.training.augment.dice import Augmenter, Dice
from gestkit.types import Features


class RadarAugmenter(Augmenter):
    """Speed, reach, timing, cropping, noise level and the hand's bearing."""

    frontend: RadarFrontEnd

    def __init__(self, frontend: RadarFrontEnd, sample: Iterable[Features]) -> None:
        super().__init__(frontend, sample)
        power = np.random.default_rng(0).exponential(size=(8 * frontend.frames, frontend.bins, frontend.antennas))
        self.noise = 10 * np.log10(np.atleast_3d(cv2.blur(power.astype(np.float32), (1, 3))))

    def __call__(self, take: Features, dice: Dice) -> np.ndarray:
        frontend, rng, antennas = self.frontend, dice.rng, self.frontend.antennas
        start, end = active(take)
        before, after = rng.choice([0.04, 0.15, np.inf], 2)
        if len(tight := take.between(start - before, end + after)) >= frontend.shortest:
            take = tight
        speed = dice.factor(1.3)
        frames, outside = frontend.sample(take, dice.span(frontend.span(take), speed, 0.1))

        for plane in range(antennas, frames.shape[2]):
            turned = frames[..., plane] + dice.offset(0.1)
            frames[..., plane] = turned - 2 * np.rint(turned / 2)
        if rng.random() < 0.3:
            noise = self.noise[rng.integers(7 * len(frames)) :][: len(frames)]
            floor = frames[..., 0].max() - frontend.dynamic_range * rng.uniform(0.7, 1.1)
            for antenna in range(antennas):
                frames[..., antenna] = np.maximum(frames[..., antenna], noise[..., antenna] + floor)
            outside &= rng.random() < 0.5
        image = frontend.finish(frames, outside)
        contrast = np.float32(dice.factor(1.4))
        for antenna in range(antennas):  # A plane at a time, since NumPy is slow along a short last axis.
            image[..., antenna] **= contrast
        # The same path travelled faster has a proportionally higher Doppler shift.
        return _stretch_bins(image, speed * dice.factor(1.2), 0)


class SpectrogramAugmenter(Augmenter):
    """Timing, Doppler scale, contrast and dropouts. Each plane also slides along its rows as it does in the data."""

    def __init__(self, frontend: FrontEnd, sample: Iterable[Features]) -> None:
        super().__init__(frontend, sample)
        profiles = np.array([np.median(take.frames, axis=0) for take in sample])
        self.slides = np.minimum(profiles.argmax(1).std(0), profiles.shape[1] / 12)

    def __call__(self, take: Features, dice: Dice) -> np.ndarray:
        planes, rng = list[np.ndarray](), dice.rng
        for plane, slide in zip(np.moveaxis(take.frames, -1, 0), self.slides, strict=True):
            plane = cv2.pow(np.ascontiguousarray(plane) + 1e-6, dice.factor(1.6)) * dice.factor(1.4)
            # The first plane is Doppler, which a gesture needs. Angles are lost whenever the echo fades.
            chance, longest = (0.5, 0.4) if planes else (0.25, 0.14)
            if rng.random() < chance:
                plane[rng.integers(len(plane)) :][: round(len(plane) * rng.uniform(0.05, longest))] = 0
            planes.append(_stretch_bins(np.minimum(plane, 1), dice.factor(1.45), dice.offset(slide)))
        pace = np.interp(take.times, np.linspace(0, 1, 5), [dice.factor(1.8) for _ in range(5)]).cumsum()
        varied = Features((pace - pace[0]) / (pace[-1] - pace[0]), np.concatenate(planes, axis=-1), take.motion)
        return self.frontend.window(varied, dice.span(self.frontend.span(take), dice.factor(1.4), 0.16))


def _stretch_bins(image: np.ndarray, scale: float, shift: float) -> np.ndarray:
    """(frames, bins[, planes]) stretched about the middle bin and shifted, as (frames, bins, planes)."""
    frames, bins = image.shape[:2]
    matrix = np.array([[scale, 0, bins // 2 * (1 - scale) + shift], [0, 1, 0]])
    groups = np.split(np.atleast_3d(image), range(4, np.atleast_3d(image).shape[2], 4), axis=2)  # OpenCV's limit
    return np.dstack(
        [cv2.warpAffine(group, matrix, (bins, frames), borderMode=cv2.BORDER_REPLICATE) for group in groups]
    )
