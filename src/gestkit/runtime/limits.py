"""What a model file may hold, well above real use. Each check raises ValueError, before the cost is paid."""

import copy
import re
import zipfile
from collections.abc import Iterator
from math import prod
from typing import Annotated

import numpy as np
from pydantic import Field, TypeAdapter

from gestkit.card import Branch, Card
from gestkit.frontends.camera import CameraFrontEnd
from gestkit.frontends.radar import RadarFrontEnd
from gestkit.sources.limits import MAX_ANTENNAS, MAX_BURST, MAX_PERIOD, MAX_RATE
from gestkit.types import IDLE, Fingerprint

MAX_MEMBERS = 256
MAX_MEMBER_BYTES = {"card.json": 4 << 20, "takes.json": 64 << 20}
MAX_RATIO, SMALL = 20, 16 << 20
"""Weights hardly compress, so a file unpacks to at most so many times its size, or to so many bytes."""
MAX_BRANCHES, MAX_LABELS, MAX_TEXT = 16, 4096, 10_000
MAX_SECONDS, MAX_DECIBELS = 1000, 500
SMALLEST, LARGEST = 1e-9, 1e12
MAX_VALUES = 32 << 20
"""In a camera's window, and in a radar's transform."""
MAX_BURST_RATE = 10_000
MAX_OVERLAP = 200
"""Radar segments that one sample may be part of."""

Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_ROWS = Annotated[list[tuple[str, Seconds, Seconds | None]], Field(fail_fast=True)]


def check_members(archive: zipfile.ZipFile) -> None:
    """After this, reading a member takes no more memory than the zip says."""
    members = archive.infolist()
    _at_most("the number of members", len(members), MAX_MEMBERS)
    if len({member.filename for member in members}) < len(members):
        raise ValueError("two members have one name")
    packed = min(sum(member.compress_size for member in members), archive.start_dir)
    _at_most("the unpacked size", sum(member.file_size for member in members), max(MAX_RATIO * packed, SMALL))
    for member in members:
        name = member.filename
        if name.startswith("/") or ".." in name.split("/") or re.search(r"[\\:\0-\x1f]", name):
            raise ValueError(f"the member {name[:40]!r} lies outside the model")
        _at_most(f"the size of {name}", member.file_size, MAX_MEMBER_BYTES.get(name, np.inf))
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{name} is packed in a way whose size cannot be limited")
        if _size(archive, member) != member.file_size:
            raise ValueError(f"{name} is not of the size that it states")


def _size(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> int:
    """The true size, up to a byte past the stated one. A whole read would unpack a gigabyte before cutting it short."""
    if member.compress_type == zipfile.ZIP_STORED:
        return member.compress_size
    longer = copy.copy(member)
    longer.file_size += 1
    with archive.open(longer) as file:
        return sum(map(len, iter(lambda: file.read(1 << 20), b"")))


def checked(card: Card) -> Card:
    """`card`, if recognising with it takes reasonable time and memory, and printing it only prints."""
    _at_most("the number of branches", len(card.branches), MAX_BRANCHES)
    _at_most("the number of labels", len(card.labels), MAX_LABELS)
    for where, value in _leaves("card", card.model_dump()):
        if isinstance(value, str) and (len(value) > MAX_TEXT or re.search(r"[\0-\x1f\x7f-\x9f\ud800-\udfff]", value)):
            raise ValueError(f"{where!r} is too long or holds a control character")
    for labels in card.labels, *(branch.classes for branch in card.branches.values()):
        if len(set(labels)) < len(labels):
            raise ValueError("a label is there twice")
    for branch in card.branches.values():
        for where, value in _leaves("", branch.model_dump(include={"frontend", "detection"})):
            if isinstance(value, int | float) and value and not SMALLEST <= abs(value) <= LARGEST:
                raise ValueError(f"{where} is out of range")
        _check_frontend(branch)
        _check_detection(branch)
    return card


def _check_frontend(branch: Branch) -> None:
    frontend = branch.frontend
    _at_most("seconds", frontend.seconds or 0, MAX_SECONDS)
    if isinstance(frontend, CameraFrontEnd):
        _at_most("frames x size", frontend.frames * prod(frontend.image_size), MAX_VALUES)
    if isinstance(frontend, RadarFrontEnd):
        _at_most("antennas", frontend.antennas, MAX_ANTENNAS)
        _at_most("sample_rate", frontend.sample_rate, MAX_RATE)
        _at_most("segment / hop", frontend.segment / frontend.hop, MAX_OVERLAP)
        if bursts := frontend.bursts:
            _at_most("the size of a burst", bursts.length * bursts.points * frontend.antennas, MAX_BURST)
            _at_most("period", bursts.period, MAX_PERIOD)
            _at_most("bursts a second", 1 / bursts.period, MAX_BURST_RATE)
            _at_most("values a second", bursts.length * bursts.points * frontend.antennas / bursts.period, MAX_VALUES)
            _at_most("transmitters", bursts.transmitters, frontend.antennas)
        # Whatever the model was trained on, a sound card's rate may come in.
        rate = max(frontend.sample_rate, 192_000)
        _at_most("bins x segment x sample_rate", frontend.bins * frontend.segment * rate, MAX_VALUES)


def _check_detection(branch: Branch) -> None:
    if not (detection := branch.detection):
        return
    gate, durations = detection.gate, detection.durations
    _at_most("a gate's level", max(gate.rise, gate.drop, abs(gate.least or 0)), MAX_DECIBELS)
    named = {*detection.poses, *detection.returns, *detection.returns.values()}
    if not durations or not named <= set(durations) <= set(branch.classes) - {IDLE}:
        raise ValueError("detection does not have the model's gestures")
    _at_most("a gesture's duration", max(map(max, durations.values())), MAX_SECONDS)


def fingerprints(takes: bytes) -> list[Fingerprint]:
    """The rows of takes.json."""
    rows = TypeAdapter(_ROWS).validate_json(takes)
    return [Fingerprint(digest, start, np.inf if end is None else end) for digest, start, end in rows]


def _leaves(where: str, value: object) -> Iterator[tuple[str, object]]:
    """Every key and plain value in nested dictionaries and lists, with the key that it stands under."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield where, key
            yield from _leaves(key, inner)
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _leaves(where, inner)
    else:
        yield where, value


def _at_most(what: str, value: float, limit: float) -> None:
    if value > limit:
        raise ValueError(f"{what} is {value:,.0f}, and the limit is {limit:,}")
