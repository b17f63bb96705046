"""The command that opens the studio."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def studio(
    folder: Annotated[Path, Argument(help="The data set's folder, new or not.")] = Path("takes"),
    port: Annotated[int, Option(min=0, max=65535, help="On 127.0.0.1. With 0, any that is free.")] = 8765,
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
) -> None:
    """Record, train and try gestures in the browser."""
    from gestkit.studio import serve

    serve(folder, port=port, browser=browser)
