"""Takes from a live sensor: those that the page prompts for, and moments that the model got wrong."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from gestkit.recording.edits import relative
from gestkit.recording.meter import Meter
from gestkit.recording.names import checked
from gestkit.recording.saving import MAX_ATTEMPTS, Saver
from gestkit.recording.tape import GapError, Tape
from gestkit.studio.history import History
from gestkit.studio.library import Library
from gestkit.studio.messages import Keep, Prompt, Record, Tell
from gestkit.studio.sensors import Puppet
from gestkit.types import IDLE, Chunk


class _Stopped(Exception):
    """The user stopped the recording."""


class Recorder:
    def __init__(self, name: str, library: Library, history: History, puppet: Puppet | None, tell: Tell) -> None:
        self._name, self._library, self._history, self._puppet, self._tell = name, library, history, puppet, tell
        self.plan: Record | None = None
        """What to record. Changing it stops the take in progress, which is not saved."""

    def record(self, tape: Tape, plan: Record) -> None:
        try:
            labels = {label: self._library.ready_for(label) for label in {prompt.label for prompt in plan.prompts}}
            person = checked(plan.person)
            self._library.check_fits(self._name, self._history.signal)
            for number, prompt in enumerate(plan.prompts, 1):
                self._take(tape, plan, number, prompt.changed({"label": labels[prompt.label]}), person)
        except _Stopped:
            pass
        finally:
            self.plan = None if self.plan is plan else self.plan

    def keep(self, moment: Keep) -> None:
        label, person = self._library.ready_for(moment.label), checked(moment.person)
        self._library.check_fits(self._name, self._history.signal)
        self._save(self._history.around(moment.start, moment.end), label, person, moment=moment.start)

    def _take(self, tape: Tape, plan: Record, number: int, prompt: Prompt, person: str) -> None:
        def until_stopped(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
            for chunk in chunks:
                if self.plan is not plan:
                    raise _Stopped
                yield chunk

        place = {"serial": plan.serial, "number": number, "count": len(plan.prompts)}
        cue = {"type": "prompt", **prompt.model_dump(), **place}
        for attempt in range(MAX_ATTEMPTS):
            for remaining in range(plan.countdown, 0, -1):
                self._tell(cue | {"countdown": remaining, "again": attempt > 0})
                deque(until_stopped(tape.play(1)), maxlen=0)
            while self._puppet and not self._puppet.is_resting:
                deque(until_stopped(tape.play(0.05)), maxlen=0)
            self._tell(cue | {"countdown": 0, "again": attempt > 0})
            with suppress(GapError):
                chunks = until_stopped(tape.unbroken(prompt.seconds))
                return self._save(self._performed(prompt.simulated or IDLE, chunks), prompt.label, person)
        raise self._saver.too_lossy()

    def _performed(self, gesture: str, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        """`chunks`, in which a simulated hand makes its gesture once, or keeps fidgeting."""
        if self._puppet:
            self._puppet.cue(gesture)
        for chunk in chunks:
            if self._puppet and self._puppet.is_resting and gesture == IDLE:
                self._puppet.cue(IDLE)
            yield chunk

    @property
    def _saver(self) -> Saver:
        return Saver(self._name, self._history.signal, self._library.shelf)

    def _save(self, chunks: Iterator[Chunk], label: str, person: str, moment: float | None = None) -> None:
        saver, meter = self._saver, Meter(self._history.signal)
        path = relative(self._library.root, saver.save(meter.follow(map(saver.storable, chunks)), label, person))
        self._tell({"type": "saved", "path": path, "label": label, "problem": meter.problem, "moment": moment})
