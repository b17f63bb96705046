"""Training as a program, which takes `gestkit.train`'s arguments in JSON and prints a line of JSON for each step."""

import json
import logging
import os
import sys
from dataclasses import asdict

import gestkit
from gestkit.errors import GestkitError


def _say(**values: object) -> None:
    try:
        print(json.dumps(values), flush=True)
    except BrokenPipeError:  # The studio was killed, and nobody is waiting for this model.
        os._exit(1)


def _note(record: logging.LogRecord) -> bool:
    _say(note=record.getMessage(), warning=record.levelno >= logging.WARNING)
    return False


if __name__ == "__main__":
    logging.getLogger("gestkit").addFilter(_note)
    try:
        gestkit.train(**json.loads(sys.argv[1]), on_step=lambda step: _say(step=asdict(step)))
    except (GestkitError, OSError) as error:
        _say(error=str(error))
        sys.exit(1)
