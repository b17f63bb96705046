"""Peak memory of one epoch over 2,000 and over 20,000 made-up spectrogram images."""

import argparse
import logging
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np


def peak() -> float:
    """In megabytes."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def measure(takes: int, model: str | None) -> tuple[float, float]:
    """The peak until the epoch's end, and until the model is written."""
    import gestkit

    logging.getLogger("gestkit").disabled = True
    rng, during = np.random.default_rng(0), []
    with TemporaryDirectory() as folder:
        for take in range(takes):
            image = rng.integers(0, 60, (64, 64, 3), np.uint8)
            image[8 * (take % 8) :][:8] += 150
            (label := Path(folder, "data", f"row-{take % 8}")).mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(label / f"{take}.png"), image)
        gestkit.train(
            Path(folder, "data"),
            Path(folder, "model.gest"),
            model=model,
            epochs=1,
            settings={"finish": 0},
            on_step=lambda step: during.append(peak()),
        )
    return during[-1], peak()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--takes", type=int, nargs=2, default=[2000, 20_000])
    arguments, peaks = parser.parse_args(), []
    for takes in arguments.takes:
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            peaks.append(fresh.submit(measure, takes, arguments.model).result())
        print(f"{takes:,} takes: {peaks[-1][0]:.0f} MB to the epoch's end, {peaks[-1][1]:.0f} MB in all", flush=True)
    growth = np.divide(*peaks[::-1]) - 1
    print(f"growth: {growth[0]:+.1%} and {growth[1]:+.1%}")
    sys.exit(int(growth.max() > 0.2))
