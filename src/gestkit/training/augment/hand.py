"""Variations of a followed hand: its views, its landmarks and its path."""

from collections.abc import Iterable

import cv2
import numpy as np

from gestkit.frontends.hand import HandFrontEnd
from gestkit.frontends.landmarks import LandmarksFrontEnd
from gestkit.frontends.travel import travel
from gestkit.training.augment.dice import Augmenter, Dice
from gestkit.types import Features


class HandAugmenter(Augmenter):
    """Timing, the camera's place, the hand's size and steadiness, the path's shape, light, and what else is in view."""

    frontend: HandFrontEnd

    def __init__(self, frontend: HandFrontEnd, sample: Iterable[Features]) -> None:
        super().__init__(frontend, sample)
        middle = (np.array(frontend.size[::-1], np.float32) - 1) / 2
        self.grid = np.moveaxis(np.indices(frontend.size, np.float32)[::-1], 0, -1) - middle

    def __call__(self, take: Features, dice: Dice) -> np.ndarray:
        frontend, rng = self.frontend, dice.rng
        times = dice.moments(take, frontend.frames)
        views, path, found = frontend.at(take, times)
        turn = dice.turn(0.2, 0.3)
        views = self._warp(views, turn[:2, :2].T * [dice.factor(1.1), dice.factor(1.1)] * dice.factor(1.25), dice)

        levels = np.arange(256, dtype=np.float32)[:, None] - frontend.neutral
        gains = [dice.factor(1.25 if frontend.is_metric else 1.6), dice.factor(1.6)] * 2
        # Surroundings and stillness differ from room to room, so no gesture may rest on them alone.
        shown = np.repeat(rng.random(2) > [0.05, 0.4], 2) & (
            rng.random(4) > [0 if frontend.is_metric else 0.4, 0.1] * 2
        )
        table = np.clip(levels * gains * shown + frontend.neutral, 0, 255).astype(np.uint8)
        views = cv2.LUT(views, table[None]).reshape(len(times), *frontend.size, -1)
        return frontend.pack(views, travel(times * dice.factor(1.4), dice.path(path @ turn.T), found))

    def _warp(self, views: np.ndarray, matrix: np.ndarray, dice: Dice) -> np.ndarray:
        """All frames in one call, stacked as one tall image."""
        count, rows, columns, planes = views.shape
        shifts = np.array([dice.offset(2), dice.offset(2)]) + dice.rng.normal(0, 0.5 * dice.strength, (count, 2))
        centres = (shifts + np.array([columns - 1, rows - 1]) / 2).astype(np.float32)
        x, y = np.moveaxis(self.grid @ matrix.T.astype(np.float32), -1, 0)
        x, y = x + centres[:, 0, None, None], np.clip(y + centres[:, 1, None, None], 0, rows - 1)
        y += (rows * np.arange(count, dtype=np.float32))[:, None, None]
        x, y, tall = x.reshape(-1, x.shape[2]), y.reshape(-1, y.shape[2]), views.reshape(-1, columns, planes)
        return cv2.remap(tall, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


class LandmarksAugmenter(Augmenter):
    """Timing, the hand's bearing, proportions and path, the tracker's jitter, and moments when it is lost."""

    frontend: LandmarksFrontEnd

    def __call__(self, take: Features, dice: Dice) -> np.ndarray:
        rng, times = dice.rng, dice.moments(take, self.frontend.frames)
        points, there = self.frontend.at(take, times)
        points = points.reshape(*points.shape[:3], 2, 3)
        middle = points.mean(2, keepdims=True)
        size = np.linalg.norm(points - middle, axis=-1, keepdims=True).mean(2, keepdims=True)
        build, jitter = rng.normal(0, 0.07, (len(points), 1, 21, 1, 3)), rng.normal(0, 0.03, (*points.shape[:3], 1, 3))
        shape = (points - middle + size * (build + jitter) * dice.strength) * [dice.factor(1.15) for _ in range(3)]
        unit = 4 * np.median(size[..., 0, 0], axis=1)[..., None] + 1e-6
        paths = np.stack([dice.path(path) for path in middle[:, :, 0, 0] / unit]) * unit
        points = shape @ dice.turn(0.45, 0.45).T + (paths @ dice.turn(0, 0.3).T)[:, :, None, None]
        if rng.random() < 0.3:
            there[rng.integers(len(there)), rng.integers(len(times)) :][: rng.integers(len(times) // 3 + 1)] = False
        return self.frontend.measure(times * dice.factor(1.5), points.reshape(*points.shape[:3], 6), there)
