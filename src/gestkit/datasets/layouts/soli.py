"""Soli (Wang et al., UIST 2016): one `<gesture>_<session>_<instance>.h5` for each take."""

import json
import re
from pathlib import Path

from gestkit.errors import DatasetError
from gestkit.files import read_text
from gestkit.progress import log
from gestkit.sources import natural
from gestkit.types import IDLE, Clip, Split, Take

NAME = re.compile(r"(\d|1[01])_(\d\d?)_\d{1,3}", re.ASCII)
LIST = "file_half.json"
"""The published split, which is in the authors' code and not in the download."""
SPLITS: dict[str, Split] = {"train": "train", "eval": "test"}
CLASSES = (
    "pinch-index",
    "palm-tilt",
    "finger-slide",
    "pinch-pinky",
    "slow-swipe",
    "fast-swipe",
    "push",
    "pull",
    "finger-rub",
    "circle",
    "palm-hold",
    IDLE,
)
ONE_PERSON = {0, 1, 4, 7, 13, 14}
"""The sessions of the person who came back. Each other session is another person."""


def find(root: Path) -> list[Take]:
    folder = root / "dsp" if (root / "dsp").is_dir() else root
    files = {path.stem: path for path in folder.glob("*.[hH]5") if NAME.fullmatch(path.stem)}
    if not files:
        return []
    if not (listing := next((path for path in (root / LIST, root / "config" / LIST) if path.is_file()), None)):
        log.info(f"{root}: for Soli's published split, put {LIST} from the deep-soli code here")
        return [_take(path, None) for path in sorted(files.values(), key=natural)]
    listed = _listed(listing)
    if others := files.keys() - {name for name, _ in listed}:
        log.info(f"Left out, as {listing} does not list them: {len(others)} takes")
    return [_take(files.get(name, folder / f"{name}.h5"), split) for name, split in listed]


def _listed(listing: Path) -> list[tuple[str, Split]]:
    error = DatasetError(listing, "is not Soli's lists of train and eval takes", "Download it again")
    try:
        lists = json.loads(read_text(listing)[0])
        listed = [(name, split) for key, split in SPLITS.items() for name in lists[key]]
        if listed and all(NAME.fullmatch(name) for name, _ in listed):
            return listed
    except (KeyError, RecursionError, TypeError, ValueError) as reason:
        raise error from reason
    raise error


def _take(path: Path, split: Split | None) -> Take:
    gesture, session, _ = map(int, path.stem.split("_"))
    return Take(path, CLASSES[gesture], (Clip(path),), f"user-{13 if session in ONE_PERSON else session}", split)
