"""A study's data set: read once, kept on disk between commands, and split."""

import hashlib
import json
import time
from ast import literal_eval
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar, cast

import numpy as np
from filelock import FileLock
from numpy.lib.format import dtype_to_descr
from pydantic import ConfigDict, TypeAdapter

from gestkit import datasets, frontends
from gestkit.datasets import examples
from gestkit.datasets.examples import Example
from gestkit.datasets.store import Place, Stored, store
from gestkit.errors import DatasetError
from gestkit.files import atomic
from gestkit.frontends import AnyFrontEnd
from gestkit.progress import some
from gestkit.training import survey
from gestkit.types import Fingerprint, Hints, Seen, Settings, Source, Take, spread

T = TypeVar("T", Take, Example)

VALIDATION, RANDOM, TEST = "validation", "random split", "test split"
"""The parts that are scored."""
_INDEX = TypeAdapter(
    list[tuple[Take, dict[str, tuple[int, list[tuple[str, list[int]]]]], tuple[Fingerprint, ...], int]],
    config=ConfigDict(ser_json_inf_nan="constants"),
)


def digest(*parts: object) -> str:
    """A name for what `parts` decide. A setting that is added later, with a default, does not change it."""

    def plain(part: object) -> object:
        return part.model_dump(mode="json", exclude_defaults=True) if isinstance(part, Settings) else str(part)

    return hashlib.sha256(json.dumps(parts, default=plain, sort_keys=True).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Split:
    """How takes are divided. The data set's own test split is only ever scored."""

    seed: int
    random_share: float
    folds: int = 0
    fold: int = 0
    """With `folds`, the one that is held out. Such a run is scored on nothing else."""

    def divide(self, all_examples: Sequence[Example], name: Callable[[Example], str]) -> dict[str, list[Example]]:
        """The examples of `train` and of each scored part. No duplicate of a scored one is trained on."""
        parts = defaultdict[str, list[Example]](list)
        for group in _by_label(example for example in all_examples if example.take.split != "test"):
            group.sort(key=lambda example: digest(self.seed, name(example)))
            drawn = round(self.random_share * len(group))
            parts[RANDOM] += group[:drawn]
            for index, example in enumerate(group[drawn:]):
                is_marked = example.take.split == "validation" and not self.random_share
                is_held = index % self.folds == self.fold if self.folds else is_marked
                parts[VALIDATION if is_held else "train"].append(example)
        parts[TEST] = [example for example in all_examples if example.take.split == "test"]
        scored = Seen(mark for part in (VALIDATION, RANDOM, TEST) for e in parts[part] for mark in e.fingerprints)
        train = [example for example in parts["train"] if not scored.any(example.fingerprints)]
        names = [VALIDATION] if self.folds else [VALIDATION, RANDOM, TEST]
        return {"train": train} | {part: parts[part] for part in names if parts[part]}


@dataclass(frozen=True)
class Trial:
    """A few takes' examples, and how long a take took to read."""

    examples: list[Example]
    seconds: float


class Material:
    """The takes under `data`, with at most `most` of each label outside the test split."""

    def __init__(self, data: Path, folder: Path, hints: Hints, most: int | None, partial: bool) -> None:
        self.data, self.folder, self.partial = data, folder, partial
        listed = datasets.load(data, hints, partial=partial)
        self.learnable = [
            take
            for group in _by_label(take for take in listed if take.split != "test")
            for take in _evenly(group, most or len(group))
        ]
        self.takes = [*self.learnable, *(take for take in listed if take.split == "test")]
        self.labels = sorted({take.label for take in self.learnable})
        if len(self.labels) < 2:
            raise DatasetError(data, "has fewer than two classes to train on", "Give at least two labels")
        if unknown := sorted({take.label for take in self.takes} - set(self.labels)):
            raise DatasetError(data, f"has only test takes of {some(unknown)}", "Remove them, or add some to train on")
        self._fitted: dict[tuple[str, bool], AnyFrontEnd] = {}
        self._tried: dict[str, Trial] = {}
        self._read: dict[str, list[Example]] = {}

    @cached_property
    def identity(self) -> str:
        """Changes when a take is added, moved, relabelled or written to."""
        stamps = [
            [(stat.st_size, stat.st_mtime_ns) for clip in take.clips if (stat := clip.path.stat())]
            + [[(clip.start, clip.end, clip.hints) for clip in take.clips]]
            for take in self.takes
        ]
        return digest([(self._relative(t.path), t.label, t.person, t.split) for t in self.takes], stamps)

    @cached_property
    def sample(self) -> list[list[Source]]:
        return survey.sample(self.learnable)

    def modalities(self, wanted: Sequence[str]) -> list[str]:
        """Those of `wanted` that can be made from the data's streams. With none wanted, the streams."""
        streams = list(frontends.fit(self.sample))
        usable = [name for name in wanted if set(frontends.MODALITIES.get(name, streams)) & set(streams)]
        return usable or list(wanted[:1]) or streams  # Fitting the first will say what it lacks.

    def fitted(self, modality: str, compact: bool) -> AnyFrontEnd:
        if (modality, compact) not in self._fitted:
            found = frontends.fit(self.sample, [modality], compact=compact)
            if modality not in found:
                raise DatasetError(modality, "it cannot be made here", "Choose other modalities")
            self._fitted[modality, compact] = found[modality]
        return self._fitted[modality, compact]

    def name(self, example: Example) -> str:
        """The same for every modality of a take, and wherever the data set lies."""
        return digest(self._relative(example.take.path), example.take.clips[0].start)

    def trial(self, modality: str, frontend: AnyFrontEnd) -> Trial:
        if (key := digest(modality, frontend)) not in self._tried:
            pairs = zip(spread(self.learnable, survey.SAMPLE), self.sample, strict=True)
            takes = spread([take for take, sources in pairs if any(frontend.accepts(s.signal) for s in sources)], 4)
            start, read = time.perf_counter(), list(examples.read(takes, {modality: frontend}))
            self._tried[key] = Trial(read, (time.perf_counter() - start) / len(takes))
        return self._tried[key]

    def path(self, modality: str, frontend: AnyFrontEnd) -> Path:
        """Of the file that lists the examples, once they are read."""
        return self.folder / f"{digest(self.identity, modality, frontend)}.json"

    def examples(self, modality: str, frontend: AnyFrontEnd) -> list[Example]:
        path = self.path(modality, frontend)
        if path.name not in self._read:
            features = path.with_suffix(".features")
            with FileLock(path.with_suffix(".lock")):
                if not (path.exists() and features.exists()):
                    path.unlink(missing_ok=True)
                    takes = survey.hinted(self.takes, frontends.pixels_for([frontend]))
                    read = examples.read(takes, {modality: frontend}, partial=self.partial)
                    rows = [_row(example) for example in store((e for e in read if not e.pause), features)]
                    with atomic(path) as file:
                        file.write(_INDEX.dump_json(rows))
            self._read[path.name] = [
                Example(take, Stored(features, _places(places)), marks, clip=clip)
                for take, places, marks, clip in _INDEX.validate_json(path.read_bytes())
            ]
        return self._read[path.name]

    def _relative(self, path: Path) -> str:
        root = self.data if self.data.is_dir() else self.data.parent
        return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def _row(example: Example) -> tuple:
    places = {
        name: (offset, [(repr(dtype_to_descr(dtype)), list(shape)) for dtype, shape in layout])
        for name, (offset, layout) in cast(Stored, example.features).places.items()
    }
    return example.take, places, example.fingerprints, example.clip


def _places(listed: dict[str, tuple[int, list[tuple[str, list[int]]]]]) -> dict[str, Place]:
    return {
        name: (offset, [(np.dtype(literal_eval(dtype)), tuple(shape)) for dtype, shape in layout])
        for name, (offset, layout) in listed.items()
    }


def _by_label(items: Iterable[T]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[item.label].append(item)
    return [groups[label] for label in sorted(groups)]


def _evenly(takes: list[Take], count: int) -> list[Take]:
    return [takes[index * len(takes) // count] for index in range(count)] if count < len(takes) else takes
