"""Recordings cut into strips of one length, each with its gestures and events."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from gestkit.evaluation.matching import Outcome

STRIP_SECONDS = 30
MAX_STRIPS = 120


@dataclass
class Strip:
    name: str
    start: float
    end: float
    gestures: list[Outcome] = field(default_factory=list)
    events: list[Outcome] = field(default_factory=list)

    @property
    def mistakes(self) -> int:
        return sum(outcome.kind != "right" for outcome in self.gestures + self.events)


def timeline(recordings: Sequence[tuple[str, float, Sequence[Outcome]]]) -> dict[str, Any]:
    """From each recording's name, seconds and outcomes. If strips are too many, those with most mistakes are kept."""
    width = min(math.ceil(max(seconds for _, seconds, _ in recordings)), STRIP_SECONDS)
    strips = []
    for name, seconds, outcomes in recordings:
        own = [Strip(name, start, min(start + width, seconds)) for start in range(0, math.ceil(seconds), width)]
        for outcome in outcomes:
            if gesture := outcome.gesture:
                for strip in own[int(gesture.start // width) : math.ceil(gesture.end / width)]:
                    strip.gestures.append(outcome)
            if event := outcome.event:
                own[min(int(event.time // width), len(own) - 1)].events.append(outcome)
        strips += own
    kept = sorted(range(len(strips)), key=lambda index: -strips[index].mistakes)[:MAX_STRIPS]
    return {"strips": [strips[index] for index in sorted(kept)], "total": len(strips), "width": width}
