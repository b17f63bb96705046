"""One training run of a study, and its answers, which are kept so that it never has to be run again."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from gestkit import networks
from gestkit.datasets.examples import Example
from gestkit.errors import DatasetError
from gestkit.files import atomic
from gestkit.frontends import AnyFrontEnd
from gestkit.networks.base import Network
from gestkit.studies import codes
from gestkit.studies.material import Material, Split, digest
from gestkit.studies.provenance import hardware, versions
from gestkit.training.branch import Plan
from gestkit.training.fit import fit
from gestkit.training.history import History
from gestkit.training.planner import Planner
from gestkit.training.run import Run
from gestkit.training.windows import Lessons, Windows
from gestkit.types import Settings


class Outcome(Settings):
    answers: dict[str, dict[str, tuple[int, list[float]]]]
    """For each scored part and each of its takes, the true class and every class's probability."""
    takes: int
    """Trained on."""
    parameters: int
    """Those that were trained."""
    cpu_seconds: float
    versions: str
    hardware: str


@dataclass(frozen=True)
class Job:
    material: Material
    planner: Planner
    modality: str
    frontend: AnyFrontEnd
    split: Split
    cached: bool
    components: int | None

    @property
    def takes(self) -> int:
        """About how many it trains on, as is known without reading them."""
        share = (1 - self.split.random_share) * (1 - 1 / self.split.folds if self.split.folds else 1)
        return max(round(share * len(self.material.learnable)), 1)

    @cached_property
    def draft(self) -> Plan:
        return self.planner.draft(self.modality, self.frontend, self.takes)

    @property
    def shape(self) -> tuple[int, ...]:
        """Of a window."""
        first = self.material.trial(self.modality, self.frontend).examples[0]
        return self.frontend.window(first.features[self.modality]).shape

    @cached_property
    def path(self) -> Path:
        """Of its outcome. Rows that come to the same thing, in whichever study, have the same."""
        plan = self.draft
        network = plan.network, plan.code, plan.options, self._weights, self.cached, self.components
        name = digest(self.material.identity, self.modality, self.frontend, self.split, network, plan.recipe, plan.seed)
        return self.material.folder.parent / "runs" / f"{name}.json"

    def codes_path(self, frontend: AnyFrontEnd) -> Path:
        backbone = self.draft.options.model_dump(include={"backbone", "pretrained"})
        name = digest(self.material.identity, self.modality, frontend, backbone, self._weights)
        return self.material.folder / f"{name}.npy"

    @property
    def _weights(self) -> object:
        path = Path(self.planner.weights or "")
        return (path.name, path.stat().st_size, path.stat().st_mtime_ns) if path.is_file() else self.planner.weights

    def outcome(self) -> Outcome:
        return Outcome.model_validate_json(self.path.read_bytes())

    def after_backbone(self, frames: int, features: int) -> Network:
        plan = self.draft
        torch.manual_seed(plan.seed)
        architecture = networks.architecture(plan.network)[0]
        return Network.of(architecture.after_backbone(frames, features, len(self.material.labels), plan.options))

    def run(self, run: Run) -> None:
        """Train with the ordinary loop, score the last epoch's weights, and keep the answers."""
        material, name, labels = self.material, self.modality, self.material.labels
        examples = material.examples(name, self.frontend)
        scored = self.split.divide(examples, material.name)
        train = scored.pop("train")
        if not scored or {example.label for example in train} != set(labels):
            remedy = "Add takes that are not copies of each other, or use fewer --folds"
            raise DatasetError(material.data, "has too few takes of a label to split", remedy)
        plan = self.planner.plan(name, self.frontend, train)

        lessons: Lessons
        if self.cached:
            row = {id(example): index for index, example in enumerate(examples)}
            rows = [row[id(example)] for example in train]
            features = codes.encoded(plan, examples, self.codes_path(plan.frontend), run.device)
            features = codes.standardised(features, rows, self.components)
            network = self.after_backbone(*features.shape[1:])
            lessons = codes.Codes(features[rows], [labels.index(example.label) for example in train], plan, labels)
        else:
            network = plan.build(self.shape, len(labels))
            lessons = Windows(train, name, plan.frontend, labels, plan.recipe, plan.seed)

        def answers(part: Sequence[Example]) -> dict[str, tuple[int, list[float]]]:
            inputs = (features[row[id(e)]] if self.cached else plan.frontend.window(e.features[name]) for e in part)
            given = zip(part, probabilities(network, inputs, run.device), strict=True)
            return {material.name(example): (labels.index(example.label), scores) for example, scores in given}

        start, checkpoint = time.process_time(), self.path.with_suffix(".ckpt")
        fit(network, lessons, plan.recipe, checkpoint, replace(run, history=History(self.path.with_suffix(".csv"))))
        outcome = Outcome(
            answers={part: answers(members) for part, members in scored.items()},
            takes=len(train),
            parameters=sum(weight.numel() for weight in network.parameters() if weight.requires_grad),
            cpu_seconds=time.process_time() - start,
            versions=versions(),
            hardware=hardware(run.device),
        )
        with atomic(self.path) as file:
            file.write(outcome.model_dump_json().encode())
        checkpoint.unlink()


@torch.no_grad()
def probabilities(network: Network, windows: Iterable[np.ndarray], device: str) -> list[list[float]]:
    rows, answers = iter(windows), []
    network.to(device).eval()
    for first in rows:
        batch = torch.from_numpy(np.stack([first, *islice(rows, codes.batch_size(first.shape) - 1)]))
        answers += network(batch.to(device)).softmax(1).cpu().double().round(decimals=6).tolist()
    return answers
