"""Run a program, with no shell."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

from pydantic import PositiveFloat, field_validator

from gestkit.actions.base import Action, Mistake
from gestkit.actions.text import fill, placeholders
from gestkit.types import Event

STDERR = 2


class Command(Action):
    command: list[str]
    timeout: PositiveFloat = 30.0

    _program: str
    _process: subprocess.Popen[bytes] | None = None

    @field_validator("command", mode="before")
    @classmethod
    def _is_a_list(cls, command: object) -> object:
        if isinstance(command, str) or command == []:
            cause = "its command is one string, and no shell splits it" if command else "its command is empty"
            raise Mistake(cause, 'List the program and each argument, as in command = ["echo", "{label}"]')
        return command

    def prepare(self) -> None:
        name, *arguments = self.command
        if (program := shutil.which(os.path.expanduser(name))) is None:  # noqa: PTH111 (Path drops a leading "./")
            remedy = "Install it or give its full path, with each argument as an item of its own"
            raise Mistake(f"the program {name!r} is missing or not executable", remedy)
        if "label" in placeholders(arguments) and program.lower().endswith((".bat", ".cmd")):
            raise Mistake("a batch file would read {label} as shell code", "Write an action for each gesture")
        self._program = program

    def send(self, event: Event) -> None:
        arguments = [fill(argument, event) for argument in self.command[1:]]
        # Standard input may carry samples, and standard output carries events.
        self._process = subprocess.Popen(
            [self._program, *arguments], stdin=subprocess.DEVNULL, stdout=STDERR, start_new_session=True
        )
        try:
            status = self._process.wait(self.timeout)
        except subprocess.TimeoutExpired:
            self.abort()
            raise TimeoutError(f"{self.command[0]} was stopped after {self.timeout:g} s") from None
        if status:
            raise ChildProcessError(f"{self.command[0]} ended with status {status}")

    def abort(self) -> None:
        process = self._process
        if process is None or process.poll() is not None:
            return
        if sys.platform == "win32":
            process.kill()
        else:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        with suppress(subprocess.TimeoutExpired):
            process.wait(1)
