"""Takes that are copies of each other, and what a data set's splits share."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from gestkit.types import Clip, Take

ROUNDING = 1e-6
"""Seconds by which stretches that only touch may seem to overlap."""


class Content(NamedTuple):
    """A clip with the hash of its recording, and an end that is no later than the recording's."""

    digest: str
    start: float
    end: float
    take: Take
    clip: Clip

    @property
    def split(self) -> str:
        return self.take.split or "train"


def duplicates(contents: Sequence[Content]) -> list[dict[str, list[str]]]:
    """Groups of takes with the same samples or pixels."""
    return [
        {"takes": [str(copy.clip) for copy in group], "labels": sorted({copy.take.label for copy in group})}
        for group in _copies(contents)
    ]


def leaks(takes: Sequence[Take], contents: Sequence[Content]) -> list[dict[str, Any]]:
    """Each has a `kind` of content, overlap or person, `what` is shared, and its `splits`."""
    people: dict[str | None, set[str]] = defaultdict(set)
    for take in takes:
        people[take.person].add(take.split or "train")
    shared: list[tuple[str, str, set[str]]] = [
        *(("content", *_named(group)) for group in _copies(contents)),
        *(("overlap", *_named(pair)) for pair in _overlaps(contents)),
        *(("person", person, splits) for person, splits in people.items() if person),
    ]
    return [{"kind": kind, "what": what, "splits": sorted(splits)} for kind, what, splits in shared if len(splits) > 1]


def _named(group: Iterable[Content]) -> tuple[str, set[str]]:
    by_split = {content.split: str(content.clip) for content in group}
    return " and ".join(dict.fromkeys(by_split.values())), set(by_split)


def _copies(contents: Sequence[Content]) -> list[list[Content]]:
    """Takes that share several streams are one group."""
    groups: dict[tuple, dict[Take, Content]] = defaultdict(dict)
    for content in contents:
        groups[content[:3]].setdefault(content.take, content)
    return list({tuple(group): list(group.values()) for group in groups.values() if len(group) > 1}.values())


def _overlaps(contents: Sequence[Content]) -> Iterator[tuple[Content, Content]]:
    """Each stretch with the one from each split that starts no later and reaches furthest into it."""
    furthest: dict[str, dict[str, Content]] = defaultdict(dict)
    for content in sorted(contents, key=lambda content: content[:3]):
        earlier = furthest[content.digest]
        for other in earlier.values():
            if other.end > content.start + ROUNDING and other[:3] != content[:3]:
                yield other, content
        earlier[content.split] = max(earlier.get(content.split, content), content, key=lambda one: one.end)
