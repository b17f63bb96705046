"""Data sets: their takes, the examples that those give, and how they are split."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from gestkit.datasets import folders
from gestkit.datasets.cells import spelling
from gestkit.errors import DatasetError
from gestkit.progress import log, some
from gestkit.types import IDLE, Hints, Take

__all__ = ["listed", "load", "present", "respelt", "spelling"]


def load(root: str | Path, hints: Hints = Hints(), *, partial: bool = False) -> list[Take]:
    """Every take under `root`. With `partial`, recordings that are listed but absent are left out, not refused."""
    return present(Path(root), listed(Path(root), hints), partial=partial)


def listed(root: Path, hints: Hints, on_error: folders.OnError = folders.refuse) -> list[Take]:
    """Every take that `root` should have. `on_error` is told of each recording whose own labels cannot be read."""
    try:
        if not root.exists():
            raise DatasetError(root, "does not exist", "Check the path")
        takes = folders.find(root, hints, on_error)
    except OSError as error:
        cause = f"cannot be read ({error.strerror or error})"
        raise DatasetError(error.filename or root, cause, "Check the path and its permissions") from error
    if not takes:
        raise DatasetError(root, "holds no takes", "Put recordings in a subfolder for each label, or add manifest.csv")
    labels, people = {IDLE: IDLE}, dict[str, str]()
    counts = Counter(
        replace(take, label=_name(take, take.label, labels), person=take.person and _name(take, take.person, people))
        for take in takes
    )
    if repeated := [take.clips[0] for take, count in counts.items() if count > 1]:
        log.warning(f"Listed more than once, and counted once: {some(repeated)}")
    return list(counts)


def present(root: Path, takes: list[Take], *, partial: bool) -> list[Take]:
    """`takes` without their missing recordings, which only `partial` allows."""
    paths = list(dict.fromkeys(clip.path for take in takes for clip in take.clips))
    missing = dict.fromkeys(path for path in paths if not os.path.exists(path))  # noqa: PTH110 - never raises
    if not missing:
        return takes
    kept = [replace(take, clips=tuple(clip for clip in take.clips if clip.path not in missing)) for take in takes]
    kept = [take for take in kept if take.clips]
    cause = (
        f"{len(missing)} of its {len(paths)} recordings are missing ({some(list(missing), 2)}), "
        f"which leaves {len(kept)} of {len(takes)} takes"
    )
    if not (partial and kept):
        raise DatasetError(root, cause, "Add them" + ", or go on with what is there with --partial" * bool(kept))
    log.warning(f"{root}: {cause}")
    return kept


def _name(take: Take, name: str, known: dict[str, str]) -> str:
    """The first spelling of a label or person, with its accents composed as keyboards type them."""
    if re.search(r"[\0-\x1f\x7f-\x9f\ud800-\udfff]", name):
        cause = f"has the label or person {name[:40]!r}, which holds a control character or is not UTF-8"
        raise DatasetError(take.path, cause, "Rename it")
    return known.setdefault(spelling(name), unicodedata.normalize("NFC", name).strip())


def respelt(takes: Iterable[Take], labels: Iterable[str]) -> list[Take]:
    """`takes`, with each label that is one of `labels` spelt as it is there."""
    known = {spelling(label): label for label in labels}
    return [replace(take, label=known.get(spelling(take.label), take.label)) for take in takes]
