"""AdamW, with Muon for the small matrices of a network trained from scratch."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from gestkit.networks.base import Network
from gestkit.training.recipes import Recipe

MAX_MUON_WEIGHTS = 70_000
"""Orthogonalising a larger matrix at every step costs a CPU more than it gains."""


class MuonAdamW(torch.optim.AdamW):
    """Groups marked `muon` step along their orthogonalised momentum (Jordan et al., 2024).

    PyTorch's own Muon takes no convolutions, and works in bfloat16, which is slow on most CPUs.
    """

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups:
                for weight in group["params"] if group.get("muon") else []:
                    if weight.grad is None:
                        continue
                    momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                    self.state[weight].setdefault("step", torch.zeros(()))  # AdamW looks for it in a checkpoint.
                    momentum.lerp_(weight.grad, 0.1)
                    direction = _orthogonal(weight.grad.lerp(momentum, 0.9).flatten(1))
                    # This scale gives the step AdamW's usual size, whatever the matrix's shape.
                    size = 0.2 * max(direction.shape) ** 0.5 * group["lr"]
                    weight.mul_(1 - group["lr"] * group["weight_decay"]).sub_(
                        direction.reshape(weight.shape), alpha=size
                    )
                    weight.grad = None  # AdamW then leaves it alone.
        super().step()
        return loss


def _orthogonal(matrix: Tensor) -> Tensor:
    """`matrix` with its singular values all near 1, by five Newton-Schulz steps."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix


def optimiser_for(network: Network, recipe: Recipe) -> torch.optim.Optimizer:
    layers = [
        module for module in network.head.modules() if isinstance(module, nn.Linear | nn.Conv2d | nn.ConvTranspose2d)
    ]
    # The last layer is the classifier, which does better with AdamW.
    small = [layer.weight for layer in layers[:-1] if recipe.muon_rate and layer.weight.numel() < MAX_MUON_WEIGHTS]
    head = [weight for weight in network.head.parameters() if not any(weight is other for other in small)]
    encoder = [weight for weight in network.encoder.parameters() if weight.requires_grad] if network.encoder else []
    groups: list[dict[str, Any]] = [
        {"params": head},
        {"params": small, "lr": recipe.muon_rate, "muon": True},
        {"params": encoder, "lr": recipe.encoder_rate or recipe.learning_rate},
    ]
    used = [group for group in groups if group["params"]]
    return MuonAdamW(used, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True)
