"""Kehelella et al.: a convolutional encoder-decoder, a vision transformer and an MLP, for Doppler radar."""

from typing import Self

import torch
from pydantic import Field, PositiveInt, model_validator
from torch import Tensor, nn
from torch.nn import functional

from gestkit.networks.base import Network
from gestkit.networks.pooled_conv import PooledConv
from gestkit.types import Settings

STAGES = ((7, 4), (5, 8), (3, 16), (3, 32), (3, 64))
"""Table 1: each convolution's kernel size and filters."""


class Options(Settings):
    """The defaults are the paper's best network."""

    encoder: bool = True
    decoder: bool = True
    attention: bool = True
    patch: int | None = Field(default=None, ge=1, le=180)
    """Without a value, as in Table 4: 4 after the decoder, 1 after the encoder alone, and 36 on the image."""
    width: int = Field(default=16, ge=1, le=1024)
    depth: int = Field(default=3, ge=1, le=48)
    heads: int = Field(default=4, ge=1, le=64)
    mlp: tuple[PositiveInt, ...] = (1024, 512)

    @model_validator(mode="after")
    def _decoder_follows_encoder(self) -> Self:
        if self.decoder and not self.encoder:
            raise ValueError("the decoder needs the encoder, so set decoder=false too")
        return self


class Decoder(nn.Sequential):
    """Two 1 x 1 transposed convolutions with stride 2."""

    def __init__(self, channels: int) -> None:
        layers = [nn.ConvTranspose2d(channels, channels, 1, stride=2, output_padding=1) for _ in range(2)]
        super().__init__(layers[0], nn.ReLU(), layers[1], nn.ReLU())


class Patches(nn.Module):
    """Maps to tokens with learned positions. Maps that the patch does not divide are padded with zeros."""

    def __init__(self, shape: torch.Size, patch: int, width: int) -> None:
        super().__init__()
        channels, rows, columns = shape
        self.padding = (0, -columns % patch, 0, -rows % patch)
        self.project = nn.Conv2d(channels, width, patch, stride=patch)
        self.positions = nn.Parameter(
            torch.empty(-(-rows // patch) * -(-columns // patch), width).uniform_(-0.05, 0.05)
        )

    def forward(self, maps: Tensor) -> Tensor:
        if any(self.padding):
            maps = functional.pad(maps, self.padding)
        return self.project(maps).flatten(2).transpose(1, 2) + self.positions


class Layer(nn.Module):
    """A pre-norm transformer layer. Each head is as wide as a token, which is what the paper's counts imply."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * heads * width)
        self.dropout = nn.Dropout(0.1)
        self.merge = nn.Linear(heads * width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width), nn.GELU()
        )

    def forward(self, tokens: Tensor) -> Tensor:
        query, key, value = self.qkv(self.norm(tokens)).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        weights = (query @ key.mT / query.shape[-1] ** 0.5).softmax(-1)
        tokens = tokens + self.merge((self.dropout(weights) @ value).transpose(1, 2).flatten(2))
        return tokens + self.mlp(tokens)


class Head(nn.Module):
    """The whole of the paper's network: images (batch, time, Doppler, planes) to logits."""

    def __init__(self, shape: tuple[int, ...], classes: int, options: Options) -> None:
        super().__init__()
        rows, columns, channels = shape
        self.encoder, self.decoder, self.attention = nn.Sequential(), nn.Sequential(), nn.Sequential()
        if options.encoder:
            for kernel, filters in STAGES:
                self.encoder.append(PooledConv(channels, kernel, filters))
                channels, rows, columns = filters, -(-rows // 2), -(-columns // 2)
        if options.decoder:
            self.decoder, rows, columns = Decoder(channels), 4 * rows, 4 * columns
        features = channels * rows * columns
        if options.attention:
            patch = options.patch or (4 if options.decoder else 1 if options.encoder else 36)
            patches = Patches(torch.Size([channels, rows, columns]), patch, options.width)
            layers = [Layer(options.width, options.heads) for _ in range(options.depth)]
            self.attention, features = (
                nn.Sequential(patches, *layers, nn.LayerNorm(options.width)),
                patches.positions.numel(),
            )
        self.mlp = nn.Sequential(nn.Flatten())
        for units in options.mlp:
            self.mlp.extend([nn.Linear(features, units), nn.GELU(), nn.Dropout(0.5)])
            features = units
        self.mlp.append(nn.Linear(features, classes))

    def forward(self, images: Tensor) -> Tensor:
        return self.mlp(self.attention(self.decoder(self.encoder(images.permute(0, 3, 1, 2)))))


class RadarVit(Network):
    """It has no per-frame encoder: the window is the paper's image."""

    head: Head

    def __init__(self, shape: tuple[int, ...], classes: int, options: Options = Options()) -> None:
        super().__init__()
        self.shape, self.encoder, self.head = shape, None, Head(shape, classes, options)

    def head_for_export(self) -> nn.Module:
        from gestkit.networks.radar_vit_folded import fold

        return fold(self.head, self.shape)
