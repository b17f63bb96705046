"""A frozen backbone's features, computed once, and lessons made of them."""

from collections.abc import Sequence
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock

from gestkit.datasets.examples import Example
from gestkit.files import atomic
from gestkit.networks.backbone import Backbone
from gestkit.progress import track
from gestkit.training.branch import Plan
from gestkit.training.windows import Lessons

VALUES = 1 << 19
"""About so many go through a network at once, whatever the size of a window."""


def batch_size(shape: tuple[int, ...], most: int = 64) -> int:
    return int(np.clip(VALUES // prod(shape), 1, most))


def backbone_of(plan: Plan, shape: tuple[int, ...]) -> Backbone:
    """With random weights, which are the same in every run."""
    options: Any = plan.options
    torch.manual_seed(0)
    return Backbone(options.backbone, shape[-3:]).eval()


@torch.no_grad()
def encoded(plan: Plan, examples: Sequence[Example], path: Path, device: str) -> np.ndarray:
    """(examples, frames, features), from `path` if they are there. A radar's image is one frame."""
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            options: Any = plan.options
            first = plan.frontend.window(examples[0].features[plan.name])
            backbone, size, codes = backbone_of(plan, first.shape), batch_size(first.shape), []
            if options.pretrained or plan.weights:
                backbone.load_pretrained(plan.weights)
            backbone.to(device)
            for start in track(range(0, len(examples), size), f"Encoding {plan.name}"):
                windows = np.stack([plan.frontend.window(e.features[plan.name]) for e in examples[start:][:size]])
                frames = torch.from_numpy(windows.reshape(-1, *first.shape[-3:])).to(device)
                codes.append(backbone(frames).unflatten(0, (len(windows), -1)).cpu().numpy())
            with atomic(path) as file:
                np.save(file, np.concatenate(codes))
    return np.load(path)


def standardised(codes: np.ndarray, train: Sequence[int], components: int | None) -> np.ndarray:
    """With the mean and deviation of the takes `train`, and reduced to so many of their principal components."""
    frames = codes[train].reshape(-1, codes.shape[2])
    mean, deviation = frames.mean(0), np.sqrt(frames.var(0) + 1e-5)
    codes, frames = (codes - mean) / deviation, (frames - mean) / deviation
    if components is None or components >= codes.shape[2]:
        return codes
    variances, axes = (part[..., -components:] for part in np.linalg.eigh(frames.T @ frames / len(frames)))
    # Turned at random, so that they are alike in size and in no order, as a backbone's own features are.
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(components, components)))[0]
    return codes @ (axes @ turn / np.sqrt(variances.mean() + 1e-5)).astype(np.float32)


class Codes(Lessons):
    def __init__(self, codes: np.ndarray, targets: Sequence[int], plan: Plan, classes: list[str]) -> None:
        self.codes, self.targets = codes, targets
        self.branch, self.classes, self.rejects, self.seed = plan.name, classes, False, plan.seed

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, key: tuple[int, int]) -> tuple[np.ndarray, int, int]:
        return self.codes[key[1]], self.targets[key[1]], key[1]
