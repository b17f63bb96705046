"""Which files and folders are takes, and the recordings that each is made of."""

from pathlib import Path

from gestkit.sources.formats import READERS, is_recording_file
from gestkit.sources.frames import FRAME_SUFFIXES, frame_files, is_numbered
from gestkit.sources.names import is_clutter, named, natural, stream_of
from gestkit.sources.radar import bgt60
from gestkit.types import Clip, Hints


def is_take(path: Path) -> bool:
    """Whether `path` is one recording, a folder of frames, or a folder with one of those for each modality."""
    return _is_recording(path) or bool(modalities(path))


def clips_of(path: Path, hints: Hints) -> tuple[Clip, ...]:
    """The recordings that make up the take at `path`."""
    return tuple(Clip(part, hints=named(part, hints)) for part in modalities(path) or [path])


def modalities(folder: Path) -> list[Path]:
    """The recordings in `folder`, if each is named for a different stream. Otherwise none."""
    if not folder.is_dir() or bgt60.data_file(folder):
        return []
    parts = {}
    for part in _contents(folder):
        stream = stream_of(part)
        if stream is None and _is_note(part):
            continue
        if stream is None or stream in parts or not _is_recording(part):
            return []
        parts[stream] = part
    return sorted(parts.values(), key=natural)


def _is_recording(path: Path) -> bool:
    if not path.is_dir():
        return is_recording_file(path)
    if bgt60.data_file(path):
        return True
    return all(_is_still(part) or _is_note(part) for part in _contents(path)) and bool(frame_files(path))


def _is_note(path: Path) -> bool:
    """Whether, beside frames or named streams, this is something like preview.jpg, joints.csv or calibration.mat."""
    is_media = path.suffix.lower() in (*READERS["wav"], *READERS["video"])
    return not is_media and not is_numbered(path) and path.is_file()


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
    return not is_clutter(path) and (_is_still(path) or is_recording_file(path))
