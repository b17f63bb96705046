"""Data sets: their takes, the examples that those give, and how they are split."""

import unicodedata
from collections import Counter
from dataclasses import replace
from pathlib import Path

from gestkit.datasets import folders, layouts
from gestkit.errors import DatasetError
from gestkit.progress import log, some
from gestkit.types import IDLE, Hints, Take


def load(root: str | Path, hints: Hints = Hints(), *, partial: bool = False) -> list[Take]:
    """Every take under `root`. With `partial`, recordings that are listed but absent are left out, not refused."""
    root = Path(root)
    if not root.exists():
        raise DatasetError(root, "does not exist", "Check the path")
    takes = (root.is_dir() and layouts.find(root)) or folders.find(root, hints)
    takes = _present(root, takes, partial)
    if not takes:
        raise DatasetError(root, "holds no takes", "Put recordings in a subfolder for each label, or add manifest.csv")
    labels, people = {IDLE: IDLE}, dict[str, str]()
    takes = [
        replace(
            take,
            label=labels.setdefault(spelling(take.label), take.label),
            person=take.person and people.setdefault(spelling(take.person), take.person),
        )
        for take in takes
    ]
    counts = Counter(takes)
    if repeated := [take.clips[0] for take, count in counts.items() if count > 1]:
        log.warning(f"Listed more than once, and counted once: {some(repeated)}")
    return list(counts)


def spelling(name: str) -> str:
    """What two spellings of one label or person have in common."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def _present(root: Path, takes: list[Take], partial: bool) -> list[Take]:
    paths = list(dict.fromkeys(clip.path for take in takes for clip in take.clips))
    missing = dict.fromkeys(path for path in paths if not path.exists())
    if not missing:
        return takes
    kept = [replace(take, clips=tuple(clip for clip in take.clips if clip.path not in missing)) for take in takes]
    kept = [take for take in kept if take.clips]
    cause = (
        f"{len(missing)} of its {len(paths)} recordings are missing ({some(list(missing), 2)}), "
        f"which leaves {len(kept)} of {len(takes)} takes"
    )
    if not partial:
        raise DatasetError(root, cause, "Add them, or go on with what is there with --partial")
    log.warning(f"{root}: {cause}")
    return kept
