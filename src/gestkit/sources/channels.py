"""Which of a recording's columns are I, Q and time."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, cast

import numpy as np

from gestkit.errors import RecordingError
from gestkit.progress import some
from gestkit.types import Chunk, Radar, Source

SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
SKIP = {"_", "-", "skip"}
COMPONENTS = {
    **dict.fromkeys(["i", "ifi", "re", "real", "inphase"], "i"),
    **dict.fromkeys(["q", "ifq", "im", "imag", "imaginary", "quadrature"], "q"),
}
REMEDY = "Say what each column is, as in --channels I,Q,_, or name those to take, as in --channels 3,2"


def tokens(channels: str) -> list[str]:
    return [token.strip().casefold() for token in channels.split(",")]


def pick(
    name: str, names: Sequence[str], channels: str | None, clocks: Sequence[int] = ()
) -> tuple[list[int], dict[int, float]]:
    """The columns of samples, as I1, Q1, I2 and so on, and the seconds in a unit of any that `channels` calls time.

    `clocks` are columns that count or tell the time, which `channels` need not mention.
    """
    rest = [column for column in range(len(names)) if column not in clocks]
    if channels is None:
        return _in_order({column: component(names[column]) for column in rest}, single=False) or rest, {}
    words, known = tokens(channels), [name.casefold() for name in names]
    are_roles = all(word in SKIP or word in SECONDS or re.fullmatch(r"[iq]\d{0,2}", word) for word in words)
    if are_roles and len(words) in (len(rest), len(names)):
        roles = dict(zip(rest if len(words) == len(rest) else range(len(names)), words, strict=True))
        if columns := _in_order(roles, single=True):
            return columns, {column: SECONDS[role] for column, role in roles.items() if role in SECONDS}
    elif all(word and word in known for word in words):
        return [column for word in words for column in range(len(names)) if known[column] == word], {}
    elif set(words) <= set(numbers := [str(column + 1) for column in range(len(names))]):
        return list(map(numbers.index, words)), {}
    elif sorted(words) == ["i", "q"] and not len(rest) % 2:
        return _in_order(dict(zip(rest, words * (len(rest) // 2), strict=True)), single=False), {}
    listing = f" ({some(list(dict.fromkeys(names)), 8)})" if any(names) else ""
    raise RecordingError(name, f"--channels {channels} does not fit its {len(names)} columns{listing}", REMEDY)


def component(name: str) -> str:
    """The role that a name such as `I`, `rx2_q`, `dataQ` or `Real (V)` stands for, if any."""
    words = re.findall(r"[a-z]+", name.casefold().replace("data", " ").replace("in-phase", "i"))
    parts = {COMPONENTS[word] for word in words if word in COMPONENTS}
    return parts.pop() + "".join(re.findall(r"[0-9]{1,2}", name)[:1]) if len(parts) == 1 else ""


def _in_order(roles: dict[int, str], *, single: bool) -> list[int]:
    """The columns whose roles are I and Q, by antenna. None unless they pair up or, if `single`, there is just one."""
    seen, places = Counter[str](), {}
    for column, role in roles.items():
        if role.startswith(("i", "q")):
            places[int(role[1:] or 0), seen[role], role[0]] = column
            seen[role] += 1
    paired = all((*antenna, "q" if part == "i" else "i") in places for *antenna, part in places)
    return [places[key] for key in sorted(places)] if paired or (single and len(places) == 1) else []


def columns_of(samples: np.ndarray) -> np.ndarray:
    """Real values. Complex ones along the last axis become two each: I1, Q1, I2, Q2 and so on."""
    if not np.iscomplexobj(samples):
        return samples
    samples = np.ascontiguousarray(samples, samples.dtype.newbyteorder("="))
    return samples.view(samples.real.dtype)


def rearranged(source: Source, channels: str | None) -> Source:
    """A radar whose format fixes its channels, with them in another order or only some of them."""
    signal = source.signal
    if channels is None or not isinstance(signal, Radar):
        return source
    width = 1 + signal.iq
    columns, _ = pick(source.name, [""] * width * signal.antennas, channels)
    if len(columns) % width:
        raise RecordingError(source.name, f"--channels {channels} leaves an I without its Q", REMEDY)
    antennas, bursts = len(columns) // width, signal.bursts
    if bursts and antennas != signal.antennas:
        bursts = bursts.changed({"transmitters": 1})

    def chunks() -> Iterator[Chunk]:
        with closing(cast(Any, source.chunks())) as originals:
            for chunk in originals:
                picked = columns_of(chunk.data.swapaxes(1, -1)).take(columns, axis=-1)
                yield Chunk(chunk.time, picked.view(chunk.data.dtype).swapaxes(1, -1))

    return Source(source.name, replace(signal, antennas=antennas, bursts=bursts), chunks)
