"""Pictures with their axes and times written on them, as a PNG file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gestkit.errors import GestkitError
from gestkit.files import atomic
from gestkit.inspection.picture import contact_sheet, picture, spectrogram
from gestkit.sources.opencv import cv2
from gestkit.types import Radar, Source, Video

WIDTH, HEIGHT = 1200, 480
LEFT, TOP, BELOW = 80, 20, 30
"""Margins in pixels."""
TILES = 18


def check_target(target: Path, recording: Path) -> None:
    if target.suffix.lower() != ".png":
        raise GestkitError(target, "is not the name of a PNG file", "Give one such as plot.png")
    if target.resolve().is_relative_to(recording.resolve()):
        raise GestkitError(target, "would change the recording itself", "Write the plot somewhere else")


def save(sources: Sequence[Source], target: Path) -> None:
    """Each of `sources` below the last."""
    image = np.concatenate([_drawn(source) for source in sources])
    with atomic(target) as file:
        file.write(cv2.imencode(".png", cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1].data)


def _drawn(source: Source) -> np.ndarray:
    if isinstance(source.signal, Video):
        sheet, corners = contact_sheet(source, 0, np.inf, size=(WIDTH, HEIGHT), tiles=TILES)
        for time, x, y in corners:
            cv2.rectangle(sheet, (x, y), (x + 58, y + 18), (0, 0, 0), cv2.FILLED)
            _write(sheet, f"{time:.2f} s", x + 2, y + 9, anchor=0)
        return sheet
    if not isinstance(source.signal, Radar):
        return picture(source, size=(WIDTH, HEIGHT))
    width, height = WIDTH - LEFT - 40, HEIGHT - TOP - BELOW
    image, (start, end, low, high) = spectrogram(source, 0, np.inf, size=(width, height))
    page = np.pad(image, [(TOP, BELOW), (LEFT, 40), (0, 0)])
    for time in _ticks(start, end):
        x = LEFT + round((time - start) / (end - start) * (width - 1))
        page[TOP + height : TOP + height + 5, x] = 255
        _write(page, f"{time:g} s", x, HEIGHT - BELOW // 2, anchor=0.5)
    for frequency in _ticks(low, high):
        y = TOP + round((high - frequency) / (high - low) * (height - 1))
        page[y, LEFT - 5 : LEFT] = 255
        _write(page, f"{frequency:g} Hz", LEFT - 8, y, anchor=1)
    return page


def _ticks(low: float, high: float) -> list[float]:
    """About eight round numbers from `low` to `high`."""
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10((high - low) / 10))
    step = steps[steps >= (high - low) / 10][0]
    return [round(index * step, 6) for index in range(int(np.ceil(low / step)), int(high // step) + 1)]


def _write(page: np.ndarray, text: str, x: int, y: int, anchor: float) -> None:
    """`y` is the text's middle, and `x` lies `anchor` of the way along it."""
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.42, 1)
    corner = round(x - anchor * width), y + height // 2
    cv2.putText(page, text, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.42, (255, 255, 255), 1, cv2.LINE_AA)
