"""Small and large recordings, made from real test recordings by repeating, resampling and scaling them."""

from pathlib import Path

import numpy as np

from gestkit.sources import open_source
from gestkit.sources.writers import write_radar, write_video
from gestkit.types import Hints, spread


def decoded(path: Path) -> tuple[np.ndarray, float]:
    """A recording's samples or frames, and their rate."""
    source = open_source(path, Hints())
    return np.concatenate([chunk.data for chunk in source.chunks()]), source.signal.rate


def tests(data: Path, name: str, count: int) -> list[Path]:
    return list(spread(sorted(path for path in (data / name / "test").glob("*/*")), count))


def radar(data: Path, seconds: int) -> np.ndarray:
    """At 1 kHz, from the second in which the first gesture starts."""
    return decoded(tests(data, "radar-stream", 1)[0])[0][1000 : 1000 * (1 + seconds)]


def webcam(frames: np.ndarray, width: int, height: int) -> list[np.ndarray]:
    """Frames at 15 a second as a camera would give them at 30, scaled to its height."""
    import cv2

    scaled = (cv2.resize(frame, (len(frame[0]) * height // len(frame), height)) for frame in frames)
    wide = (np.pad(frame[:, :width], [(0, 0), (0, max(width - len(frame[0]), 0)), (0, 0)]) for frame in scaled)
    return [frame for frame in wide for _ in range(2)]


def write_recordings(data: Path, folder: Path) -> dict[str, Path]:
    from scipy.signal import resample_poly

    paths, minute = {}, radar(data, 60)
    minute = minute / np.abs(minute).max() / 2
    for kilohertz, long, minutes in (1, "1 h", 60), (48, "10 min", 10):
        samples = resample_poly(minute, kilohertz, 1).astype(np.complex64)
        for length, blocks in {"1 s": [samples[: 1000 * kilohertz]], long: [samples] * minutes}.items():
            path = paths[f"{length} of radar at {kilohertz} kHz"] = folder / f"{len(paths)}.wav"
            write_radar(path, blocks, 1000 * kilohertz, subtype="PCM_16")
    frames = decoded(tests(data, "colour-phone", 1)[0])[0][:15]
    for size, video, rate in ("160 px", frames, 15), ("4K", webcam(frames, 3840, 2160), 30):
        path = paths[f"1 s of {size} video"] = folder / f"{len(paths)}.mp4"
        write_video(path, video, rate)
    return paths


def write_takes(data: Path, folder: Path, count: int) -> Path:
    """A data set of radar takes of 2 s, cut at even steps from each test recording."""
    paths = tests(data, "radar-stream", count)
    for number, path in enumerate(paths):
        (label := folder / path.parent.name).mkdir(parents=True)
        samples, rate = decoded(path)
        for start in np.linspace(0, len(samples) - 2 * rate, len(range(number, count, len(paths))), dtype=int):
            write_radar(label / f"{start}.wav", [samples[start : start + 2 * round(rate)]], rate)
    return folder
