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
