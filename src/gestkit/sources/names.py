"""What the name of a file or folder says."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Literal

from gestkit.types import Hints

Stream = Literal["color", "depth", "ir", "radar"]

STREAMS: dict[str, Stream] = {
    "color": "color",
    "colour": "color",
    "rgb": "color",
    "depth": "depth",
    "ir": "ir",
    "infrared": "ir",
    "radar": "radar",
}
CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "icon\r", "$recycle.bin", "system volume information", "@eadir"}


def natural(path: Path) -> list[tuple[str, int]]:
    """A sort key that puts take-2 before take-10."""
    return [(text, int(number or -1)) for text, number in re.findall(r"(\D*)(\d*)", str(path).casefold())]


def is_clutter(path: Path) -> bool:
    """Whether `path` is hidden, or is something that an operating system leaves behind."""
    return path.name.startswith((".", "~$")) or path.name.casefold() in CLUTTER


def stream_of(path: Path) -> Stream | None:
    """The one stream that whole words of the name stand for: depth for sk_depth.avi, and none for chair.mp4."""
    words = re.findall(r"[^\W\d_]+", path.absolute().name.casefold())
    streams = {STREAMS[word] for word in words if word in STREAMS}
    return streams.pop() if len(streams) == 1 else None


def named(path: Path, hints: Hints) -> Hints:
    """`hints`, with the pixels that the name says in place of their own."""
    stream = stream_of(path)
    return hints if stream is None or stream == "radar" else replace(hints, pixels=stream)
