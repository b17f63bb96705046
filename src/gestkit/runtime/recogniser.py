"""One branch at work: features to probabilities."""

from collections.abc import Mapping, Sequence

import numpy as np

from gestkit.frontends import FrontEnd
from gestkit.runtime.archive import ENCODER, HEAD
from gestkit.runtime.graph import Graph
from gestkit.types import Features


class Recogniser:
    def __init__(
        self, frontend: FrontEnd, classes: Sequence[str], graphs: Mapping[str, bytes], threads: int | None = None
    ) -> None:
        self.frontend, self.classes = frontend, list(classes)
        self.graphs = {name: Graph(graph, threads) for name, graph in graphs.items()}

    def probabilities(self, take: Features, labels: Sequence[str]) -> np.ndarray:
        """How likely each of `labels` is, given that the take is one of them. One never trained on gets zero."""
        logits = dict(zip(self.classes, logits_of(self.graphs, self.frontend.window(take)).tolist(), strict=True))
        return softmax(np.array([logits.get(label, -np.inf) for label in labels]))


def logits_of(graphs: Mapping[str, Graph], window: np.ndarray) -> np.ndarray:
    """One window (frames, ...) to (classes,)."""
    return graphs[HEAD]((graphs[ENCODER](window) if ENCODER in graphs else window)[None])[0]


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)
