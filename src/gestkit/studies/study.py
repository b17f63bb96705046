"""What a study declares, and what its user may cut to fit a machine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import Field, field_validator

from gestkit.errors import GestkitError
from gestkit.networks.own import Own
from gestkit.types import Settings


@dataclass(frozen=True)
class Row:
    """One way to train. `model` and `settings` are those of `gestkit.train`, and win over the user's."""

    name: str
    model: str | Own
    settings: Mapping[str, object] = field(default_factory=dict)
    cached: bool = False
    """Whether its pretrained backbone stays frozen, and so runs only once for each take."""


@dataclass(frozen=True)
class Claim:
    """That the row called `row` is more accurate than the one called `against`."""

    name: str
    row: str
    against: str


@dataclass(frozen=True)
class Study:
    name: str
    title: str
    rows: Sequence[Row]
    claims: Sequence[Claim] = ()
    modalities: Sequence[str] = ()
    """Each row is trained on each of these that the data has, and scored on every combination. Else on the usual."""
    recipe: Literal["default", "paper"] = "default"
    seeds: int = 5
    random_share: float = 0.0
    """The share of each label's takes that is drawn at random for testing, besides the data set's own test split."""
    folds: int = 0
    """For cross-validation on the training part."""
    timed: bool = False
    """Whether to time one prediction of each row."""
    window: tuple[int, ...] = ()
    """With this shape, the study needs no data: it counts parameters and MACs for such a window and `classes`."""
    classes: int = 2
    published: Mapping[str, Mapping[str, float | str]] = field(default_factory=dict)
    """Figures to show beside ours: for each line of the table, by the column's name. Scores are in per cent."""
    notes: Sequence[str] = ()

    def __post_init__(self) -> None:
        names = [row.name for row in self.rows]
        if not names or len(set(names)) < len(names):
            raise GestkitError(self.name, "it has no rows, or two with one name", "Give each row a name of its own")
        if unknown := [name for claim in self.claims for name in (claim.row, claim.against) if name not in names]:
            raise GestkitError(self.name, f"a claim names {unknown[0]!r}, which is no row", "Correct it")
        if not self.name.replace("-", "").replace("_", "").isalnum():
            raise GestkitError(self.name, "a study's files take its name", "Use letters, digits and hyphens")
        if not 0 <= self.random_share <= 0.5:
            raise GestkitError(self.name, "random_share is out of range", "Give a share from 0 to 0.5")


class Budget(Settings):
    """The protocol that is really run. Where there is no value, the recipe's or the data's stands."""

    recipe: Literal["default", "paper"]
    seed: int = Field(ge=0, lt=2**31)
    """Of the split and the first run. Further runs count on from it."""
    seeds: int = Field(ge=1, le=1000)
    folds: int = Field(ge=0, le=100)
    epochs: int | None = Field(default=None, ge=1)
    pixels: int | None = Field(default=None, ge=16, le=1024)
    takes: int | None = Field(default=None, ge=1)
    cached: bool
    components: int | None = Field(default=None, ge=1)
    settings: dict[str, object] = Field(default_factory=dict)

    @field_validator("folds")
    @classmethod
    def _leaves_some_to_train_on(cls, folds: int) -> int:
        if folds == 1:
            raise ValueError("give 0, or at least 2")
        return folds
