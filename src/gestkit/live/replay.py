"""A recording, played in real time. It waits for a slow consumer, so that it always gives the same result."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pydantic import Field

from gestkit.live.clocks import short
from gestkit.live.link import DeviceError
from gestkit.live.spec import Spec
from gestkit.sources import open_source
from gestkit.types import Chunk, Hints, Radar, Settings, Source, Spectrogram


class Pace(Settings):
    speed: float = Field(default=1.0, ge=0.01)


class Options(Pace):
    rate: float | None = Field(default=None, gt=0)


def stream(spec: Spec, hints: Hints, expected: Radar | None) -> Source:
    if not spec.address or "://" in spec.address:
        raise DeviceError(spec, "names no file", "Write it as replay:take.wav")
    is_path = Path(spec.rest).exists()  # A file's name may hold a question mark.
    options = Options() if is_path else spec.options(Options)
    path = Path(spec.rest if is_path else spec.address)
    return paced(open_source(path, replace(hints, rate=options.rate or hints.rate)), options)


def paced(source: Source, pace: Pace) -> Source:
    """`source`, with each chunk given when a device would have finished it."""
    if isinstance(source.signal, Spectrogram):
        raise DeviceError(source.name, "is a spectrogram image, which has no clock", "Give radar samples or a video")
    rate, in_bursts = source.signal.rate, isinstance(source.signal, Radar) and source.signal.bursts

    def chunks() -> Iterator[Chunk]:
        began = time.monotonic()
        for whole in source.chunks():
            for chunk in [whole] if in_bursts else short(whole, rate):
                due = began + (chunk.time + len(chunk.data) / rate) / pace.speed
                time.sleep(max(due - time.monotonic(), 0))
                yield chunk

    return replace(source, chunks=chunks)
