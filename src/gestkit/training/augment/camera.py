"""Variations of video, for GestFormer."""

import cv2
import numpy as np

from gestkit.frontends.base import active
from gestkit.frontends.camera import CameraFrontEnd
from gestkit.training.augment.dice import Augmenter, Dice
from gestkit.types import Features


class CameraAugmenter(Augmenter):
    """One scale, rotation and crop for the whole clip. Beyond the paper's recipe, also timing and light."""

    frontend: CameraFrontEnd

    def __call__(self, take: Features, dice: Dice) -> np.ndarray:
        frontend, span = self.frontend, self.frontend.span(take)
        if dice.beyond_paper:
            if frontend.seconds is None and dice.rng.random() < 0.3:  # As a stream would cut it.
                start, end = active(take)
                span = max(start - 0.15, span[0]), min(end + 0.15, span[1])
            span = dice.span(span, dice.factor(1.15), 0.08)
        frames, _ = frontend.sample(take, span)

        (height, width), (rows, columns) = frontend.size, frontend.image_size
        matrix = cv2.getRotationMatrix2D((columns / 2, rows / 2), dice.offset(15), dice.factor(1.2))
        for axis, (side, full) in enumerate([(width, columns), (height, rows)]):
            matrix[axis, 2] += dice.offset(max((full - side) / 2, 0.06 * side)) - (full - side) / 2
        blank = (frontend.blank,) * 3
        window = np.stack(
            [np.atleast_3d(cv2.warpAffine(f, matrix, (width, height), borderValue=blank)) for f in frames]
        )
        if dice.beyond_paper and not frontend.blank:
            gains = dice.factor(1.15 if frontend.origin == "depth" else 1.4) * np.array(
                [dice.factor(1.08) for _ in frames[0, 0, 0]]
            )
            window = np.minimum(window * gains.astype(np.float32), 255).astype(np.uint8)
        return window
