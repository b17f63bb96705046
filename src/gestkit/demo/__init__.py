"""The whole path on simulated people, with no hardware and no download."""

import time
from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import gestkit
from gestkit import simulator
from gestkit.errors import GestkitError
from gestkit.evaluation import evaluate
from gestkit.progress import log
from gestkit.runtime.model import Model
from gestkit.terminal import console

BUNDLED = Path(__file__).with_name("simulated-radar.gest")
GESTURES = ("single-push-pull", "double-push-pull", "single-round", "single-swipe", "single-waving")
UNSEEN = 100
"""The first simulated person whom no model here has been trained on."""


def run() -> Iterator[dict[str, Any]]:
    """Results as they come: each modality's scores, one prediction, and then live events."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        model = _model(folder)
        log.info("Simulating four other people to test on")
        sensors = list(model.frontends)
        test = simulator.simulate(
            folder / "test", people=4, takes=3, gestures=GESTURES, sensors=sensors, first_person=UNSEEN
        )
        scores = evaluate(model, test)
        for modality, summary in scores.branches.items():
            yield {"modality": modality, **asdict(summary)}
        yield {"simulated": scores.takes[0].label, **asdict(model.predict(scores.takes[0].path))}
    log.info("Watching one of them on the simulated radar")
    yield from _watch(model)


def _model(folder: Path) -> Model:
    try:
        train = gestkit.train
    except GestkitError:
        log.info('PyTorch is not installed, so this uses the bundled model. To train too: pip install ".[train]"')
        return Model(BUNDLED)
    log.info("Simulating eight people in front of a radar and a depth camera")
    data = simulator.simulate(folder / "train", people=8, takes=3, gestures=GESTURES, sensors=["radar", "depth"])
    return train(data, folder / "demo.gest", epochs=12)


def _watch(model: Model) -> Iterator[dict[str, Any]]:
    """A round of the gestures, in real time if anyone is looking."""
    stream, last = model.stream(rate=simulator.RADAR_RATE), None
    scenes = simulator.scenes(simulator.Person.draw(0, UNSEEN), np.random.default_rng(0), GESTURES)
    for scene in islice(scenes, 2 * len(GESTURES) + 1):
        last = scene.label or last
        for chunk in np.array_split(scene.samples, len(scene.samples) // 100):
            time.sleep(len(chunk) / simulator.RADAR_RATE * console.is_terminal)
            yield from ({"simulated": last, **asdict(event)} for event in stream.push(chunk))
