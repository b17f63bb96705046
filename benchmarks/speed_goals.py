"""Recognition against its peers. The two take turns, so that a busy moment slows both."""

import pickle
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count, cycle
from pathlib import Path
from typing import Any

import numpy as np
import speed_inputs
from common import command, duration, race

import gestkit
from gestkit.frontends.camera import CameraFrontEnd
from gestkit.frontends.radar import RadarFrontEnd
from gestkit.sources import open_source
from gestkit.sources.writers import write_radar
from gestkit.types import Chunk, Features, Hints, Radar, Video


def row(work: str, ours: float, peer: str, theirs: float, goal: float, *, also_met: bool = True) -> str:
    """Times are in seconds."""
    verdict = "yes" if theirs / ours >= goal and also_met else "no"
    return f"| {work} | {duration(ours)} | {peer}, {duration(theirs)} | {theirs / ours:.3g} | {goal:g} | {verdict} |"


@contextmanager
def peer(python: str, *arguments: object) -> Iterator[Callable[..., Any]]:
    """A function of speed_peers.py, which runs in an environment of its own."""
    script = Path(__file__).with_name("speed_peers.py")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([python, script, *map(str, arguments)], **pipes) as process:

        def ask(*request: object) -> Any:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)

        yield ask


def radar(settings: Namespace) -> list[str]:
    model, samples = gestkit.load(settings.models / "radar-stream/0.gest"), speed_inputs.radar(settings.data, 2)
    window = model.frontends["radar"].window(model.features(samples, rate=1000)["radar"])[None]
    calls = {
        "Radar, 2 s of I/Q to a label, one thread": partial(model.predict, samples, rate=1000),
        "Of that, the network alone": partial(model.recognisers["radar"].head, window),
    }
    with peer(settings.keras[0], "tflite", settings.keras[1]) as tflite:
        theirs, *ours = np.median([(tflite(200), *race(calls, 1, 200).values()) for _ in range(9)], axis=0)
    return [row(work, ms / 1e3, "`radar-vit` in TFLite", theirs, 2) for work, ms in zip(calls, ours, strict=True)]


def depth(settings: Namespace) -> list[str]:
    import timm
    import torch

    model = gestkit.load(settings.models / "depth/0.gest")
    clips = list(map(speed_inputs.decoded, speed_inputs.tests(settings.data, "depth-hands", 20)))
    resnet, frames = timm.create_model("resnet18", in_chans=1, num_classes=0).eval(), torch.rand(40, 1, 224, 224)
    calls = {"ours": lambda: [model.predict(clip, rate=rate) for clip, rate in clips], "peer": lambda: resnet(frames)}
    with torch.inference_mode():
        times = race(calls, 3)
    ours = times["ours"] / 1e3 / len(clips)
    return [row("Depth, a decoded clip to a label, one thread", ours, "ResNet-18, every core", times["peer"] / 1e3, 50)]


def gestformer(settings: Namespace) -> list[str]:
    """The weights are random, which costs the same. Ours includes the front end, and is in 8 bits."""
    import torch

    from gestkit import networks
    from gestkit.runtime.recogniser import Recogniser
    from gestkit.training.export import export, quantise
    from gestkit.training.machine import quiet

    path = speed_inputs.tests(settings.data, "depth-hands", 1)[0]
    sizes = {"frames": 40, "size": (224, 224), "max_rate": 30}
    frontend = CameraFrontEnd(modality="depth", origin="depth", measured=True, source_width=192, **sizes)
    window, labels = frontend.window(frontend.extract(open_source(path, Hints()))), list("abcdefghijklmn")
    network = networks.build("gestformer", window.shape, len(labels), {}).eval()
    with quiet():
        recogniser = Recogniser(frontend, labels, False, quantise(export(network, [window]), [window]))
    push, frames, clock = (
        frontend.start(Video(30, 192, 144, "depth", True)),
        cycle(speed_inputs.decoded(path)[0]),
        count(),
    )
    recent, encoded = list[Features](), {}

    def decide_on_40_frames() -> None:
        for _ in range(40):
            recent[:] = *recent[-39:], push(Chunk(next(clock) / 30, next(frames)[None]))
            recogniser.vote(Features.join(recent), labels, encoded)

    with torch.inference_mode():
        times = race({"ours": decide_on_40_frames, "peer": lambda: network(torch.from_numpy(window)[None])}, 3)
    work = "`gestformer` live at 224 px, for each frame"
    return [row(work, times["ours"] / 1e3 / 40, "All 40 frames in PyTorch", times["peer"] / 1e3, 50)]


def colour(settings: Namespace) -> list[str]:
    """Test videos end to end, so a hand is nearly always in view. MediaPipe is also given the least work: one hand."""
    model = gestkit.load(settings.models / "colour/0.gest")
    hands, paths = model.frontends["landmarks"].hands, speed_inputs.tests(settings.data, "colour-phone", 6)
    videos = [speed_inputs.decoded(path)[0] for path in paths]
    cameras = {
        "640 x 480 at 30 a second": (30, [speed_inputs.webcam(video, 640, 480) for video in videos]),
        "160 px at 15 a second": (15, [list(video) for video in videos if video.shape[1:] == videos[0].shape[1:]]),
    }
    rows = []
    with peer(settings.mediapipe, "mediapipe") as mediapipe:
        for name, (rate, takes) in cameras.items():
            model.predict(paths[0])
            stream, ours, theirs = model.stream(rate=rate), 0.0, dict.fromkeys([hands, 1], 0.0)
            for frames in takes:
                for most in theirs:
                    theirs[most] += mediapipe(most, np.shape(frames), np.stack(frames).tobytes())
                start = time.process_time()
                for frame in frames:
                    stream.push(frame)
                ours += time.process_time() - start
            work = f"Colour live with {_hands(hands)}, CPU for each second of {name}"
            rows += (
                row(work, ours / stream.time, f"MediaPipe with {_hands(most)}", seconds / stream.time, 2)
                for most, seconds in theirs.items()
            )
    return rows


def _hands(count: int) -> str:
    return "one hand" if count == 1 else "two hands"


def front_end(settings: Namespace) -> list[str]:
    """Two antennas' spectrograms of 60 bins over 1 kHz every 10 ms, and their angle. Neither checks its input."""
    from scipy import signal

    frontend = RadarFrontEnd(sample_rate=1000, antennas=2, iq=True, band=1000, segment=0.06)

    def ours(samples: np.ndarray, rate: int) -> None:
        frontend.start(Radar(rate, 2, True))(Chunk(0, samples))

    def scipy(samples: np.ndarray, rate: int) -> None:
        slow = signal.resample_poly(samples.T, 1000, rate, axis=1)
        spectra = signal.spectrogram(slow, 1000, "hann", 60, 50, return_onesided=False, mode="complex")[2]
        spectra = np.fft.fftshift(spectra, axes=1)
        np.stack([*10 * np.log10(np.abs(spectra) ** 2), np.angle(spectra[0] * spectra[1].conj()) / np.pi], axis=-1)

    rows = []
    for seconds, rate, rounds in (2, 1000, 100), (300, 1000, 3), (2, 48_000, 20), (30, 48_000, 3):
        samples = np.random.default_rng(0).standard_normal((seconds * rate, 4), np.float32).view(np.complex64)
        times = race({call.__name__: partial(call, samples, rate) for call in (ours, scipy)}, rounds)
        work = f"Radar front end, {seconds} s at {rate // 1000} kHz"
        rows.append(row(work, times["ours"] / 1e3, "`scipy.signal`", times["scipy"] / 1e3, 2))
    return rows


def start(settings: Namespace) -> list[str]:
    write_radar(path := settings.folder / "one.wav", [speed_inputs.radar(settings.data, 2)], 1000)
    predict = partial(command, "predict", settings.models / "radar-stream/0.gest", path)
    imports = partial(subprocess.run, [sys.executable, "-c", "import numpy, onnxruntime"], check=True)
    times, megabytes = race({"ours": predict, "peer": imports}, 9), 1000 * predict().gigabytes
    work = f"`gestkit predict` on one radar file, in {megabytes:.0f} MB of the 150 allowed"
    name = "Importing NumPy and ONNX Runtime"
    return [row(work, times["ours"] / 1e3, name, times["peer"] / 1e3, 0.5, also_met=megabytes <= 150)]
