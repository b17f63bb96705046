"""On the simulated radar: false events in idle, the cost of watching, and a day of stream at full speed."""

import argparse
import resource
import sys
import time
from collections import Counter
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
from common import command

import gestkit
from gestkit.evaluation.events import Gesture, Watched, score
from gestkit.simulator import GESTURES, RADAR_RATE, Person, scenes

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", type=Path, help="by default, one is trained on gestkit simulate's output")
parser.add_argument("--train-idle", type=int, default=0, help="minutes of idle from each training person to train on")
parser.add_argument("--idle-hours", type=int, default=10, help="an unseen person each hour; 0 leaves out the scores")
parser.add_argument("--long-hours", type=float, default=24, help="0 leaves out the timed parts")
parser.add_argument("--first-person", type=int, default=200)
arguments = parser.parse_args()


def idle(person: int, minutes: float) -> np.ndarray:
    script = scenes(Person.draw(0, person), np.random.default_rng(person), [])
    return np.concatenate([scene.samples for scene in takewhile(lambda scene: scene.time < 60 * minutes, script)])


with TemporaryDirectory() as folder:
    if not arguments.model:
        data = gestkit.simulate(Path(folder, "data"), people=6)
        for person in range(6 if arguments.train_idle else 0):
            samples = idle(person, arguments.train_idle).view(np.float32)
            soundfile.write(data / f"idle-{person}.wav", samples, RADAR_RATE)
            with (data / "manifest.csv").open("a") as manifest:
                manifest.write(f"idle-{person}.wav,idle,simulated-{person + 1:02}\n")
        # In a process of its own, so that its peak memory hides no growth here.
        command("train", data, "-o", Path(folder, "model.gest"))
    model = gestkit.load(arguments.model or Path(folder, "model.gest"))


def watch(people: int, seconds: float, gestures: list[str]) -> None:
    watched, causes = [], Counter[str]()
    for index in range(arguments.first_person, arguments.first_person + people):
        stream, truth, events, before = model.stream(rate=RADAR_RATE), [], [], None
        script = scenes(Person.draw(0, index), np.random.default_rng(index), gestures)
        for scene in takewhile(lambda scene: scene.time < seconds or scene.kind == "resting", script):
            truth += [Gesture(scene.label, scene.start, scene.end)] if scene.label else []
            events += (fired := stream.push(scene.samples))
            causes.update((before if event.start < scene.time else scene).kind for event in fired)
            before = scene
        watched.append(Watched(truth, events, stream.time))
    print(f"simulated {'gestures' if gestures else 'idle'}: {score(watched)}, during {dict(causes)}", flush=True)


if arguments.idle_hours:
    watch(10, 120, list(GESTURES))
    watch(arguments.idle_hours, 3600, [])
if not arguments.long_hours:
    sys.exit()

# A minute of gestures, on a loop.
parts = takewhile(lambda scene: scene.time < 60, scenes(Person.draw(0, 300), np.random.default_rng(0)))
minute = np.concatenate([scene.samples for scene in parts])[: 60 * RADAR_RATE]
stream, start = model.stream(rate=RADAR_RATE), time.process_time()
for chunk in np.split(minute, 60 * 25)[: 20 * 25]:
    stream.push(chunk)
    time.sleep(0.04)
print(f"watching in real time, in chunks of 40 ms: {(time.process_time() - start) / 20:.2%} of a core")

stream, minutes, start, marks = model.stream(rate=RADAR_RATE), round(60 * arguments.long_hours), time.perf_counter(), {}
for index in range(minutes):
    events = stream.push(minute)
    if index in (10, minutes - 1):
        marks[index] = [event.time - 60 * index for event in events], resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
(early, early_memory), (late, late_memory) = marks.values()
print(
    f"{arguments.long_hours:g} simulated hours in {time.perf_counter() - start:.0f} s: peak memory grew by "
    f"{late_memory - early_memory} kB, and the last minute's {len(late)} events are within "
    f"{np.abs(np.subtract(early, late)).max():.1e} s of where they were in the eleventh"
)
