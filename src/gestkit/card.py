"""The model card: everything about a model but its weights."""

from typing import Annotated, Self

from pydantic import Field, JsonValue, model_validator

from gestkit.frontends import AnyFrontEnd
from gestkit.types import IDLE, Settings

FORMAT = 2
"""The version of the model file that this release writes. Format 1 is the same but for fields that have defaults."""


class Validation(Settings):
    """How the branch scored on takes that it was not trained on."""

    held_out: str
    n: int
    accuracy: float | None = None
    """Of the stored graph, whether float or quantised, or of the network before it was `finished`."""
    finished: bool = False
    """Whether the network then went on to learn from these takes too."""
    float_accuracy: float | None = None
    quantised_accuracy: float | None = None


class Gate(Settings):
    """How a stream is cut into motions. Levels are the front end's motion in dB."""

    rise: float = Field(gt=0)
    """Motion starts this far above the quietest recent level."""
    least: float | None = None
    """Nothing lower is motion. Radar has no such level, since its gain is unknown."""
    drop: float = Field(default=30.0, gt=0)
    """Whatever is this far under a motion's peak is quiet, even above that level: a resting hand, say."""
    pause: float = Field(gt=0, le=5)
    """Seconds of quiet that end a motion."""


class Detection(Settings):
    """Which motions in a stream become events."""

    gate: Gate
    durations: dict[str, tuple[float, float]]
    """The shortest and longest that each gesture may be, in seconds."""
    temperature: float = Field(gt=0)
    """Dividing the logits by it calibrates confidence."""
    threshold: float = Field(ge=0, le=1)
    poses: list[str]
    """The gestures that are held."""
    returns: dict[str, str]
    """What a gesture looks like when it is undone, if that is another gesture."""


class Branch(Settings):
    """One modality's front end and network."""

    frontend: AnyFrontEnd
    classes: list[str] = Field(min_length=2)
    """The network's outputs."""
    rejects: bool
    """Whether it learnt `idle`. If that is not among its outputs, its logit is zero."""
    network: str
    options: dict[str, JsonValue]
    parameters: int
    encoder: bool
    quantised: bool
    recipe: dict[str, JsonValue]
    seed: int
    takes: int
    validation: Validation
    weight: float = Field(default=1.0, ge=1e-3, le=1)
    """Its say among the model's branches."""
    detection: Detection | None
    """Absent for spectrogram images, which have no clock."""


class Card(Settings):
    format: int = FORMAT
    labels: list[str] = Field(min_length=2)
    branches: dict[Annotated[str, Field(pattern=r"^[a-z0-9-]+$")], Branch] = Field(min_length=1)

    @model_validator(mode="after")
    def _branches_know_the_labels(self) -> Self:
        for name, branch in self.branches.items():
            if {*branch.classes, IDLE} != {*self.labels, IDLE}:
                raise ValueError(f"the {name} branch does not have the model's labels")
        return self

    @property
    def parameters(self) -> int:
        """Trainable parameters, over all branches."""
        return sum(branch.parameters for branch in self.branches.values())
