"""NVGesture (Molchanov et al., CVPR 2016): untrimmed videos, and lists that give each gesture's frames."""

from pathlib import Path

from gestkit.errors import DatasetError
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
    return [take for split, name in LISTS.items() if (root / name).is_file() for take in _listed(root / name, split)]


def _listed(listing: Path, split: Split) -> list[Take]:
    takes = []
    for number, line in enumerate(listing.read_text("utf-8-sig", errors="replace").splitlines(), 1):
        try:
            takes += [_take(listing.parent, line, split)] if line.strip() else []
        except (KeyError, ValueError) as error:
            raise DatasetError(listing, f"line {number} is not an NVGesture take", "Download the list again") from error
    return takes


def _take(root: Path, line: str, split: Split) -> Take:
    """From a line such as `path:./Video_data/class_01/subject3_r0 depth:sk_depth:146:226 ... label:1`."""
    fields = dict(field.split(":", 1) for field in line.split())
    folder = root / fields["path"]
    clips = []
    for key, (pixels, rate) in STREAMS.items():
        stem, *frames = fields[key].split(":")
        # Halfway between frames, so that a rounded timestamp cannot carry one across a boundary.
        start, end = (max(0, int(frame) - 0.5) / rate for frame in frames)
        clips.append(Clip(folder / f"{stem}.avi", start, end, Hints(pixels=pixels)))
    return Take(folder, LABELS[int(fields["label"])], tuple(clips), folder.name.partition("_")[0], split)
