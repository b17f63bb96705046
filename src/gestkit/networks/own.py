"""A user's own module as a network. A model file keeps its graph and its weights, and none of its code."""

import copy
import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress

import torch
from torch import Tensor, nn

from gestkit.errors import ModelError
from gestkit.networks.base import Network, unit

Own = nn.Module | Callable[[tuple[int, ...], int], nn.Module]
"""A module, or what makes one from a window's shape and the number of classes."""


class Head(nn.Module):
    """Gives `module` floats, whatever the front end gives."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, windows: Tensor) -> Tensor:
        return self.module(unit(windows))


def name_of(own: Own) -> str:
    """For people to read. Nothing is ever looked up by it."""
    return f"own {getattr(own, '__name__', type(own).__name__)}"


def identity(own: Own) -> str:
    """A hash that changes when `own` is edited, so that what it learnt before is not taken up again."""
    parts = [name_of(own)]
    with suppress(OSError, TypeError):
        parts.append(inspect.getsource(own if inspect.isclass(own) or inspect.isfunction(own) else type(own)))
    if isinstance(own, nn.Module):
        parts.append(repr(own))
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def build(own: Own, shape: tuple[int, ...], classes: int) -> Network:
    """`own` for windows of `shape`, tried once. A module that is given ready-made is copied, not changed."""
    remedy = f"Give a torch.nn.Module from windows (batch, {', '.join(map(str, shape))}) to logits (batch, {classes})"
    try:
        module = copy.deepcopy(own) if isinstance(own, nn.Module) else own(shape, classes)
        network = module if isinstance(module, Network) else Network.of(Head(module))
        with torch.no_grad():
            found = tuple(network.eval()(torch.zeros(2, *shape)).shape)
    except Exception as error:  # The user's code may raise anything.
        raise ModelError(name_of(own), f"it does not run ({type(error).__name__}: {error})", remedy) from error
    if found != (2, classes):
        raise ModelError(name_of(own), f"it gives {found} for a batch of 2", remedy)
    if not any(weight.requires_grad for weight in network.parameters()):
        raise ModelError(name_of(own), "it has no weights to train", remedy)
    network.is_own = True
    return network.train()
