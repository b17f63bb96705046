"""How much say landmarks and pixels each get in a model that has both."""

from collections.abc import Mapping, Sequence

import numpy as np

from gestkit.runtime.recogniser import late_fusion

WEIGHTS = np.array([0.02, 0.25, 0.5, 1, 2, 4, 50])
"""Of each other branch, with 1 for landmarks. At the ends, one side only answers when the other sees nothing."""
UNVALIDATED = 0.25


def weigh(names: Sequence[str], votes: Sequence[Mapping[str, np.ndarray]], truth: Sequence[int]) -> dict[str, float]:
    """The weights, with 1 for the largest, under which the held-out takes' `votes` come nearest to the `truth`."""
    if "landmarks" not in names or len(names) == 1:
        return dict.fromkeys(names, 1.0)

    def weights(other: float) -> dict[str, float]:
        return {name: (1 if name == "landmarks" else other) / max(other, 1) for name in names}

    def brier(other: float) -> float:
        fused = np.array([late_fusion(weights(other)[name] * vote for name, vote in take.items()) for take in votes])
        return float(((fused - np.eye(fused.shape[1])[truth]) ** 2).sum())

    return weights(min(WEIGHTS.tolist(), key=brier) if votes else UNVALIDATED)
