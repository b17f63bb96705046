"""What the user can do to get a better model."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from gestkit.datasets.examples import Example
from gestkit.progress import some
from gestkit.types import IDLE

ENOUGH_TAKES = 10
"""Of a gesture, unless validation shows that it needs more."""
WEAK, CONFUSED = 0.8, 0.1
"""The recall under which a gesture needs more takes, and the share of a pair's takes that must be mixed up."""
SUSPECT = 3.0
"""How many times as likely as its own label another must look."""


@dataclass(frozen=True)
class Advice:
    kind: Literal["confused", "more-takes", "mislabelled", "more-people"]
    text: str
    labels: list[str] = field(default_factory=list)
    takes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Opinion:
    """What a network made of a take: one that it had not seen, or not yet learnt by heart."""

    example: Example
    scores: dict[str, float]

    @property
    def answer(self) -> str:
        return max(self.scores, key=self.scores.__getitem__)


def advise(trained: Sequence[Opinion], held_out: Sequence[Opinion]) -> list[Advice]:
    takes = [opinion.example.take for opinion in (*trained, *held_out) if not opinion.example.pause]
    advice = [
        *_mislabelled(trained, held_out),
        *_confused(held_out),
        *_needy(Counter(t.label for t in takes), held_out),
    ]
    if len(people := {take.person for take in takes}) == 1 and None not in people:
        text = "Every take is by one person. If others will use the model, record some of them, or use gestkit adapt."
        advice.append(Advice("more-people", text))
    return advice


def _mislabelled(trained: Sequence[Opinion], held_out: Sequence[Opinion]) -> Iterator[Advice]:
    """A network learns what a label's takes share before it learns the exceptions (Pleiss et al., 2020)."""
    for opinions, doubt in (trained, SUSPECT), (held_out, 10 * SUSPECT):  # A new person may just be different.
        for label in sorted({opinion.example.label for opinion in opinions}):
            own = [o for o in opinions if o.example.label == label and not o.example.pause]
            odd = [o for o in own if o.answer != IDLE and o.scores[o.answer] > doubt * o.scores[label]]
            # If most are odd, it is the gesture that is hard.
            for answer in sorted({o.answer for o in odd}) if 2 * len(odd) < len(own) else []:
                takes = [_name(o.example) for o in odd if o.answer == answer]
                text = f"Labelled {label}, but more like {answer}: {some(takes)}. Check, and relabel or delete."
                yield Advice("mislabelled", text, [label, answer], takes)


def _confused(held_out: Sequence[Opinion]) -> Iterator[Advice]:
    counts = Counter(opinion.example.label for opinion in held_out)
    pairs = Counter(tuple(sorted((o.example.label, o.answer))) for o in held_out if o.answer != o.example.label)
    for (one, other), wrong in pairs.most_common(5):
        if wrong >= max(CONFUSED * (total := counts[one] + counts[other]), 2):
            text = f"{one} and {other} were mixed up in {wrong} of {total} held-out takes. "
            yield Advice("confused", text + "Make them more unlike, or record more of both.", [one, other])


def _needy(counts: Counter[str], held_out: Sequence[Opinion]) -> Iterator[Advice]:
    def recall(label: str) -> float:
        return float(np.mean([o.answer == label for o in held_out if o.example.label == label] or [True]))

    gestures = sorted(set(counts) - {IDLE})
    least = max(ENOUGH_TAKES, np.median([counts[label] for label in gestures]) / 3)
    if few := [label for label in gestures if counts[label] < least]:
        yield Advice("more-takes", f"Record more takes of {some(few)}: aim for {least:.0f} or more of each.", few)
    if weak := sorted((label for label in gestures if label not in few and recall(label) < WEAK), key=recall):
        found = some([f"{label} ({recall(label):.0%})" for label in weak])
        yield Advice("more-takes", f"Least often recognised: {found}. Record more of them, from more people.", weak)


def _name(example: Example) -> str:
    clip = example.take.clips[example.clip]
    return str(example.take.path if clip.whole else clip)
