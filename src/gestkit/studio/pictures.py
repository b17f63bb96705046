"""What the page shows of a signal: the live view, thumbnails and playback, all as JPEG."""

import base64
from typing import Any

import numpy as np

from gestkit.errors import RecordingError
from gestkit.frontends.radar import RadarFrontEnd
from gestkit.inspection.picture import contact_sheet, picture, spectrogram
from gestkit.sources.opencv import cv2
from gestkit.types import Chunk, Radar, Source, Video

SECONDS = 5.0
"""Of radar in the live view."""
BAND = 800.0
"""In Hz. It holds a hand at 1 m/s in front of a 60 GHz radar."""
DYNAMIC_RANGE = 45.0
LEFT_TO_RIGHT = np.array([[30, 140, 255], [200, 200, 200], [255, 120, 20]])
"""The angle map's colours, over about 10 degrees to each side for antennas half a wavelength apart."""
PLAYED_SECONDS, PLAYED_RATE, PLAYED_WIDTH = 20.0, 15.0, 480


def jpeg(image: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()


def address(image: np.ndarray) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg(image)).decode()}"


def thumbnail(source: Source, start: float, end: float) -> bytes:
    end = min(end, start + PLAYED_SECONDS)
    if isinstance(source.signal, Video):
        return jpeg(contact_sheet(source, start, end, size=(240, 180), tiles=4)[0])
    return jpeg(picture(source, start, end, size=(240, 180)))


def playback(source: Source, start: float, end: float) -> dict[str, Any]:
    """The opening seconds, as frames with their times. Radar is one picture, which a playhead crosses."""
    end = min(end, start + PLAYED_SECONDS)
    if isinstance(source.signal, Radar):
        image, (first, last, *_) = spectrogram(source, start, end, size=(720, 360))
        return {"seconds": last - first, "frames": [[0, address(image)]]}
    if not isinstance(source.signal, Video):
        return {"seconds": 0, "frames": [[0, address(picture(source, size=(720, 360)))]]}
    frames: list[tuple[float, str]] = []
    for chunk in source.chunks():
        if chunk.time >= end:
            break
        if (time := chunk.time - start) >= (frames[-1][0] + 0.9 / PLAYED_RATE if frames else 0):
            frames.append((time, address(_frame(source.signal, chunk))))
    if not frames:
        raise RecordingError(source.name, f"has no frames after {start:g} s", "Correct its start in the manifest")
    return {"seconds": frames[-1][0] + 1 / PLAYED_RATE, "frames": frames}


class Scope:
    """The live view: a camera's latest frame, or a radar's scrolling spectrogram and angle map."""

    def __init__(self, signal: Radar | Video) -> None:
        self._signal = signal
        if isinstance(signal, Radar):
            band = min(BAND, signal.rate)
            frontend = RadarFrontEnd(
                sample_rate=signal.rate, antennas=signal.antennas, iq=signal.iq, band=band, bins=96, segment=0.08
            )
            self._push, self._length = frontend.start(signal), round(SECONDS / frontend.hop)
            self._frames = np.empty((0, frontend.bins, 2 * signal.antennas - 1), np.float32)

    def push(self, chunk: Chunk) -> None:
        self._latest = chunk
        if isinstance(self._signal, Radar):
            self._frames = np.concatenate([self._frames, self._push(chunk).frames])[-self._length :]

    def pictures(self) -> dict[str, str]:
        if isinstance(self._signal, Video):
            return {"video": address(_frame(self._signal, self._latest))}
        if not len(self._frames):
            return {}
        planes, margin = self._frames.T[:, ::-1], [(0, 0), (self._length - len(self._frames), 0)]
        floor = max(np.median(planes[0, ::4, ::4]) + 3, planes[0].max() - 1.5 * DYNAMIC_RANGE)
        level = np.pad(((planes[0] - floor) * (255 / DYNAMIC_RANGE)).clip(0, 255).astype(np.uint8), margin)
        views = {"spectrogram": cv2.applyColorMap(level, cv2.COLORMAP_INFERNO)[..., ::-1]}
        if self._signal.antennas > 1:
            phase = np.pad((planes[self._signal.antennas] * 255 + 128).clip(0, 255).astype(np.uint8), margin)
            # Phase is noise where there is no echo, so it fades with the level.
            views["angle"] = cv2.multiply(_ANGLES[phase], cv2.merge([level] * 3), scale=1 / 255)
        return {name: address(image) for name, image in views.items()}


def _frame(signal: Video, chunk: Chunk) -> np.ndarray:
    width = min(signal.width, PLAYED_WIDTH)
    size = width, max(round(width * signal.height / signal.width), 1)
    return contact_sheet(Source("", signal, lambda: iter([chunk])), -1, np.inf, size=size, tiles=1)[0]


_ANGLES = np.transpose([np.interp(range(256), [88, 128, 168], shades) for shades in LEFT_TO_RIGHT.T]).astype(np.uint8)
