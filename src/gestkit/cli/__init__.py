"""The command line: a thin shell over the Python API."""

import io
import sys

from gestkit.cli.commands import app
from gestkit.errors import GestkitError


def main() -> None:
    """Run a command. Bad input ends in one message and no traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A label may have letters that the terminal lacks.
    try:
        app()
    except GestkitError as error:
        _fail(error)
    except OSError as error:
        _fail(
            GestkitError(
                error.filename or "gestkit",
                error.strerror or str(error),
                "Check the path, its permissions and the disk",
            )
        )


def _fail(error: GestkitError) -> None:
    from gestkit.terminal import console

    console.print(str(error), style="red")
    sys.exit(1)
