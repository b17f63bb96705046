"""Read and check an actions file."""

import re
import tomllib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from gestkit.actions.base import Action, Mistake, suggest
from gestkit.actions.command import Command
from gestkit.actions.dispatch import Actions, Route
from gestkit.actions.key import Key
from gestkit.actions.mqtt import Mqtt
from gestkit.actions.webhook import Webhook
from gestkit.actions.worker import Worker
from gestkit.datasets import spelling
from gestkit.errors import GestkitError
from gestkit.files import read_text
from gestkit.types import IDLE

KINDS: dict[str, type[Action]] = {"key": Key, "command": Command, "webhook": Webhook, "mqtt": Mqtt}
EVERY_GESTURE = "*"
SLIPS = {
    "\N{NO-BREAK SPACE}": "Retype its no-break spaces, which come from pasting, as plain ones",
    r"= *\d+,\d": "Write numbers with a decimal point, as in 0.5",
}
"""What makes a file not TOML, and the remedy."""


def load(path: str | Path, labels: Iterable[str]) -> Actions:
    """The actions in a TOML file, for a model with these labels. Loading sends nothing."""
    gestures = [label for label in labels if label != IDLE]
    with _blame(path):
        tables = _tables(Path(path))
    routes = []
    for number, table in enumerate(tables, 1):
        with _blame(where := f"{path}, action {number}"):
            action = _action(_folded(table))
            routes.append(Route(_labels(action.gesture, gestures), Worker(where, action)))
            action.prepare()
    return Actions(routes)


@contextmanager
def _blame(subject: object) -> Iterator[None]:
    try:
        yield
    except Mistake as mistake:
        raise GestkitError(subject, *mistake.args) from None


def _tables(path: Path) -> list[dict[str, Any]]:
    try:
        text, _ = read_text(path)
        document = _folded(tomllib.loads("\n".join(text.splitlines())))
    except OSError as error:
        raise Mistake(f"cannot be read ({error.strerror})", "Check the path") from error
    except (RecursionError, ValueError) as error:
        remedy = "Start each action with [[action]], put text in straight quotes, and Windows paths in single ones"
        remedy = next((SLIPS[slip] for slip in SLIPS if re.search(slip, text)), remedy)
        raise Mistake(f"is not TOML: {error}", remedy) from error
    tables = document.pop("action", [])
    remedy = "Start each action with the line [[action]]"
    for name in document:
        raise Mistake(f"has {name!r} outside any action", remedy)
    if not (tables and isinstance(tables, list) and all(isinstance(table, dict) for table in tables)):
        raise Mistake("has no list of actions", remedy)
    return tables


def _folded(table: dict[str, Any]) -> dict[str, Any]:
    """`table` with its keys in lower case."""
    folded = {}
    for key, value in table.items():
        if (name := key.strip().casefold().replace("-", "_")) in folded:
            raise Mistake(f"has {name} in two spellings", "Keep one")
        folded[name] = value
    return folded


def _action(table: dict[str, Any]) -> Action:
    for name, value in table.items():
        # TOML reads the \t and \n of "C:\temp\new" as a tab and a line break, and says nothing.
        texts = (text for text in (value if isinstance(value, list) else [value]) if isinstance(text, str))
        if any(re.search(r"(?:^|[ =])[A-Z]:[\b\t\n\f\r][a-z]", text) for text in texts):
            raise Mistake(f"its {name} has a Windows path in double quotes", "Put the path in single quotes")
    kinds = [kind for name, kind in KINDS.items() if name in table]
    known = dict.fromkeys(name for kind in kinds or KINDS.values() for name in kind.model_fields)
    for name in table:
        if f"{name}_env" in known:
            raise Mistake(f"holds a {name}", f"Put it in an environment variable, and name that in {name}_env")
        if name not in known:
            raise Mistake(f"there is no setting called {name!r}", suggest(name, known))
    if len(kinds) != 1:
        cause = "does more than one thing" if kinds else "does nothing"
        raise Mistake(cause, f"Give each [[action]] exactly one of {', '.join(KINDS)}")
    try:
        return kinds[0].model_validate(table)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        if first["type"] == "missing":
            raise Mistake(f"has no {name}", f'Add the line {name} = "..."') from None
        remedy = f"{first['msg']}. Text goes in quotes; numbers of seconds, true and false do not"
        raise Mistake(f"its {name} is not valid", remedy) from None


def _labels(gesture: str, labels: Collection[str]) -> Collection[str]:
    """The labels that `gesture` names."""
    if gesture == EVERY_GESTURE:
        return labels
    if gesture in labels:
        return [gesture]
    matches = [label for label in labels if spelling(label) == spelling(gesture)]
    if len(matches) > 1:
        raise Mistake(f"{gesture!r} could be {' or '.join(matches)}", "Write it exactly as the model does")
    if not matches:
        remedy = f'Choose from {", ".join(labels)}, or "{EVERY_GESTURE}" for all'
        raise Mistake(f"the model has no gesture called {gesture!r}", remedy)
    return matches
