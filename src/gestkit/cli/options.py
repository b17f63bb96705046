"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gestkit.errors import GestkitError

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A .gest file.")]
Data = Annotated[Path, Argument(help="A folder with a subfolder for each label, or a manifest.")]
Out = Annotated[Path, Option("--out", "-o", help="The model file to write.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Rate = Annotated[float | None, Option(help="Samples or frames a second, for recordings that do not say.")]
Partial = Annotated[bool, Option("--partial", help="Go on when listed recordings are missing.")]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
Channels = Annotated[str | None, Option(help="A radar's columns, such as Q,I or ms,I,Q, or those to take, as 3,2.")]
Device = Annotated[str, Option(help="auto, cpu, cuda or, for training, mps.")]
Mirror = Annotated[bool, Option("--mirror", help="Flip the video, so that a left hand drives a model of right hands.")]
Weights = Annotated[Path | None, Option(help="The backbone's safetensors file, in place of a download.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change the network, recipe or front end.")
]


def names_in(text: str) -> list[str]:
    return [name.strip().lower() for name in text.split(",") if name.strip()]


def settings_in(texts: list[str] | None) -> dict[str, object]:
    """Each KEY=VALUE. A comma makes the value a list."""
    settings: dict[str, object] = {}
    for text in texts or []:
        key, equals, value = text.partition("=")
        if not equals:
            raise GestkitError(f"--set {text}", "has no value", "Write it as KEY=VALUE")
        settings[key.strip().lower().replace("-", "_")] = names_in(value) if "," in value else value.strip()
    return settings
