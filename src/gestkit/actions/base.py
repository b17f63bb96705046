"""What every kind of action shares."""

import os
from abc import abstractmethod
from collections.abc import Collection
from difflib import get_close_matches
from importlib.util import find_spec
from urllib.parse import SplitResult, urlsplit

from pydantic import ConfigDict, PositiveFloat

from gestkit.errors import install
from gestkit.types import Event, Settings


class Mistake(Exception):
    """A cause and a remedy. The reader adds the file and the action's number."""


class Action(Settings):
    """One [[action]] table. A kind adds its own settings, one of which has the kind's name."""

    # Otherwise `repeat = true` would be read as one second.
    model_config = ConfigDict(strict=True)

    gesture: str
    repeat: PositiveFloat | None = None
    """Seconds between repeats while a pose is held."""
    max_age: PositiveFloat = 10.0
    """Seconds that an event may wait for its turn."""

    @abstractmethod
    def prepare(self) -> None:
        """Get ready without sending anything, and raise `Mistake` for whatever would make `send` fail."""

    @abstractmethod
    def send(self, event: Event) -> None:
        """Act, or raise an error. Its text is logged, so it must hold no secret."""

    def abort(self) -> None:
        """From another thread, end any part of `send` that would outlive this process."""


def suggest(word: str, choices: Collection[str]) -> str:
    """The remedy for a word that is not among `choices`."""
    close = get_close_matches(word.casefold(), choices, n=1)
    return f"Write {close[0]!r}, if that is what you meant" if close else f"Choose from {', '.join(choices)}"


def require(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise Mistake(f"needs the {extra} extra", install(extra))


def secret(setting: str, variable: str) -> str:
    """The value of an environment variable. Messages omit its name, which may be the secret itself by mistake."""
    if not (value := os.environ.get(variable)):
        raise Mistake(
            f"the environment variable that {setting} names is not set", "Set it, and give only its name in the file"
        )
    return value


def address(url: str, schemes: Collection[str], secret_setting: str) -> SplitResult:
    """The parts of a server's URL. Messages omit the URL, which may hold a token."""
    remedy = "Write " + " or ".join(f"{scheme}://HOST[:PORT]" for scheme in schemes)
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in schemes and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise Mistake("its address is not valid", remedy)
    if "@" in parts.netloc:
        raise Mistake("its address holds a user name or password", f"Remove them, and use {secret_setting}")
    if set(parts.netloc) & set("{} "):
        raise Mistake("its host holds a space or a placeholder", remedy)
    return parts
