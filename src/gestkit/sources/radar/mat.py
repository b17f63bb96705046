"""MATLAB's files. Version 7.3 is HDF5. Versions 5 to 7 are read here, a block at a time.

SciPy would load each array whole, and one wrong byte in a file can crash the process inside it.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import SpooledTemporaryFile
from threading import Lock
from typing import IO

import numpy as np

from gestkit.errors import RecordingError
from gestkit.sources import limits
from gestkit.sources.faults import parsing
from gestkit.sources.radar import variables
from gestkit.sources.samples import BLOCK
from gestkit.types import Hints, Source

HEADER = 128
MATRIX, COMPRESSED = 14, 15
TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}
STRUCT, NUMERIC = 2, range(6, 16)
"""Classes of array."""
LOGICAL = 0x200
PIECE = 1 << 20
"""Bytes unpacked at a time."""


def read(path: Path, hints: Hints) -> Source:
    if _version(path) in (b"\0\2IM", b"\2\0MI"):
        from gestkit.sources import hdf5

        return hdf5.read(path, hints)
    return variables.source(path, variables_in(path), hints)


def variables_in(path: Path) -> dict[str, variables.Variable]:
    """The numeric arrays in a file of version 5 to 7. Those in a struct are named as `struct.field`."""
    if not (order := {b"\0\1IM": "<", b"\1\0MI": ">"}.get(_version(path))):
        raise RecordingError(path, "is not a MAT file of version 5 or later", "Save it with save -v7 or -v7.3")
    with parsing(path, "a MAT file", ValueError, LookupError, struct.error, zlib.error, RecursionError):
        return dict(_File(path, order).arrays())


def _version(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEADER)[HEADER - 4 :]


@dataclass(frozen=True)
class _Element:
    kind: int
    start: int
    size: int
    unpacked: bool
    """Whether it lies in the unpacked copy, and not in the file itself."""


class _File:
    def __init__(self, path: Path, order: str) -> None:
        self._path, self._order, self._lock = path, order, Lock()
        self._copy: IO[bytes] = SpooledTemporaryFile(16 * PIECE)  # noqa: SIM115

    def __del__(self) -> None:
        self._copy.close()

    def arrays(self) -> Iterator[tuple[str, variables.Variable]]:
        for element in self._within(_Element(0, HEADER, self._path.stat().st_size - HEADER, False)):
            for matrix in self._within(self._unpack(element)) if element.kind == COMPRESSED else [element]:
                yield from self._matrix(matrix, "")

    def _bytes(self, element: _Element, offset: int = 0, size: int = PIECE) -> bytes:
        with self._lock, nullcontext(self._copy) if element.unpacked else self._path.open("rb") as file:
            file.seek(element.start + offset)
            return file.read(min(size, element.size - offset))

    def _within(self, parent: _Element) -> Iterator[_Element]:
        offset = 0
        while offset + 8 <= parent.size:
            kind, size = struct.unpack(f"{self._order}II", self._bytes(parent, offset, 8))
            # A small element has its size in the upper half of its first word, and its data in the second.
            kind, size, start = (kind & 0xFFFF, kind >> 16, offset + 4) if kind >> 16 else (kind, size, offset + 8)
            if not kind or start + size > parent.size:
                raise ValueError("it is truncated")
            yield _Element(kind, parent.start + start, size, parent.unpacked)
            offset = start + size if kind == COMPRESSED else offset + -(-(start + size - offset) // 8) * 8

    def _unpack(self, element: _Element) -> _Element:
        unpacker, start = zlib.decompressobj(), self._copy.seek(0, 2)
        for offset in range(0, element.size, PIECE):
            packed = self._bytes(element, offset)
            while not unpacker.eof and (piece := unpacker.decompress(packed, PIECE)):
                # The first piece states the size, so that too large an array is refused before it is unpacked.
                stated = struct.unpack_from(f"{self._order}4xI", piece)[0] if self._copy.tell() == start else 0
                size = self._copy.tell() + stated
                limits.check(self._path, size, limits.MAX_UNPACKED, "bytes unpacked", "Save it with save -v7.3")
                self._copy.write(piece)
                packed = unpacker.unconsumed_tail
        if not unpacker.eof:
            raise ValueError("it is truncated")
        return _Element(0, start, self._copy.tell() - start, True)

    def _matrix(self, matrix: _Element, name: str) -> Iterator[tuple[str, variables.Variable]]:
        if matrix.kind != MATRIX or not matrix.size:
            return
        parts = list(self._within(matrix))
        flags = struct.unpack_from(f"{self._order}I", self._bytes(parts[0]))[0]
        if flags & 0xFF not in (STRUCT, *NUMERIC) or flags & LOGICAL:
            return
        shape = tuple(np.frombuffer(self._bytes(parts[1], 0, 128), f"{self._order}u4").tolist())
        name = name or self._bytes(parts[2]).decode("latin_1")
        if flags & 0xFF != STRUCT:
            # What MATLAB keeps for its objects is an array with no name.
            yield from [(name, self._numeric(shape, parts[3:5]))] * bool(name)
        elif math.prod(shape) == 1:
            (length,), fields = struct.unpack(f"{self._order}I", self._bytes(parts[3])), self._bytes(parts[4])
            for index, part in enumerate(parts[5:]):
                field = fields[index * length : (index + 1) * length].split(b"\0")[0].decode("latin_1")
                yield from self._matrix(part, f"{name}.{field}")

    def _numeric(self, shape: tuple[int, ...], parts: list[_Element]) -> variables.Variable:
        """`parts` are the real values and perhaps the imaginary ones, each a column after a column."""
        types, count = [np.dtype(self._order + TYPES[part.kind]) for part in parts], math.prod(shape)
        if not parts or any(part.size != count * dtype.itemsize for part, dtype in zip(parts, types, strict=True)):
            raise ValueError("an array does not have as many values as its shape")

        def block(part: _Element, dtype: np.dtype, start: int) -> np.ndarray:
            def values(first: int, length: int) -> np.ndarray:
                return np.frombuffer(self._bytes(part, first * dtype.itemsize, length * dtype.itemsize), dtype)

            rows, columns = min(found.rows - start, BLOCK), count // found.rows
            if math.prod(shape[: shape.index(found.rows)]) > 1:
                return values(start * columns, rows * columns).reshape(rows, columns)
            return np.stack([values(column * found.rows + start, rows) for column in range(columns)], axis=1)

        def blocks() -> Iterator[np.ndarray]:
            for start in range(0, found.rows, BLOCK):
                real, *imaginary = (block(part, dtype, start) for part, dtype in zip(parts, types, strict=True))
                yield np.stack([real, *imaginary], axis=-1).reshape(len(real), -1)

        return (found := variables.Variable(shape, blocks))
