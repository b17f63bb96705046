"""How fast a model runs on this machine, on made-up input that suits each branch."""

import copy
import time
from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np

from gestkit.inspection.made_up import CYCLE, FRAME_RATE, HEIGHT, TAKE, WIDTH, made_up
from gestkit.runtime.model import Model
from gestkit.types import Chunk, Radar, Source, Video

BUDGET = 0.5
"""Seconds to go on repeating each measurement for."""


def measure(model: Model) -> dict[str, dict[str, Any]]:
    """For each branch: milliseconds for a whole take and for its network alone, and the share of a core to watch."""
    return {name: _measure(model, name) for name in model.frontends}


def _measure(model: Model, name: str) -> dict[str, Any]:
    frontend, recogniser = model.frontends[name], model.recognisers[name]
    source = made_up(frontend)
    features = frontend.extract(take := _as_a_file(source(TAKE)))
    alone = copy.copy(model)
    alone.card = model.card.model_copy(update={"branches": {name: model.card.branches[name]}})

    def watch() -> None:
        list(alone.stream().follow(source(3 * CYCLE)))

    can_watch = model.card.branches[name].detection is not None
    size = f", {WIDTH} x {HEIGHT} at {FRAME_RATE} a second" * isinstance(take.signal, Video)
    return {
        "input": f"{take.signal}{size}",
        "prediction_ms": 1000 * _seconds(lambda: recogniser.vote(frontend.extract(take), model.labels)),
        "network_ms": 1000 * _seconds(lambda: recogniser.vote(features, model.labels)),
        "watch_core_share": _seconds(watch, time.process_time) / (3 * CYCLE) if can_watch else None,
    }


def _as_a_file(source: Source) -> Source:
    """A file gives an unbroken signal in one piece, where a device gives it in many."""
    if not isinstance(source.signal, Radar) or source.signal.bursts:
        return source
    whole = Chunk(0, np.concatenate([chunk.data for chunk in source.chunks()]))
    return Source(source.name, source.signal, lambda: iter([whole]))


def _seconds(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    """The median by `clock`. The first run warms up, and counts only if it used the whole budget."""
    deadline, runs = time.perf_counter() + BUDGET, list[float]()
    while not runs or time.perf_counter() < deadline:
        start = clock()
        work()
        runs.append(clock() - start)
    return median(runs[1:] or runs)
