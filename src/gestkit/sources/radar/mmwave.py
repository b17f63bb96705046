"""The .cfg that sets up a Texas Instruments mmWave sensor."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from gestkit.errors import RecordingError
from gestkit.sources.bursts import resolution
from gestkit.sources.faults import parsing
from gestkit.sources.radar.lines import settings_text
from gestkit.types import Bursts, Radar

REMEDY = "Give the .cfg that the capture was made with"
FIELDS = {"channelCfg": 2, "adcCfg": 2, "adcbufCfg": 4, "profileCfg": 11, "chirpCfg": 8, "frameCfg": 5}
"""The commands that shape a capture, and how many numbers each needs."""
MAX_CHIRP = 511


@dataclass(frozen=True)
class Config:
    signal: Radar
    bits: int
    q_first: bool
    four_lanes: bool
    is_falling: bool
    """Whether chirps sweep downwards."""


def read(path: Path) -> Config:
    commands = _commands(path)
    with parsing(path, "an mmWave configuration", ArithmeticError, remedy=REMEDY):
        return _config(path, commands)


def _config(path: Path, commands: dict[str, list[list[float]]]) -> Config:
    frame = commands["frameCfg"][-1]
    # The AWR294x's has an eighth number, the samples in a chirp, before the period.
    first, last, loops, milliseconds = *frame[:3], frame[4 if len(frame) < 8 else 5]
    chirps = []
    for index in range(int(first), int(min(last, MAX_CHIRP)) + 1):
        if not (rows := [row for row in commands["chirpCfg"] if row[0] <= index <= row[1]]):
            raise RecordingError(path, f"has no chirpCfg for chirp {index}, which frameCfg uses", REMEDY)
        chirps.append((rows[-1][2], rows[-1][7]))
    profiles = {row[0]: row for row in commands["profileCfg"] if row[0] in dict(chirps)}
    if len(dict(chirps)) != 1 or not profiles:
        raise RecordingError(path, "does not use exactly one profileCfg in its frames", "Capture with one profile")
    (profile,) = profiles.values()
    idle, ramp, slope, samples, kilohertz = (profile[field] for field in (2, 4, 7, 9, 10))
    turns = next(n for n in range(1, len(chirps) + 1) if chirps == chirps[:n] * (len(chirps) // n))
    bursts = Bursts(
        length=int(loops) * len(chirps) // turns,
        period=milliseconds / 1e3,
        points=int(samples),
        resolution=resolution(1e12 * slope * samples / (1e3 * kilohertz)),
        transmitters=turns,
    )
    receivers = (int(commands["channelCfg"][-1][0]) & 0b1111).bit_count()
    bits, output = commands["adcCfg"][-1][:2]
    if not receivers or bits not in (0, 1, 2):
        raise RecordingError(path, "has no receiver in channelCfg, or no known number of bits in adcCfg", REMEDY)
    # Newer SDKs put a subframe's index first. Only the four-lane devices interleave their receivers.
    is_real, swap, apart, _ = commands["adcbufCfg"][-1][-4:]
    signal = Radar(1e6 / (turns * (idle + ramp)), turns * receivers, bool(output) and not is_real, bursts)
    return Config(signal, 12 + 2 * int(bits), q_first=bool(swap), four_lanes=not apart, is_falling=slope < 0)


def _commands(path: Path) -> dict[str, list[list[float]]]:
    """Each command's numbers, for every time that it is given."""
    known = {name.casefold(): name for name in [*FIELDS, "lvdsStreamCfg", "dfeDataOutputMode"]}
    commands = defaultdict(list)
    for number, line in enumerate(settings_text(path).splitlines(), 1):
        word, *fields = re.split(r"%|#|//", line)[0].split() or [""]
        if name := known.get(word.casefold()):
            values = [float(field) for field in fields if re.fullmatch(r"[-+]?(\d{1,12}\.?\d{0,20}|\.\d+)", field)]
            if len(values) < max(len(fields), FIELDS.get(name, 1)):
                cause = f"line {number} does not give {name} its numbers: {line.strip()[:80]!r}"
                raise RecordingError(path, cause, REMEDY)
            commands[name].append(values)
    if any(row[0] != 1 for row in commands["dfeDataOutputMode"][-1:]):
        raise RecordingError(path, "sets up subframes or a continuous wave", "Capture with dfeDataOutputMode 1")
    if any(row[1:3] not in ([0, 1], [0, 0], [1, 0]) for row in commands["lvdsStreamCfg"][-1:]):
        raise RecordingError(path, "streams headers or more than samples", "Capture with lvdsStreamCfg -1 0 1 0")
    if missing := [name for name in FIELDS if not commands[name]]:
        raise RecordingError(path, f"has no {', '.join(missing)}", REMEDY)
    return commands
