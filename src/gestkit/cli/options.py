"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A .gest file.")]
Data = Annotated[Path, Argument(help="A folder with a subfolder for each label, or a manifest.")]
Out = Annotated[Path, Option("--out", "-o", help="The model file to write.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Rate = Annotated[float | None, Option(help="Samples or frames a second, for recordings that do not say.")]
Partial = Annotated[bool, Option("--partial", help="Go on when listed recordings are missing.")]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
Channels = Annotated[str | None, Option(help="A radar's columns, such as Q,I or ms,I,Q, or those to take, as 3,2.")]
Device = Annotated[str, Option(help="auto, cpu or cuda. auto takes CUDA for large networks, where it is there.")]
Mirror = Annotated[bool, Option("--mirror", help="Flip the video, so that a left hand drives a model of right hands.")]
