"""A first look at a data set, before there are front ends to read it with."""

from collections.abc import Sequence
from dataclasses import replace

from gestkit.sources import open_source
from gestkit.types import Clip, Hints, Pixels, Source, Take, spread

SAMPLE = 60
"""Takes that the front ends are fitted to."""


def hints_for(modalities: Sequence[str], rate: float | None, channels: str | None) -> Hints:
    return Hints(rate=rate, channels=channels, pixels="ir" if list(modalities) == ["ir"] else None)


def sample(takes: Sequence[Take]) -> list[list[Source]]:
    return [[open_source(clip.path, clip.hints) for clip in take.clips] for take in spread(takes, SAMPLE)]


def hinted(takes: Sequence[Take], pixels: Pixels | None) -> list[Take]:
    """`takes`, with `pixels` for the clips that have no such hint yet."""

    def told(clip: Clip) -> Clip:
        return replace(clip, hints=replace(clip.hints, pixels=clip.hints.pixels or pixels))

    return [replace(take, clips=tuple(map(told, take.clips))) for take in takes]
