"""How each network is trained: the papers' recipes, and ours."""

from typing import Literal

import numpy as np
import torch
from pydantic import Field

from gestkit.errors import ModelError
from gestkit.frontends import AnyFrontEnd
from gestkit.frontends.camera import CameraFrontEnd
from gestkit.frontends.radar import RadarFrontEnd
from gestkit.frontends.spectrogram import SpectrogramFrontEnd
from gestkit.types import Settings

CPU_PIXELS = 900e6
"""How many pixels the default camera recipe trains on with a CPU. Two cores take about 22 minutes."""
COMPACT = {
    "radar": (1000, 1.0, 0.5),
    "spectrogram": (900, 1.5, 0),
    "hand": (1000, 1.25, 0.1),
    "landmarks": (700, 1.0, 0.1),
}
"""By front end: epochs times the root of the takes, the augmentation's strength, and outliers for each take."""


class Recipe(Settings):
    name: Literal["default", "paper"] = "default"
    epochs: int = Field(ge=1)
    batch: int = Field(ge=1)
    learning_rate: float = Field(gt=0)
    muon_rate: float = Field(default=0.0, ge=0)
    """The rate of the head's small matrices under Muon. With 0 they take AdamW like the rest."""
    encoder_rate: float | None = Field(default=None, gt=0)
    weight_decay: float = Field(ge=0)
    schedule: Literal["one-cycle", "constant", "steps"] = "one-cycle"
    """`steps` divides the rate by ten at a half and at three quarters of the run."""
    label_smoothing: float = Field(default=0.1, ge=0, lt=1)
    augmentation: float = Field(default=1.0, ge=0, le=2)
    """How strongly takes are varied. 0 is not at all."""
    outliers: float = Field(default=0.0, ge=0, le=4)
    """Made-up motions that count as idle, for each take."""
    finish: float = Field(default=0.0, ge=0, le=4)
    """After validation, this share of the epochs again, with the held-out takes too."""
    clip_gradient: float | None = Field(default=None, gt=0)
    frozen_stages: int = Field(default=0, ge=0)
    precision: Literal["32-true", "bf16-mixed"] = "32-true"

    def rate(self, progress: float) -> float:
        """The learning rate's factor when the fraction `progress` of the run is done."""
        if self.schedule == "one-cycle":
            return float(np.interp(progress, [0, 0.15, 1], [0.04, 1, 0]))
        return 0.1 ** ((progress >= 0.5) + (progress >= 0.75)) if self.schedule == "steps" else 1.0


_PAPER = Recipe(name="paper", epochs=100, batch=64, learning_rate=1e-3, weight_decay=1e-4, label_smoothing=0)
RADAR_PAPER = _PAPER.changed({"schedule": "constant", "augmentation": 0})
CAMERA_PAPER = _PAPER.changed({"schedule": "steps", "batch": 8, "learning_rate": 1e-4, "clip_gradient": 1})


def check_seed(seed: int) -> None:
    if not 0 <= seed < 2**32:
        raise ModelError("seed", f"{seed} is out of range", f"Give a number from 0 to {2**32 - 1}")


def sized(name: str, frontend: AnyFrontEnd, device: str) -> AnyFrontEnd:
    """`frontend` with the frame size and count of the recipe `name` on `device`."""
    if not isinstance(frontend, CameraFrontEnd) or (name, device) == ("default", "cpu"):
        return frontend
    if name == "default":
        return frontend.changed({"frames": 24, "size": [2 * side for side in frontend.size]})
    # The paper's crops: 256 x 192 of NVGesture's 320 x 240, and 200 x 200 of Briareo's 224.
    size, keep = ((192, 256), 0.8) if frontend.source_width >= 320 else ((200, 200), 200 / 224)
    return frontend.changed({"frames": 40, "size": size, "keep": keep, "follow": None, "max_rate": 30})


def compact_sized(frontend: AnyFrontEnd) -> AnyFrontEnd:
    """`frontend` with the window of its compact network."""
    if isinstance(frontend, RadarFrontEnd):
        # The taper spreads a resting hand over nearly 2 / segment hertz, which reaches the bins beside zero.
        slowest = max(frontend.slowest, round(1.8 / frontend.segment, 1))
        return frontend.changed({"frames": 64, "bins": 48, "hop": 0.02, "slowest": slowest})
    return frontend.changed({"frames": 64, "bins": 64}) if isinstance(frontend, SpectrogramFrontEnd) else frontend


def compact(frontend: AnyFrontEnd, takes: int) -> Recipe:
    """The recipe of the compact networks. Ten times the takes get about three times the steps."""
    effort, augmentation, outliers = COMPACT[frontend.kind]
    if frontend.kind == "radar":  # Else the outliers hem a few takes in, and the next repetition counts as idle.
        augmentation *= round(float(np.interp(takes, [50, 200], [2, 1])), 2)
    return Recipe(
        epochs=int(np.clip(effort / takes**0.5, 8, 200)),
        batch=32 if takes > 500 else 16,
        learning_rate=2e-3,
        muon_rate=7e-3,
        weight_decay=0.05,
        augmentation=augmentation,
        outliers=outliers,
        finish=0.6,
    )


def options(name: str, frontend: AnyFrontEnd) -> dict[str, object]:
    """The network options that the recipe `name` changes. A short run learns too little under the paper's dropout."""
    return {"dropout": 0.1, "backbone_dropout": 0} if name == "default" and isinstance(frontend, CameraFrontEnd) else {}


def choose(name: str, frontend: AnyFrontEnd, takes: int, device: str) -> Recipe:
    """The recipe `name` for `takes` training takes. Small sets need many passes to make enough steps."""
    if not isinstance(frontend, CameraFrontEnd):
        ours = Recipe(
            epochs=int(np.clip(1800 / takes**0.5, 15, 300)),
            batch=32,
            learning_rate=2e-3,
            muon_rate=8e-3,
            augmentation=0.8,
            weight_decay=0.05,
            outliers=0.5 if isinstance(frontend, RadarFrontEnd) else 0,
        )
        return RADAR_PAPER if name == "paper" else ours
    affordable = CPU_PIXELS / (takes * frontend.frames * np.prod(frontend.size)) if device == "cpu" else np.inf
    ours = Recipe(
        epochs=int(np.clip(affordable, 2, 20 if device == "cpu" else 40)),
        batch=8,
        learning_rate=3e-4,
        encoder_rate=1e-3,
        weight_decay=0.05,
        outliers=0.08,
        clip_gradient=2,
        frozen_stages=2 if device == "cpu" else 0,
        precision="bf16-mixed" if _is_fast_in_bfloat16(device) else "32-true",
    )
    return CAMERA_PAPER if name == "paper" else ours


def _is_fast_in_bfloat16(device: str) -> bool:
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device == "cpu" and torch.cpu._is_avx512_bf16_supported()
