"""The worst mistakes as pictures, and recordings' names with no trace of where they are kept."""

import base64
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from gestkit.errors import GestkitError
from gestkit.inspection.picture import picture
from gestkit.sources import open_source
from gestkit.sources.opencv import cv2
from gestkit.types import Clip

MAX_PICTURES = 12
SIZE = 480, 240
NAME_PARTS = 3


@dataclass(frozen=True)
class Mistake:
    """`truth` was taken for `answer`. A missed gesture has no confidence."""

    truth: str
    answer: str
    confidence: float | None
    name: str
    clip: Clip
    person: str | None


def gallery(mistakes: Sequence[Mistake]) -> dict[str, Any]:
    """The surest mistakes with their pictures. Each kind gets a place before any gets a second."""
    seen, ranked = Counter[tuple[str, str]](), []
    for mistake in sorted(mistakes, key=lambda mistake: -(mistake.confidence or 0)):
        seen[kind := (mistake.truth, mistake.answer)] += 1
        ranked.append((seen[kind], mistake))
    chosen = sorted(ranked, key=lambda pair: pair[0])[:MAX_PICTURES]
    return {"pictures": [(mistake, _jpeg(mistake.clip)) for _, mistake in chosen], "total": len(mistakes)}


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """The end of each path, from below the folder that they all share."""
    parts = {path: Path(path).absolute().parts for path in paths}
    folders = zip(*(whole[:-1] for whole in parts.values()), strict=False)
    shared = max(len(list(takewhile(lambda names: len(set(names)) == 1, folders))), 1)
    return {path: "/".join(whole[shared:][-NAME_PARTS:]) for path, whole in parts.items()}


def _jpeg(clip: Clip) -> str | None:
    """In base 64, or nothing if the recording cannot be read."""
    try:
        image = picture(open_source(clip.path, clip.hints), clip.start, clip.end, size=SIZE)
    except GestkitError:
        return None
    _, data = cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 75])
    return base64.b64encode(data.tobytes()).decode()
