"""Training as a program, which takes `gestkit.train`'s arguments in JSON and prints a line of JSON for each step."""

import json
import logging
import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import gestkit
from gestkit.errors import GestkitError
from gestkit.recording.edits import relative


def _say(**values: object) -> None:
    try:
        print(json.dumps(values), flush=True)
    except BrokenPipeError:  # The studio was killed, and nobody is waiting for this model.
        os._exit(1)


def _train(data: str, **options: Any) -> None:
    """Takes are named from `data` down, as the page names them."""

    def within(path: str) -> str:
        return relative(Path(data), Path(path))

    def short(text: object) -> str:
        return str(text).replace(f"{data}{os.sep}", "")

    def note(record: logging.LogRecord) -> bool:
        _say(note=short(record.getMessage()), warning=record.levelno >= logging.WARNING)
        return False

    logging.getLogger("gestkit").addFilter(note)
    try:
        model = gestkit.train(data, **options, on_step=lambda step: _say(step=asdict(step)))
    except (GestkitError, OSError) as error:
        _say(error=short(error))
        sys.exit(1)
    held_out = [asdict(take) | {"path": within(take.path)} for take in model.held_out]
    advice = [{"text": short(each.text), "takes": list(map(within, each.takes))} for each in model.advice]
    _say(review={"held_out": held_out, "advice": advice})


if __name__ == "__main__":
    _train(**json.loads(sys.argv[1]))
