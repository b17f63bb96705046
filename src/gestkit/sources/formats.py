"""Which module reads which files."""

READERS = {
    "wav": (".wav", ".flac"),
    "arrays": (".npy",),
    "image": (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff"),
    "video": (".mp4", ".mov", ".m4v", ".3gp", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".wmv", ".flv"),
}
"""Each module has `read(path, hints) -> Source`, and is imported when it is first needed."""
SUFFIXES = {suffix: module for module, suffixes in READERS.items() for suffix in suffixes}
