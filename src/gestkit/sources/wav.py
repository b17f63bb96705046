"""Radar samples in a sound file."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from gestkit.errors import RecordingError
from gestkit.sources.faults import AGAIN
from gestkit.sources.samples import BLOCK
from gestkit.sources.tables import Table, table_source
from gestkit.types import Hints, Source

# A program that writes to a pipe cannot go back to fill in the length, and leaves the largest one it can.
UNKNOWN_LENGTH = 0x7FFF0000
MAX_HEADER = 4096


def read(path: Path, hints: Hints) -> Source:
    try:
        info = soundfile.info(path)
    except soundfile.LibsndfileError as error:
        raise _damaged(path, error) from error
    # libsndfile reads a truncated file short, and says so only in its log.
    sizes = re.search(r"^data\s*: (\d+) \(should be (\d+)\)", info.extra_info, re.MULTILINE)
    if sizes and int(sizes[2]) < int(sizes[1]) < UNKNOWN_LENGTH:
        raise RecordingError(path, f"is truncated: {sizes[2]} of {sizes[1]} bytes of samples are there", AGAIN)
    if (rf64 := re.search(r"'ds64' chunk of (\d+)", info.extra_info)) and info.frames < int(rf64[1]):
        raise RecordingError(path, f"is truncated: {info.frames} of {rf64[1]} samples are there", AGAIN)
    if not info.frames and (size := path.stat().st_size) > MAX_HEADER:
        cause = f"has {size:,} bytes, but its header counts no samples, as when a recorder is stopped by force"
        raise RecordingError(path, cause, "Recover them with: ffmpeg -ignore_length 1 -i OLD.wav -c copy NEW.wav")

    def blocks() -> Iterator[np.ndarray]:
        try:
            yield from soundfile.blocks(path, BLOCK, dtype="float32", always_2d=True)
        except soundfile.LibsndfileError as error:
            raise _damaged(path, error) from error

    return table_source(str(path), Table(blocks, info.samplerate, info.frames * (info.frames < 1 << 62)), hints)


def _damaged(path: Path, error: soundfile.LibsndfileError) -> RecordingError:
    cause = f"is damaged or is not a sound file ({error.error_string.rstrip('.')})"
    return RecordingError(path, cause, AGAIN)
