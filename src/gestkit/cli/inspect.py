"""The inspect command."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gestkit
from gestkit.cli import show
from gestkit.cli.options import Channels, Json, Partial, Rate

DETAILS = "problems", "unreadable", "faults", "duplicates", "leaks", "sensors", "labels_by_person", "annotations"
"""Lists that JSON has in full, and that people get a summary of."""


def inspect(
    path: Annotated[Path, Argument(help="A recording, a model or a data set.")],
    plot: Annotated[Path | None, Option(metavar="FILE.png", help="Draw a spectrogram or a contact sheet.")] = None,
    speed: Annotated[bool, Option("--speed", help="Time a model on this machine.")] = False,
    quick: Annotated[bool, Option("--quick", help="Count a data set's takes without reading them.")] = False,
    rate: Rate = None,
    channels: Channels = None,
    partial: Partial = False,
    as_json: Json = False,
) -> None:
    """Say what a recording, a model or a data set holds, and what is wrong with it."""
    found = gestkit.inspect(path, rate=rate, channels=channels, partial=partial, plot=plot, speed=speed, quick=quick)
    show.result(found, as_json, _model if found["kind"] == "model" else facts)


def facts(values: show.Result, indent: str = "") -> None:
    """A recording or a data set."""
    _plain({key: value for key, value in values.items() if key not in (*DETAILS, "streams")}, indent)
    for name, stream in values.get("streams", {}).items():
        print(f"{name}:")
        facts(stream, "  ")
    for name, sensor in values.get("sensors", {}).items():
        print(f"sensor: {name} ({sensor['takes']} takes)")
    for note in values.get("annotations", ()):
        print(f"annotation: {note['start']:.2f} to {note['end']:.2f} s, {_text(note['label'])}")
    for take in values.get("unreadable", ()):
        print(f"unreadable: {take['path']}: {take['cause']}. {take['remedy']}.")
    for problem in values.get("problems", ()):
        print(f"{indent}problem: {problem['cause']}. {problem['remedy']}.")
    if values.get("problems") == []:
        print(f"{indent}No problems found.")


def _plain(values: show.Result, indent: str) -> None:
    for key, value in values.items():
        if isinstance(value, Mapping) and value:
            print(f"{indent}{key}:")
            _plain(value, indent + "  ")
        elif value not in (None, {}):
            print(f"{indent}{key}: {value:.7g}" if isinstance(value, float) else f"{indent}{key}: {value}")


def _text(text: str) -> str:
    return text if text.isprintable() else repr(text)


def _model(values: show.Result) -> None:
    show.model(values)
    for name, speed in values.get("speed", {}).items():
        print(f"{name}, on this machine, for made-up input ({speed['input']}):")
        print(f"  one prediction: {speed['prediction_ms']:.2f} ms, of which the network {speed['network_ms']:.2f} ms")
        if speed["watch_core_share"] is not None:
            print(f"  watching: {speed['watch_core_share']:.1%} of a core")
