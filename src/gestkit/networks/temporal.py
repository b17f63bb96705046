"""What the compact networks share: a gated temporal mixer over one code for each frame."""

from typing import Annotated, cast

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from gestkit.networks.base import Network
from gestkit.types import Settings

Width = Annotated[int, Field(ge=4, le=1024, multiple_of=2)]
"""Even, as half of it gates the other half."""
Depth = Annotated[int, Field(ge=1, le=8)]


class Options(Settings):
    width: Width = 64
    depth: Depth = 3
    dropout: float = Field(default=0.1, ge=0, lt=1)


def convolution(
    channels: int, filters: int, kernel: int | tuple[int, int] = 3, stride: int | tuple[int, int] = 2, groups: int = 1
) -> nn.Sequential:
    rows, columns = (kernel, kernel) if isinstance(kernel, int) else kernel
    conv = nn.Conv2d(channels, filters, kernel, stride, (rows // 2, columns // 2), groups=groups, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(filters), nn.ReLU(inplace=True))


def dense(features: int, width: int) -> nn.Sequential:
    """For (frames, features)."""
    return nn.Sequential(nn.Linear(features, width, bias=False), nn.BatchNorm1d(width), nn.ReLU(inplace=True))


class Block(nn.Module):
    """Each frame with the two that lie `reach` before and after it, through a gate as in GestFormer."""

    def __init__(self, width: int, reach: int, dropout: float) -> None:
        super().__init__()
        self.reach, self.norm, self.dropout = reach, nn.LayerNorm(width), nn.Dropout1d(dropout)
        self.mix, self.merge = nn.Linear(3 * width, width), nn.Linear(width // 2, width)

    def forward(self, codes: Tensor) -> Tensor:
        here, frames = self.norm(codes), codes.shape[1]
        padded = functional.pad(here, (0, 0, self.reach, self.reach))
        value, gate = self.mix(torch.cat([padded[:, :frames], here, padded[:, -frames:]], -1)).chunk(2, -1)
        return codes + self.dropout(self.merge(value * functional.silu(gate)).mT).mT


class Temporal(nn.Module):
    """Codes (batch, frames, width) to logits."""

    ramp: Tensor

    def __init__(self, frames: int, classes: int, options: Options) -> None:
        super().__init__()
        self.blocks = nn.Sequential(*(Block(options.width, 2**i, options.dropout) for i in range(options.depth)))
        self.norm, self.dropout = nn.LayerNorm(options.width), nn.Dropout(2 * options.dropout)
        self.classifier = nn.Linear(3 * options.width, classes)
        self.register_buffer("ramp", torch.linspace(-2, 2, frames)[:, None], persistent=False)

    def forward(self, codes: Tensor) -> Tensor:
        codes = self.norm(self.blocks(codes)).relu()
        # The ramp says whether a thing came early or late, however far it is from the rest.
        pooled = torch.cat([codes.mean(1), codes.amax(1), (codes * self.ramp).mean(1)], -1)
        return self.classifier(self.dropout(pooled))

    @torch.no_grad()
    def grow(self, places: list[int], classes: int) -> None:
        """Have `classes` outputs, of which the present ones move to `places`."""
        known, self.classifier = self.classifier, nn.Linear(self.classifier.in_features, classes)
        self.classifier.weight[places], self.classifier.bias[places] = known.weight, known.bias


class Compact(Network):
    """A `stem` from windows to codes (batch, frames, width), and the temporal mixer. Adapting trains only the mixer."""

    head: nn.Sequential

    def __init__(self, stem: nn.Module, frames: int, classes: int, options: Options) -> None:
        super().__init__()
        self.encoder, self.head = None, nn.Sequential(stem, Temporal(frames, classes, options))

    @property
    def stem(self) -> nn.Module:
        return self.head[0]

    @property
    def mixer(self) -> Temporal:
        return cast(Temporal, self.head[1])

    def on_codes(self) -> Network:
        """The mixer alone, with the same weights."""
        return Network.of(self.mixer)
