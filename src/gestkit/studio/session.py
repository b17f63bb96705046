"""One sensor at work for one page: its live view, the takes that it records, and what the model sees in it."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from typing import Any

import numpy as np

from gestkit.recording.tape import Tape
from gestkit.runtime.model import Model
from gestkit.runtime.monitor import Monitor
from gestkit.studio.history import History
from gestkit.studio.library import Library
from gestkit.studio.messages import REFUSALS, Command, Keep, Perform, Record, Stop, Tell, Watch, explain
from gestkit.studio.pictures import Scope
from gestkit.studio.recorder import Recorder
from gestkit.studio.sensors import Puppet, Webcam
from gestkit.types import Chunk, Source, Spectrogram

TICK_SECONDS = 0.03
"""The page hears of a device no more often than this."""
SHORTEST_MOTION = 0.2
"""Seconds. Shorter ones are not worth showing."""


class Session:
    """`run` has a thread to itself. `tell` waits for the page, so nothing piles up in front of a slow one."""

    def __init__(
        self, sensor: Webcam | Puppet | Source, library: Library, load: Callable[[], Model], tell: Tell
    ) -> None:
        self._source = sensor if isinstance(sensor, Source) else sensor.source
        assert not isinstance(self._source.signal, Spectrogram)
        self._sensor, self._signal, self._load, self._tell = sensor, self._source.signal, load, tell
        self._history, self._scope = History(self._signal), Scope(self._signal)
        self._puppet = sensor if isinstance(sensor, Puppet) else None
        self._recorder = Recorder(self._source.name, library, self._history, self._puppet, tell)
        self._monitor: Monitor | None = None
        self._ticked = -np.inf

    def run(self, commands: deque[Command]) -> None:
        """Until the sensor ends, or `tell` fails."""
        with closing(self._watched(commands)) as chunks, suppress(EOFError):
            tape = Tape(chunks, self._signal)
            while True:
                deque(tape.play(TICK_SECONDS), maxlen=0)
                if plan := self._recorder.plan:
                    with self._reporting():
                        self._recorder.record(tape, plan)
                    self._tell({"type": "recorded", "serial": plan.serial})

    def _watched(self, commands: deque[Command]) -> Generator[Chunk, None, None]:
        """The sensor's chunks. Whatever they are read for, each is shown and scored on the way."""
        for chunk in self._source.chunks():
            self._history.push(chunk)
            while commands:
                with self._reporting():
                    self._obey(commands.popleft())
            if self._monitor:
                self._recognise(self._monitor, chunk)
            self._show(chunk)
            yield chunk

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except REFUSALS as error:
            self._tell({"type": "problem", "text": explain(error)})

    def _obey(self, command: Command) -> None:
        match command:
            case Record():
                self._recorder.plan = command
            case Stop():
                self._recorder.plan = None
            case Keep():
                self._recorder.keep(command)
            case Perform() if self._puppet:
                self._puppet.cue(command.simulated)
            case Watch(threshold=None):
                self._monitor = None
            case Watch(threshold=float(threshold)) if self._monitor:
                self._monitor.detector.threshold = threshold
            case Watch():
                self._monitor = Monitor(self._load().stream(threshold=command.threshold), self._source)

    def _recognise(self, monitor: Monitor, chunk: Chunk) -> None:
        """Motions that gave no event are told of too, as one of them may be a gesture that was missed."""
        events = monitor.push(chunk)
        for event in events:
            self._tell({"type": "moment", **asdict(event)})
        for start, end in [] if events else monitor.detector.ended:
            if end - start >= SHORTEST_MOTION:
                self._tell({"type": "moment", "label": None, "start": start, "end": end})

    def _show(self, chunk: Chunk) -> None:
        tick: dict[str, Any] = {"type": "tick", "time": chunk.time, "oldest": self._history.oldest}
        if isinstance(self._sensor, Webcam):  # The page shows its own camera, and waits for an answer to each frame.
            tick["stamp"] = self._sensor.stamp
        else:
            self._scope.push(chunk)
            if chunk.time - self._ticked < TICK_SECONDS:
                return
            tick["pictures"], self._ticked = self._scope.pictures(), chunk.time
        self._tell(tick | {"scores": self._monitor.scores() if self._monitor else None})
