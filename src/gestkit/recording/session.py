"""The prompts, and the takes that answer them."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rich.live import Live
from rich.text import Text

from gestkit.datasets import spelling
from gestkit.errors import DatasetError, RecordingError
from gestkit.live import open_stream
from gestkit.progress import log
from gestkit.recording.meter import Meter
from gestkit.recording.names import checked, checked_label
from gestkit.recording.saving import MAX_ATTEMPTS, Saver
from gestkit.recording.shelf import Shelf
from gestkit.recording.tape import GapError, Tape
from gestkit.terminal import console
from gestkit.types import IDLE, Chunk, Hints, Radar, Source, Spectrogram

MIN_SECONDS = 0.2
METER_RANGE = 80
"""In dB."""


@dataclass(frozen=True)
class Recorded:
    """One new take. `level` is its peak in dB of full scale, and `problem` says if it was silent or clipped."""

    path: Path
    label: str
    level: float
    problem: str | None


def record(
    source: str | Path | Source,
    out: str | Path,
    labels: Sequence[str],
    *,
    person: str,
    takes: int = 5,
    seconds: float = 2.5,
    idle_seconds: float = 20.0,
    countdown: int = 3,
    hints: Hints = Hints(),
) -> list[Recorded]:
    """Prompt for `takes` rounds of `labels`, `seconds` each, and then for idle, and add them to the data set `out`.

    `source` is what `gestkit.live.open_stream` takes or gives. An `idle_seconds` of 0 leaves idle out.
    """
    if isinstance(labels, str):
        raise DatasetError(labels, "is one text and not a list of labels", "Give a list, such as ['tap', 'swipe']")
    person = checked(person)
    named = {spelling(label): label for label in map(checked_label, labels)}
    gestures = [label for key, label in named.items() if key != IDLE]
    _check_minimum(takes=(takes, 1), seconds=(seconds, MIN_SECONDS), countdown=(countdown, 0))
    if idle_seconds or not gestures:
        _check_minimum(idle_seconds=(idle_seconds, MIN_SECONDS))
    plan = [(label, seconds) for label in gestures * takes] + [(IDLE, idle_seconds)] * bool(idle_seconds)
    shelf = Shelf(Path(out), [label for label, _ in plan])
    source = source if isinstance(source, Source) else open_stream(source, hints)
    if isinstance(source.signal, Spectrogram):
        raise RecordingError(source.name, "is a spectrogram image, which has no clock", "Give a radar or a camera")
    if isinstance(source.signal, Radar) and source.signal.bursts:
        remedy = "Record with the radar's own software, and put its files in a folder for each label"
        raise RecordingError(source.name, "works in bursts, which a WAV file cannot hold", remedy)

    recorded: list[Recorded] = []
    with ExitStack() as stack:
        chunks = source.chunks()
        if isinstance(chunks, Generator):
            stack.enter_context(closing(chunks))
        display = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False)
        if console.is_terminal:
            stack.enter_context(display)
        saver = Saver(source.name, source.signal, shelf)
        session = _Session(saver, Tape(chunks, source.signal), person, countdown, display)
        console.print(f"Recording {person} from {source.name}: {source.signal}. Ctrl-C stops, and keeps what is saved.")
        try:
            for number, (label, length) in enumerate(plan, 1):
                recorded.append(session.take(f"{number}/{len(plan)}", label, length))
        except EOFError:
            cause = f"ended after {len(recorded)} of {len(plan)} takes, which are saved"
            raise RecordingError(source.name, cause, "Record the rest into the same folder") from None
    return recorded


@dataclass(frozen=True)
class _Session:
    saver: Saver
    tape: Tape
    person: str
    countdown: int
    display: Live

    def take(self, place: str, label: str, seconds: float) -> Recorded:
        for _ in range(MAX_ATTEMPTS):
            self._prompt(place, label, seconds)
            meter = Meter(self.saver.signal)
            try:
                chunks = self._shown(f"NOW: {label}", meter, self.tape.unbroken(seconds))
                path = self.saver.save(chunks, label, self.person)
            except GapError:
                log.warning("Data was lost during that take, so it will be recorded again")
                continue
            console.print(f"Saved {path} (peak level {meter.peak:.0f} dB)")
            if meter.problem:
                log.warning(f"{path}: {meter.problem}")
            return Recorded(path, label, round(meter.peak, 1), meter.problem)
        raise self.saver.too_lossy()

    def _prompt(self, place: str, label: str, seconds: float) -> None:
        task = "no gestures: rest, fidget, take your hand away and bring it back" if label == IDLE else "make it once"
        console.print(f"[{place}] Get ready for {label} ({task})")
        meter = Meter(self.saver.signal)
        for remaining in range(self.countdown, 0, -1):
            console.print(f"  {remaining}")
            for _ in self._shown("Wait", meter, self.tape.play(1)):
                pass
        console.print(f"  NOW: {label}, for {seconds:g} s", style="bold green")

    def _shown(self, title: str, meter: Meter, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        shown = meter.level
        for chunk in meter.follow(map(self.saver.storable, chunks)):
            if self.display.is_started and meter.level != shown:
                shown = meter.level
                bar = "#" * round(np.clip(shown + METER_RANGE, 0, METER_RANGE) / 4)
                self.display.update(Text(f"[{bar:<{METER_RANGE // 4}}] {shown:4.0f} dB  {title}"), refresh=True)
            yield chunk
        self.display.update("")


def _check_minimum(**numbers: tuple[float, float]) -> None:
    for name, (number, minimum) in numbers.items():
        if not minimum <= number < np.inf:
            raise DatasetError(name, f"{number:g} is out of range", f"Give a number from {minimum:g} up")
