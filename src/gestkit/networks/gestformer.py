"""GestFormer: Garg, Ghosh and Pradhan, "Multiscale Wavelet Pooling Transformer Network for Dynamic Hand Gesture
Recognition" (2024). Equation, figure and table numbers are the paper's.

Every block maps (batch, frames, width) to the same shape.
"""

from pathlib import Path
from typing import Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional as F

from gestkit.errors import ModelError
from gestkit.networks.backbone import Backbone
from gestkit.networks.base import Network
from gestkit.networks.wavelet import Wavelet
from gestkit.types import Settings


class Options(Settings):
    """The architecture. The defaults are the paper's."""

    backbone: str = Field(default="resnet18.a1_in1k", min_length=1, description="Any timm model")
    pretrained: bool = Field(default=True, description="Whether training starts from the backbone's published weights")
    variant: Literal["paper", "code", "transformer"] = Field(
        default="paper",
        description="The paper's block, the released code's pooling and residual, or the attention baseline, "
        "which has none of the four parts below",
    )
    multiscale: bool = Field(default=True, description="Pools of 3, 5 and 7, rather than of 3 alone")
    embedding: bool = Field(default=True, description="A linear layer on the backbone's features")
    wavelet: bool = Field(default=True, description="Wavelet coefficient processing before the pools")
    gated: bool = Field(default=True, description="The gated network, rather than a plain MLP")
    width: int = Field(default=512, ge=8, le=4096, description="The embedding's size")
    blocks: int = Field(default=6, ge=1, le=48)
    dropout: float = Field(default=0.5, ge=0, lt=1, description="Before each block's residual sum")
    backbone_dropout: float = Field(default=0.1, ge=0, lt=1, description="By channel, in each ResNet block")


class WaveletProcessing(nn.Module):
    """Equation 1 and Figure 3: convolve each sub-band of the frames x width plane on its own."""

    def __init__(self) -> None:
        super().__init__()
        self.wavelet = Wavelet()
        self.conv = nn.Conv2d(4, 4, 3, padding=1, groups=4)

    def forward(self, x: Tensor) -> Tensor:
        return self.wavelet.inverse(self.conv(self.wavelet(x)), *x.shape[1:])


class MultiscalePooling(nn.Module):
    """The mean of stride-1 average pools, each given as an odd (frames, features), with padding not counted.

    A pool is separable: a sum of shifts along features, then a small banded matrix along time.
    On a CPU that trains four times as fast as `avg_pool2d`.
    """

    over_time: Tensor
    scales: Tensor

    def __init__(self, frames: int, width: int, sizes: list[tuple[int, int]]) -> None:
        super().__init__()
        self.reaches = [across // 2 for _, across in sizes]
        over_time = torch.stack([neighbours(frames, along) for along, _ in sizes])
        counts = torch.stack([neighbours(width, across).sum(1) for _, across in sizes])
        self.register_buffer("over_time", over_time / over_time.sum(2, keepdim=True), persistent=False)
        self.register_buffer("scales", 1 / (counts * len(sizes)), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        width, margin = x.shape[2], max(self.reaches)
        padded = F.pad(x, (margin, margin))
        sums = [x]
        for reach in range(1, margin + 1):
            sums.append(sums[-1] + padded.narrow(2, margin - reach, width) + padded.narrow(2, margin + reach, width))
        first, *rest = (self.over_time[i] @ sums[reach] * self.scales[i] for i, reach in enumerate(self.reaches))
        return sum(rest, first)


def neighbours(length: int, size: int) -> Tensor:
    """(length, length): 1 where a window of `size` centred on the row's index covers the column's."""
    return torch.ones(length, length).triu(-(size // 2)).tril(size // 2)


class GatedFeedForward(nn.Module):
    """Equations 2 and 3 without the residual. Both branches share one layer of twice the hidden width."""

    def __init__(self, width: int, expansion: float = 2.66) -> None:
        super().__init__()
        hidden = int(width * expansion)
        self.expand = nn.Linear(width, 2 * hidden)
        self.depthwise = nn.Conv2d(2 * hidden, 2 * hidden, (1, 3), padding=(0, 1), groups=2 * hidden)
        self.project = nn.Linear(hidden, width)

    def forward(self, x: Tensor) -> Tensor:
        gate, value = self._along_time(self.expand(x)).chunk(2, dim=2)
        return self.project(F.gelu(gate) * value)

    def _along_time(self, x: Tensor) -> Tensor:
        if torch.compiler.is_exporting():  # ONNX Runtime takes half as long over three shifted products.
            padded, (before, now, after) = F.pad(x, (0, 0, 1, 1)), self.depthwise.weight.flatten(1).T
            return padded[:, :-2] * before + x * now + padded[:, 2:] * after + self.depthwise.bias
        # As a channels-last image one row high, the convolution trains six times as fast as a Conv1d.
        return self.depthwise(x[:, None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1).squeeze(1)


def mlp(width: int, hidden: int, activation: nn.Module) -> nn.Module:
    return nn.Sequential(nn.Linear(width, hidden), activation, nn.Linear(hidden, width))


class PoolingBlock(nn.Module):
    """Figure 2: wavelet processing, pooling, then the feed-forward with a residual and a layer norm."""

    def __init__(self, frames: int, width: int, options: Options) -> None:
        super().__init__()
        self.paper = options.variant == "paper"
        sizes = (3, 5, 7) if options.multiscale else (3,)
        self.wavelet = WaveletProcessing() if options.wavelet else nn.Identity()
        self.pool = MultiscalePooling(frames, width, [(size if self.paper else 1, size) for size in sizes])
        self.feed_forward = GatedFeedForward(width) if options.gated else mlp(width, 4 * width, nn.GELU())
        self.dropout = nn.Dropout(options.dropout)
        self.norm = nn.LayerNorm(width)

    def forward(self, x: Tensor) -> Tensor:
        enhanced = self.wavelet(x)
        pooled = self.pool(enhanced)
        return self.norm((pooled if self.paper else enhanced) + self.dropout(self.feed_forward(pooled)))


class AttentionBlock(nn.Module):
    """The baseline's layer: attention then a feed-forward, with one residual and one layer norm around the pair."""

    def __init__(self, frames: int, width: int, options: Options, heads: int = 8, hidden: int = 1024) -> None:
        super().__init__()
        if width % heads:
            cause = f"its {width} features do not divide among {heads} attention heads"
            raise ModelError(options.backbone, cause, "Choose another backbone")
        self.attention = nn.MultiheadAttention(width, heads, batch_first=True)
        self.feed_forward = mlp(width, hidden, nn.ReLU())
        self.dropout = nn.Dropout(options.dropout)
        self.norm = nn.LayerNorm(width)

    def forward(self, x: Tensor) -> Tensor:
        attended, _ = self.attention(x, x, x, need_weights=False)
        return self.norm(x + self.dropout(self.feed_forward(attended)))


def sinusoids(frames: int, width: int) -> Tensor:
    """(frames, width): a sine and a cosine of the frame's index at each of width / 2 frequencies."""
    column = torch.arange(width)
    angles = torch.arange(frames)[:, None] / 10_000 ** (column // 2 * 2 / width)
    return torch.where(column % 2 == 0, angles.sin(), angles.cos())


class Head(nn.Module):
    """(batch, frames, features) to logits (batch, classes)."""

    positions: Tensor

    def __init__(self, frames: int, features: int, classes: int, options: Options) -> None:
        super().__init__()
        baseline = options.variant == "transformer"
        embed = options.embedding and not baseline
        width = options.width if embed else features
        block = AttentionBlock if baseline else PoolingBlock
        self.embedding = nn.Linear(features, width) if embed else nn.Identity()
        self.register_buffer("positions", sinusoids(frames, width), persistent=False)
        self.blocks = nn.Sequential(*(block(frames, width, options) for _ in range(options.blocks)))
        self.classifier = nn.Linear(width, classes)

    def forward(self, features: Tensor) -> Tensor:
        return self.classifier(self.blocks(self.embedding(features) + self.positions).mean(1))


class GestFormer(Network):
    """The network for windows of `shape` (frames, height, width, channels), with random weights."""

    encoder: Backbone

    def __init__(self, shape: tuple[int, ...], classes: int, options: Options = Options()) -> None:
        super().__init__()
        if len(shape) != 4 or shape[3] not in (1, 2, 3) or min(shape) < 1:
            cause = f"it takes windows of images with 1 to 3 channels, and these are shaped {shape}"
            raise ModelError("gestformer", cause, "Train it on video, or choose another model")
        self.pretrained = options.pretrained
        self.encoder = Backbone(options.backbone, shape[1:], options.backbone_dropout)
        self.head = Head(shape[0], self.encoder.features, classes, options)

    @staticmethod
    def after_backbone(frames: int, features: int, classes: int, options: Options) -> nn.Module:
        return Head(frames, features, classes, options)

    def load_pretrained(self, weights: str | Path | None = None) -> None:
        """Load the backbone's published weights, from the model hub or from the safetensors file `weights`."""
        if self.pretrained or weights:
            self.encoder.load_pretrained(weights)

    def freeze(self, stages: int) -> None:
        self.encoder.freeze(stages if self.pretrained else 0)


ABLATIONS: dict[str, Options] = {
    "BL1": Options(multiscale=False, embedding=False, wavelet=False, gated=False),
    "BL2": Options(multiscale=True, embedding=False, wavelet=False, gated=False),
    "BL3": Options(multiscale=False, embedding=True, wavelet=False, gated=False),
    "BL4": Options(multiscale=False, embedding=False, wavelet=True, gated=False),
    "BL5": Options(multiscale=False, embedding=False, wavelet=False, gated=True),
    "BL6": Options(multiscale=False, embedding=True, wavelet=True, gated=False),
    "BL7": Options(multiscale=True, embedding=True, wavelet=True, gated=False),
    "BL8": Options(),
}
"""Table 5."""
