"""The peers, each run by the Python of its own environment. Requests and answers in seconds are pickled over pipes."""

import contextlib
import os
import pickle
import runpy
import sys
import time
from collections.abc import Callable

import numpy as np


def tflite(script: str) -> Callable[[int], float]:
    """The median of so many predictions."""
    import tensorflow as tf

    paper = runpy.run_path(script)
    model = tf.lite.TFLiteConverter.from_keras_model(paper["build"](14)).convert()
    lite = tf.lite.Interpreter(model_content=model, num_threads=1)
    lite.allocate_tensors()
    lite.set_tensor(lite.get_input_details()[0]["index"], np.random.default_rng(0).random((1, 180, 60, 3), np.float32))
    return lambda runs: paper["median_seconds"](lite.invoke, runs)


def keras(script: str) -> Callable[[int], float]:
    """Training's time for a clip, over so many batches."""
    paper, rng = runpy.run_path(script), np.random.default_rng(0)
    model = paper["build"](8)

    def measure(batches: int) -> float:
        images, labels = rng.random((64 * batches, 180, 60, 3), np.float32), rng.integers(8, size=64 * batches)
        return paper["median_seconds"](lambda: model.fit(images, labels, 64, verbose=0), 1) / len(images)

    return measure


def mediapipe() -> Callable[[int, tuple[int, ...], bytes], float]:
    """CPU time for the next frames of the stream that looks for at most so many hands."""
    import mediapipe

    trackers = {most: mediapipe.solutions.hands.Hands(max_num_hands=most) for most in (1, 2)}
    for hands in trackers.values():
        hands.process(np.zeros((64, 64, 3), np.uint8))

    def measure(most: int, shape: tuple[int, ...], pixels: bytes) -> float:
        start = time.process_time()
        for frame in np.frombuffer(pixels, np.uint8).reshape(shape):
            trackers[most].process(frame)
        return time.process_time() - start

    return measure


if __name__ == "__main__":
    # The libraries print to both outputs. An error is still told.
    answers, sys.stderr = os.fdopen(os.dup(1), "wb", 0), os.fdopen(os.dup(2), "w")
    for output in 1, 2:
        os.dup2(os.open(os.devnull, os.O_WRONLY), output)
    with contextlib.redirect_stderr(sys.__stderr__), contextlib.suppress(EOFError):
        measure = {"tflite": tflite, "keras": keras, "mediapipe": mediapipe}[sys.argv[1]](*sys.argv[2:])
        while True:
            pickle.dump(measure(*pickle.load(sys.stdin.buffer)), answers)
