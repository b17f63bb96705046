"""How fast a model runs on this machine, on made-up input that suits each branch."""

import copy
import time
from collections.abc import Callable, Iterator
from statistics import median
from typing import Any

import numpy as np

from gestkit.frontends import FrontEnd
from gestkit.frontends.camera import CameraFrontEnd
from gestkit.frontends.radar import RadarFrontEnd
from gestkit.frontends.spectrogram import SpectrogramFrontEnd
from gestkit.runtime.model import Model
from gestkit.types import Chunk, Radar, Source, Spectrogram, Video

TAKE, CYCLE = 2.0, 3.0
"""Seconds. A take has one gesture, which lasts a second, and a stream has one in each cycle."""
CHUNK = 0.02
"""Seconds of radar samples that a device hands over at a time."""
WIDTH, HEIGHT, FRAME_RATE = 640, 480, 30
BUDGET = 0.5
"""Seconds to go on repeating each measurement for."""


def measure(model: Model) -> dict[str, dict[str, Any]]:
    """For each branch: milliseconds for a whole take and for its network alone, and the share of a core to watch."""
    return {name: _measure(model, name) for name in model.frontends}


def _measure(model: Model, name: str) -> dict[str, Any]:
    frontend, recogniser = model.frontends[name], model.recognisers[name]
    made_up = _made_up(frontend)
    features = frontend.extract(take := _as_a_file(made_up(TAKE)))
    alone = copy.copy(model)
    alone.card = model.card.model_copy(update={"branches": {name: model.card.branches[name]}})

    def watch() -> None:
        list(alone.stream().follow(made_up(3 * CYCLE)))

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


def _made_up(frontend: FrontEnd) -> Callable[[float], Source]:
    """A source of any number of seconds. It repeats one cycle, so that making it up is not part of the time."""
    signal: Radar | Spectrogram | Video
    if isinstance(frontend, SpectrogramFrontEnd):
        signal = Spectrogram(frontend.frames, frontend.bins, frontend.planes)
        image = Chunk(0, np.random.default_rng(0).random((signal.height, signal.width, signal.planes), np.float32))
        return lambda seconds: Source("made-up input", signal, lambda: iter([image]))
    if isinstance(frontend, RadarFrontEnd):
        signal = frontend.signal
        step, cycle = _echoes(signal, frontend.band)
    else:
        kind = (frontend.origin, frontend.measured) if isinstance(frontend, CameraFrontEnd) else ("color", False)
        signal = Video(FRAME_RATE, WIDTH, HEIGHT, *kind)
        step, cycle = 1 / FRAME_RATE, _frames(signal)

    def chunks(seconds: float) -> Iterator[Chunk]:
        return (Chunk(index * step, cycle[index % len(cycle)]) for index in range(max(round(seconds / step), 2)))

    return lambda seconds: Source("made-up input", signal, lambda: chunks(seconds))


def _reach(times: np.ndarray) -> np.ndarray:
    """From 0 to 1 and back, in the second that starts at half a second."""
    return np.sin(np.pi * np.clip(times - 0.5, 0, 1)) ** 2


def _echoes(signal: Radar, band: float) -> tuple[float, list[np.ndarray]]:
    """The seconds between chunks, and a cycle of them: a target that comes and goes, in noise."""
    bursts, rng = signal.bursts, np.random.default_rng(0)
    length = bursts.length if bursts else max(round(CHUNK * signal.rate), 1)
    step, points = (bursts.period, bursts.points) if bursts else (length / signal.rate, 1)
    beat = np.exp(2j * np.pi * min(3 / points, 0.25) * np.arange(points))
    cycle, resting = [], list[np.ndarray]()
    for start in np.arange(0, CYCLE, step):
        reach = _reach(start + np.arange(length) / signal.rate)
        if reach.any() or len(resting) < 8:
            noise = rng.standard_normal((length, signal.antennas, 2 * points), np.float32).view(np.complex64)
            values = (np.exp(0.4j * band * reach)[:, None, None] * beat + noise / 100).astype(np.complex64)
            values = values if bursts else values[..., 0]
            values = values if signal.iq else values.real.copy()
            resting += [] if reach.any() else [values]
        cycle.append(values if reach.any() else resting[rng.integers(len(resting))])
    return step, cycle


def _frames(signal: Video) -> list[np.ndarray]:
    """A cycle of chunks: a disc that crosses the scene and comes back, nearer and brighter than the rest."""
    rows, columns = np.ogrid[:HEIGHT, :WIDTH]
    near, far = (500, 1500) if signal.pixels == "depth" and signal.measured else (200, 60)
    places = np.rint(WIDTH * (0.3 + 0.4 * _reach(np.arange(0, CYCLE, 1 / FRAME_RATE)))).tolist()
    frames = {}
    for x in set(places):
        frame = np.where(np.hypot(columns - x, rows - HEIGHT / 2) < HEIGHT / 8, near, far)
        frame = frame[..., None] * [1, 0.8, 0.7] if signal.pixels == "color" else frame
        frames[x] = frame.astype(np.uint16 if signal.measured else np.uint8)[None]
    return [frames[x] for x in places]
