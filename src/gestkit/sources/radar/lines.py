"""Text files, read a block at a time however large they are, and settings files."""

from collections.abc import Iterator
from pathlib import Path

from gestkit.files import encoding_of, read_text
from gestkit.sources import limits

CHARACTERS = 1 << 18
"""Read at a time."""


def blocks(path: Path, characters: int = CHARACTERS) -> Iterator[str]:
    """The text in whole lines. Only the last block can lack its final line break."""
    with path.open("rb") as file:
        opening = file.read(512).rstrip(bytes(range(128, 256)))  # Not half of a character.
    with path.open(encoding=encoding_of(opening) or "latin_1", errors="replace") as text:
        while block := text.read(characters):
            rest = text.readline(limits.MAX_TEXT + 1)
            limits.check(path, len(rest), limits.MAX_TEXT, "characters or more in a line", "Put each sample on a line")
            yield (block + rest).replace("\ufeff", "")


def settings_text(path: Path) -> str:
    limits.check(path, path.stat().st_size, limits.MAX_TEXT, "bytes of settings", "Check that it is the right file")
    return read_text(path)[0]
