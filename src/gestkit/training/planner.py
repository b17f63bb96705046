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
from gestkit.networks import own
from gestkit.training import recipes
from gestkit.training.branch import Plan
from gestkit.training.windows import epoch_size
from gestkit.types import IDLE, Settings, Source, spread

S = TypeVar("S", bound=Settings)

COMPACT = {
    "radar": "radar-mixer",
    "spectrogram": "map-mixer",
    "camera": "hand-mixer",
    "hand": "hand-mixer",
    "landmarks": "landmark-mixer",
}
PAPERS = {"radar": "radar-vit", "spectrogram": "radar-vit", "camera": "gestformer", "hand": "gestformer"}
"""The network for each kind of front end."""
BASELINES = {"radar-cnn": "radar-vit", "radar-probe": "radar-vit"}
"""Each takes the front end and the recipes of the network that it is compared with."""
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
    network: str | own.Own | None
    recipe: str
    changes: Mapping[str, object]
    seed: int
    weights: str | Path | None
    device: str

    def frontends(self, takes: Sequence[Sequence[Source]], modalities: Sequence[str]) -> dict[str, AnyFrontEnd]:
        """The front ends to read the takes with. Mistakes in the settings are refused here, before that work."""
        self.check()
        return self.sized(frontends.fit(takes, modalities, compact=not self.as_paper))

    def check(self) -> None:
        """Refuse a network or a recipe that does not exist."""
        if isinstance(self.network, str):
            networks.architecture(self.network)
        if self.recipe not in ("default", "paper"):
            raise ModelError(self.recipe, "there is no such recipe", "Choose default or paper")
        if self.recipe == "paper" and self.network in COMPACT.values():
            raise ModelError(self.network, "is from no paper, so it has no paper's recipe", "Leave out --recipe")

    def sized(self, fitted: Mapping[str, AnyFrontEnd]) -> dict[str, AnyFrontEnd]:
        """Front ends that suit the data, with the recipe's sizes and the user's changes."""
        if isinstance(self.network, str) and self.network not in map(self._network, fitted.values()):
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
            options, recipe = self._settings(chosen[name], 100)
            if frontend.kind == "spectrogram" and recipe.outliers:
                raise ModelError("outliers", "none can be made up from spectrogram images", "Leave the setting out")
            # These two place their frames by the motion, in a window of no fixed length.
            fixed = FROM_THE_DATA | {"seconds"} if frontend.kind in ("hand", "landmarks") else FROM_THE_DATA
            known |= {key: None for group in (options, recipe, frontend) for key, _ in group if key not in fixed}
        if unknown := [key for key in self.changes if key not in known]:
            remedy = f"Choose from {', '.join(known)}" + "; for a paper's network, give --model" * (not self.as_paper)
            raise ModelError(unknown[0], "there is no such setting", remedy)
        return chosen

    def plan(self, name: str, frontend: AnyFrontEnd, examples: Sequence[Example]) -> Plan:
        gestures = spread([example for example in examples if example.label != IDLE], 400)
        frontend = self._changed(frontend.tuned(example.features[name] for example in gestures))
        return self.draft(name, frontend, epoch_size(examples))

    def draft(self, name: str, frontend: AnyFrontEnd, takes: int) -> Plan:
        """The plan as far as it is known before the takes are read."""
        options, recipe = self._settings(frontend, takes)
        return Plan(name, frontend, self._network(frontend), options, recipe, self.seed, self.weights, self._module)

    @property
    def as_paper(self) -> bool:
        """Whether the front ends and recipes are those of the papers' networks, as they are for a user's own."""
        has_backbone = self.network is None and self.weights is not None
        return self.recipe == "paper" or has_backbone or self.network not in (None, *COMPACT.values())

    @property
    def _module(self) -> own.Own | None:
        return None if isinstance(self.network, str) else self.network

    def _is_compact(self, frontend: AnyFrontEnd) -> bool:
        return not self.as_paper or frontend.kind not in PAPERS

    def _network(self, frontend: AnyFrontEnd) -> str:
        if self._module is not None:
            return own.name_of(self._module)
        usual = (COMPACT if self._is_compact(frontend) else PAPERS)[frontend.kind]
        return self.network if isinstance(self.network, str) and BASELINES.get(self.network) == usual else usual

    def _settings(self, frontend: AnyFrontEnd, takes: int) -> tuple[Settings, recipes.Recipe]:
        options = (networks.architecture(self._network(frontend))[1] if self._module is None else Settings)()
        if self._is_compact(frontend):
            return self._changed(options), self._changed(recipes.compact(frontend, takes))
        recipe = recipes.choose(self.recipe, frontend, takes, self.device)
        return self._changed(options.changed(recipes.options(self.recipe, frontend))), self._changed(recipe)

    def _changed(self, settings: S) -> S:
        return changed(settings, self.changes)


def changed(settings: S, changes: Mapping[str, object]) -> S:
    """`settings` with the user's `changes`."""
    try:
        return settings.changed({key: value for key, value in changes.items() if key not in FROM_THE_DATA})
    except ValidationError as error:
        first = error.errors()[0]
        raise ModelError(first["loc"][0] if first["loc"] else "settings", first["msg"], "Correct it") from error


def modalities_in(modality: str | Sequence[str]) -> list[str]:
    """The user's names, as a list or with commas."""
    names = modality.split(",") if isinstance(modality, str) else modality
    return list(dict.fromkeys(name.strip().lower().replace("colour", "color") for name in names if name.strip()))
