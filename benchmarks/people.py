"""Leave each person of some data sets out in turn: train on the others, and score on that one."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from common import command, manifest

from gestkit import datasets

parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
parser.add_argument("data", type=Path, nargs="+")
parser.add_argument("--people", nargs="*", help="those to leave out; by default each")
arguments, options = parser.parse_known_args()

takes, right, total = [take for data in arguments.data for take in datasets.load(data)], 0.0, 0
for person in arguments.people or sorted({take.person for take in takes}):
    with TemporaryDirectory() as folder:
        splits = {"train": [t for t in takes if t.person != person], "test": [t for t in takes if t.person == person]}
        data, model = manifest(Path(folder, "takes.csv"), splits), Path(folder, "model.gest")
        run = command("train", data, "-o", model, *options)
        scores = command("evaluate", model, data).result
    right, total = right + scores["accuracy"] * scores["n"], total + scores["n"]
    branches = ", ".join(f"{name} {summary['accuracy']:.1%}" for name, summary in scores["branches"].items())
    print(f"{person}: {scores['accuracy']:.1%} of {scores['n']} ({branches}); {run}", flush=True)
print(f"{right / total:.1%} of {total}")
