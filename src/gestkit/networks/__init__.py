"""The architectures, as plain PyTorch modules. An architecture is one module, and one entry in `ARCHITECTURES`."""

from collections.abc import Mapping
from importlib import import_module

from gestkit.errors import ModelError
from gestkit.networks.base import Network
from gestkit.types import Settings

ARCHITECTURES = {
    "radar-mixer": ("radar_mixer", "RadarMixer"),
    "map-mixer": ("map_mixer", "MapMixer"),
    "hand-mixer": ("hand_mixer", "HandMixer"),
    "landmark-mixer": ("landmark_mixer", "LandmarkMixer"),
    "radar-vit": ("radar_vit", "RadarVit"),
    "gestformer": ("gestformer", "GestFormer"),
    "radar-cnn": ("radar_cnn", "RadarCnn"),
    "radar-probe": ("radar_probe", "RadarProbe"),
}
"""Each module has `Options`, and a `Network` built from (window shape, classes, options)."""


def architecture(name: str) -> tuple[type[Network], type[Settings]]:
    """The network called `name`, and its options."""
    if name not in ARCHITECTURES:
        raise ModelError(name, "there is no such network", f"Choose from {', '.join(ARCHITECTURES)}")
    module_name, class_name = ARCHITECTURES[name]
    module = import_module(f"{__name__}.{module_name}")
    return getattr(module, class_name), module.Options


def build(name: str, shape: tuple[int, ...], classes: int, options: Mapping[str, object]) -> Network:
    """The network called `name`, with random weights, for windows of `shape`."""
    network, settings = architecture(name)
    return network(shape, classes, settings.model_validate(options))
