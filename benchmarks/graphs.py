"""A stored model's network in PyTorch and as a plain ONNX export, to compare gestkit's graphs with."""

from pathlib import Path

import numpy as np
import safetensors.torch
import torch

from gestkit import datasets, networks
from gestkit.datasets import examples
from gestkit.frontends import FrontEnd
from gestkit.networks.base import Network
from gestkit.runtime import archive
from gestkit.runtime.graph import Graph
from gestkit.training.export import to_onnx
from gestkit.training.machine import quiet
from gestkit.training.memory import Memory
from gestkit.types import spread


def windows(data: Path, frontend: FrontEnd, limit: int = 10**9) -> tuple[list[np.ndarray], list[str]]:
    """The windows and labels of up to `limit` takes in `data`."""
    read = examples.read(spread(datasets.load(data), limit), {"": frontend})
    pairs = [(frontend.window(example.features[""]), example.label) for example in read if not example.pause]
    return [window for window, _ in pairs], [label for _, label in pairs]


def network_of(model: Path, shape: tuple[int, ...]) -> Network:
    """The first branch of `model`, for windows of `shape`."""
    content = archive.read(model)
    name, branch = next(iter(content.card.branches.items()))
    network = networks.build(branch.network, shape, len(branch.classes), branch.options)
    tensors = safetensors.torch.load(content.parts[name][archive.WEIGHTS])
    Memory.taken_from(tensors)
    network.load_state_dict(tensors)
    return network.eval().requires_grad_(False)


def plain_onnx(network: Network, window: np.ndarray, threads: int) -> Graph:
    with quiet():
        return Graph(to_onnx(network, torch.from_numpy(window)[None]), threads)
