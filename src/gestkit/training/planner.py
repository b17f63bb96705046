"""The user's choices and the defaults, as a plan for each branch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from gestkit import frontends, networks
from gestkit.datasets.examples import Example
from gestkit.errors import ModelError
from gestkit.frontends import AnyFrontEnd
from gestkit.training import recipes
from gestkit.training.branch import Plan
from gestkit.training.windows import epoch_size
from gestkit.types import IDLE, Settings, Source, spread

S = TypeVar("S", bound=Settings)

COMPACT = {
    "radar": "radar-mixer",
    "spectrogram": "radar-mixer",
    "camera": "hand-mixer",
    "hand": "hand-mixer",
    "landmarks": "landmark-mixer",
}
PAPERS = {"radar": "radar-vit", "spectrogram": "radar-vit", "camera": "gestformer", "hand": "gestformer"}
"""The network for each kind of front end."""
FROM_THE_DATA = {
    "bursts",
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

    def frontends(self, takes: Sequence[Sequence[Source]], modalities: Sequence[str]) -> dict[str, AnyFrontEnd]:
        """The front ends to read the takes with. Mistakes in the settings are refused here, before that work."""
        if self.network:
            networks.architecture(self.network)
        if self.recipe not in ("default", "paper"):
            raise ModelError(self.recipe, "there is no such recipe", "Choose default or paper")
        if self.recipe == "paper" and self.network in COMPACT.values():
            raise ModelError(self.network, "is from no paper, so it has no paper's recipe", "Leave out --recipe")
        fitted = frontends.fit(takes, modalities, compact=not self._as_paper)
        if self.network and self.network not in map(self._network, fitted.values()):
            suited = {table[f.kind] for f in fitted.values() for table in (COMPACT, PAPERS) if f.kind in table}
            raise ModelError(self.network, "is not a network for this sensor", f"Choose {' or '.join(sorted(suited))}")
        chosen, known = {}, dict[str, None]()
        for name, frontend in fitted.items():
            sized = (
                recipes.compact_sized(frontend)
                if self._is_compact(frontend)
                else recipes.sized(self.recipe, frontend, self.device)
            )
            chosen[name] = self._changed(sized)
            for group in (*self._settings(chosen[name], 100), frontend):
                known |= {key: None for key, _ in group if key not in FROM_THE_DATA}
        if unknown := [key for key in self.changes if key not in known]:
            remedy = f"Choose from {', '.join(known)}" + "; for a paper's network, give --model" * (not self._as_paper)
            raise ModelError(unknown[0], "there is no such setting", remedy)
        return chosen

    def plan(self, name: str, frontend: AnyFrontEnd, examples: Sequence[Example]) -> Plan:
        gestures = spread([example for example in examples if example.label != IDLE], 400)
        frontend = self._changed(frontend.tuned(example.features[name] for example in gestures))
        options, recipe = self._settings(frontend, epoch_size(examples))
        return Plan(name, frontend, self._network(frontend), options, recipe, self.seed, self.weights)

    @property
    def _as_paper(self) -> bool:
        return self.recipe == "paper" or self.network in PAPERS.values()

    def _is_compact(self, frontend: AnyFrontEnd) -> bool:
        return not self._as_paper or frontend.kind not in PAPERS

    def _network(self, frontend: AnyFrontEnd) -> str:
        return (COMPACT if self._is_compact(frontend) else PAPERS)[frontend.kind]

    def _settings(self, frontend: AnyFrontEnd, takes: int) -> tuple[Settings, recipes.Recipe]:
        options = networks.architecture(self._network(frontend))[1]
        if self._is_compact(frontend):
            return self._changed(options()), self._changed(recipes.compact(frontend, takes))
        recipe = recipes.choose(self.recipe, frontend, takes, self.device)
        return self._changed(options(**recipes.options(self.recipe, frontend))), self._changed(recipe)

    def _changed(self, settings: S) -> S:
        try:
            return settings.changed({key: value for key, value in self.changes.items() if key not in FROM_THE_DATA})
        except ValidationError as error:
            first = error.errors()[0]
            raise ModelError(first["loc"][0] if first["loc"] else "settings", first["msg"], "Correct it") from error
