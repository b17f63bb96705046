"""Simulated takes, written as a data set."""

import csv
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from gestkit.errors import DatasetError
from gestkit.progress import track
from gestkit.simulator.depth import DEPTH_RATE, record_depth
from gestkit.simulator.gestures import GESTURES, check_gesture, perform
from gestkit.simulator.hand import Motion, Person
from gestkit.simulator.radar import RADAR_RATE, record_radar
from gestkit.sources.writers import write_radar, write_video


def _write_radar(path: Path, motion: Motion, rng: np.random.Generator) -> None:
    channels = record_radar(motion, rng).view(np.float32)
    # soundfile clips at full scale in silence. Integer samples, as a float WAV's header holds the time of writing.
    write_radar(path, [channels / max(1, np.abs(channels).max())], RADAR_RATE, subtype="PCM_16")


def _write_depth(path: Path, motion: Motion, rng: np.random.Generator) -> None:
    write_video(path, record_depth(motion, rng), DEPTH_RATE)


_WRITERS: dict[str, tuple[str, Callable[[Path, Motion, np.random.Generator], None]]] = {
    "radar": (".wav", _write_radar),
    "depth": (".mkv", _write_depth),
}

SENSORS = tuple(_WRITERS)


def simulate(
    out: str | Path,
    *,
    people: int = 6,
    takes: int = 5,
    gestures: Sequence[str] = GESTURES,
    sensors: Sequence[str] = ("radar",),
    first_person: int = 0,
    seed: int = 0,
) -> Path:
    """Write `takes` takes of each gesture by each person into the new or empty folder `out`, and return it.

    People are numbered from `first_person`, so a later number with the same `seed` gives people not seen before.
    A take depends only on its seed, person, gesture and number, and not on what else is simulated.
    """
    out, gestures, sensors = Path(out), list(dict.fromkeys(gestures)), list(dict.fromkeys(sensors))
    _check_names(gestures, sensors)
    _check_minimum(1, people=people, takes=takes, gestures=len(gestures), sensors=len(sensors))
    _check_minimum(0, first_person=first_person, seed=seed)
    _make_empty_folder(out)
    rows = [("path", "label", "person")]
    plan = list(product(gestures, range(first_person, first_person + people), range(takes)))
    for label, index, take in track(plan, "Simulating"):
        name = f"simulated-{index + 1:02}"
        rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(index, GESTURES.index(label), take)))
        motion = perform(label, Person.draw(seed, index), rng)
        path = _write_take(out / label / f"{name}-{take + 1:02}", motion, sensors, rng)
        rows.append((path.relative_to(out).as_posix(), label, name))
    with (out / "manifest.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
    return out


def _write_take(stem: Path, motion: Motion, sensors: Sequence[str], rng: np.random.Generator) -> Path:
    """Write one sensor as a file, or several as a folder, and return its path."""
    alone = len(sensors) == 1
    # A generator for each sensor keeps its noise the same with or without the others.
    rngs = dict(zip(SENSORS, rng.spawn(len(SENSORS)), strict=True))
    for sensor in sensors:
        suffix, write = _WRITERS[sensor]
        path = (stem if alone else stem / sensor).with_suffix(suffix)
        path.parent.mkdir(parents=True, exist_ok=True)
        write(path, motion, rngs[sensor])
    return path if alone else stem


def _check_names(gestures: Sequence[str], sensors: Sequence[str]) -> None:
    for label in gestures:
        check_gesture(label)
    for sensor in sensors:
        if sensor not in SENSORS:
            raise DatasetError(sensor, "the simulator has no such sensor", f"Choose from {', '.join(SENSORS)}")


def _check_minimum(minimum: int, **numbers: int) -> None:
    for name, number in numbers.items():
        if number < minimum:
            raise DatasetError(name, f"{number} is too low", f"Give {minimum} or more")


def _make_empty_folder(out: Path) -> None:
    remedy = "Choose a new or empty folder"
    try:
        out.mkdir(parents=True, exist_ok=True)
        if any(out.iterdir()):
            raise DatasetError(out, "the folder is not empty", remedy)
    except OSError as error:
        raise DatasetError(out, f"cannot make a folder here ({error.strerror})", remedy) from error
