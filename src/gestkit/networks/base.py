"""What every architecture shares."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn


class Network(nn.Module):
    """A per-frame `encoder`, which may be absent, and a `head` over a window of frames.

    Frames are channels-last: float32 from 0 to 1, or uint8.
    """

    encoder: nn.Module | None
    head: nn.Module
    is_own = False
    """Whether it is a user's, which may have weights that it does not use."""

    @staticmethod
    def of(head: nn.Module) -> "Network":
        """A network that is all head."""
        network = Network()
        network.encoder, network.head = None, head
        return network

    @staticmethod
    def after_backbone(frames: int, features: int, classes: int, options: Any) -> nn.Module:
        """For a network with a pretrained backbone, the rest of it: (batch, frames, features) to logits."""
        raise NotImplementedError

    @property
    def size(self) -> int:
        """Its parameters, frozen ones too."""
        return sum(parameter.numel() for parameter in self.parameters())

    def forward(self, windows: Tensor) -> Tensor:
        """(batch, frames, ..., channels) to logits (batch, classes)."""
        if self.encoder is None:
            return self.head(windows)
        return self.head(self.encoder(windows.flatten(0, 1)).unflatten(0, windows.shape[:2]))

    def load_pretrained(self, weights: str | Path | None = None) -> None:
        """Load the published weights that training starts from, if there are any."""

    def freeze(self, stages: int) -> None:
        """Stop training the first `stages` stages of a pretrained encoder."""

    def head_for_export(self) -> nn.Module:
        """The head in evaluation mode, or a faster equal of it, for one window at a time."""
        return self.head


def unit(frames: Tensor) -> Tensor:
    """Frames as floats from 0 to 1."""
    return frames.float() / 255 if frames.dtype == torch.uint8 else frames
