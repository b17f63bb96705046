"""The simulated radar, in real time."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from gestkit.live.replay import Pace, paced
from gestkit.live.spec import Spec
from gestkit.simulator import GESTURES, RADAR_RATE, Person, scenes
from gestkit.simulator.gestures import check_gesture
from gestkit.simulator.radar import ANTENNAS
from gestkit.types import IDLE, Chunk, Hints, Radar, Source


class Options(Pace):
    gestures: str = ",".join(GESTURES)
    person: int = Field(default=0, ge=0)
    seed: int = Field(default=0, ge=0)


def stream(spec: Spec, hints: Hints, expected: Radar | None) -> Source:
    spec.check_no_address()
    options = spec.options(Options)
    gestures = [] if options.gestures in ("", IDLE) else options.gestures.split(",")
    for label in gestures:
        check_gesture(label)

    def chunks() -> Iterator[Chunk]:
        person = Person.draw(options.seed, options.person)
        for scene in scenes(person, np.random.default_rng([options.seed, options.person, 1]), gestures):
            yield Chunk(scene.time, scene.samples)

    return paced(Source(str(spec), Radar(float(RADAR_RATE), ANTENNAS, iq=True), chunks), options)
