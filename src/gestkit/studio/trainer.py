"""Training in a process of its own, so that the page never waits for it and cancelling is immediate."""

import hashlib
import json
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from gestkit.errors import ModelError
from gestkit.evaluation.metrics import wilson
from gestkit.files import atomic
from gestkit.runtime.model import Model
from gestkit.studio.library import Library
from gestkit.studio.messages import REFUSALS, explain

POINTS = 80
"""In the curve of a first run. Each is the mean of its share of the steps."""


class Trainer:
    def __init__(self, library: Library, options: Mapping[str, object]) -> None:
        self._library, self._options = library, options
        self._run: _Run | None = None
        self._starting = threading.Lock()

    @property
    def path(self) -> Path:
        return self._library.own("model.gest")

    def load(self) -> Model:
        if not self.path.exists():
            raise ModelError("The model", "has not been trained yet", "Record some takes, and press Train")
        return Model(self.path, threads=1)

    def start(self) -> None:
        """Nothing happens if training is under way."""
        with self._starting:
            if self._run and self._run.state == "running":
                return
            for take in self._library.takes()[0]:
                self._library.inside(take.path)
            self._library.own("model.gest.training")
            arguments = {"data": str(self._library.root), "out": str(self.path), **self._options}
            self.path.parent.mkdir(exist_ok=True)
            edition = self._library.describe()["edition"]
            self._run = _Run(arguments, lambda review: self._keep(review | {"edition": edition}))

    def cancel(self) -> None:
        if self._run:
            self._run.cancel()

    def progress(self) -> dict[str, Any]:
        return self._run.describe() if self._run else {"state": "none"}

    def results(self) -> dict[str, Any] | None:
        """The model's scores on takes that it was not trained on, and which `edition` of the folder it knows."""
        if not self.path.exists():
            return None
        model, review = self.load(), dict[str, Any]()
        with suppress(FileNotFoundError, ValueError):  # The model works without it.
            review = json.loads(self._library.own("review.json").read_bytes())
        if review.get("model") != self._digest():  # Someone has put another model here.
            review = {"held_out": [], "advice": [], "edition": None}
        count, right = len(review["held_out"]), sum(take["label"] == take["predicted"] for take in review["held_out"])
        has_clock = any(branch.detection for branch in model.card.branches.values())
        return review | {
            "labels": model.labels,
            "interval": wilson(right, count) if count else None,
            "threshold": model.stream().threshold if has_clock else None,
            "made": self.path.stat().st_mtime,
        }

    def _keep(self, review: dict[str, Any]) -> None:
        """It names the user's files, so it is no part of the model."""
        with atomic(self._library.own("review.json")) as file:
            file.write(json.dumps(review | {"model": self._digest()}).encode())

    def _digest(self) -> str:
        return hashlib.sha256(self.path.read_bytes()).hexdigest()


class _Run:
    def __init__(self, arguments: Mapping[str, object], keep: Callable[[dict[str, Any]], None]) -> None:
        # -P keeps its neighbours from hiding other modules. In a session of its own, Ctrl-C reaches only the studio.
        command = [sys.executable, "-P", str(Path(__file__).with_name("child.py")), json.dumps(arguments)]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True)
        self.state, self._error, self._began = "running", "", time.monotonic()
        self._ended: float | None = None
        self._step: dict[str, Any] | None = None
        self._sums: dict[str, dict[int, tuple[float, float, int]]] = {}
        self._first_run: dict[str, int] = {}
        """Its steps. The run that finishes a branch counts afresh, and its curve carries on past 1."""
        self._notes, self._lock = deque[dict[str, Any]](maxlen=100), threading.Lock()
        self._keep = keep
        threading.Thread(target=self._follow, daemon=True).start()

    def cancel(self) -> None:
        with self._lock:
            if self.state == "running":
                self.state = "cancelled"
                self._process.kill()
        self._process.wait()

    def describe(self) -> dict[str, Any]:
        with self._lock:
            curves = {
                branch: [[(point + 1) / POINTS, loss / n, right / n] for point, (loss, right, n) in sums.items()]
                for branch, sums in self._sums.items()
            }
            facts = {"state": self.state, "error": self._error, "step": self._step, "notes": list(self._notes)}
            return facts | {"curves": curves, "seconds": (self._ended or time.monotonic()) - self._began}

    def _follow(self) -> None:
        with self._process as process:
            assert process.stdout
            for line in process.stdout:
                if line.startswith(b'{"') and line.rstrip().endswith(b"}"):  # Libraries print too.
                    with self._lock:
                        self._hear(json.loads(line))
        with self._lock:
            self._ended = time.monotonic()
            if self.state == "running":
                self.state = "failed" if process.returncode else "done"
            if self.state == "failed" and not self._error:
                self._error = f"Training ended with status {process.returncode}. The terminal may say why."

    def _hear(self, message: dict[str, Any]) -> None:
        if step := message.get("step"):
            self._step, sums = step, self._sums.setdefault(step["branch"], {})
            first = self._first_run.setdefault(step["branch"], step["steps"])
            point = ((step["step"] + first * step["is_finishing"]) * POINTS - 1) // first
            loss, right, n = sums.get(point, (0.0, 0.0, 0))
            sums[point] = loss + step["loss"], right + step["accuracy"], n + 1
        elif "review" in message:
            try:
                self._keep(message["review"])
            except REFUSALS as error:
                self.state, self._error = "failed", explain(error)
        elif "error" in message:
            self._error = message["error"]
        elif "note" in message:
            self._notes.append(message)
