"""Radar samples as bytes: the options that describe them, and their decoding."""

from contextlib import suppress
from typing import Literal

import numpy as np
from pydantic import Field

from gestkit.live.link import DeviceError
from gestkit.live.spec import Spec
from gestkit.sources.limits import MAX_ANTENNAS
from gestkit.sources.samples import radar_source
from gestkit.types import Hints, Radar, Settings

MAX_LINE = 4096
_SEPARATORS = bytes.maketrans(b",;\r", b"  \n")


class Channels(Settings):
    rate: float | None = Field(default=None, gt=0)
    channels: int | None = Field(default=None, ge=1, le=2 * MAX_ANTENNAS)

    def signal(self, spec: Spec, hints: Hints, expected: Radar | None) -> Radar:
        """What these options say, and what they leave unsaid from `hints` and `expected`."""
        rate = self.rate or hints.rate or (expected.rate if expected else hints.radar_rate)
        if rate is None:
            raise DeviceError(spec, "does not say its sample rate", f"Add it, as in {spec}?rate=2000")
        channels = self.channels or (width(expected) if expected else 2)
        signal = radar_source(str(spec), rate, lambda: iter([np.zeros((1, channels))])).signal
        assert isinstance(signal, Radar)
        return signal


class Wire(Channels):
    format: Literal["text", "int8", "uint8", "int16", "uint16", "int32", "float32", "float64"] = "float32"
    endian: Literal["little", "big"] = "little"
    sync: str = Field("", pattern="^([0-9a-fA-F]{2})*$")
    block: int = Field(default=1, ge=1, le=1 << 16)


def width(signal: Radar) -> int:
    """The numbers in one sample."""
    return signal.antennas * (1 + signal.iq)


class Decoder:
    """Bytes, however they are split, to float32 (samples, channels). A garbled sample is a row of NaN."""

    def __init__(self, wire: Wire, channels: int, *, midway: bool = False) -> None:
        """`midway` says that the first bytes may be the end of a sample."""
        self._channels, self._midway, self._text = channels, midway, wire.format == "text"
        self._dtype = np.dtype(np.float32 if self._text else wire.format).newbyteorder(wire.endian)
        self._sync = bytes.fromhex(wire.sync)
        self._block = wire.block
        self._pending = b""
        self.garbled = (
            f"lines were not {channels} finite numbers" if self._text else "samples were garbled or not finite"
        )

    def push(self, data: bytes) -> np.ndarray:
        self._pending += data
        with np.errstate(over="ignore", invalid="ignore"):
            return self._lines() if self._text else self._marked() if self._sync else self._plain()

    def whole(self, data: bytes) -> np.ndarray:
        """Decode `data`, after which no sample goes on."""
        table = self.push(data + (b"\n" if self._text else self._sync))
        cut_off, self._pending = self._pending != (b"" if self._text else self._sync), b""
        return self.lost(len(table) + 1) if cut_off and data else table

    def _lines(self) -> np.ndarray:
        *lines, last = self._pending.translate(_SEPARATORS).split(b"\n")
        self._pending = last if len(last) <= MAX_LINE else b"?"
        if self._midway and lines:
            lines, self._midway = lines[1:], False
        rows = [row for line in lines if (row := line.split())]
        with suppress(ValueError):
            return np.array(rows, np.float32).reshape(len(rows), self._channels)
        table = self.lost(len(rows))
        for index, row in enumerate(rows):
            with suppress(ValueError):
                table[index] = np.array(row, np.float32).reshape(self._channels)
        return table

    def _plain(self) -> np.ndarray:
        end = len(self._pending) - len(self._pending) % (self._channels * self._dtype.itemsize)
        data, self._pending = self._pending[:end], self._pending[end:]
        return self._numbers(data)

    def _marked(self) -> np.ndarray:
        """A block counts once the next one's marker shows that it has the right length."""
        data, sync, start = self._pending, self._sync, 0
        size = len(sync) + self._block * self._channels * self._dtype.itemsize
        tables = [self.lost(0)]
        while len(data) - start >= size + len(sync):
            if data.startswith(sync, start) and data.startswith(sync, start + size):
                tables.append(self._numbers(data[start + len(sync) : start + size]))
                start, self._midway = start + size, False
                continue
            found = data.find(sync, start + 1)
            resume = found if found >= 0 else len(data) - len(sync) + 1
            if not (self._midway and resume - start < size):
                tables.append(self.lost(max(round((resume - start) / size), 1) * self._block))
            start = resume
        self._pending = data[start:]
        return np.concatenate(tables)

    def _numbers(self, data: bytes) -> np.ndarray:
        """Integers become fractions of full scale, as they do from a WAV file."""
        table = np.frombuffer(data, self._dtype).reshape(-1, self._channels).astype(np.float32)
        bits = 8 * self._dtype.itemsize
        return table / {"f": 1, "i": 2 ** (bits - 1), "u": 2**bits}[self._dtype.kind]

    def lost(self, count: int) -> np.ndarray:
        return np.full((count, self._channels), np.nan, np.float32)
