"""Train on DATA/train and score on DATA/test, with time and peak memory. Other options go to gestkit train."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import command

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
        print(f"seed {seed}: {trained.seconds:.0f} s, {trained.gigabytes:.2f} GB")
        for name, branch in trained.result["branches"].items():
            print(f"  {name}, {'8-bit' if branch['quantised'] else 'float'}: validation {branch['validation']}")
        for name, summary in scores["branches"].items():
            low, high = summary["interval"]
            print(f"  {name}: test {summary['accuracy']:.1%} of {summary['n']} ({low:.1%} to {high:.1%})", flush=True)
print(f"mean {np.mean(accuracies):.1%}, from {min(accuracies):.1%} to {max(accuracies):.1%}")
