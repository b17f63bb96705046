"""How each network is trained: the papers' recipes, and ours."""

from typing import Literal

import numpy as np
from pydantic import Field

from gestkit.errors import ModelError
from gestkit.types import Settings

RECIPES = ("default", "paper")


class Recipe(Settings):
    epochs: int = Field(ge=1)
    batch: int = Field(ge=1)
    learning_rate: float = Field(gt=0)
    weight_decay: float = Field(ge=0)
    schedule: Literal["one-cycle", "constant", "steps"] = "one-cycle"
    """`steps` divides the rate by ten at a half and at three quarters of the run."""
    label_smoothing: float = Field(0.1, ge=0, lt=1)
    augmentation: float = Field(1.0, ge=0, le=2)
    """How strongly takes are varied. 0 is not at all."""
    clip_gradient: float | None = Field(None, gt=0)
    frozen_stages: int = Field(0, ge=0)
    precision: Literal["32-true", "bf16-mixed"] = "32-true"

    def rate(self, progress: float) -> float:
        """The learning rate's factor when the fraction `progress` of the run is done."""
        if self.schedule == "one-cycle":
            return float(np.interp(progress, [0, 0.15, 1], [0.04, 1, 0]))
        return 0.1 ** ((progress >= 0.5) + (progress >= 0.75)) if self.schedule == "steps" else 1.0


def choose(name: str, network: str, takes: int) -> Recipe:
    """The recipe `name` for `takes` training takes."""
    if name not in RECIPES:
        raise ModelError(name, "there is no such recipe", f"Choose from {', '.join(RECIPES)}")
    if name == "paper":
        return Recipe(
            epochs=100,
            batch=64,
            learning_rate=1e-3,
            weight_decay=1e-4,
            schedule="constant",
            label_smoothing=0,
            augmentation=0,
        )
    # Small sets need many passes to make enough steps, and large ones few.
    epochs = int(np.clip(2000 / takes**0.5, 15, 400))
    return Recipe(epochs=epochs, batch=32, learning_rate=3e-3, weight_decay=0.05)
