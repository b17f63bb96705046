"""Cameras and video stream URLs, through OpenCV."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from pydantic import Field

from gestkit.live.clocks import FrameClock
from gestkit.live.link import DeviceError, Link, Losses
from gestkit.live.pump import pumped
from gestkit.live.spec import Spec
from gestkit.sources import natural
from gestkit.sources.opencv import cv2
from gestkit.sources.pixels import describe
from gestkit.types import Chunk, Hints, Radar, Settings, Source

TIMEOUT_MILLISECONDS = 5000
SETTLE_SECONDS = 0.25
"""Frames that were buffered while a stream was being opened come in a burst."""
MEASURE_SECONDS = 0.5
MAX_PROBED = 8
VIDEO4LINUX = Path("/sys/class/video4linux")


class Options(Settings):
    width: int | None = Field(default=None, gt=0)
    height: int | None = Field(default=None, gt=0)
    rate: float | None = Field(default=None, gt=0)


def stream(spec: Spec, hints: Hints, expected: Radar | None) -> Source:
    local = spec.scheme == "camera"
    remedy = (
        "Run gestkit devices to list the cameras, and check that no other program has it and that you may use it"
        if local
        else "Check the address, the password and the network"
    )

    @contextmanager
    def connect(losses: Losses) -> Iterator[Link]:
        capture = _camera(spec) if local else _url(spec)
        try:
            if not capture.isOpened():
                raise DeviceError(spec, "cannot be opened", remedy)
            if spec.scheme.startswith("http") and capture.get(cv2.CAP_PROP_FRAME_COUNT) > 0:
                raise DeviceError(spec, "is a file and not a live stream", "Download it, and give its path")
            # Motion JPEG has no timestamps, so FFmpeg makes some up, at 25 frames a second.
            timed = not local and capture.get(cv2.CAP_PROP_FOURCC) != cv2.VideoWriter.fourcc(*"MJPG")

            def grab() -> tuple[np.ndarray, float]:
                grabbed, frame = capture.read()
                if not grabbed:
                    raise DeviceError(spec, "gives no frames", remedy)
                seconds = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 if timed else time.monotonic()
                return cv2.cvtColor(frame, cv2.COLOR_BGR2RGB), seconds

            yield _link(spec, hints, grab)
        finally:
            capture.release()

    return pumped(spec, connect)


def attached() -> Iterator[tuple[str, str]]:
    if sys.platform == "linux":
        for node in sorted(VIDEO4LINUX.glob("video*"), key=natural):
            yield node.name.removeprefix("video"), (node / "name").read_text(errors="replace").strip()
        return
    # Elsewhere OpenCV can find a camera only by opening it.
    for index in range(MAX_PROBED):
        capture = cv2.VideoCapture(index)
        opened = capture.isOpened()
        capture.release()
        if opened:
            yield str(index), f"Camera {index}"


def _camera(spec: Spec) -> cv2.VideoCapture:
    options, index = spec.options(Options), spec.address or "0"
    if not index.isdecimal() or int(index) >= 100:  # OpenCV reads the hundreds as a choice of driver.
        raise DeviceError(spec, "is not a camera's number", "Run gestkit devices to list them")
    capture = cv2.VideoCapture(int(index))
    keys = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FPS
    for key, value in zip(keys, (options.width, options.height, options.rate), strict=True):
        if value:
            capture.set(key, value)
    return capture


def _url(spec: Spec) -> cv2.VideoCapture:
    # Each decoding thread would hold a frame back.
    settings = [cv2.CAP_PROP_N_THREADS, 1]
    settings += [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, TIMEOUT_MILLISECONDS]
    settings += [cv2.CAP_PROP_READ_TIMEOUT_MSEC, TIMEOUT_MILLISECONDS]
    return cv2.VideoCapture(f"{spec.scheme}:{spec.rest}", cv2.CAP_FFMPEG, settings)


def _link(spec: Spec, hints: Hints, grab: Callable[[], tuple[np.ndarray, float]]) -> Link:
    """The rate is measured, as a camera states one that it keeps only in good light."""
    grab()  # The first frame can take seconds.
    settled, stamps = time.monotonic() + SETTLE_SECONDS, list[float]()
    while len(stamps) < 3 or time.monotonic() < settled + MEASURE_SECONDS:
        first, seconds = grab()
        if time.monotonic() > settled:
            stamps.append(seconds)
    if stamps[-1] <= stamps[0]:
        raise DeviceError(spec, "has timestamps that do not advance", "Choose another of the camera's streams")
    rate = round((len(stamps) - 1) / (stamps[-1] - stamps[0]), 2)
    picture, clock = describe(str(spec), [first], hints.pixels or "color"), FrameClock()

    def read() -> Iterator[Chunk]:
        frame, seconds = grab()
        if frame.shape != first.shape:
            raise DeviceError(spec, "has changed its frame size", "Start again")
        yield clock.stamp(picture.convert(str(spec), frame), seconds)

    return Link(picture.at(rate), read)
