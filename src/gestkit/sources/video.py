"""Video files, through OpenCV."""

import os
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import cast

import numpy as np

from gestkit.errors import RecordingError
from gestkit.progress import log
from gestkit.sources import limits
from gestkit.sources.opencv import cv2
from gestkit.sources.pixels import DEFAULT_RATE, Picture, describe, sampled, video_source
from gestkit.sources.truncation import ends_blank, is_truncated
from gestkit.types import Hints, Pixels, Source

GRAY8, GRAY16, GRAY16_BIG_ENDIAN = b"Y800", b"Y1\0\x10", b"\x10\x001Y"
"""FFmpeg's tags for pixel formats."""
MAX_STATED_RATE = 240
"""A higher rate is usually the container's clock, such as the 1000 of a browser's WebM."""
TIMED_FRAMES = 30
"""Frames to measure the rate over, when the stated one is in doubt."""
LOOK_AHEAD = 300
"""Frames to search in order: for colour when seeking would cost more or cannot work, and for more after a failure."""
MIN_THREADED_PIXELS = 640 * 480
"""Smaller frames decode faster on one thread."""
TICK = 1e-4
"""Seconds put between frames that share a timestamp."""


def read(path: Path, hints: Hints) -> Source:
    stat = path.stat()
    rate, picture = _probe(path, hints.pixels, (stat.st_ino, stat.st_size, stat.st_mtime_ns))
    return video_source(str(path), rate, picture, lambda: _frames(path, rate, picture))


class _Decoder:
    """An open video that gives upright frames: RGB, or one channel at its own depth if the file has only one."""

    def __init__(self, path: Path, *, threaded: bool = False) -> None:
        self.path = path
        # Absolute, or FFmpeg reads "a:b.mp4" as a protocol. Bytes, or a name that is not UTF-8 crashes OpenCV.
        name = cast(str, os.fsencode(path.absolute()))
        self.capture = cv2.VideoCapture(name, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 0 if threaded else 1])
        if not self.capture.isOpened():
            raise _damaged(path, "is damaged or is not a video")
        self.rate: float = self.capture.get(cv2.CAP_PROP_FPS)
        self.count = int(self.capture.get(cv2.CAP_PROP_FRAME_COUNT))
        self.format = int(self.capture.get(cv2.CAP_PROP_CODEC_PIXEL_FORMAT)).to_bytes(8, "little", signed=True)[:4]
        self.capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, int(self.format != GRAY16_BIG_ENDIAN))
        if self.format in (GRAY8, GRAY16):
            self.capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        elif self.format == GRAY16_BIG_ENDIAN:
            # OpenCV cannot give these at 16 bits, but each packet is a whole image or bare pixels.
            self.capture.set(cv2.CAP_PROP_FORMAT, -1)

    def close(self) -> None:
        self.capture.release()

    def stamps(self) -> Iterator[float]:
        """Step to each next frame, and give its timestamp in seconds."""
        while self.capture.grab():
            yield self.capture.get(cv2.CAP_PROP_POS_MSEC) / 1000

    def frame(self) -> np.ndarray:
        decoded, data = self.capture.retrieve()
        frame = self._unpack(data) if decoded and self.format == GRAY16_BIG_ENDIAN else data
        if frame is None:
            raise _damaged(self.path, "has a frame that cannot be decoded")
        return frame if frame.ndim == 2 else cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)

    def samples(self) -> Iterator[np.ndarray]:
        """Frames from across the video, or from its opening seconds if it does not say its length."""
        position = 0
        for index in sampled(self.count) if self.count > 1 else range(0, LOOK_AHEAD, 5):
            if index > position and self.count > LOOK_AHEAD:
                self.capture.set(cv2.CAP_PROP_POS_FRAMES, position := index)
            if not all(self.capture.grab() for _ in range(position, index + 1)):
                return
            position = index + 1
            yield self.frame()

    def _unpack(self, packet: np.ndarray) -> np.ndarray | None:
        shape = [int(self.capture.get(key)) for key in (cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FRAME_WIDTH)]
        is_bare = packet.size == 2 * shape[0] * shape[1]
        frame = packet.view(">u2").reshape(shape) if is_bare else cv2.imdecode(packet, cv2.IMREAD_ANYDEPTH)
        return None if frame is None else np.rot90(frame, -round(self.capture.get(cv2.CAP_PROP_ORIENTATION_META) / 90))


@lru_cache(1 << 14)
def _probe(path: Path, hint: Pixels | None, version: object) -> tuple[float, Picture]:
    """Kept for each `version` of a file, since training opens it often and proving it grey means decoding it."""
    if is_truncated(path):
        raise _damaged(path, "is truncated or damaged")
    with closing(_Decoder(path)) as decoder:
        limits.check_pixels(path, *map(decoder.capture.get, (cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FRAME_WIDTH)))
        if believable := decoder.count > 0 and 0 < decoder.rate <= MAX_STATED_RATE:
            limits.check_duration(path, decoder.count / decoder.rate)
        samples = decoder.samples()
        if (first := next(samples, None)) is None:
            raise _damaged(path, "has no frames that can be decoded")
        picture = describe(str(path), chain([first], samples), hint)
    if decoder.format.startswith(GRAY16[:3]) and decoder.format != GRAY16:
        log.warning(
            f"{path}: its {decoder.format[3]}-bit pixels are read as 8-bit. Save it as 16-bit FFV1 to keep them"
        )
    return decoder.rate if believable else _measure_rate(path), picture


def _measure_rate(path: Path) -> float:
    with closing(_Decoder(path)) as decoder:
        stamps = list(islice(decoder.stamps(), TIMED_FRAMES + 1))
    last = int(np.argmax(stamps))
    return last / (stamps[last] - stamps[0]) if last else DEFAULT_RATE


def _frames(path: Path, rate: float, picture: Picture) -> Iterator[tuple[float, np.ndarray]]:
    with closing(_Decoder(path, threaded=picture.width * picture.height >= MIN_THREADED_PIXELS)) as decoder:
        count, time = 0, 0.0
        for time in _rising(decoder.stamps(), rate):
            yield time, decoder.frame()
            count += 1
        # A frame that fails to decode looks like the end, except that others follow it.
        resumes = count != decoder.count and any(decoder.capture.grab() for _ in range(LOOK_AHEAD))
        ends_early = time * decoder.rate + 1 < 0.9 * decoder.count
        if resumes or (ends_early and ends_blank(path)):
            raise _damaged(path, f"is damaged after {time:.2f} s")


def _rising(stamps: Iterator[float], rate: float) -> Iterator[float]:
    """Seconds from the first stamp, strictly rising. OpenCV gives 0 for a frame with none, such as an AVI's last."""
    origin, previous, time = 0.0, None, 0.0
    for stamp in stamps:
        if previous is None:
            origin = stamp
        elif stamp - origin > time:
            time = stamp - origin
        else:
            time += TICK if stamp == previous != 0 else 1 / rate
        previous = stamp
        yield time


def _damaged(path: Path, cause: str) -> RecordingError:
    return RecordingError(path, cause, "Copy or record it again, or convert it to H.264 or FFV1")
