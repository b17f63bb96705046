"""Where a training job runs, and who hears of its progress."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from gestkit.training.history import History
from gestkit.training.team import Team


@dataclass(frozen=True)
class Step:
    """One batch that was trained on. Counts start at 1."""

    branch: str
    epoch: int
    epochs: int
    step: int
    steps: int
    loss: float
    accuracy: float
    is_finishing: bool
    """Whether this is the branch's second run, which also learns from the held-out takes."""


@dataclass(frozen=True)
class Run:
    folder: Path
    """For checkpoints."""
    device: str = "cpu"
    on_step: Callable[[Step], None] | None = None
    is_finishing: bool = False
    history: History = field(default_factory=History)
    team: Team = field(default_factory=Team)
