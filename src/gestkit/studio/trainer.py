"""Training in a process of its own, so that the page never waits for it and cancelling is immediate."""

import json
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gestkit.errors import ModelError
from gestkit.evaluation.metrics import wilson
from gestkit.files import atomic
from gestkit.runtime.model import Model
from gestkit.studio.library import Library

POINTS = 80
"""In a curve. Each is the mean of its share of the steps."""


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
            self._run = _Run(arguments, self._library.describe()["edition"], self._library.own("trained-on"))

    def cancel(self) -> None:
        if self._run:
            self._run.cancel()

    def progress(self) -> dict[str, Any]:
        return self._run.describe() if self._run else {"state": "none"}

    def results(self) -> dict[str, Any] | None:
        """The model's scores on takes that it was not trained on, and which `edition` of the folder it knows."""
        if not self.path.exists():
            return None
        card, edition = self.load().card, self._library.own("trained-on")
        held_out = [take.model_dump(mode="json") for take in getattr(card, "held_out", [])]
        right = sum(take["label"] == take["predicted"] for take in held_out)
        thresholds = [branch.detection.threshold for branch in card.branches.values() if branch.detection]
        return {
            "labels": card.labels,
            "held_out": held_out,
            "interval": wilson(right, len(held_out)) if held_out else None,
            "advice": [advice.model_dump(mode="json") for advice in getattr(card, "advice", [])],
            "threshold": sum(thresholds) / len(thresholds) if thresholds else None,
            "bytes": self.path.stat().st_size,
            "made": self.path.stat().st_mtime,
            "edition": edition.read_text() if edition.exists() else None,
        }


class _Run:
    def __init__(self, arguments: Mapping[str, object], edition: str, mark: Path) -> None:
        # -P keeps its neighbours from hiding other modules. In a session of its own, Ctrl-C reaches only the studio.
        command = [sys.executable, "-P", str(Path(__file__).with_name("child.py")), json.dumps(arguments)]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True)
        self.state, self._error, self._began = "running", "", time.monotonic()
        self._ended: float | None = None
        self._step: dict[str, Any] | None = None
        self._sums: dict[str, dict[int, tuple[float, float, int]]] = {}
        self._notes, self._lock = deque[dict[str, Any]](maxlen=100), threading.Lock()
        threading.Thread(target=self._follow, args=(edition, mark), daemon=True).start()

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

    def _follow(self, edition: str, mark: Path) -> None:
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
            if not process.returncode:
                with atomic(mark) as file:
                    file.write(edition.encode())

    def _hear(self, message: dict[str, Any]) -> None:
        if step := message.get("step"):
            self._step, sums = step, self._sums.setdefault(step["branch"], {})
            point = (step["step"] * POINTS - 1) // step["steps"]
            loss, right, n = sums.get(point, (0.0, 0.0, 0))
            sums[point] = loss + step["loss"], right + step["accuracy"], n + 1
        elif "error" in message:
            self._error = message["error"]
        elif "note" in message:
            self._notes.append(message)
