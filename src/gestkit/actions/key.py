"""Press a key, with its modifiers, in the window that has the focus."""

import re
import threading
from contextlib import ExitStack
from typing import Any

from pydantic import PositiveFloat

from gestkit.actions.base import Action, Mistake, require, suggest
from gestkit.types import Event

MODIFIERS = ("ctrl", "alt", "shift", "cmd")
ALIASES = {
    "control": "ctrl",
    "option": "alt",
    "command": "cmd",
    "super": "cmd",
    "win": "cmd",
    "escape": "esc",
    "return": "enter",
    "del": "delete",
    "pageup": "page_up",
    "pagedown": "page_down",
    "plus": "+",
    "minus": "-",
}

# Without it, one action's modifiers would apply to another's key.
_keyboard_in_use = threading.Lock()


class Key(Action):
    key: str
    max_age: PositiveFloat = 1.0
    """Short, because the focus may have moved to another window."""

    _keyboard: Any
    _chord: list[Any]

    def prepare(self) -> None:
        require("pynput", "keys")
        try:
            from pynput import keyboard

            self._keyboard = keyboard.Controller()
        except Exception as error:  # Each platform's backend raises its own types.
            raise Mistake("there is no display to press keys on", "Run it on a desktop, or set DISPLAY") from error
        names = _names(self.key)
        if not all(name.startswith(MODIFIERS) for name in names[:-1]):
            remedy = f"Write one key after any of {', '.join(MODIFIERS)}, as in ctrl+right"
            raise Mistake(f"{self.key!r} has a key other than a modifier before a plus", remedy)
        self._chord = [key for name in names for key in self._keys(name)]

    def send(self, event: Event) -> None:
        if not _keyboard_in_use.acquire(timeout=self.max_age):
            raise TimeoutError("the keyboard is busy")
        with ExitStack() as held:
            held.callback(_keyboard_in_use.release)
            for key in self._chord:
                self._keyboard.press(key)
                held.callback(self._keyboard.release, key)

    def _keys(self, name: str) -> list[Any]:
        """The keys that give one name or character."""
        from pynput import keyboard

        named = keyboard.Key.__members__
        if name in named:
            return [named[name]]
        if len(name) != 1:
            raise Mistake(f"there is no key called {name!r}", suggest(name, named))
        # On X11 pynput sends characters as synthetic events, which many programs ignore, but codes as real presses.
        _, shift = getattr(self._keyboard, "keyboard_mapping", {}).get(ord(name), (None, None))
        if shift in (0, 1):
            return [named["shift"]] * shift + [keyboard.KeyCode.from_vk(ord(name))]
        return [name]


def _names(chord: str) -> list[str]:
    """Reads Control + Page Up as ctrl and page_up. A plus that follows a plus is the key itself."""
    parts = re.split(r"(?<=[^+\s])\s*\+\s*", chord.strip().lower())
    names = [re.sub(r"\b[ -]\b", "_", part) for part in parts]
    return [ALIASES.get(name, name) for name in names]
