"""Which examples are held out for validation."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gestkit.datasets.examples import Example
from gestkit.progress import log, some
from gestkit.sources import natural
from gestkit.types import Seen, spread

Plan = tuple[set[int], str]
"""The indices held out, and how in words."""


@dataclass(frozen=True)
class Division:
    train: list[Example]
    validation: list[Example]
    held_out: str


def divide(examples: Sequence[Example], fraction: float, seed: int) -> Division:
    """Hold out what the data set marks as validation, else whole people, else whole recordings, else blocks.

    Every label stays in training, and a take with a duplicate in training joins it there.
    """
    takes = [example for example in examples if not example.pause]
    plans: list[Callable[[], Plan | None]] = [
        lambda: _marked(takes),
        lambda: _people(takes, fraction, seed),
        lambda: _recordings(takes, fraction),
        lambda: _blocks(takes, fraction),
    ]
    held, how = next(filter(None, (plan() for plan in plans if fraction)), (set(), "nothing"))

    moved: list[Example] = []
    while True:
        seen = Seen(mark for i, take in enumerate(takes) if i not in held for mark in take.fingerprints)
        if not (copies := [i for i in sorted(held) if seen.any(takes[i].fingerprints)]):
            break
        held -= set(copies)
        moved += [takes[i] for i in copies]
    if moved:
        log.warning(f"Not held out, as training has their duplicates: {some([take.take.clips[0] for take in moved])}")

    train = [take for i, take in enumerate(takes) if i not in held]
    trained_on = {take.take.path for take in train}
    pauses = [example for example in examples if example.pause and example.take.path in trained_on]
    # Pauses are as many as all the takes together, and would outweigh each gesture.
    share = max(len(train) // len({take.label for take in train}), 1)
    return Division([*train, *spread(pauses, share)], [takes[i] for i in sorted(held)], how if held else "nothing")


def _marked(takes: Sequence[Example]) -> Plan | None:
    held = {i for i, example in enumerate(takes) if example.take.split == "validation"}
    return (held, "the takes marked as validation") if held and _spares(takes, held, 0) else None


def _people(takes: Sequence[Example], fraction: float, seed: int) -> Plan | None:
    by_person = _group(takes, lambda example: example.take.person)
    people = sorted(filter(None, by_person))
    held: set[int] = set()
    chosen = []
    for person in np.random.default_rng(seed).permutation(people).tolist():
        more = held | set(by_person[person])
        if (not held or len(held) + len(more) <= 2 * fraction * len(takes)) and _spares(takes, more, 0.25):
            held = more
            chosen.append(person)
    return (held, f"whole people ({', '.join(sorted(chosen))})") if held else None


def _recordings(takes: Sequence[Example], fraction: float) -> Plan | None:
    by_path = _group(takes, lambda example: example.take.path)
    if not (blocks := _blocks(takes, fraction)):
        return None
    held = {i for path in {takes[i].take.path for i in blocks[0]} for i in by_path[path]}
    how = "whole recordings (a contiguous block at the end of each label)"
    return (held, how) if _spares(takes, held, (1 - fraction) / 2) else None


def _blocks(takes: Sequence[Example], fraction: float) -> Plan | None:
    """The last takes of each label: neighbours resemble each other, so a random choice would flatter the model."""
    held: set[int] = set()
    for indices in _group(takes, lambda example: example.label).values():
        indices.sort(key=lambda i: (natural(takes[i].take.path), takes[i].take.clips[0].start))
        count = min(max(round(fraction * len(indices)), 1), len(indices) // 2) if len(indices) > 2 else 0
        held.update(indices[len(indices) - count :])
    return (held, "contiguous blocks (the last takes of each label)") if held else None


def _spares(takes: Sequence[Example], held: set[int], share: float) -> bool:
    """Whether more than `share` of every label's takes would be left for training."""
    left = Counter(take.label for i, take in enumerate(takes) if i not in held)
    return all(left[label] > share * count for label, count in Counter(take.label for take in takes).items())


def _group(takes: Sequence[Example], key: Callable[[Example], object]) -> dict:
    groups = defaultdict(list)
    for index, take in enumerate(takes):
        groups[key(take)].append(index)
    return groups
