"""Events on video: each person's takes, shuffled and spliced into one stream with pauses of 1.5 to 2.5 s."""

import argparse
from pathlib import Path

import numpy as np

import gestkit
from gestkit import datasets
from gestkit.evaluation.events import Gesture, Watched, score
from gestkit.sources import open_source

RATE = 15

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", type=Path)
parser.add_argument("data", type=Path, help="a data set that names its people")
parser.add_argument("--people", nargs="*", help="by default, all")
arguments = parser.parse_args()
model, takes = gestkit.load(arguments.model), datasets.load(arguments.data)

for pause in ("the hand is held still, and then jumps to the next take", "the scene is empty"):
    rng, watched = np.random.default_rng(0), []
    for person in arguments.people or sorted({take.person for take in takes}):
        stream, gestures, events, now = model.stream(rate=RATE), [], [], 0.0
        for take in rng.permutation([take for take in takes if take.person == person]):
            chunks = list(open_source(take.clips[0].path, take.clips[0].hints).chunks())
            if not gestures:
                events += stream.push(np.repeat(chunks[0].data * ("held" in pause), RATE, axis=0))
                now = 1.0
            for chunk in chunks:
                events += stream.push(chunk.data, time=now + chunk.time)
            gestures.append(Gesture(take.label, now, now + chunks[-1].time))
            events += stream.push(
                np.repeat(chunks[-1].data * ("held" in pause), round(RATE * rng.uniform(1.5, 2.5)), axis=0)
            )
            now = stream.time
        watched.append(Watched(gestures, events, stream.time))
    print(f"spliced, {pause}: {score(watched)}", flush=True)
