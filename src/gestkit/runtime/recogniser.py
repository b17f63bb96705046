"""One branch at work: features to probabilities."""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce

import numpy as np

from gestkit.frontends import FrontEnd
from gestkit.runtime.archive import ENCODER, HEAD
from gestkit.runtime.graph import Graph
from gestkit.types import IDLE, Features

Encoded = dict[float, np.ndarray]
"""The encoder's output for each frame that it has seen, by the frame's time."""
BLIND = 1e-6
"""The say of a branch that sees nothing, which counts only if no other does."""


class Recogniser:
    def __init__(
        self,
        frontend: FrontEnd,
        classes: Sequence[str],
        rejects: bool,
        graphs: Mapping[str, bytes],
        threads: int | None = None,
        weight: float = 1.0,
        name: object = "the model",
        device: str = "cpu",
    ) -> None:
        self.frontend, self.classes, self.rejects, self.weight = frontend, list(classes), rejects, weight
        self.head = Graph(graphs[HEAD], threads, name=name, width=len(classes), device=device)
        self.encoder = Graph(graphs[ENCODER], threads, name=name, device=device) if ENCODER in graphs else None

    def logits(self, take: Features, labels: Sequence[str], encoded: Encoded | None = None) -> np.ndarray:
        """The logit of each of `labels`. Frames are encoded only if `encoded` lacks them, and are then added to it."""
        if self.encoder is None:
            window = self.frontend.window(take)
        else:
            encoded = {} if encoded is None else encoded
            rows, _ = self.frontend.rows(take, self.frontend.span(take))
            if new := [row for row in dict.fromkeys(rows.tolist()) if take.times[row] not in encoded]:
                frames = self.frontend.finish(take.frames[new], np.zeros(len(new), bool))
                encoded.update(zip(take.times[new], self.encoder(frames), strict=True))
            window = np.stack([encoded[time] for time in take.times[rows]])
        logits = dict(zip(self.classes, self.head(window[None])[0].tolist(), strict=True))
        logits.setdefault(IDLE, 0.0 if self.rejects else -np.inf)
        return np.array([logits[label] for label in labels])

    def vote(
        self, take: Features, labels: Sequence[str], encoded: Encoded | None = None, temperature: float = 1.0
    ) -> np.ndarray:
        """How likely each of `labels` is, given that the take is one of them, times this branch's say in it."""
        return softmax(self.logits(take, labels, encoded) / temperature) * self.say(take)

    def say(self, take: Features) -> float:
        return self.weight if self.frontend.sees(take) else BLIND


def late_fusion(votes: Iterable[np.ndarray]) -> np.ndarray:
    """The branches' joint answer: the mean of their probabilities, weighted by their say."""
    total = reduce(np.add, votes)
    return total / total.sum()


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)
