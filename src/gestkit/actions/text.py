"""An event as text: as JSON, or in placeholders such as {label}."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, fields

from gestkit.actions.base import Mistake, suggest
from gestkit.types import Event

# Other braces, as in JSON or ${HOME}, are plain text. So is {{name}}, which gives {name}.
PLACEHOLDER = re.compile(r"\{(\{[a-z_]+\})\}|(?<!\$)\{([a-z_]+)\}", re.IGNORECASE)


def as_json(event: Event) -> str:
    return json.dumps(asdict(event), default=float)


def placeholders(templates: Iterable[str], extra: Iterable[str] = ()) -> set[str]:
    """The names that `templates` use. Each must be a field of an event, or in `extra`."""
    known = [*(field.name for field in fields(Event)), *extra]
    used = {name.lower() for template in templates for _, name in PLACEHOLDER.findall(template) if name}
    for name in sorted(used.difference(known)):
        remedy = f"{suggest(name, known)}. Double the braces to keep them as text"
        raise Mistake(f"{{{name}}} is not a placeholder", remedy)
    return used


def fill(template: str, event: Event, escape: Callable[[str], str] = str, extra: Mapping[str, str] = {}) -> str:
    """Fill in one pass, so that braces in a label stay text. `extra` values go in unescaped."""
    values = {name: escape(_text(value)) for name, value in asdict(event).items()} | dict(extra)
    return PLACEHOLDER.sub(lambda match: match[1] or values[match[2].lower()], template)


def _text(value: str | bool | float) -> str:
    if isinstance(value, bool):
        return json.dumps(value)
    return value if isinstance(value, str) else f"{value:.3f}"
