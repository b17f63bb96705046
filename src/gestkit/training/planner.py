"""The user's choices and the defaults, as a plan for each branch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from gestkit import networks
from gestkit.datasets.examples import Example
from gestkit.errors import ModelError
from gestkit.frontends import AnyFrontEnd
from gestkit.frontends.camera import CameraFrontEnd
from gestkit.training import recipes
from gestkit.training.branch import Plan
from gestkit.training.windows import epoch_size
from gestkit.types import IDLE, Settings, spread

S = TypeVar("S", bound=Settings)

FROM_THE_DATA = {
    "kind",
    "modality",
    "origin",
    "measured",
    "source_width",
    "sample_rate",
    "antennas",
    "iq",
    "planes",
    "name",
}
"""Settings that state facts, and so cannot be changed."""


@dataclass(frozen=True)
class Planner:
    network: str | None
    recipe: str
    changes: Mapping[str, object]
    seed: int
    weights: str | Path | None
    device: str

    def frontends(self, fitted: Mapping[str, AnyFrontEnd]) -> dict[str, AnyFrontEnd]:
        """The front ends to read the takes with. Mistakes in the settings are refused here, before that work."""
        suited = {self._network(frontend) for frontend in fitted.values()}
        if self.network and self.network not in suited:
            networks.architecture(self.network)
            raise ModelError(self.network, "is not a network for this sensor", f"Choose {' or '.join(sorted(suited))}")
        chosen, known = {}, dict[str, None]()
        for name, frontend in fitted.items():
            chosen[name] = self._changed(recipes.sized(self.recipe, frontend, self.device))
            for group in (*self._settings(chosen[name], 100), frontend):
                known |= {key: None for key, _ in group if key not in FROM_THE_DATA}
        if unknown := [key for key in self.changes if key not in known]:
            raise ModelError(unknown[0], "there is no such setting", f"Choose from {', '.join(known)}")
        return chosen

    def plan(self, name: str, frontend: AnyFrontEnd, examples: Sequence[Example]) -> Plan:
        gestures = spread([example for example in examples if example.label != IDLE], 400)
        frontend = self._changed(frontend.tuned(example.features[name] for example in gestures))
        options, recipe = self._settings(frontend, epoch_size(examples))
        return Plan(name, frontend, self._network(frontend), options, recipe, self.seed, self.weights)

    @staticmethod
    def _network(frontend: AnyFrontEnd) -> str:
        return "gestformer" if isinstance(frontend, CameraFrontEnd) else "radar-vit"

    def _settings(self, frontend: AnyFrontEnd, takes: int) -> tuple[Settings, recipes.Recipe]:
        options = networks.architecture(self._network(frontend))[1](**recipes.options(self.recipe, frontend))
        return self._changed(options), self._changed(recipes.choose(self.recipe, frontend, takes, self.device))

    def _changed(self, settings: S) -> S:
        try:
            return settings.changed({key: value for key, value in self.changes.items() if key not in FROM_THE_DATA})
        except ValidationError as error:
            first = error.errors()[0]
            raise ModelError(first["loc"][0] if first["loc"] else "settings", first["msg"], "Correct it") from error
