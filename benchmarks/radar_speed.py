"""radar-vit against the Keras peer, its TFLite model and a plain ONNX export: one prediction, and training."""

import argparse
import logging
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import race
from graphs import network_of, plain_onnx, windows

import gestkit
from gestkit import datasets, networks
from gestkit.datasets import examples
from gestkit.datasets.store import store
from gestkit.training import recipes
from gestkit.training.fit import fit
from gestkit.training.machine import quiet
from gestkit.training.run import Run
from gestkit.training.windows import Windows

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", type=Path, help="a model trained on DATA/train")
parser.add_argument("data", type=Path, help="spectrogram images, in train and test")
parser.add_argument("peer", nargs=2, help="the Python of an environment with tensorflow-cpu, and keras_radar_vit.py")
arguments = parser.parse_args()
logging.getLogger("gestkit").setLevel(logging.WARNING)

model = gestkit.load(arguments.model, threads=1)
recogniser = model.recognisers["radar"]
images, labels = windows(arguments.data / "test", recogniser.frontend)
graphs = {
    "gestkit": recogniser.head,
    "plain ONNX": plain_onnx(network_of(arguments.model, images[0].shape), images[0], 1),
}
for name, graph in graphs.items():
    answers = [model.labels[graph(image[None]).argmax()] for image in images]
    print(f"{name}: {np.mean(np.equal(answers, labels)):.1%} of {len(labels)} right")

lines = subprocess.run(arguments.peer, capture_output=True, text=True, check=True).stdout.splitlines()
peer = {name: float(value) for name, value in map(str.split, lines[-4:])}
times = race({name: lambda graph=graph, image=images[0][None]: graph(image) for name, graph in graphs.items()}, 10, 200)
for name, milliseconds in (times | {"TFLite": peer["tflite_ms"], "Keras predict": peer["predict_ms"]}).items():
    print(f"{name}, one thread: {milliseconds:.3f} ms, {milliseconds / times['gestkit']:.2f}x gestkit's time")

with TemporaryDirectory() as folder, quiet():
    takes = store(examples.read(datasets.load(arguments.data / "train"), model.frontends), Path(folder, "features"))
    for name in ("default", "paper"):
        recipe = recipes.choose(name, recogniser.frontend, len(takes), "cpu").changed({"epochs": 3})
        network = networks.build("radar-vit", images[0].shape, len(model.labels), {})
        start = time.perf_counter()
        fit(
            network,
            Windows(takes, "radar", recogniser.frontend, model.labels, recipe, 0),
            recipe,
            Path(folder, name),
            Run(Path(folder)),
        )
        speed, keras = 3 * len(takes) / (time.perf_counter() - start), peer["train_clips_per_s"]
        print(f"training, {name} recipe: {speed:.0f} clips/s, {speed / keras:.1f}x Keras's {keras:.0f}")
