"""Infineon's recordings of its 60 GHz FMCW sensors: a folder with radar.npy and config.json."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pydantic import AliasChoices, AliasPath, BaseModel, ConfigDict, Field

from gestkit.errors import RecordingError
from gestkit.sources import arrays
from gestkit.sources.bursts import batches, burst_source, resolution
from gestkit.sources.faults import parsing
from gestkit.sources.radar.lines import settings_text
from gestkit.types import Bursts, Hints, Radar, Source

DATA, CONFIG = "radar.npy", "config.json"
SENSOR = "RadarIfx*"
"""A sensor's folder, such as RadarIfxAvian_00 or RadarIfxBGT60TR13C_00."""


class Shape(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)

    rx_antennas: list[int] = Field(min_length=1)
    num_chirps_per_frame: int = Field(ge=1)
    num_samples_per_chirp: int = Field(ge=1)
    chirp_repetition_time_s: float = Field(gt=0)
    frame_repetition_time_s: float = Field(gt=0)
    start_frequency_Hz: float = Field(validation_alias=AliasChoices("start_frequency_Hz", "lower_frequency_Hz"))
    end_frequency_Hz: float = Field(validation_alias=AliasChoices("end_frequency_Hz", "upper_frequency_Hz"))
    mimo_mode: str | int = "off"


class Config(BaseModel):
    model_config = ConfigDict(defer_build=True)

    shape: Shape = Field(validation_alias=AliasPath("device_config", "fmcw_single_shape"))


def data_file(path: Path) -> Path | None:
    """The samples, if `path` is they, their folder, or a recording's folder with one sensor's folder in it."""
    if path.is_dir():
        sensors = list(path.glob(f"{SENSOR}/{DATA}"))
        if len(sensors) == 1:
            return sensors[0]
        path = path / DATA
    is_sensors = path.name == DATA and (path.parent.match(SENSOR) or _is_config(path.parent / CONFIG))
    return path if is_sensors and path.is_file() else None


def _is_config(path: Path) -> bool:
    return path.is_file() and "device_config" in settings_text(path)


def read(path: Path, hints: Hints) -> Source:
    config = path.with_name(CONFIG)
    remedy = f"Put the {CONFIG} that was recorded with {DATA} beside it"
    if not config.is_file():
        raise RecordingError(config, "does not exist", remedy)
    with parsing(config, "an Infineon FMCW configuration", remedy=remedy):
        shape = Config.model_validate_json(settings_text(config)).shape
        transmitters = 2 if str(shape.mimo_mode).casefold() in ("tdm", "1") else 1
        sweep = shape.end_frequency_Hz - shape.start_frequency_Hz
        layout = Bursts(
            length=shape.num_chirps_per_frame,
            period=shape.frame_repetition_time_s,
            points=shape.num_samples_per_chirp,
            resolution=resolution(sweep),
            transmitters=transmitters,
        )
    signal = Radar(1 / shape.chirp_repetition_time_s, transmitters * len(shape.rx_antennas), False, layout)
    array, expected = arrays.load(path), (signal.antennas, layout.length, layout.points)
    if array.shape[1:] != expected or array.dtype.kind not in "uif":
        cause = f"holds {array.dtype} shaped {array.shape}, but {CONFIG} gives real frames shaped {expected}"
        raise RecordingError(path, cause, remedy)
    count = len(array)

    def bursts() -> Iterator[tuple[float, np.ndarray]]:
        for rows in batches(signal, count):
            frames = arrays.load(path)[rows].swapaxes(1, 2)[..., :: 1 if sweep > 0 else -1]
            yield from ((index * layout.period, frame) for index, frame in enumerate(frames, rows.start))

    return burst_source(str(path), signal, bursts, hints, count)
