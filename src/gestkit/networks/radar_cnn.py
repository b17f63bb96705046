"""A stand-in for the small CNN of Skaria et al., which the radar paper gives only by its size: 7,676 parameters."""

from torch import Tensor, nn

from gestkit.networks.base import Network
from gestkit.networks.pooled_conv import PooledConv
from gestkit.types import Settings

STAGES = ((5, 4), (3, 8), (3, 16), (3, 7))
"""Each convolution's kernel size and filters. The paper's images and 14 classes then take 7,571 parameters."""


class Options(Settings):
    """It has none."""


class Head(nn.Sequential):
    def forward(self, images: Tensor) -> Tensor:
        return super().forward(images.permute(0, 3, 1, 2))


class RadarCnn(Network):
    def __init__(self, shape: tuple[int, ...], classes: int, options: Options = Options()) -> None:
        super().__init__()
        rows, columns, channels = shape
        stages = []
        for kernel, filters in STAGES:
            stages.append(PooledConv(channels, kernel, filters))
            channels, rows, columns = filters, -(-rows // 2), -(-columns // 2)
        self.encoder, self.head = None, Head(*stages, nn.Flatten(), nn.Linear(channels * rows * columns, classes))
