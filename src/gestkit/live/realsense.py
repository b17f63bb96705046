"""Depth from a RealSense camera, in millimetres."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from pydantic import Field

from gestkit.live.clocks import FrameClock
from gestkit.live.link import DeviceError, Link, Losses, failing, optional
from gestkit.live.pump import pumped
from gestkit.live.spec import Spec
from gestkit.types import Chunk, Hints, Radar, Settings, Source, Video

WAIT_MILLISECONDS = 200
MAX_WAITS = 25
REMEDY = "Run gestkit devices to list the cameras, and check the size and rate"


class Options(Settings):
    """Zero leaves the choice to the camera."""

    width: int = Field(default=0, ge=0, lt=1 << 16)
    height: int = Field(default=0, ge=0, lt=1 << 16)
    rate: int = Field(default=0, ge=0, lt=1 << 16)
    file: str = ""


def stream(spec: Spec, hints: Hints, expected: Radar | None) -> Source:
    options, rs = spec.options(Options), _library()

    @contextmanager
    def connect(losses: Losses) -> Iterator[Link]:
        clock, waits = FrameClock(), 0

        def read() -> Iterator[Chunk]:
            nonlocal waits
            with failing(spec, REMEDY, RuntimeError):
                arrived, frames = pipeline.try_wait_for_frames(WAIT_MILLISECONDS)
                waits = 0 if arrived else waits + 1
                if arrived and (frame := frames.get_depth_frame()):
                    yield clock.stamp(_millimetres(frame), frame.timestamp / 1000)
                elif options.file and device.as_playback().current_status() == rs.playback_status.stopped:
                    raise EOFError
            if waits > MAX_WAITS:
                raise DeviceError(spec, "gives no frames", REMEDY)

        with failing(spec, REMEDY, RuntimeError):
            pipeline = rs.pipeline()
            profile = pipeline.start(_config(spec, options))
        try:
            device, depth = profile.get_device(), profile.get_stream(rs.stream.depth).as_video_stream_profile()
            yield Link(Video(float(depth.fps()), depth.width(), depth.height(), "depth", measured=True), read)
        finally:
            with suppress(RuntimeError):  # An unplugged camera has stopped already.
                pipeline.stop()

    return pumped(spec, connect)


def attached() -> list[tuple[str, str]]:
    rs = _library()
    with failing("realsense", "Check its udev rules and USB access", RuntimeError):
        cameras = rs.context().query_devices()
        return [(one.get_info(rs.camera_info.serial_number), one.get_info(rs.camera_info.name)) for one in cameras]


def _config(spec: Spec, options: Options) -> Any:
    rs = _library()
    config = rs.config()
    if options.file:
        config.enable_device_from_file(options.file, repeat_playback=False)
    elif serials := [serial for serial, _ in attached() if spec.address in ("", serial)]:
        config.enable_device(serials[0])
    else:  # The pipeline would wait for one.
        raise DeviceError(spec, "is not attached", "Plug it in, and run gestkit devices to list the cameras")
    config.enable_stream(rs.stream.depth, options.width, options.height, rs.format.z16, options.rate)
    return config


def _millimetres(frame: Any) -> np.ndarray:
    """The unit is a setting, and a tenth of a millimetre on short-range models."""
    depth = np.asarray(frame.get_data()) * np.float32(1000 * frame.get_units())
    return np.rint(depth).clip(0, np.iinfo(np.uint16).max).astype(np.uint16)


def _library() -> Any:
    return optional("pyrealsense2", "realsense", "Install libusb: on Debian, libusb-1.0-0")
