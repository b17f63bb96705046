"""The command line: a thin shell over the Python API."""

import sys

from gestkit.cli.commands import app
from gestkit.errors import GestkitError
from gestkit.progress import console


def main() -> None:
    """Run a command. Bad input ends in one message and no traceback."""
    try:
        app()
    except (GestkitError, OSError) as error:
        named = isinstance(error, OSError) and error.filename
        console.print(
            f"{error.filename}: {error.strerror}. Check the path and its permissions." if named else error, style="red"
        )  # type: ignore[union-attr]
        sys.exit(1)
