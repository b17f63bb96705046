"""The default for radar: three small convolutions over Doppler and time, and the temporal mixer."""

from torch import Tensor, nn

from gestkit.networks import temporal
from gestkit.networks.temporal import Compact, convolution, dense


class Options(temporal.Options):
    width: temporal.Width = 48
    depth: temporal.Depth = 4


class Stem(nn.Module):
    """Each plane has its own filters: a row of one may be a speed, and the same row of the next an angle."""

    def __init__(self, bins: int, planes: int, width: int) -> None:
        super().__init__()
        filters = planes * max(16 // planes, 8)
        self.maps = nn.Sequential(
            convolution(planes, filters, 5, groups=planes),
            convolution(filters, 2 * filters, stride=(1, 2), groups=planes),
            convolution(2 * filters, filters, stride=(1, 2), groups=planes),
        )
        self.code = dense(filters * -(-bins // 8), width)

    def forward(self, windows: Tensor) -> Tensor:
        maps = self.maps(windows.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        return self.code(maps.flatten(2).flatten(0, 1)).unflatten(0, maps.shape[:2])


class RadarMixer(Compact):
    def __init__(self, shape: tuple[int, ...], classes: int, options: Options) -> None:
        frames, bins, planes = shape
        super().__init__(Stem(bins, planes, options.width), -(-frames // 2), classes, options)
