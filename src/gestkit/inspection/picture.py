"""A recording, or a stretch of one, as a picture: a spectrogram for radar, and a contact sheet for video."""

from collections.abc import Iterator

import numpy as np

from gestkit.frontends.pictures import brightness
from gestkit.inspection.doppler import Doppler
from gestkit.sources.opencv import cv2
from gestkit.types import Chunk, Radar, Source, Spectrogram, Video

Size = tuple[int, int]
"""Width and height in pixels."""

SIZE = 320, 160
BINS = 256
DYNAMIC_RANGE = 50.0
"""In dB."""
TILES = 8


def picture(source: Source, start: float = 0.0, end: float = np.inf, *, size: Size = SIZE) -> np.ndarray:
    """RGB uint8 (height, width, 3) of `source` from `start` to `end` seconds. It is black if nothing lies there.

    Memory does not grow with the recording, and nothing is read past `end`.
    """
    if isinstance(source.signal, Radar):
        return spectrogram(source, start, end, size=size)[0]
    if isinstance(source.signal, Video):
        return contact_sheet(source, start, end, size=size)[0]
    image = np.rint(255 * next(source.chunks()).data).astype(np.uint8)
    planes = np.pad(image, [(0, 0), (0, 0), (0, 3 - image.shape[2])])
    return _fitted(planes if image.shape[2] > 1 else _colored(image), size)


def spectrogram(source: Source, start: float, end: float, *, size: Size) -> tuple[np.ndarray, tuple[float, ...]]:
    """The picture, with positive Doppler upwards, and its edges: left and right in s, then bottom and top in Hz."""
    assert isinstance(source.signal, Radar)
    doppler = Doppler(source.signal, bins=BINS, segment=0.064, hop=0.01)
    frequencies, band = doppler.frequencies, -2 * doppler.frequencies[0]
    columns, step, last = np.zeros((2 * size[0], BINS)), 0.01, -1
    for times, spectra in map(doppler.push, _between(source, start, end)):
        if not len(times):
            continue
        while times[-1] - start >= step * len(columns):  # The peak of each pair, so that a brief gesture still shows.
            columns = np.concatenate([np.maximum(columns[::2], columns[1::2]), np.zeros_like(columns[: size[0]])])
            step *= 2
        places = ((times - start) / step).astype(int).clip(0, len(columns) - 1)
        np.maximum.at(columns, places, (np.abs(spectra) ** 2).sum(0))
        last = places[-1]
    filled = np.flatnonzero(columns.any(1))
    if not len(filled):
        return np.zeros((size[1], size[0], 3), np.uint8), (start, start + step, -band / 2, band / 2)

    # A column with no segment of its own repeats a near one, so that only real gaps stay black.
    wanted = np.arange(filled[0], last + 1)
    before = filled[np.searchsorted(filled, wanted, "right") - 1]
    level = 10 * np.log10(columns[np.where((wanted - before) * step < 0.25, before, wanted)].T + 1e-70)
    floor = max(np.median(level) - 3, level.max() - DYNAMIC_RANGE)
    # Sound cards give far more band than a hand fills.
    moves = level.max(1) > np.maximum(np.median(level, axis=1) + 15, floor + 15)
    reach = max(1.3 * np.abs(frequencies[moves]).max(initial=0), band / 8) if moves.any() else band
    shown = (np.abs(frequencies) <= reach) & (source.signal.has_direction | (frequencies >= 0))
    shades = ((level[shown][::-1] - floor) * 255 / max(level.max() - floor, 20)).clip(0, 255).astype(np.uint8)
    edges = start + filled[0] * step, start + (last + 1) * step, *frequencies[shown][[0, -1]]
    return _colored(_fitted(shades, size)), tuple(map(float, edges))


def contact_sheet(
    source: Source, start: float, end: float, *, size: Size, tiles: int = TILES
) -> tuple[np.ndarray, list[tuple[float, int, int]]]:
    """Evenly spaced frames in rows, and each one's time with the x and y of its top left corner."""
    signal = source.signal
    assert isinstance(signal, Video)

    def scale(rows: int) -> float:
        return min(size[0] / -(-tiles // rows) / signal.width, size[1] / rows / signal.height)

    rows = max(range(1, tiles + 1), key=scale)
    across = -(-tiles // rows)
    width, height = (max(int(side * scale(rows)), 1) for side in (signal.width, signal.height))
    kept, every = list[tuple[float, np.ndarray]](), 1
    for index, chunk in enumerate(_between(source, start, end)):
        if index % every == 0:
            blend = cv2.INTER_NEAREST if signal.pixels == "depth" else cv2.INTER_AREA  # Holes must not blend.
            kept.append((chunk.time, cv2.resize(chunk.data[0], (width, height), interpolation=blend)))
        if len(kept) > 8 * tiles:
            kept, every = kept[::2], 2 * every

    sheet, corners = np.zeros((size[1], size[0], 3), np.uint8), []
    chosen = [kept[i] for i in np.linspace(0, len(kept) - 1, min(tiles, len(kept))).round().astype(int)]
    left, top = (size[0] - across * width) // 2, (size[1] - rows * height) // 2
    for index, tile in enumerate(_shaded([frame for _, frame in chosen], signal)):
        x, y = left + index % across * width, top + index // across * height
        sheet[y : y + height, x : x + width] = tile
        corners.append((chosen[index][0], x, y))
    return sheet, corners


def _between(source: Source, start: float, end: float) -> Iterator[Chunk]:
    signal = source.signal
    assert not isinstance(signal, Spectrogram)
    for chunk in source.chunks():
        if chunk.time >= end:
            return
        if isinstance(signal, Video) or signal.bursts:  # A frame or a burst is never cut.
            yield from [chunk] * (chunk.time >= start)
            continue
        first, stop = np.ceil((np.array([start, end]) - chunk.time) * signal.rate).clip(0, len(chunk.data)).astype(int)
        if first < stop:
            yield Chunk(chunk.time + first / signal.rate, chunk.data[first:stop])


def _shaded(frames: list[np.ndarray], signal: Video) -> list[np.ndarray]:
    """As RGB. Measured depth is on one scale for all frames, with near things bright and no reading black."""
    if not (frames and signal.measured):
        return [np.atleast_3d(frame) for frame in frames]
    if signal.pixels != "depth":
        return [brightness(frame)[..., None] for frame in frames]
    depths = np.stack(frames)
    near, far = np.quantile(depths[depths > 0], [0.005, 0.95]) if (depths > 0).any() else (0, 1)
    shades = np.where(depths > 0, np.interp(depths, [near, far + 1e-6], [255, 50]), 0)
    return [_colored(shade) for shade in shades.astype(np.uint8)]


def _colored(shades: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(cv2.applyColorMap(shades, cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB)


def _fitted(image: np.ndarray, size: Size) -> np.ndarray:
    shrinks = image.shape[1] > size[0] and image.shape[0] > size[1]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
