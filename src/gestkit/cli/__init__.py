"""The command line: a thin shell over the Python API."""

import gc
import io
import os
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module

from gestkit.errors import GestkitError


def main() -> None:
    """Run a command. Bad input ends in one message and no traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A label may have letters that the terminal lacks.
    try:
        _app()()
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


@cache
def _app() -> Callable[[], None]:
    """Modules are never garbage. Searching them for it, now and at exit, would take a tenth of predict's time."""
    # OpenBLAS's threads gain nothing on a front end's small products, and spin for a whole core between them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # Looking for them reads every installed package.
    gc.disable()
    try:
        import_module("gestkit.runtime.model")
        return import_module("gestkit.cli.commands").app
    finally:
        gc.freeze()
        gc.enable()


def _fail(error: GestkitError) -> None:
    from gestkit.terminal import console

    console.print(str(error), style="red")
    sys.exit(1)
