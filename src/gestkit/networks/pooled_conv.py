"""Convolution, batch normalisation and 2 x 2 max pooling, computed exactly but fast when filters are few.

A CPU works on 8 or 16 channels at once, so a layer with 4 filters leaves most lanes idle. Computing a block of
neighbouring pixels as extra channels of a strided convolution fills them.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

LANES = 16


def block_kernels(weight: Tensor, rows: int, columns: int) -> Tensor:
    """(filters, channels, k, k) shifted to each pixel of a block: (rows, columns, filters, channels, height, width)."""
    shifts = [(x, columns - 1 - x, y, rows - 1 - y) for y in range(rows) for x in range(columns)]
    return torch.stack([functional.pad(weight, shift) for shift in shifts]).unflatten(0, (rows, columns))


def _rows(maps: Tensor) -> Tensor:
    """Channels-last maps as a matrix with a row of pixels in each row, along which arithmetic vectorises."""
    return maps.permute(0, 2, 3, 1).reshape(-1, maps.shape[1] * maps.shape[3])


def _as_maps(rows: Tensor, like: Tensor) -> Tensor:
    batch, channels, height, width = like.shape
    return rows.view(batch, height, width, channels).permute(0, 3, 1, 2)


class _PoolAndMoments(torch.autograd.Function):
    """Max pooling, and each channel's mean and mean square. The gradient takes one pass, and overwrites the input."""

    @staticmethod
    def forward(ctx: Any, maps: Tensor, pool: tuple[int, int]) -> tuple[Tensor, Tensor, Tensor]:
        pooled, where = functional.max_pool2d(maps, pool, return_indices=True)
        ctx.save_for_backward(maps, where)
        rows, channels = _rows(maps), maps.shape[1]
        squares = torch.stack([part.square().sum(0) for part in rows.split(256)]).sum(0)  # in parts that stay in cache
        mean, square = (total.view(-1, channels).mean(0) / len(rows) for total in (rows.sum(0), squares))
        return pooled, mean, square

    @staticmethod
    def backward(ctx: Any, d_pooled: Tensor, d_mean: Tensor, d_square: Tensor) -> tuple[Tensor, None]:
        maps, where = ctx.saved_tensors
        rows, width = _rows(maps), maps.shape[3]
        count = len(rows) * width
        torch.addcmul(d_mean.repeat(width) / count, rows, d_square.repeat(width) * (2 / count), out=rows)
        d_maps = _as_maps(rows, maps)
        d_maps.flatten(2).scatter_add_(2, where.flatten(2), d_pooled.flatten(2))
        return d_maps, None


class PooledConv(nn.Module):
    """Convolution with same padding, batch normalisation, 2 x 2 max pooling that rounds up, and ReLU."""

    def __init__(self, channels: int, kernel: int, filters: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(channels, filters, kernel, padding=kernel // 2)
        self.norm = nn.BatchNorm2d(filters)

    def forward(self, maps: Tensor) -> Tensor:
        narrow = self.conv.out_channels < LANES and maps.shape[2] % 2 == maps.shape[3] % 2 == 0
        if self.training and narrow and maps.is_cpu and not torch.is_autocast_enabled("cpu"):
            return self._pool_first(maps).relu()
        return functional.max_pool2d(self.norm(self.conv(maps)), 2, ceil_mode=True).relu()

    def _pool_first(self, maps: Tensor) -> Tensor:
        """Pooling commutes with a rising function, so only the pooled quarter needs to be normalised."""
        conv, norm = self.conv, self.norm
        assert conv.bias is not None
        assert norm.running_mean is not None
        assert norm.running_var is not None
        # A filter whose scale is negative is negated along with it, which leaves the result as it was.
        sign = torch.where(norm.weight < 0, -1.0, 1.0)
        weight, bias = conv.weight * sign.view(-1, 1, 1, 1), conv.bias * sign
        if 4 * len(sign) <= LANES:
            blocks = functional.conv2d(maps, block_kernels(weight, 2, 2).flatten(0, 2), bias.repeat(4), 2, conv.padding)
            pixels = blocks.permute(0, 2, 3, 1).reshape(len(maps), blocks.shape[2], -1, len(sign)).permute(0, 3, 1, 2)
            pool = (1, 4)
        else:
            pixels, pool = functional.conv2d(maps, weight, bias, 1, conv.padding), (2, 2)
        pooled, mean, square = _PoolAndMoments.apply(pixels, pool)
        variance = (square - mean**2).clamp(min=0)
        count = pixels.numel() // len(sign)
        norm.running_mean.lerp_((mean * sign).detach(), norm.momentum or 0)
        norm.running_var.lerp_(variance.detach() * count / (count - 1), norm.momentum or 0)
        scale = norm.weight * sign * (variance + norm.eps).rsqrt()
        shift, width = norm.bias - mean * scale, pooled.shape[3]
        return _as_maps(torch.addcmul(shift.repeat(width), _rows(pooled), scale.repeat(width)), pooled)
