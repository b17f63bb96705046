"""Takes varied as another person, or another day, would vary them. Nothing is ever mirrored or reversed."""

from gestkit.frontends import FrontEnd
from gestkit.frontends.camera import CameraFrontEnd
from gestkit.frontends.hand import HandFrontEnd
from gestkit.frontends.landmarks import LandmarksFrontEnd
from gestkit.frontends.radar import RadarFrontEnd
from gestkit.frontends.spectrogram import SpectrogramFrontEnd
from gestkit.training.augment.camera import CameraAugmenter
from gestkit.training.augment.dice import Augmenter, Dice
from gestkit.training.augment.hand import HandAugmenter, LandmarksAugmenter
from gestkit.training.augment.radar import RadarAugmenter, SpectrogramAugmenter

__all__ = ["AUGMENTERS", "Dice"]

AUGMENTERS: dict[type[FrontEnd], type[Augmenter]] = {
    CameraFrontEnd: CameraAugmenter,
    HandFrontEnd: HandAugmenter,
    LandmarksFrontEnd: LandmarksAugmenter,
    RadarFrontEnd: RadarAugmenter,
    SpectrogramFrontEnd: SpectrogramAugmenter,
}
