"""Raw frames from Infineon's Radar GUI for its 24 GHz boards, as text (IFRT) or binary (IFRB)."""

import re
import struct
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from gestkit.errors import RecordingError
from gestkit.sources.bursts import burst_source, resolution
from gestkit.sources.faults import AGAIN, parsing, warn
from gestkit.sources.radar import lines
from gestkit.types import Bursts, Hints, Radar, Source

WHAT = "a recording from Infineon's Radar GUI"
REAL, COMPLEX, INTERLEAVED = range(3)
BINARY_HEADER = struct.Struct(">4sfi7i3f6i3f")
FRAME = re.compile(r"# ?Frame_Number ?= ?(\d{1,12})", re.IGNORECASE)
Frames = Callable[[int], Iterator[tuple[int, np.ndarray]]]
"""Given the values in a frame, reads each frame's number and values."""


class Header(BaseModel):
    """In the order of the binary header."""

    model_config = ConfigDict(allow_inf_nan=False)

    num_tx_antennas: int = 1
    num_rx_antennas: int = Field(ge=1, lt=1 << 16)
    mask_tx_antennas: int = 1
    mask_rx_antennas: int = 1
    are_rx_antennas_interleaved: bool = False
    modulation_type_enum: bool
    chirp_shape_enum: int = Field(default=0, ge=0, le=1)
    lower_rf_frequency_khz: float = 0
    upper_rf_frequency_khz: float = 0
    sampling_frequency_khz: float = Field(gt=0)
    adc_resolution_bits: int = 12
    are_adc_samples_normalized: int = 1
    data_format_enum: int = Field(ge=REAL, le=INTERLEAVED)
    chirps_per_frame: int = Field(ge=1, lt=1 << 31)
    samples_per_chirp: int = Field(ge=1, lt=1 << 31)
    samples_per_frame: int = 0
    chirp_time_sec: float = Field(default=0, ge=0)
    pulse_repetition_time_sec: float = Field(default=0, ge=0)
    frame_period_sec: float = Field(ge=0)

    @property
    def signal(self) -> Radar:
        length, points, rate = self.chirps_per_frame, self.samples_per_chirp, 1e3 * self.sampling_frequency_khz
        metres = None
        if self.modulation_type_enum:
            sampled = min(points / rate / self.chirp_time_sec, 1) if self.chirp_time_sec else 1
            metres = resolution(1e3 * (self.upper_rf_frequency_khz - self.lower_rf_frequency_khz) * sampled)
            rate = 1 / (self.pulse_repetition_time_sec or self.chirp_time_sec or points / rate)
        else:
            length, points = length * points, 1
        period = max(self.frame_period_sec, length / rate)
        bursts = Bursts(length=length, period=period, points=points, resolution=metres)
        return Radar(rate, self.num_rx_antennas, self.data_format_enum != REAL, bursts)

    def burst(self, values: np.ndarray) -> np.ndarray:
        """A frame's values as (length, antennas, points)."""
        # The axes within a chirp, for each data format: antenna, part (I or Q) and sample.
        order = (("aps", "aps", "asp"), ("psa", "psa", "sap"))[self.are_rx_antennas_interleaved][self.data_format_enum]
        sizes = {"a": self.num_rx_antennas, "p": -1, "s": self.samples_per_chirp}
        parts = np.einsum(f"c{order}->pcas", values.reshape(self.chirps_per_frame, *(sizes[axis] for axis in order)))
        with np.errstate(invalid="ignore"):
            chirps = parts[0] if len(parts) == 1 else parts[0] + 1j * parts[1]
        if self.modulation_type_enum:
            return chirps[..., ::-1] if self.chirp_shape_enum else chirps
        return chirps.swapaxes(1, 2).reshape(-1, self.num_rx_antennas, 1)


def is_text(head: list[str]) -> bool:
    return head[0].strip() == "IFRT" or is_processed(head[0]) or any(map(FRAME.match, head))


def is_processed(first_line: str) -> bool:
    """The GUI saves what it has computed beside the raw frames, under tags such as IFAT."""
    return bool(re.fullmatch(r"IF[A-QS-Z]T", first_line.strip()))


def read_text(path: Path, hints: Hints) -> Source:
    head = FRAME.split(next(lines.blocks(path, 1 << 13)), 1)[0]
    if is_processed(head.lstrip().partition("\n")[0]):
        raise RecordingError(path, "holds what Infineon's Radar GUI computed", "Give its .raw or .raw.txt file")
    fields = re.findall(r"^# ?(\w+) ?= ?(\S+)", head.casefold().replace(",", "."), re.MULTILINE)

    def frames(size: int) -> Iterator[tuple[int, np.ndarray]]:
        number, values = None, list[str]()
        for block in chain(lines.blocks(path), ["# Frame_Number = 0"]):
            for index, part in enumerate(FRAME.split(block.replace(",", "."))):
                if index % 2:
                    if number is not None:
                        with parsing(path, f"{WHAT}, in frame {number}", ValueError):
                            yield number, np.array(values, float)
                    number, values = int(part), []
                elif number is not None and len(values) <= size:
                    values += re.sub(r"#.*", "", part).split()

    return _source(path, dict(fields), frames, hints)


def read_binary(path: Path, hints: Hints) -> Source:
    with path.open("rb") as file, parsing(path, WHAT, struct.error):
        fields = BINARY_HEADER.unpack(file.read(BINARY_HEADER.size))[3:]

    def frames(size: int) -> Iterator[tuple[int, np.ndarray]]:
        with path.open("rb") as file:
            file.seek(BINARY_HEADER.size)
            while number := file.read(4):
                yield int.from_bytes(number), np.fromfile(file, ">f4", size)

    return _source(path, dict(zip(Header.model_fields, fields, strict=True)), frames, hints)


def _source(path: Path, fields: dict[str, object], frames: Frames, hints: Hints) -> Source:
    with parsing(path, WHAT, ArithmeticError):
        header = Header.model_validate(fields)
        signal = header.signal
    size = header.chirps_per_frame * header.samples_per_chirp * signal.antennas * (1 + signal.iq)

    def bursts() -> Iterator[tuple[float, np.ndarray]]:
        assert signal.bursts
        position, last, short = -1, None, None
        for number, values in frames(size):
            if short is not None or len(values) > size:
                cause = (
                    f"frame {number if short is None else short} does not have the {size} values that the header gives"
                )
                raise RecordingError(path, cause, AGAIN)
            if len(values) < size:
                short = number
                continue
            # The counter starts again with each trigger, and may stay at 0.
            position, last = position + (1 if last is None else max(number - last, 1)), number
            yield position * signal.bursts.period, header.burst(values)
        if short is not None:
            warn(f"{path}: its last frame is cut off, and is left out")

    return burst_source(str(path), signal, bursts, hints)
