"""Five takes of each gesture: to train on, or to adapt a model with."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import command, manifest, summary

import gestkit
from gestkit import datasets, frontends
from gestkit.datasets import examples
from gestkit.sources import open_source
from gestkit.types import Take

parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
parser.add_argument("data", type=Path, help="the five takes are drawn from here")
parser.add_argument("--test", type=Path, help="what to score on; by default, the rest of DATA")
parser.add_argument("--adapt", type=Path, help="a folder of models, SEED.gest, to adapt instead of training")
parser.add_argument("--events", action="store_true", help="score events in the uncut recordings")
parser.add_argument("--seeds", type=int, default=3)
arguments, options = parser.parse_known_args()


def cut(takes: list[Take]) -> list[Take]:
    """Recordings that repeat their gesture, as single takes."""
    fronts = frontends.fit([[open_source(take.clips[0].path, take.clips[0].hints)] for take in takes])
    return [example.take for example in examples.read(takes, fronts) if not example.pause]


takes, scores = datasets.load(arguments.data), []
takes = cut(takes) if arguments.events else takes
for seed in range(arguments.seeds):
    order = np.random.default_rng(seed).permutation(takes)
    few = [take for label in sorted({t.label for t in takes}) for take in [t for t in order if t.label == label][:5]]
    with TemporaryDirectory() as folder:
        model, data = Path(folder, "model.gest"), manifest(Path(folder, "few.csv"), {"train": few})
        rest = {"train": few, "test": [take for take in takes if take not in few]}
        test = arguments.test or manifest(Path(folder, "rest.csv"), rest)
        job = ("adapt", arguments.adapt / f"{seed}.gest") if arguments.adapt else ("train",)
        run = command(*job, data, "-o", model, "--seed", seed, *options)
        before = f", from {gestkit.evaluate(job[1], test).accuracy:.1%}" if arguments.adapt else ""
        if arguments.events:
            result = gestkit.evaluate_events(model, test)
            scores.append(result.f1)
            before = f", precision {result.precision:.3f}, recall {result.recall:.3f}"
        else:
            scores.append(gestkit.evaluate(model, test).accuracy)
    print(f"seed {seed}: {scores[-1]:.1%}{before}; {run}", flush=True)
print(summary(scores))
