"""What a device module provides, and what it has to hand."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from gestkit.errors import RecordingError, install
from gestkit.progress import log
from gestkit.types import Chunk, Radar, Video

POLL_SECONDS = 0.04
"""Samples are collected this often. Waking for each packet instead would cost more than recognition does."""
REPORT_SECONDS = 10.0


class DeviceError(RecordingError):
    """A device is absent, has failed, or is named wrongly."""


@dataclass(frozen=True)
class Link:
    """One connection to a device.

    `read` waits briefly and gives what has arrived, timed from the start of the connection. It raises DeviceError if
    the device is gone, and EOFError if it has no more to give.
    """

    signal: Radar | Video
    read: Callable[[], Iterable[Chunk]]


class Losses:
    """Seconds of lost data by cause, shown when the first is lost and then only now and again."""

    def __init__(self, name: object) -> None:
        self._name, self._seconds = name, dict[str, float]()
        self._unreported, self._next_report = False, 0.0

    def add(self, seconds: float, cause: str) -> None:
        self._seconds[cause] = self._seconds.get(cause, 0) + seconds
        self._unreported = True
        if time.monotonic() >= self._next_report:
            self.report()

    def report(self) -> None:
        if self._unreported:
            totals = "; ".join(f"{round(seconds, 4):g} s as {cause}" for cause, seconds in self._seconds.items())
            log.warning(f"{self._name}: dropped so far: {totals}")
        self._unreported, self._next_report = False, time.monotonic() + REPORT_SECONDS


Connect = Callable[[Losses], AbstractContextManager[Link]]


@contextmanager
def failing(subject: object, remedy: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn a library's `errors` into a DeviceError."""
    try:
        yield
    except errors as error:
        reason = str(getattr(error, "strerror", None) or error).rstrip(". \n")
        raise DeviceError(subject, f"cannot be read ({reason})", remedy) from error


def optional(module: str, extra: str, system_library: str = "Check that its system libraries are installed") -> Any:
    """A module that the `extra` installs."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise DeviceError(extra, f"{module} is not installed", install(extra)) from error
    except (ImportError, OSError) as error:
        raise DeviceError(extra, f"{module} cannot be loaded ({error})", system_library) from error
