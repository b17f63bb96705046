"""What the page may send, and how it is told of errors."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError

from gestkit.errors import GestkitError
from gestkit.types import Settings

MAX_TAKE_SECONDS = 120
REFUSALS = GestkitError, OSError, ValidationError
"""What bad input, or a full disk, raises."""


class Ref(Settings):
    """A take, by its path within the folder."""

    path: str
    start: float = Field(default=0.0, ge=0)
    end: float | None = Field(default=None, gt=0)
    rate: float | None = Field(default=None, gt=0)

    @property
    def span(self) -> tuple[float, float]:
        return self.start, self.end or np.inf


class Edit(Settings):
    takes: list[Ref] = Field(min_length=1)
    label: str | None = None


class Gesture(Settings):
    name: str
    simulated: str | None = None
    """Which of the simulator's gestures stands for it."""
    is_dropped: bool = False
    """Deleted or renamed. It is remembered, as undo may bring its takes back."""


class Camera(Settings):
    rate: float = Field(ge=1, le=240)
    width: int = Field(ge=16, le=640)
    height: int = Field(ge=16, le=640)


class Open(Settings):
    """The first message on a socket: `webcam`, `simulator`, or a device's source."""

    sensor: str
    camera: Camera | None = None


class Prompt(Settings):
    label: str
    seconds: float = Field(ge=0.5, le=MAX_TAKE_SECONDS)
    simulated: str | None = None


class Record(Settings):
    type: Literal["record"]
    prompts: list[Prompt] = Field(min_length=1, max_length=2000)
    person: str
    countdown: int = Field(ge=0, le=10)
    serial: int = 0
    """The page's number for this plan, which its prompts and its end carry."""


class Stop(Settings):
    type: Literal["stop"]


class Watch(Settings):
    """Run the model, or with no threshold, stop it."""

    type: Literal["watch"]
    threshold: float | None = Field(ge=0, le=1)


class Perform(Settings):
    type: Literal["perform"]
    simulated: str


class Keep(Settings):
    """Save a recent moment of the stream as a take."""

    type: Literal["keep"]
    start: float
    end: float
    label: str
    person: str


Tell = Callable[[dict[str, Any]], None]
Command = Record | Stop | Watch | Perform | Keep
COMMAND: TypeAdapter[Command] = TypeAdapter(Annotated[Command, Field(discriminator="type")])


def explain(error: BaseException) -> str:
    """One of the `REFUSALS`, with its subject, cause and remedy."""
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        error = GestkitError(".".join(map(str, first["loc"])) or "The request", first["msg"], "Correct it")
    elif isinstance(error, OSError):
        remedy = "Check the folder's permissions and the disk"
        error = GestkitError(error.filename or "The folder", error.strerror or str(error), remedy)
    return str(error)
