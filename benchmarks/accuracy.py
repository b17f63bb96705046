"""Train on DATA/train and score on DATA/test, with time and peak memory. Other options go to gestkit train."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from common import command, summary

parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
parser.add_argument("data", type=Path)
parser.add_argument("--seeds", type=int, default=3)
parser.add_argument("--keep", type=Path, help="a folder to leave the models in, as SEED.gest")
arguments, options = parser.parse_known_args()

accuracies = []
with TemporaryDirectory() as folder:
    for seed in range(arguments.seeds):
        model = (arguments.keep or Path(folder)) / f"{seed}.gest"
        trained = command("train", arguments.data / "train", "-o", model, "--seed", seed, *options)
        scores = command("evaluate", model, arguments.data / "test").result
        accuracies.append(scores["accuracy"])
        print(f"seed {seed}: {trained}")
        for name, branch in trained.result["branches"].items():
            form = "8-bit" if branch["quantised"] else "float"
            print(f"  {name}, {form}, weight {branch['weight']:g}: validation {branch['validation']}")
        for name, score in scores["branches"].items():
            low, high = score["interval"]
            print(f"  {name}: test {score['accuracy']:.1%} of {score['n']} ({low:.1%} to {high:.1%})", flush=True)
print(summary(accuracies))
