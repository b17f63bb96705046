"""NVGesture (Molchanov et al., CVPR 2016): untrimmed videos, and lists that give each gesture's frames."""

from functools import partial
from pathlib import Path

from gestkit.datasets.layouts import lists
from gestkit.types import Clip, Hints, Pixels, Split, Take

LISTS: dict[Split, str] = {
    "train": "nvgesture_train_correct_cvpr2016_v2.lst",
    "test": "nvgesture_test_correct_cvpr2016_v2.lst",
}
STREAMS: dict[str, tuple[Pixels, float]] = {"color": ("color", 30), "depth": ("depth", 30), "duo_left": ("ir", 35)}
"""Each stream's pixels and frames a second, by its key in the lists."""
CLASSES = (
    "hand-left",
    "hand-right",
    "hand-up",
    "hand-down",
    "two-fingers-left",
    "two-fingers-right",
    "two-fingers-up",
    "two-fingers-down",
    "index-click",
    "beckon",
    "open-hand",
    "shake-hand",
    "show-one-finger",
    "show-two-fingers",
    "show-three-fingers",
    "push-up",
    "push-down",
    "push-out",
    "pull-in",
    "rotate-fingers-clockwise",
    "rotate-fingers-anticlockwise",
    "push-two-fingers-away",
    "close-hand-twice",
    "thumb-up",
    "ok",
)
LABELS = dict(enumerate(CLASSES, 1))


def find(root: Path) -> list[Take]:
    there = {split: root / name for split, name in LISTS.items() if (root / name).is_file()}
    return [
        take for split, path in there.items() for take in lists.read(path, "NVGesture", partial(_take, root, split))
    ]


def _take(root: Path, split: Split, line: str) -> Take:
    """From a line such as `path:./Video_data/class_01/subject3_r0 depth:sk_depth:146:226 ... label:1`."""
    fields = dict(field.split(":", 1) for field in line.split())
    folder = root / fields["path"]
    clips = []
    for key, (pixels, rate) in STREAMS.items():
        stem, first, stop = fields[key].split(":")
        clips.append(Clip(folder / f"{stem}.avi", *lists.span(int(first), int(stop), rate), Hints(pixels=pixels)))
    return Take(folder, LABELS[int(fields["label"])], tuple(clips), folder.name.partition("_")[0], split)
