"""What the benchmarks share."""

import csv
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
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


def command(*arguments: object) -> Run:
    """A gestkit command in a process of its own: its JSON, its time and its peak memory."""
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "gestkit", *map(str, arguments), "--json"], stdout=subprocess.PIPE
    ) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"gestkit {arguments[0]} failed")
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    seconds, cpu_seconds = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return Run(json.loads(output), seconds, cpu_seconds, usage.ru_maxrss * bytes_per_unit / 1e9)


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
