"""Texas Instruments' DCA1000 captures: bare signed 16-bit words, whose shape only the sensor's .cfg gives."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gestkit.errors import RecordingError
from gestkit.progress import some
from gestkit.sources.bursts import burst_source, size
from gestkit.sources.faults import warn
from gestkit.sources.names import is_clutter
from gestkit.sources.radar import ifrt, mmwave
from gestkit.types import Hints, Source

LANES = 4
FULL_PART = 1_000_000_000
"""Bytes. The capture card's software starts its next numbered file a little past this."""
FIRST_PACKET = struct.pack("<II6x", 1, 1456)
"""A sequence number, a length and an offset."""


def read(path: Path, hints: Hints) -> Source:
    with path.open("rb") as file:
        opening = file.read(len(FIRST_PACKET))
    if opening.startswith(b"IFRB"):
        return ifrt.read_binary(path, hints)
    if opening == FIRST_PACKET:
        raise RecordingError(path, "still has its packets' headers", "Run TI's Packet_Reorder_Zerofill on it")
    cfg = _cfg_of(path)
    config = mmwave.read(cfg)
    signal, layout = config.signal, config.signal.bursts
    assert layout
    words = size(signal) * (1 + signal.iq)
    if config.four_lanes:
        words = words * LANES * layout.transmitters // signal.antennas
    elif signal.iq and size(signal) % 2:
        raise RecordingError(cfg, "gives frames an odd number of samples, which two lanes cannot carry", mmwave.REMEDY)
    parts = [path]
    while following := _neighbour(parts[-1], 1):
        parts.append(following)
    count, spare = divmod(sum(part.stat().st_size for part in parts), 2 * words)
    if not count:
        raise RecordingError(path, f"is shorter than the {2 * words:,} bytes of a frame in {cfg.name}", mmwave.REMEDY)

    def bursts() -> Iterator[tuple[float, np.ndarray]]:
        if spare:
            warn(
                f"{path}: {spare:,} bytes follow its {count} whole frames. It was cut off, or {cfg.name} is not its own"
            )
        for index, frame in enumerate(_frames(parts, 2 * words)):
            burst = _burst(np.frombuffer(frame, "<i2"), config)
            if not index and signal.iq and not hints.channels and _is_mirrored(burst):
                warn(f"{path}: its echoes lie at negative ranges, so I and Q seem swapped. Try --channels Q,I")
            yield index * layout.period, burst

    return burst_source(str(path), signal, bursts, hints, count)


def is_recording(path: Path) -> bool:
    """Not if it is a later part of a long capture."""
    return _neighbour(path, -1) is None


def _neighbour(path: Path, step: int) -> Path | None:
    """The next or the previous file of the same capture."""
    if not (match := re.fullmatch(r"(.*_)(\d{1,4})", path.stem)):
        return None
    other = path.with_stem(f"{match[1]}{int(match[2]) + step}")
    return other if other.is_file() and FULL_PART <= (path if step > 0 else other).stat().st_size <= 1 << 30 else None


def _cfg_of(path: Path) -> Path:
    """The .cfg of the same name, or else the only one in its folder or, for a data set, in one of the two above."""
    for folder in path.absolute().parents[:3]:
        found = sorted(file for file in folder.glob("*.[cC][fF][gG]") if not is_clutter(file))
        if folder != path.absolute().parent:
            found = [file for file in found if b"profilecfg" in file.read_bytes().replace(b"\0", b"").lower()]
        found = [file for file in found if file.stem.casefold() == path.stem.casefold()] or found
        if len(found) == 1:
            return found[0]
        if found:
            cause = f"could go with any of {some([file.name for file in found])}"
            raise RecordingError(path, cause, f"Copy its own to {path.with_suffix('.cfg')}")
    cause = "has no .cfg beside it, and a DCA1000 capture does not say its own shape"
    raise RecordingError(path, cause, f"Save the sensor's configuration as {path.with_suffix('.cfg')}")


def _frames(parts: list[Path], length: int) -> Iterator[bytes]:
    frame = b""
    for part in parts:
        with part.open("rb") as file:
            while len(frame := frame + file.read(length - len(frame))) == length:
                yield frame
                frame = b""


def _burst(words: np.ndarray, config: mmwave.Config) -> np.ndarray:
    """A frame's words as (length, antennas, points)."""
    signal, layout = config.signal, config.signal.bursts
    assert layout
    if spare := 16 - config.bits:
        words = words << spare >> spare
    # Each lane takes a word in turn, of the first component and then of the second.
    parts = words.reshape(-1, 1 + signal.iq, LANES if config.four_lanes else 1 + signal.iq)
    samples = np.empty((len(parts), parts.shape[2]), np.complex64 if signal.iq else np.float32)
    samples.real = parts[:, int(signal.iq and config.q_first)]
    if signal.iq:
        samples.imag = parts[:, 1 - config.q_first]
    if config.four_lanes:
        samples = samples.reshape(-1, layout.points, LANES).swapaxes(1, 2)[:, : signal.antennas // layout.transmitters]
    return samples.reshape(layout.length, signal.antennas, layout.points)[..., :: -1 if config.is_falling else 1]


def _is_mirrored(burst: np.ndarray) -> bool:
    power = (np.abs(np.fft.fft(burst[0])) ** 2).sum(0)
    near = len(power) // 8
    return near > 1 and power[-near:].sum() > 10 * power[1 : near + 1].sum()
