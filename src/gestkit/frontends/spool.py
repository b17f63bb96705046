"""A recording's features, gathered as they come."""

from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from gestkit.types import Features

MAX_BYTES_IN_MEMORY = 64 << 20


class Spool:
    """Frames move to a temporary file, which `files` closes, once they are too many for memory."""

    def __init__(self, files: ExitStack) -> None:
        self._files, self._parts, self._bytes = files, list[Features](), 0
        self._file: IO[bytes] | None = None
        self._written = 0

    def __len__(self) -> int:
        return sum(map(len, self._parts))

    def add(self, part: Features) -> None:
        self._parts.append(part)
        self._bytes += part.frames.nbytes
        if self._bytes > MAX_BYTES_IN_MEMORY:
            self._file = self._file or self._files.enter_context(TemporaryFile())  # noqa: SIM115
            for index in range(self._written, len(self._parts)):
                part = self._parts[index]
                self._file.write(np.ascontiguousarray(part.frames).data)
                self._parts[index] = Features(part.times, part.frames[:0].copy(), part.motion)
            self._written = len(self._parts)

    def features(self) -> Features:
        """All the parts, of which there must be one. Frames in the file are mapped, and outlast its closing."""
        whole = Features.join(self._parts) if len(self._parts) > 1 else self._parts[0]
        if self._file is None:
            return whole
        self._file.flush()
        frames = np.memmap(self._file, whole.frames.dtype, "r", shape=(len(whole), *whole.frames.shape[1:]))
        return Features(whole.times, frames, whole.motion)
