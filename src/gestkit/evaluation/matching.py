"""Which event belongs to which gesture."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gestkit.types import Event

GRACE = 1.0
"""Seconds after a gesture's end in which its event still counts."""


class Gesture(NamedTuple):
    label: str
    start: float
    end: float


class Outcome(NamedTuple):
    """A gesture and its event. A missed gesture has no event, and a false event no gesture."""

    gesture: Gesture | None
    event: Event | None

    @property
    def kind(self) -> str:
        return "false" if self.gesture is None else "missed" if self.event is None else "right"

    @property
    def label(self) -> str:
        return next(part.label for part in self if part)


def under_way(gestures: Sequence[Gesture], events: Sequence[Event]) -> Iterator[tuple[Event, list[Gesture]]]:
    """Each event in turn, with the gestures of any label that it is in time for."""
    waiting, near = deque(sorted(gestures, key=lambda gesture: gesture.start)), list[Gesture]()
    for event in sorted(events, key=lambda event: event.time):
        while waiting and waiting[0].start <= event.time:
            near.append(waiting.popleft())
        near = [gesture for gesture in near if event.time <= gesture.end + GRACE]
        yield event, near.copy()


def explained(gestures: Sequence[Gesture], events: Sequence[Event]) -> set[Event]:
    """The events that are in time for a gesture with their label."""
    return {event for event, near in under_way(gestures, events) if any(g.label == event.label for g in near)}


def scored(events: Sequence[Event], gestures: Sequence[Gesture], unscored: Sequence[Gesture]) -> list[Event]:
    """The events, but for those that only a gesture of another split explains."""
    foreign = explained(unscored, events) - explained(gestures, events)
    return [event for event in events if event not in foreign]


def match(gestures: Sequence[Gesture], events: Sequence[Event]) -> list[Outcome]:
    """What became of each event, and then the gestures that had none."""
    outcomes, found = [], set[Gesture | None]()
    for event, near in under_way(gestures, events):
        fresh = [gesture for gesture in near if gesture.label == event.label and gesture not in found]
        # Where two could be meant, an event belongs to the one that it overlaps.
        gesture = max(fresh, key=lambda g: min(g.end, event.end) - max(g.start, event.start)) if fresh else None
        found.add(gesture)
        outcomes.append(Outcome(gesture, event))
    return outcomes + [Outcome(gesture, None) for gesture in gestures if gesture not in found]
