"""Each radar reader at a usual size and at ten times that: CPU seconds to read it, and with the front end too.

python benchmarks/readers.py            # needs the dev extra, for the files' writers
python benchmarks/readers.py --memory   # watch's peak memory on a 2 GB DCA1000 capture, in the temporary folder
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from gestkit import frontends
from gestkit.demo import BUNDLED
from gestkit.sources import open_source
from gestkit.types import Hints

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import radar_files as files

TARGET = files.Target(speed=0.01)
SECONDS = 10
"""Of signal at the usual size."""


def samples(seconds: int) -> np.ndarray:
    return files.carrier(TARGET, np.arange(2000 * seconds) / 2000).astype(np.complex64)


def wav(folder: Path, seconds: int) -> Path:
    soundfile.write(folder / "a.wav", samples(seconds).view(np.float32), 2000)
    return folder / "a.wav"


def npy(folder: Path, seconds: int) -> Path:
    np.save(folder / "a.npy", samples(seconds))
    return folder / "a.npy"


def bgt60(folder: Path, seconds: int) -> Path:
    data = files.bgt60(folder, [TARGET], range(13)) / "RadarIfxAvian_00/radar.npy"
    np.save(data, np.tile(np.load(data), (seconds, 1, 1, 1)))
    return folder


def dca1000(folder: Path, seconds: int, receivers: int = 4, points: int = 64) -> Path:
    path = files.dca1000(folder / "a.bin", TARGET, 20, receivers=receivers, samples=points)
    second = path.read_bytes()
    with path.open("ab") as file:
        file.writelines(second for _ in range(seconds - 1))
    return path


WRITERS: dict[str, Callable[[Path, int], Path]] = {
    "WAV": wav,
    "NumPy": npy,
    "CSV": lambda folder, seconds: files.csv(folder / "a.csv", samples(seconds)),
    "MAT v7": lambda folder, seconds: files.mat(folder / "a.mat", {"x": samples(seconds)}),
    "MAT v7.3": lambda folder, seconds: files.mat(folder / "a.mat", {"x": samples(seconds)}, "7.3"),
    "SigMF": lambda folder, seconds: files.sigmf(folder / "a.sigmf-meta", samples(seconds)),
    "Infineon text": lambda folder, seconds: files.infineon(folder / "a.txt", TARGET, range(round(seconds / 0.148))),
    "BGT60": bgt60,
    "Acconeer": lambda folder, seconds: files.acconeer(folder / "a.h5", TARGET, range(50 * seconds)),
    "DCA1000": dca1000,
}


def cpu_seconds(call: Callable[[], object]) -> float:
    """The least of three runs."""
    times = []
    for _ in range(3):
        began = time.process_time()
        call()
        times.append(time.process_time() - began)
    return min(times)


def measure(write: Callable[[Path, int], Path], seconds: int) -> tuple[float, float]:
    with TemporaryDirectory() as folder:
        path, hints = write(Path(folder), seconds), Hints(rate=2000)
        front = frontends.fit([[open_source(path, hints)]])["radar"]
        reading = cpu_seconds(lambda: sum(1 for _ in open_source(path, hints).chunks()))
        return reading, cpu_seconds(lambda: front.extract(open_source(path, hints)))


def memory() -> None:
    """Two receivers, as the bundled model has."""
    with TemporaryDirectory() as folder:
        path = dca1000(Path(folder), 1526, receivers=2, points=256)
        with subprocess.Popen([sys.executable, "-m", "gestkit", "watch", BUNDLED, path]) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit("gestkit watch failed")
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        seconds = usage.ru_utime + usage.ru_stime
        print(f"watch on {path.stat().st_size / 1e9:.2f} GB: a peak of {megabytes:.0f} MB, {seconds:.0f} CPU seconds")


def main() -> None:
    print(f"| Format | Read {SECONDS} s | Read {10 * SECONDS} s | With the front end | Ten times that |")
    print("|---|---|---|---|---|")
    for name, write in WRITERS.items():
        times = np.transpose([measure(write, SECONDS), measure(write, 10 * SECONDS)]).ravel()
        print(f"| {name} | " + " | ".join(f"{1e3 * seconds:.1f} ms" for seconds in times) + " |", flush=True)


if __name__ == "__main__":
    memory() if "--memory" in sys.argv else main()
