"""Devices as sources of timestamped chunks. A device is one module, and one entry in `DEVICES`."""

from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

from gestkit.errors import GestkitError
from gestkit.live.link import DeviceError
from gestkit.live.spec import Spec
from gestkit.sources import open_source
from gestkit.sources.channels import rearranged
from gestkit.types import Hints, Radar, Source

__all__ = ["DEVICES", "Device", "DeviceError", "devices", "open_stream"]

DEVICES = {
    "camera": "camera",
    "rtsp": "camera",
    "rtsps": "camera",
    "http": "camera",
    "https": "camera",
    "realsense": "realsense",
    "audio": "audio",
    "serial": "serial",
    "tcp": "tcp",
    "udp": "udp",
    "stdin": "stdin",
    "sim": "sim",
    "replay": "replay",
}
"""Each scheme's module, which is imported when it is first needed.

It has `stream(spec, hints, expected) -> Source`, and may have `attached()`, which yields addresses and names.
"""


@dataclass(frozen=True)
class Device:
    """Something attached. With no `spec`, it is a kind that could not be looked for, and `problem` says why."""

    kind: str
    spec: str | None = None
    name: str | None = None
    problem: str | None = None


def open_stream(spec: str | Path, hints: Hints = Hints(), expected: Radar | None = None) -> Source:
    """The device or recording that `spec` names. What it leaves unsaid about a radar is taken from `expected`.

    A device is read from now on. Closing its chunks, or dropping a source that was never read, releases it.
    """
    if expected and not hints.radar_rate:
        hints = replace(hints, radar_rate=expected.rate)
    parsed = Spec.parse(spec) if isinstance(spec, str) else None
    if parsed and parsed.scheme in DEVICES:
        source = import_module(f"{__name__}.{DEVICES[parsed.scheme]}").stream(parsed, hints, expected)
        return source if parsed.scheme == "replay" else rearranged(source, hints.channels)
    if parsed and not Path(spec).exists():
        remedy = f"Give a recording, or begin with one of {', '.join(f'{scheme}:' for scheme in DEVICES)}"
        raise DeviceError(parsed, "is neither a file nor a kind of device", remedy)
    return open_source(Path(spec), hints)


def devices() -> list[Device]:
    """What is attached, and which kinds could not be looked for."""
    found = []
    for kind in dict.fromkeys(DEVICES.values()):
        attached = getattr(import_module(f"{__name__}.{kind}"), "attached", list)
        try:
            found += [Device(kind, f"{kind}:{address}", name) for address, name in attached()]
        except GestkitError as error:
            found.append(Device(kind, problem=f"{error.cause}. {error.remedy}."))
    return found
