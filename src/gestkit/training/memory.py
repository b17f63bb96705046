"""A few codes of each label, which stand in for the training takes when a compact network is adapted."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np
import torch
from torch import Tensor

from gestkit.networks.temporal import Compact
from gestkit.training.windows import Lessons, Windows
from gestkit.types import IDLE

KEPT = 24
"""Of each label. Idle is more varied, and keeps three times as many."""


@dataclass(frozen=True)
class Memory:
    codes: Tensor
    """(windows, frames, width): what the stem gives."""
    targets: Tensor
    """As `Windows` numbers them."""

    @classmethod
    @torch.no_grad()
    def of(cls, network: Compact, windows: Iterable[tuple[np.ndarray, int, int]]) -> Self:
        codes, targets, rows = [], [], iter(windows)
        while batch := list(islice(rows, 32)):
            codes.append(network.eval().stem(torch.from_numpy(np.stack([row[0] for row in batch]))))
            targets += [row[1] for row in batch]
        return cls(torch.cat(codes), torch.tensor(targets))

    @classmethod
    def sampled(cls, network: Compact, windows: Windows) -> Self:
        """Varied windows of every label."""
        rng, keys = np.random.default_rng(windows.seed), list[tuple[int, int]]()
        for target in np.unique(windows.targets):
            indices = rng.permutation(np.flatnonzero(windows.targets == target))
            keys += enumerate(np.resize(indices, KEPT * (3 if target == windows.idle_target else 1)).tolist())
        return cls.of(network, map(windows.__getitem__, keys))

    def thinned(self, seed: int) -> "Memory":
        """Half as many of each label as training keeps."""
        order = torch.randperm(len(self.targets), generator=torch.Generator().manual_seed(seed))
        rows = torch.cat([order[self.targets[order] == target][: KEPT // 2] for target in self.targets.unique()])
        return Memory(self.codes[rows], self.targets[rows])

    def __add__(self, other: "Memory") -> "Memory":
        return Memory(torch.cat([self.codes, other.codes]), torch.cat([self.targets, other.targets]))

    def packed(self) -> dict[str, Tensor]:
        """In 8 bits, as tensors to store with the weights."""
        scale = self.codes.abs().amax((0, 1)).clamp(min=1e-6) / 127
        return {
            "memory.codes": (self.codes / scale).round().char(),
            "memory.scale": scale,
            "memory.targets": self.targets,
        }

    @classmethod
    def taken_from(cls, tensors: dict[str, Tensor]) -> Self | None:
        """The memory that was packed among `tensors`, which keep only the weights."""
        if "memory.codes" not in tensors:
            return None
        return cls(tensors.pop("memory.codes") * tensors.pop("memory.scale"), tensors.pop("memory.targets"))


class Rehearsal(Lessons):
    """Old codes and new ones, with every class as often as any other. Half of a class that has both is new."""

    def __init__(self, old: Memory, new: Memory, branch: str, classes: list[str], rejects: bool, seed: int) -> None:
        self.branch, self.classes, self.rejects, self.seed = branch, classes, rejects, seed
        self._groups = [
            [codes for memory in (old, new) if len(codes := memory.codes[memory.targets == target])]
            for target in range(len(classes) + 1)
        ]
        self._targets = [target for target, groups in enumerate(self._groups) if groups]
        if (idle := [*classes, IDLE].index(IDLE)) in self._targets:
            self._targets += [idle] * 2  # It is more varied than a gesture.

    def __len__(self) -> int:
        return 2048

    def __getitem__(self, key: tuple[int, int]) -> tuple[Tensor, int, int]:
        rng, target = np.random.default_rng([self.seed, *key]), self._targets[key[1] % len(self._targets)]
        codes = self._groups[target][rng.integers(len(self._groups[target]))]
        return codes[rng.integers(len(codes))], target, key[1]
