"""Events on real radar: DATA/test, DATA/idle, and what fires when a gesture was left out of training."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from common import manifest

import gestkit
from gestkit import datasets
from gestkit.evaluation.matching import GRACE

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", type=Path, help="a model trained on DATA/train")
parser.add_argument("data", type=Path)
parser.add_argument("--leave-out", nargs="*", help="the gestures to train without, one at a time; by default each")
arguments = parser.parse_args()

model = gestkit.load(arguments.model)
scores = gestkit.evaluate_events(model, arguments.data / "test")
print({key: value for key, value in vars(scores).items() if key != "recordings"})
for path in sorted((arguments.data / "idle").iterdir()):
    print(f"idle/{path.name}: {len(list(model.watch(path)))} events", flush=True)

for label in model.labels if arguments.leave_out is None else arguments.leave_out:
    with TemporaryDirectory() as folder:
        others = [take for take in datasets.load(arguments.data / "train") if take.label != label]
        without = gestkit.train(manifest(Path(folder, "takes.csv"), {"train": others}), Path(folder, "model.gest"))
    clips = [take.clips[0] for take in datasets.load(arguments.data / "test") if take.label == label]
    events = {path: list(without.watch(path)) for path in {clip.path for clip in clips}}
    fired = sum(any(clip.start <= event.time <= clip.end + GRACE for event in events[clip.path]) for clip in clips)
    print(f"{label} left out: {fired} of its {len(clips)} repetitions fire ({fired / len(clips):.0%})", flush=True)
