"""Which module reads which files."""

from importlib import import_module
from pathlib import Path
from types import ModuleType

READERS = {
    "wav": (".wav", ".flac"),
    "arrays": (".npy",),
    "image": (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff"),
    "video": (".mp4", ".mov", ".m4v", ".3gp", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".wmv", ".flv"),
    "hdf5": (".h5", ".hdf5"),
    "radar.text": (".csv", ".tsv", ".txt", ".log", ".dat", ".raw"),
    "radar.mat": (".mat",),
    "radar.sigmf": (".sigmf", ".sigmf-meta", ".sigmf-data", ".sigmf-collection"),
    "radar.dca1000": (".bin",),
}
"""Each module has `read(path, hints) -> Source`, and is imported when it is first needed."""
SUFFIXES = {suffix: module for module, suffixes in READERS.items() for suffix in suffixes}
CHOOSY = "radar.text", "radar.sigmf", "radar.dca1000"
"""These also have `is_recording(path)`, since notes and sidecars share their suffixes."""


def reader(path: Path) -> ModuleType:
    return import_module(f"{__package__}.{SUFFIXES[path.suffix.lower()]}")


def is_recording_file(path: Path) -> bool:
    module = SUFFIXES.get(path.suffix.lower())
    return module is not None and path.is_file() and (module not in CHOOSY or reader(path).is_recording(path))
