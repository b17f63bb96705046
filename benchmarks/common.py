"""What the benchmarks share."""

import csv
import json
import multiprocessing
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import numpy as np

from gestkit.types import Take


class Run(NamedTuple):
    result: Any
    seconds: float
    cpu_seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.0f} s, {self.cpu_seconds:.0f} s of CPU, {self.gigabytes:.2f} GB"


def command(*arguments: object, quiet: bool = False) -> Run:
    """A gestkit command in a process of its own: its last line of JSON, its time and its peak memory."""
    start, line = time.perf_counter(), [sys.executable, "-m", "gestkit", *map(str, arguments), "--json"]
    with (
        TemporaryFile() as notes,
        subprocess.Popen(line, stdout=subprocess.PIPE, stderr=notes if quiet else None) as process,
    ):
        assert process.stdout
        output = process.stdout.read().splitlines()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            notes.seek(0)
            sys.exit(f"{notes.read().decode()}gestkit {arguments[0]} failed")
    return _run(json.loads(output[-1]) if output else None, start, usage)


def isolated(function: Callable[..., Any], *arguments: object) -> Run:
    """A call in a process of its own. A process's peak memory starts at its parent's, which must therefore be small."""
    start = time.perf_counter()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        result = pool.submit(function, *arguments).result()
        return _run(result, start, pool.submit(resource.getrusage, resource.RUSAGE_SELF).result())


def _run(result: Any, start: float, usage: resource.struct_rusage) -> Run:
    gigabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    return Run(result, time.perf_counter() - start, usage.ru_utime + usage.ru_stime, gigabytes)


def duration(seconds: float) -> str:
    units = (2 * 3600, 3600, "h"), (600, 60, "min"), (1, 1, "s"), (0, 1e-3, "ms")
    size, unit = next((size, unit) for least, size, unit in units if seconds >= least)
    return f"{float(f'{seconds / size:.3g}'):,g} {unit}"


def manifest(path: Path, splits: Mapping[str, Iterable[Take]]) -> Path:
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["path", "label", "person", "split", "start", "end"])
        for split, takes in splits.items():
            for take in takes:
                span = ("", "") if take.clips[0].whole else (take.clips[0].start, take.clips[0].end)
                rows.writerow([take.path.resolve(), take.label, take.person or "", split, *span])
    return path


def summary(scores: Sequence[float]) -> str:
    return f"mean {np.mean(scores):.1%}, from {min(scores):.1%} to {max(scores):.1%}"


def race(calls: Mapping[str, Callable[[], object]], rounds: int, repeats: int = 1) -> dict[str, float]:
    """Each call's median time in ms. They take turns, so that a busy moment slows them all."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for call in calls.values():
        call()
    for _ in range(rounds):
        for name, call in calls.items():
            for _ in range(repeats):
                start = time.perf_counter()
                call()
                times[name].append(time.perf_counter() - start)
    return {name: 1e3 * float(np.median(values)) for name, values in times.items()}
