"""IPN Hand (Benitez-Garcia et al., ICPR 2020): long folders of frames, and lists that label every stretch of them."""

import re
from functools import partial
from pathlib import Path

from gestkit.datasets.layouts import lists
from gestkit.types import IDLE, Clip, Hints, Split, Take

LISTS: dict[Split, str] = {"train": "Annot_TrainList.txt", "test": "Annot_TestList.txt"}
RATE = 30.0
LABELS = {
    "D0X": IDLE,
    "B0A": "point-one-finger",
    "B0B": "point-two-fingers",
    "G01": "click-one-finger",
    "G02": "click-two-fingers",
    "G03": "throw-up",
    "G04": "throw-down",
    "G05": "throw-left",
    "G06": "throw-right",
    "G07": "open-twice",
    "G08": "double-click-one-finger",
    "G09": "double-click-two-fingers",
    "G10": "zoom-in",
    "G11": "zoom-out",
}
SHORTEST_IDLE = 0.3
"""Seconds. The few frames between two gestures are too few for a take."""


def find(root: Path) -> list[Take]:
    folder = root / "annotations" if (root / "annotations").is_dir() else root
    takes = []
    for split, name in LISTS.items():
        if (folder / name).is_file():
            takes += lists.read(folder / name, "IPN Hand", partial(_take, root, split))
    return [take for take in takes if take.label != IDLE or take.clips[0].end - take.clips[0].start >= SHORTEST_IDLE]


def _take(root: Path, split: Split, line: str) -> Take:
    """From a line such as `1CM1_4_R_#229,G05,8,503,544,42`, whose frames count from 1 and include both ends."""
    video, code, _, first, last, _ = (cell.strip(' "') for cell in re.split(r"[,;\t]", line.rstrip(",;\t ")))
    path, person = root / "frames" / video, "_".join(video.split("_")[:2])
    clip = Clip(path, *lists.span(int(first) - 1, int(last), RATE), Hints(rate=RATE, pixels="color"))
    return Take(path, LABELS[code.upper()], (clip,), person, split)
