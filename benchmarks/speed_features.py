"""The table of features. Each cell is measured in a process of its own, and gives that process's peak memory.

A Python cell times the call, with the model loaded. A command's cell times the whole process.
"""

import logging
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import speed_inputs
from common import command, duration, isolated, manifest

import gestkit
from gestkit import datasets
from gestkit.sources import open_source
from gestkit.types import Hints, Video, spread

Row = list[str]
CHUNK = 0.1
"""Seconds of radar in each push."""
EPOCHS = 20


def read(model: gestkit.Model, path: Path) -> None:
    for _ in open_source(path, Hints()).chunks():
        pass


def watch(model: gestkit.Model, path: Path) -> None:
    list(model.watch(path))


def push(model: gestkit.Model, path: Path) -> None:
    source = open_source(path, Hints())
    stream = model.stream(rate=source.signal.rate)
    step = 1 if isinstance(source.signal, Video) else round(CHUNK * source.signal.rate)
    for chunk in source.chunks():
        for part in np.split(chunk.data, range(step, len(chunk.data), step)):
            stream.push(part)


def predict_many(model: gestkit.Model, paths: list[Path]) -> None:
    list(model.predict_many(paths))


def predict_each(model: gestkit.Model, paths: list[Path]) -> None:
    list(map(model.predict, paths))


def train(model: gestkit.Model, data: Path, out: Path) -> None:
    gestkit.train(data, out, epochs=EPOCHS)


def recordings(settings: Namespace) -> Iterator[Row]:
    for name, path in isolated(speed_inputs.write_recordings, settings.data, settings.folder).result.items():
        model = settings.models / ("colour" if "video" in name else "radar-stream") / "0.gest"
        python = partial(_python, model, path)
        yield ["read, or inspect", name, python(read), _command("inspect", path), ""]
        yield ["front end", name, python(gestkit.Model.features), "", ""]
        yield ["predict", name, python(gestkit.Model.predict), _command("predict", model, path), ""]
        yield ["watch", name, python(watch), _command("watch", model, path), python(push)]
        path.unlink()


def many(settings: Namespace) -> Iterator[Row]:
    radar, depth = (settings.models / name / "0.gest" for name in ("radar-stream", "depth"))
    for count in 1, 1000:
        data = isolated(speed_inputs.write_takes, settings.data, settings.folder / f"{count}-takes", count).result
        paths, name = sorted(data.glob("*/*")), f"{count:,} radar file{'s' * (count > 1)} of 2 s"
        yield ["predict", name, _python(radar, paths, predict_many), _command("predict", radar, *paths), ""]
        watched = _python(radar, data, gestkit.evaluate_events)
        yield ["evaluate", name, _python(radar, data, gestkit.evaluate), _command("evaluate", radar, data), watched]
    paths = speed_inputs.tests(settings.data, "depth-hands", 65)
    name = f"{len(paths)} depth videos"
    yield ["predict", name, _python(depth, paths, predict_many), _command("predict", depth, *paths), ""]
    yield ["predict, one at a time", name, _python(depth, paths, predict_each), "", ""]


def learning(settings: Namespace) -> Iterator[Row]:
    """Training on large sets is among the goals."""
    model, out = settings.models / "radar-stream/0.gest", settings.folder / "learnt.gest"
    takes = datasets.load(settings.data / "radar-stream/test")
    few, every = (manifest(settings.folder / f"{n}.csv", {"train": spread(takes, n)}) for n in (20, len(takes)))
    name = f"{len(spread(takes, 20))} radar takes"
    trained = _python(model, few, train, out), _command("train", few, "-o", out, "--epochs", EPOCHS)
    yield ["train", f"{name}, {EPOCHS} epochs", *trained, ""]
    yield ["adapt", name, _python(model, few, _adapt, out), _command("adapt", model, few, "-o", out), ""]
    yield ["adapt", f"{len(takes)} radar takes", "", _command("adapt", model, every, "-o", out), ""]


def _adapt(model: gestkit.Model, data: Path, out: Path) -> None:
    gestkit.adapt(model, data, out)


def _command(*arguments: object) -> str:
    run = command(*arguments, quiet=True)
    return f"{duration(run.seconds)}, {1000 * run.gigabytes:.0f} MB"


def _python(model: Path, given: object, work: Callable[..., object], *more: object) -> str:
    run = isolated(_timed, work, model, given, *more)
    return f"{duration(run.result)}, {1000 * run.gigabytes:.0f} MB"


def _timed(work: Callable[..., object], path: Path, *arguments: object) -> float:
    """The median of the runs that start within 0.3 s. The first warms up, and counts only if it is the only one."""
    logging.getLogger("gestkit").disabled = True
    model, runs = gestkit.load(path), []
    while sum(runs) < 0.3:
        start = time.perf_counter()
        work(model, *arguments)
        runs.append(time.perf_counter() - start)
    return float(np.median(runs[1:] or runs))
