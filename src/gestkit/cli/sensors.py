"""The commands for attached sensors."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gestkit.cli import show
from gestkit.cli.options import Channels, Json, Rate


def record(
    source: Annotated[str, Argument(help="Such as camera:0, audio: or serial:/dev/ttyUSB0?rate=2000.")],
    data: Annotated[Path, Argument(help="The data set's folder, new or not.")],
    gestures: Annotated[str, Option(metavar="A,B,C", help="The labels to prompt for.")],
    person: Annotated[str, Option(help="Who makes the gestures.")],
    takes: Annotated[int, Option(help="Of each gesture.")] = 5,
    seconds: Annotated[float, Option(help="The length of a take.")] = 2.5,
    idle_seconds: Annotated[float, Option(help="The length of the idle take. 0 leaves it out.")] = 20.0,
    countdown: Annotated[int, Option(help="Seconds before each take.")] = 3,
    rate: Rate = None,
    channels: Channels = None,
    as_json: Json = False,
) -> None:
    """Prompt for each gesture and for idle, and add the takes to a data set."""
    from gestkit import recording
    from gestkit.types import Hints

    made = recording.record(
        source,
        data,
        [label for label in gestures.split(",") if label.strip()],
        person=person,
        takes=takes,
        seconds=seconds,
        idle_seconds=idle_seconds,
        countdown=countdown,
        hints=Hints(rate=rate, channels=channels),
    )
    rows = [asdict(take) | {"path": str(take.path)} for take in made]
    show.result({"path": str(data), "takes": rows}, as_json, _recorded)


def devices(as_json: Json = False) -> None:
    """List the attached cameras, sound inputs and serial ports, each with the source that names it."""
    from gestkit import live

    show.result({"devices": [asdict(device) for device in live.devices()]}, as_json, _devices)


def _recorded(values: show.Result) -> None:
    print(f"{values['path']}: {len(values['takes'])} new takes")
    for take in values["takes"]:
        if take["problem"]:
            print(f"{take['path']}: {take['problem']}")


def _devices(values: show.Result) -> None:
    if not any(device["spec"] for device in values["devices"]):
        print("No devices found. The source sim: needs none.")
    for device in values["devices"]:
        if device["spec"]:
            print(f"{device['spec']:<24} {device['name']}")
        else:
            print(f"Could not look for {device['kind']} devices: {device['problem']}")
