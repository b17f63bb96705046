"""Writing recordings that the readers beside this give back as they were."""

import os
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import numpy as np
import soundfile

from gestkit.errors import RecordingError

CODECS = {".mkv": "FFV1", ".mp4": "mp4v"}
"""FFV1 is lossless and keeps 16 bits. OpenCV's wheels have no H.264 encoder."""


def write_radar(path: Path, blocks: Iterable[np.ndarray], rate: float, *, subtype: str = "FLOAT") -> None:
    """One or more blocks of (samples, antennas) as a WAV file, whose rate is a whole number."""
    tables = (np.ascontiguousarray(block).view(np.float32) for block in blocks)
    first = next(tables)
    try:
        with soundfile.SoundFile(path, "w", round(rate), first.shape[1], subtype, format="WAV") as file:
            for table in chain([first], tables):
                file.write(table)
    except soundfile.LibsndfileError as error:
        cause = f"cannot be written ({error.error_string.rstrip('.')})"
        raise RecordingError(path, cause, "Check the free space and the folder's permissions") from error


def write_video(path: Path, frames: Iterable[np.ndarray], rate: float) -> None:
    """One or more frames, RGB or one channel of 8 or 16 bits, in the codec that goes with the suffix."""
    from gestkit.sources.opencv import cv2

    frames = iter(frames)
    first = next(frames)
    color, codec = first.ndim == 3, CODECS[path.suffix]
    depth = cv2.CV_16U if first.dtype == np.uint16 else cv2.CV_8U
    options = [cv2.VIDEOWRITER_PROP_DEPTH, depth, cv2.VIDEOWRITER_PROP_IS_COLOR, int(color)]
    # Absolute, or FFmpeg reads "a:b.mp4" as a protocol. Bytes, or a name that is not UTF-8 crashes OpenCV.
    name, size = os.fsencode(path.absolute()), first.shape[1::-1]
    writer = cv2.VideoWriter(name, cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*codec), rate, size, options)  # type: ignore[call-overload]
    if not writer.isOpened():
        remedy = "Check the folder's permissions, and upgrade opencv-python-headless"
        raise RecordingError(path, f"OpenCV cannot write {codec} video here", remedy)
    try:
        for frame in chain([first], frames):
            writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR) if color else frame)
    finally:
        writer.release()
