"""Where events go: key presses, commands, webhooks and MQTT."""

from gestkit.actions.dispatch import Actions
from gestkit.actions.file import load

__all__ = ["Actions", "load"]
