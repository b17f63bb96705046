"""Briareo: a tree for each sensor, with a folder of frames at `<split>/<session>/gNN/<repetition>/`."""

from itertools import product
from pathlib import Path
from typing import get_args

from gestkit.sources import is_clutter, natural
from gestkit.types import Clip, Hints, Pixels, Split, Take

TREES = ("rgb", "tof", "leap_motion")
STREAMS: dict[Pixels, tuple[str, str]] = {
    "color": ("rgb", "rgb"),
    "depth": ("tof", "tof/depth"),
    "ir": ("tof", "tof/ir"),
}
"""Each stream's tree, and its folder within a repetition."""
CLASSES = (
    "fist",
    "pinch",
    "flip-over",
    "telephone",
    "right-swipe",
    "left-swipe",
    "top-down-swipe",
    "bottom-up-swipe",
    "thumb",
    "index",
    "clockwise",
    "anticlockwise",
)
LABELS = {f"g{number:02}": label for number, label in enumerate(CLASSES)}
"""By folder. `g12_test` is not a class."""


def find(root: Path) -> list[Take]:
    """The set's lists are pickles, so a take is any repetition that one of the trees has."""
    found: dict[Path, Take] = {}
    for split, tree in product(get_args(Split), TREES):
        for folder in sorted((root / tree).glob(f"{split}/*/g[01][0-9]/*/"), key=natural):
            place = folder.relative_to(root / tree)
            _, session, gesture, _ = place.parts
            if gesture in LABELS and place not in found and folder.is_dir() and not is_clutter(folder):
                found[place] = Take(folder, LABELS[gesture], _clips(root, place), session, split)
    return list(found.values())


def _clips(root: Path, place: Path) -> tuple[Clip, ...]:
    return tuple(
        Clip(root / tree / place / folder, hints=Hints(pixels=pixels)) for pixels, (tree, folder) in STREAMS.items()
    )
