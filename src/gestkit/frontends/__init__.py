"""Front ends: causal, streaming steps from a signal to feature frames."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated

from pydantic import Field

from gestkit.errors import DatasetError
from gestkit.frontends.base import FrontEnd, mismatch
from gestkit.frontends.radar import RadarFrontEnd
from gestkit.frontends.spectrogram import SpectrogramFrontEnd
from gestkit.types import Radar, Source, Spectrogram

__all__ = ["AnyFrontEnd", "FrontEnd", "fit", "route"]

AnyFrontEnd = Annotated[RadarFrontEnd | SpectrogramFrontEnd, Field(discriminator="kind")]


def fit(sources: Sequence[Source]) -> AnyFrontEnd:
    """The front end for the most common kind of signal in `sources`."""
    kind = Counter(str(source.signal) for source in sources).most_common(1)[0][0]
    alike = [source for source in sources if str(source.signal) == kind]
    signal = Counter(source.signal for source in alike).most_common(1)[0][0]
    if isinstance(signal, Radar):
        return RadarFrontEnd.fit(alike, signal)
    if isinstance(signal, Spectrogram):
        return SpectrogramFrontEnd.fit(alike, signal)
    raise DatasetError(alike[0].name, f"is {signal}", "Give radar recordings")


def route(sources: Sequence[Source], frontends: Mapping[str, FrontEnd]) -> dict[str, int]:
    """For each front end that accepts one of a take's `sources`, which one. At least one must."""
    routes = {}
    for name, frontend in frontends.items():
        if accepted := [index for index, source in enumerate(sources) if frontend.accepts(source.signal)]:
            routes[name] = accepted[0]
    if not routes:
        raise mismatch(sources[0], frontends.values())
    return routes
