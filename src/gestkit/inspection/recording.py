"""What one recording is, and what is wrong with it, from one pass in bounded memory."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from pydantic_core import to_jsonable_python

from gestkit.errors import RecordingError
from gestkit.inspection.problem import Problem
from gestkit.inspection.radar import RadarCheck
from gestkit.inspection.video import VideoCheck
from gestkit.sources import open_source
from gestkit.types import Chunk, Clip, Radar, Spectrogram

BLANK = Problem("still", "the image is all one colour", "Check how it was made")
NO_Q = Problem(
    "dead",
    "there is a dead channel: the second is blank, so this is a real signal with no direction",
    "Check the wiring of Q, or give --channels 1 if the radar has one output",
)


def describe(clip: Clip, each: Callable[[Chunk], None] = lambda chunk: None) -> dict[str, Any]:
    """Facts about the whole of `clip`'s recording. `each` sees every chunk on the way."""
    source = open_source(clip.path, clip.hints)
    signal, count, end = source.signal, 0, 0.0
    facts = {"kind": type(signal).__name__.lower(), "description": str(signal), **to_jsonable_python(signal)}
    if isinstance(signal, Spectrogram):
        each(chunk := next(source.chunks()))
        return facts | {"problems": [asdict(BLANK)] * bool((chunk.data == chunk.data[0, 0]).all())}
    check = RadarCheck(signal) if isinstance(signal, Radar) else VideoCheck(signal)
    for chunk in source.chunks():
        count, end = count + len(chunk.data), chunk.time + len(chunk.data) / signal.rate
        check.push(chunk)
        each(chunk)
    problems = [NO_Q] * (isinstance(signal, Radar) and _has_blank_q(clip, signal)) + list(check.problems())
    facts |= {"duration": end, "samples" if isinstance(signal, Radar) else "frames": count}
    return facts | {"problems": list(map(asdict, problems))}


def _has_blank_q(clip: Clip, signal: Radar) -> bool:
    """Readers take a signal with a blank Q for a real one, so the second channel is looked at by itself."""
    if signal.iq or signal.bursts or clip.hints.channels:
        return False
    try:
        return not next(open_source(clip.path, replace(clip.hints, channels="_,I")).chunks()).data.any()
    except RecordingError:  # There is no second channel.
        return False
