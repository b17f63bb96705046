"""Input that suits a front end, for when there is no recording."""

from collections.abc import Callable, Iterator

import numpy as np

from gestkit.frontends import FrontEnd
from gestkit.frontends.camera import CameraFrontEnd
from gestkit.frontends.radar import RadarFrontEnd
from gestkit.frontends.spectrogram import SpectrogramFrontEnd
from gestkit.types import Chunk, Radar, Source, Spectrogram, Video

TAKE, CYCLE = 2.0, 3.0
"""Seconds. A take has one gesture, which lasts a second, and a stream has one in each cycle."""
CHUNK = 0.02
"""Seconds of radar samples that a device hands over at a time."""
WIDTH, HEIGHT, FRAME_RATE = 640, 480, 30


def made_up(frontend: FrontEnd) -> Callable[[float], Source]:
    """A source of any number of seconds. It repeats one cycle, so that making it up is not part of the time."""
    signal: Radar | Spectrogram | Video
    if isinstance(frontend, SpectrogramFrontEnd):
        signal = Spectrogram(frontend.frames, frontend.bins, frontend.planes)
        image = Chunk(0, np.random.default_rng(0).random((signal.height, signal.width, signal.planes), np.float32))
        return lambda seconds: Source("made-up input", signal, lambda: iter([image]))
    if isinstance(frontend, RadarFrontEnd):
        signal = frontend.signal
        step, cycle = _echoes(signal, frontend.band)
    else:
        kind = (frontend.origin, frontend.measured) if isinstance(frontend, CameraFrontEnd) else ("color", False)
        signal = Video(FRAME_RATE, WIDTH, HEIGHT, *kind)
        step, cycle = 1 / FRAME_RATE, _frames(signal)

    def chunks(seconds: float) -> Iterator[Chunk]:
        return (Chunk(index * step, cycle[index % len(cycle)]) for index in range(max(round(seconds / step), 2)))

    return lambda seconds: Source("made-up input", signal, lambda: chunks(seconds))


def _reach(times: np.ndarray) -> np.ndarray:
    """From 0 to 1 and back, in the second that starts at half a second."""
    return np.sin(np.pi * np.clip(times - 0.5, 0, 1)) ** 2


def _echoes(signal: Radar, band: float) -> tuple[float, list[np.ndarray]]:
    """The seconds between chunks, and a cycle of them: a target that comes and goes, in noise."""
    bursts, rng = signal.bursts, np.random.default_rng(0)
    length = bursts.length if bursts else max(round(CHUNK * signal.rate), 1)
    step, points = (bursts.period, bursts.points) if bursts else (length / signal.rate, 1)
    beat = np.exp(2j * np.pi * min(3 / points, 0.25) * np.arange(points))
    cycle, resting = [], list[np.ndarray]()
    for start in np.arange(0, CYCLE, step):
        reach = _reach(start + np.arange(length) / signal.rate)
        if reach.any() or len(resting) < 8:
            noise = rng.standard_normal((length, signal.antennas, 2 * points), np.float32).view(np.complex64)
            values = (np.exp(0.4j * band * reach)[:, None, None] * beat + noise / 100).astype(np.complex64)
            values = values if bursts else values[..., 0]
            values = values if signal.iq else values.real.copy()
            resting += [] if reach.any() else [values]
        cycle.append(values if reach.any() else resting[rng.integers(len(resting))])
    return step, cycle


def _frames(signal: Video) -> list[np.ndarray]:
    """A cycle of chunks: a disc that crosses the scene and comes back, nearer and brighter than the rest."""
    rows, columns = np.ogrid[:HEIGHT, :WIDTH]
    near, far = (500, 1500) if signal.pixels == "depth" and signal.measured else (200, 60)
    places = np.rint(WIDTH * (0.3 + 0.4 * _reach(np.arange(0, CYCLE, 1 / FRAME_RATE)))).tolist()
    frames = {}
    for x in set(places):
        frame = np.where(np.hypot(columns - x, rows - HEIGHT / 2) < HEIGHT / 8, near, far)
        frame = frame[..., None] * [1, 0.8, 0.7] if signal.pixels == "color" else frame
        frames[x] = frame.astype(np.uint16 if signal.measured else np.uint8)[None]
    return [frames[x] for x in places]
