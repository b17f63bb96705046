"""Tables whose rows are radar samples. Some columns may count the rows, or tell their time."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gestkit.errors import RecordingError
from gestkit.sources import limits
from gestkit.sources.channels import REMEDY, SECONDS, columns_of, pick
from gestkit.sources.faults import warn
from gestkit.sources.samples import Blocks, checked_rate, first_block, radar_source
from gestkit.types import Hints, Source

JITTER = 0.02
"""Seconds by which a computer may stamp samples early or late, when they still follow the last."""
MIN_BATCHES = 5
"""Fewer long steps than this are gaps."""
UNITS = {
    **SECONDS,
    **dict.fromkeys(["sec", "secs", "second", "seconds"], 1.0),
    **dict.fromkeys(["min", "minutes"], 60.0),
    **dict.fromkeys(["msec", "millis", "milliseconds"], 1e-3),
    **dict.fromkeys(["μs", "usec", "micros", "microseconds"], 1e-6),
}
TIME = {"t", "time", "times", "timestamp", "elapsed", "zeit", "temps", "tiempo"}
VOLTS = {"mv": 1e-3, "uv": 1e-6, "μv": 1e-6}


@dataclass(frozen=True)
class Table:
    """Blocks shaped (rows, columns), and what the file says of them. A complex column counts as two."""

    blocks: Blocks
    rate: float | None = None
    rows: int = 0
    """How many, where that is known without reading them."""
    names: Sequence[str] | None = None
    """Of the columns, even if blank. Without them, as in a sound file, none is taken for a clock."""
    units: Sequence[str] = ()


def table_source(name: str, table: Table, hints: Hints) -> Source:
    if not (table.names or table.units or hints.channels):  # Bare samples, with no columns to choose among.
        return radar_source(name, _rate(name, table, table.rate, hints), table.blocks)
    first = columns_of(first_block(name, table.blocks))
    limits.check(name, first.shape[1], limits.MAX_COLUMNS, "columns", "Shape it (samples, antennas)")
    names = table.names or [""] * first.shape[1]
    words = [_words(f"{label} {unit}") for label, unit in zip(names, table.units or names, strict=True)]
    clocks = clock_columns(first, names, table.units) if table.names else {}
    columns, given = pick(name, names, hints.channels, list(clocks))
    if not columns:
        raise RecordingError(name, "has only columns that count or tell the time", REMEDY)
    found = {column: unit for column, unit in clocks.items() if unit != 0 and column not in columns}
    timed = given or found
    clock = max(timed, key=lambda column: len(np.unique(first[:, column])), default=None)
    rate, unit = table.rate, 0.0
    if clock is not None:
        rate, unit = _timing(name, first[:, clock], timed[clock], rate, hints)
    rate = _rate(name, table, rate, hints)
    # An oscilloscope gives each channel the unit that suits its range.
    scales = [min((VOLTS.get(word, 1) for word in words[column]), default=1) for column in columns]
    is_as_stored = columns == list(range(len(names)))

    def blocks() -> Iterator[np.ndarray | float]:
        last = first[0, clock or 0]
        for block in table.blocks():
            if not isinstance(block, np.ndarray):
                yield block
                continue
            block = columns_of(block)
            samples = block if is_as_stored else block[:, columns]
            samples = samples * scales if len(set(scales)) > 1 else samples
            start = 0
            if clock is not None:
                times = block[:, clock].astype(float)
                for row in np.flatnonzero(_gaps(_steps(name, times, last), unit)).tolist():
                    yield from [samples[start:row]] * bool(row)
                    yield float(times[row] - first[0, clock]) * unit
                    start = row
                last = times[-1]
            yield samples[start:]

    return radar_source(name, rate, blocks)


def _rate(name: str, table: Table, stated: float | None, hints: Hints) -> float:
    rate = checked_rate(name, stated or hints.rate or assumed_rate(name, hints.radar_rate))
    limits.check_duration(name, table.rows / rate)
    return rate


def clock_columns(rows: np.ndarray, names: Sequence[str], units: Sequence[str] = ()) -> dict[int, float | None]:
    """The columns that tell the time, with the seconds in their unit if they say it. An index has a unit of 0."""
    found: dict[int, float | None] = {}
    with np.errstate(all="ignore"):
        steps = np.diff(rows.astype(float), axis=0).T
    for column, (label, unit) in enumerate(zip(names, units or names, strict=True)):
        words, step = _words(f"{label} {unit}"), steps[column]
        stated = next((UNITS[word] for word in words if word in UNITS), None)
        is_named = bool(words) and (words[0] in TIME or words[-1] in UNITS)
        rises = np.count_nonzero(step > 0)
        if is_named and rises >= 4 * np.count_nonzero(step < 0):
            found[column] = stated
        elif np.count_nonzero(step == 1) > 0.9 * max(len(step), 4):
            found[column] = 0
        elif rises > max(len(step) / 100, 8) + 100 * np.count_nonzero(step < 0):
            found[column] = None
        elif column == 1 and 0 in found and len(names) > 2 and not len(names) % 2 and not rows[:, 1].any():
            found[column] = 0  # The imaginary part of the times in a complex matrix.
    return found


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text.casefold())


def _timing(name: str, times: np.ndarray, unit: float | None, rate: float | None, hints: Hints) -> tuple[float, float]:
    """The rate, and the seconds in a unit of `times`. A heading's `rate` may be from before an export was thinned."""
    steps = _steps(name, times[1:].astype(float), times[0])
    steps = steps[~_gaps(steps, unit or 1.0)]
    # Where several samples share a time, or nearly, only the stretch from the first tick to the last is whole.
    ticks = np.flatnonzero(steps > steps.sum() / max(2 * len(steps), 1))
    if 0 < len(ticks) < len(steps):
        steps = steps[ticks[0] + 1 : ticks[-1] + 1]
    if not steps.any():
        if not (rate := rate or hints.rate):
            raise RecordingError(name, "has a time column that hardly moves", "Give the rate with --rate")
        return rate, unit or 1.0
    step = float(steps.mean())
    if unit is None and step <= 1 / limits.MIN_RATE:
        unit = 1.0
    if unit is None:
        if not (rate := rate or hints.rate):
            cause = f"has a time column that steps by {step:g}, and does not say in what unit"
            raise RecordingError(name, cause, "Give the rate with --rate, or the unit as in --channels ms,I,Q")
        unit = 1 / rate / step
    measured = float(f"{1 / step / unit:.6g}")
    return rate if rate and abs(rate / measured - 1) < 0.01 else measured, unit


def _steps(name: str, times: np.ndarray, before: float) -> np.ndarray:
    with np.errstate(all="ignore"):
        steps = np.diff(times, prepend=before)
    if (wrong := ~((steps >= 0) & (steps < 1e30))).any():
        cause = f"has a time column that goes back or is not finite, near {times[wrong.argmax()]:g}"
        raise RecordingError(name, cause, "Keep one recording in each file, or skip it as in --channels _,I,Q")
    return steps


def _gaps(steps: np.ndarray, unit: float) -> np.ndarray:
    """Which steps are too long to come from rounding or, where the steps vary, from jitter."""
    if not steps.any():
        return steps > 0
    short, usual = np.quantile(steps[steps > 0], [0.1, 0.9], method="lower")
    is_steady = usual < 1.1 * short and steps[1:].all()
    is_jittery = ((1.05 * short < steps) & (steps < 0.95 * usual)).any()  # Rounding gives only two lengths of step.
    # A program that stamps samples as it reads them gets them in batches, and spends most of its time waiting.
    waits = steps[steps > 2.5 * usual]
    if is_jittery and len(waits) >= MIN_BATCHES and waits.sum() > steps.sum() / 2:
        usual = np.median(waits)
    return steps > max(2.5 * usual, 0 if is_steady else JITTER / unit)


def assumed_rate(name: str, rate: float | None) -> float | None:
    """The model's `rate`, with one warning for each folder, since any other would change every speed."""
    if rate:
        subject = f"{Path(name).parent}: a recording here" if Path(name).suffix else name
        warn(f"{subject} states no sample rate, so the model's {rate:g} a second is assumed. Give --rate if it differs")
    return rate
