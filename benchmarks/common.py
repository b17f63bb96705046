"""What the benchmarks share."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np


class Run(NamedTuple):
    result: Any
    seconds: float
    gigabytes: float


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
    return Run(json.loads(output), time.perf_counter() - start, usage.ru_maxrss * bytes_per_unit / 1e9)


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
