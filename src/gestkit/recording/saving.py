"""A stretch of a stream, saved as a take."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gestkit.errors import RecordingError
from gestkit.recording.shelf import Shelf
from gestkit.recording.tape import evenly
from gestkit.sources import open_source
from gestkit.sources.writers import write_radar, write_video
from gestkit.types import Chunk, Hints, Radar, Video

MAX_ATTEMPTS = 5
"""At one take, while data keeps being lost."""
ENDINGS = {"color": ".mp4", "depth": "-depth.mkv", "ir": "-ir.mkv", "gray": ".mkv"}
"""One channel of pixels does not say what it measures, so the name does."""


@dataclass(frozen=True)
class Saver:
    """Puts takes from the sensor `name` on `shelf`."""

    name: str
    signal: Radar | Video
    shelf: Shelf

    def save(self, chunks: Iterator[Chunk], label: str, person: str) -> Path:
        """The new take. If reading `chunks` fails, nothing is left of it."""
        ending = ".wav" if isinstance(self.signal, Radar) else ENDINGS[self.signal.pixels]
        with self.shelf.draft(ending) as draft:
            if isinstance(self.signal, Radar):
                write_radar(draft, (chunk.data for chunk in chunks), self.signal.rate)
            else:
                write_video(draft, evenly(chunks, self.signal.rate), self.signal.rate)
            open_source(draft, Hints())  # OpenCV says nothing when the disk is full.
            return self.shelf.add(draft, label, person)

    def storable(self, chunk: Chunk) -> Chunk:
        if isinstance(self.signal, Video) and chunk.data.dtype not in (np.uint8, np.uint16):
            cause = f"has {chunk.data.dtype} frames, which a video cannot hold"
            raise RecordingError(self.name, cause, "Convert them to 16-bit millimetres")
        return chunk

    def too_lossy(self) -> RecordingError:
        cause = f"lost data in {MAX_ATTEMPTS} takes in a row"
        return RecordingError(self.name, cause, "Check the connection, or lower the rate or the frame size")
