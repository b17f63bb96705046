"""The radar paper's transfer baselines: a frozen ImageNet model, of which only a new last layer is trained."""

from pathlib import Path
from typing import Self

from pydantic import Field
from torch import nn

from gestkit.networks.backbone import Backbone
from gestkit.networks.base import Network
from gestkit.types import Settings


class Options(Settings):
    backbone: str = Field(default="resnet50.a1_in1k", min_length=1, description="Any timm model")
    pretrained: bool = Field(default=True, description="Whether the backbone has its published weights")


class RadarProbe(Network):
    head: nn.Sequential

    def __init__(self, shape: tuple[int, ...], classes: int, options: Options = Options()) -> None:
        super().__init__()
        backbone = Backbone(options.backbone, shape).requires_grad_(False).eval()
        # Standardising the features speeds training, and leaves the classifier linear.
        standardise = nn.BatchNorm1d(backbone.features, affine=False)
        classifier = self.after_backbone(1, backbone.features, classes, options)
        self.pretrained = options.pretrained
        self.encoder, self.head = None, nn.Sequential(backbone, standardise, classifier)

    @staticmethod
    def after_backbone(frames: int, features: int, classes: int, options: Options) -> nn.Module:
        return nn.Sequential(nn.Flatten(), nn.Linear(features, classes))

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.head[0].eval()  # Its batch statistics are frozen too.
        return self

    def load_pretrained(self, weights: str | Path | None = None) -> None:
        backbone = self.head[0]
        assert isinstance(backbone, Backbone)
        if self.pretrained or weights:
            backbone.load_pretrained(weights)
