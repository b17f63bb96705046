"""The default for cameras: the hand's shape, its surroundings and its travel, and the temporal mixer."""

import torch
from torch import Tensor, nn

from gestkit.frontends.travel import TRAVEL
from gestkit.networks import temporal
from gestkit.networks.temporal import Compact, convolution, dense


class Options(temporal.Options):
    width: temporal.Width = 128


class Stem(nn.Module):
    def __init__(self, side: int, width: int) -> None:
        super().__init__()
        self.side, quarters = side, nn.AvgPool2d(-(-side // 8) // 2)
        self.close = nn.Sequential(convolution(2, 16, 5), convolution(16, 32), convolution(32, 48), quarters)
        self.wide = nn.Sequential(convolution(2, 16, 5, 4), convolution(16, 32), quarters)
        self.shape = dense(4 * (48 + 32), width)
        self.travel = nn.Sequential(dense(TRAVEL, width), nn.Linear(width, width))

    def forward(self, windows: Tensor) -> Tensor:
        rows = windows.flatten(0, 1)
        views = rows[:, :-TRAVEL].unflatten(1, (self.side, self.side, 2, 2)).unbind(3)
        towers = zip((self.close, self.wide), views, strict=True)
        maps = [tower((view - 0.5).permute(0, 3, 1, 2)).permute(0, 2, 3, 1).flatten(1) for tower, view in towers]
        codes = self.shape(torch.cat(maps, 1)) + self.travel(rows[:, -TRAVEL:])
        return codes.unflatten(0, windows.shape[:2])


class HandMixer(Compact):
    def __init__(self, shape: tuple[int, ...], classes: int, options: Options) -> None:
        frames, values = shape
        super().__init__(Stem(round(((values - TRAVEL) / 4) ** 0.5), options.width), frames, classes, options)
