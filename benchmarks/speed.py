"""Every feature's time and peak memory through each interface, and then the ratios to the peers."""

import argparse
import compileall
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import speed_features
import speed_goals
import speed_training
from common import isolated

import gestkit

PARTS = {
    "radar": speed_goals.radar,
    "depth": speed_goals.depth,
    "gestformer": speed_goals.gestformer,
    "colour": speed_goals.colour,
    "front-end": speed_goals.front_end,
    "start": speed_goals.start,
    "train-radar": speed_training.radar,
    "train-depth": speed_training.depth,
}
FEATURES = {
    "recordings": speed_features.recordings,
    "many": speed_features.many,
    "learning": speed_features.learning,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="with radar-stream, radar-maps, depth-hands and colour-phone")
    parser.add_argument("models", type=Path, help="with default models as {radar-stream,depth,colour}/0.gest")
    parser.add_argument(
        "--keras", nargs=2, metavar=("PYTHON", "keras_radar_vit.py"), help="with tensorflow-cpu, pillow"
    )
    parser.add_argument("--mediapipe", metavar="PYTHON", help="with mediapipe==0.10.21")
    parser.add_argument("--only", nargs="+", choices=[*FEATURES, *PARTS], default=[*FEATURES, *PARTS])
    settings = parser.parse_args()
    for option, parts in {"keras": {"radar", "train-radar"}, "mediapipe": {"colour"}}.items():
        if parts & set(settings.only) and not getattr(settings, option):
            parser.error(f"{' and '.join(sorted(parts))} need --{option}")
    compileall.compile_dir(Path(gestkit.__file__).parent, quiet=1)  # As an install does.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.pop("OMP_NUM_THREADS", None)

    began = time.perf_counter()
    with TemporaryDirectory() as folder:
        settings.folder = Path(folder)
        if chosen := [name for name in FEATURES if name in settings.only]:
            print("| Feature | Input | Python | Command line | Stream |\n|---|---|---|---|---|")
            for name in chosen:
                for row in FEATURES[name](settings):
                    print(f"| {' | '.join(row)} |", flush=True)
        if chosen := [name for name in PARTS if name in settings.only]:
            print("\n| Work | gestkit | Peer | Ratio | Goal | Met |\n|---|---|---|---|---|---|")
            for name in chosen:
                print(*isolated(PARTS[name], settings).result, sep="\n", flush=True)
    print(f"\n{os.cpu_count()} cores, {time.perf_counter() - began:.0f} s in all")


if __name__ == "__main__":
    main()
