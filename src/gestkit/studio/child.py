"""Training, as a program: its one argument is `gestkit.train`'s in JSON, and it prints a line of JSON for each step.

If the studio is killed, the next line fails and so this ends too.
"""

import json
import logging
import sys
from dataclasses import asdict

import gestkit
from gestkit.errors import GestkitError


def _say(**values: object) -> None:
    print(json.dumps(values), flush=True)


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
