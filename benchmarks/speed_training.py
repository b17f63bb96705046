"""A short default training, which is enough to match a paper's recipe, against that recipe's 100 epochs."""

from argparse import Namespace
from pathlib import Path

from common import command, isolated, race
from speed_goals import peer, row

from gestkit import datasets

RADAR_EPOCHS, DEPTH_EPOCHS = 3, 8
RADAR_ACCURACY, DEPTH_ACCURACY = 0.715, 0.937
"""Measured on the test sets: Keras's `radar-vit` by the paper's recipe, and a GestFormer that a CPU could train."""


def radar(settings: Namespace) -> list[str]:
    with peer(settings.keras[0], "keras", settings.keras[1]) as keras:
        seconds_a_clip = keras(8)
    return [_row(settings, "radar-maps", RADAR_EPOCHS, RADAR_ACCURACY, "`radar-vit` in Keras", seconds_a_clip)]


def depth(settings: Namespace) -> list[str]:
    """Single clips are timed, to spare memory, and with no optimiser's step."""
    seconds_a_clip = isolated(_gestformer_step).result
    return [_row(settings, "depth-hands", DEPTH_EPOCHS, DEPTH_ACCURACY, "GestFormer in PyTorch", seconds_a_clip)]


def _gestformer_step() -> float:
    import torch

    from gestkit import networks

    network, clip = networks.build("gestformer", (40, 200, 200, 1), 14, {}).train(), torch.rand(1, 40, 200, 200, 1)
    return race({"": lambda: network(clip).sum().backward()}, 2)[""] / 1e3


def _row(settings: Namespace, name: str, epochs: int, needed: float, recipe: str, seconds_a_clip: float) -> str:
    data, model = Path(settings.data, name), settings.folder / f"{name}.gest"
    trained = command("train", data / "train", "-o", model, "--epochs", epochs, quiet=True)
    accuracy = command("evaluate", model, data / "test", quiet=True).result["accuracy"]
    takes = len(datasets.load(data / "train"))
    work = (
        f"Training on {takes:,} takes of `{name}`, {epochs} epochs in {1000 * trained.gigabytes:.0f} MB: "
        f"{accuracy:.1%} right, for the recipe's {needed:.1%}"
    )
    theirs = 100 * takes * seconds_a_clip
    return row(work, trained.seconds, f"{recipe}, extrapolated", theirs, 10, also_met=accuracy >= needed)
