"""Whether a video file is all there.

OpenCV ends a truncated file early in silence, and its frame count cannot show that: the count is too high for a trimmed
MP4 and for a file whose sound runs on, and is nonsense for a browser's WebM. The lengths that containers state can.
"""

import os
from pathlib import Path
from typing import BinaryIO

EBML, SEGMENT, CLUSTER = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75"
BLANK = bytes(1024)


def is_truncated(path: Path) -> bool:
    """Whether a Matroska, AVI or MP4 file stops before the end that it states. Other containers state none."""
    size = path.stat().st_size
    with path.open("rb") as file:
        magic = file.read(4)
        return {EBML: _matroska, b"RIFF": _avi}.get(magic, _mp4)(file, size)


def ends_blank(path: Path) -> bool:
    """Whether a file ends in zeros, as a download that was given its full size and never finished does."""
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - len(BLANK)))
        return file.read() == BLANK


def _mp4(file: BinaryIO, size: int) -> bool:
    position = 0
    while len(head := _read(file, position, 16)) >= 8:
        length = int.from_bytes(head[:4])
        length = int.from_bytes(head[8:]) if length == 1 else length
        if length < 8:  # Zero is a box that runs to the end of the file.
            break
        position += length
        if position > size:
            return head[4:8] in (b"mdat", b"moov", b"moof")  # Phones append data that is not a box.
    return False


def _avi(file: BinaryIO, size: int) -> bool:
    position = 0
    while (head := _read(file, position, 8)).startswith(b"RIFF"):
        length = int.from_bytes(head[4:], "little")
        if position + length > size:  # Without the header's 8 bytes, which some writers wrongly count in.
            return length != 0xFFFFFFFF  # What a writer to a pipe leaves.
        position += 8 + length
    return False


def _matroska(file: BinaryIO, size: int) -> bool:
    """Browsers state no length for the segment or its clusters, so this walks every block."""
    position, end = 0, size
    while position < end:
        # An ID and then a length, each as many bytes wide as its first byte has leading zeros, plus one.
        head = _read(file, position, 12).ljust(12, b"\xff")
        id_width = 9 - head[0].bit_length()
        if id_width > 4 or not head[id_width]:
            return True
        width = 9 - head[id_width].bit_length()
        unknown = (1 << 7 * width) - 1
        length = int.from_bytes(head[id_width : id_width + width]) & unknown
        position += id_width + width
        if length == unknown:
            continue
        if position + length > size:
            return True
        if head.startswith(SEGMENT):
            end = position + length
        elif not head.startswith(CLUSTER):
            position += length
    return False


def _read(file: BinaryIO, position: int, count: int) -> bytes:
    file.seek(position)
    return file.read(count)
