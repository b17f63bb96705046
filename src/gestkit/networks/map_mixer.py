"""The default for radar images: the radar stem, with the echo's track through each plane as a separate input."""

import torch
from torch import Tensor, nn

from gestkit.networks import radar_mixer
from gestkit.networks.radar_mixer import Options
from gestkit.networks.temporal import Compact, dense

MEASURES = 5


def tracks(planes: Tensor) -> Tensor:
    """(batch, planes, frames, MEASURES) from (batch, planes, frames, bins), each plane with a peak of 1.

    They are the echo's offset from its mean place, that again relative to the gesture's size, its width, its strength,
    and the side to which its fainter parts lean. Where the hand was held drops out.
    """
    axis, power = torch.linspace(-1, 1, planes.shape[-1], device=planes.device), planes * planes
    mass, first, second = (power * power @ torch.stack([torch.ones_like(axis), axis, axis * axis], 1)).unbind(-1)
    usual = first.sum(-1, keepdim=True) / (mass.sum(-1, keepdim=True) + 1e-3)
    offset = (first - usual * mass) / (mass + 0.02)
    width = ((second - 2 * usual * first + usual * usual * mass) / (mass + 0.02) - offset * offset).clamp(min=1e-5)
    lean = (power * axis).sum(-1) - usual * power.sum(-1)
    sizes = (20 * offset).asinh(), (20 * width.sqrt()).asinh()
    return torch.stack([*sizes, _relative(offset), mass.sqrt(), _relative(lean)], -1)


def _relative(track: Tensor) -> Tensor:
    return track / ((track * track).mean(-1, keepdim=True).sqrt() + 0.01)


class Stem(nn.Module):
    def __init__(self, bins: int, planes: int, width: int) -> None:
        super().__init__()
        self.picture = radar_mixer.Stem(bins, planes, width)
        self.travel = nn.Sequential(dense(2 * planes * MEASURES, width), nn.Linear(width, width))

    def forward(self, windows: Tensor) -> Tensor:
        planes = windows.permute(0, 3, 1, 2).contiguous()
        peaks = planes.amax((2, 3), keepdim=True) + 1e-3
        codes = self.picture(windows / peaks.permute(0, 2, 3, 1))
        # The convolutions halve the frames, so each code takes the measures of two.
        measures = tracks(planes / peaks).transpose(1, 2).flatten(2)
        pairs = torch.cat([measures, measures[:, -1:]], 1)[:, : 2 * codes.shape[1]]
        return codes + self.travel(pairs.reshape(-1, 2 * pairs.shape[2])).view_as(codes)


class MapMixer(Compact):
    def __init__(self, shape: tuple[int, ...], classes: int, options: Options) -> None:
        frames, bins, planes = shape
        super().__init__(Stem(bins, planes, options.width), -(-frames // 2), classes, options)
