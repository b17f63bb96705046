"""Reading text as people save it, and writing files so that a reader, or a kill, never meets half of one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from gestkit.errors import GestkitError


def encoding_of(data: bytes) -> str | None:
    """UTF-8, UTF-16 or Windows-1252, if `data` is text in one of them."""
    import charset_normalizer

    matches = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    # Symbols such as ∞ look tidier to the library as Windows-1252, but valid UTF-8 is no accident.
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None:
        return None
    return "utf_8_sig" if match.encoding == "utf_8" and match.bom else match.encoding


def read_text(path: Path) -> tuple[str, str]:
    """The text of a file, and the encoding to write it back in."""
    if not (encoding := encoding_of(data := path.read_bytes())):
        raise GestkitError(path, "is not text", "Save it as UTF-8")
    return data.decode(encoding), encoding


@contextmanager
def atomic(path: Path) -> Iterator[BinaryIO]:
    """A binary file that replaces `path` once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
