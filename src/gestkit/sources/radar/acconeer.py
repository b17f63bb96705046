"""Recordings of the A121 pulsed radar from Acconeer's Exploration Tool."""

from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
from pydantic import BaseModel, Field

from gestkit.errors import RecordingError
from gestkit.sources import hdf5, limits
from gestkit.sources.bursts import batches, burst_source
from gestkit.sources.faults import warn
from gestkit.sources.radar.variables import numbers
from gestkit.types import Bursts, Hints, Radar, Source

SESSIONS = "sessions/session_0", "session"
"""Where newer and older files keep their first."""
ENTRY = "group_0/entry_0"


class Server(BaseModel):
    ticks_per_second: float = Field(gt=0)


class Sensor(BaseModel):
    sweep_rate: float | None = None
    frame_rate: float | None = None
    continuous_sweep_mode: bool = False


class Session(BaseModel):
    groups: list[dict[str, Sensor]]
    update_rate: float | None = None


class Metadata(BaseModel):
    max_sweep_rate: float | None = None


def is_acconeer(file: h5py.File) -> bool:
    return any(f"{session}/{ENTRY}" in file for session in SESSIONS) or "sensor_config_dump" in file


def read(path: Path, file: h5py.File, hints: Hints) -> Source:
    if not (name := next((session for session in SESSIONS if session in file), None)):
        raise RecordingError(path, "is from Acconeer's older A111", "Save its samples as a complex NumPy array")
    session = Session.model_validate_json(file[f"{name}/session_config"][()])
    sensors = [sensor for group in session.groups for sensor in group.values()]
    if len(sensors) > 1 or "sessions/session_1" in file:
        warn(f"{path}: only its first session and sensor are read")
    entry = f"{name}/{ENTRY}"
    # With no rate set, the sensor sweeps as fast as it can.
    fastest = Metadata.model_validate_json(file[f"{entry}/metadata"][()]).max_sweep_rate
    if not (rate := sensors[0].sweep_rate or fastest or hints.rate):
        raise RecordingError(path, "does not say its sweep rate", "Give it with --rate, or rate= in Python")
    tick = 1 / Server.model_validate_json(file["server_info"][()]).ticks_per_second
    ticks, frames = file[f"{entry}/result/tick"], file[f"{entry}/result/frame"]
    count, (_, sweeps, points) = min(len(ticks), len(frames)), frames.shape
    if not count:
        raise RecordingError(path, "holds no frames", "Record it again")
    first = int(ticks[0])
    limits.check_duration(path, (int(ticks[count - 1]) - first) * tick)
    steps = np.diff(ticks[: min(count, 4096)].astype(float)) * tick
    # A mean, as the ticks may be only milliseconds, of the steps that are not gaps.
    measured = float(steps[steps <= 1.5 * np.median(steps)].mean()) if (steps > 0).all() and len(steps) else 0
    steady = bool(sensors[0].frame_rate or session.update_rate or sensors[0].continuous_sweep_mode)
    period = max(measured, sweeps / rate)
    signal = Radar(rate, 1, True, Bursts(length=sweeps, period=period, steady=steady, points=points))

    def bursts() -> Iterator[tuple[float, np.ndarray]]:
        with hdf5.opened(path) as again:
            result = again[f"{entry}/result"]
            for rows in batches(signal, count):
                times = (result["tick"][rows] - first) * tick
                yield from zip(times.tolist(), numbers(result["frame"][rows])[:, :, None], strict=True)

    return burst_source(str(path), signal, bursts, hints, count)
