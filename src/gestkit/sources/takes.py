"""Which files and folders are takes, and the recordings that each is made of."""

from pathlib import Path

from gestkit.sources.formats import SUFFIXES
from gestkit.sources.frames import FRAME_SUFFIXES, frame_files, is_numbered
from gestkit.sources.names import is_clutter, named, natural, stream_of
from gestkit.types import Clip, Hints


def is_take(path: Path) -> bool:
    """Whether `path` is one recording, a folder of frames, or a folder with one of those for each modality."""
    return _is_recording(path) or bool(modalities(path))


def clips_of(path: Path, hints: Hints) -> tuple[Clip, ...]:
    """The recordings that make up the take at `path`."""
    return tuple(Clip(part, hints=named(part, hints)) for part in modalities(path) or [path])


def modalities(folder: Path) -> list[Path]:
    """The recordings in `folder`, if each is named for a different stream. Otherwise none."""
    if not folder.is_dir():
        return []
    parts = {}
    for part in _contents(folder):
        stream = stream_of(part)
        if stream is None and _is_still(part) and not is_numbered(part):
            continue
        if stream is None or stream in parts or not _is_recording(part):
            return []
        parts[stream] = part
    return sorted(parts.values(), key=natural)


def _is_recording(path: Path) -> bool:
    if path.is_dir():
        return all(map(_is_still, _contents(path))) and bool(frame_files(path))
    return path.suffix.lower() in SUFFIXES and path.is_file()


def _is_still(path: Path) -> bool:
    return path.suffix.lower() in FRAME_SUFFIXES


def _contents(folder: Path) -> list[Path]:
    """The recordings and frames in `folder`, and the subfolders that hold any."""
    return [
        child
        for child in folder.iterdir()
        if _is_data(child) or (child.is_dir() and not is_clutter(child) and any(map(_is_data, child.rglob("*"))))
    ]


def _is_data(path: Path) -> bool:
    return (_is_still(path) or path.suffix.lower() in SUFFIXES) and not is_clutter(path)
