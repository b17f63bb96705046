"""The default for landmarks: each hand's measures through the same small network, and the temporal mixer."""

from torch import Tensor, nn

from gestkit.networks import temporal
from gestkit.networks.temporal import Compact


class Options(temporal.Options):
    width: temporal.Width = 96


class Stem(nn.Module):
    def __init__(self, measures: int, options: Options) -> None:
        super().__init__()
        self.hand = nn.Sequential(
            nn.Dropout(options.dropout),
            nn.Linear(measures, options.width),
            nn.GELU(),
            nn.Linear(options.width, options.width),
        )

    def forward(self, windows: Tensor) -> Tensor:
        """Hands are summed, so it does not matter which was found first."""
        return self.hand(windows).sum(2)


class LandmarkMixer(Compact):
    def __init__(self, shape: tuple[int, ...], classes: int, options: Options) -> None:
        super().__init__(Stem(shape[-1], options), shape[0], classes, options)
