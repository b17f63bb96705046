"""One model at work on many takes, in many threads, and on another device."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import numpy as np
import onnxruntime
import pytest

import gestkit
from gestkit import datasets, simulator
from gestkit.datasets import examples
from gestkit.errors import ModelError, RecordingError
from gestkit.frontends import extract_routed
from gestkit.frontends.camera import CameraFrontEnd
from gestkit.parallel import in_threads
from gestkit.runtime import devices
from gestkit.sources import open_source, video
from gestkit.types import Hints


@pytest.fixture
def hasty():
    """Threads take turns as often as they can."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def radar(seed):
    scenes = simulator.scenes(simulator.Person.draw(0, 70 + seed), np.random.default_rng(seed), simulator.GESTURES)
    return np.array_split(np.concatenate([scene.samples for scene in islice(scenes, 5)]), 40)


def depth(seed):
    rng = np.random.default_rng(seed)
    take = simulator.record_depth(simulator.perform("single-swipe", simulator.Person(), rng), rng)
    return [*take, *[take[-1]] * 20]


@pytest.mark.parametrize(("name", "chunks", "rate"), [("bundled", radar, 2000), ("depth_model", depth, 15)])
def test_threads_that_share_a_model_get_what_each_would_alone(request, hasty, name, chunks, rate):
    model, signals = request.getfixturevalue(name), list(map(chunks, range(4)))

    def use(signal):
        stream = model.stream(rate=rate, threshold=0)
        whole = np.concatenate(signal) if chunks is radar else np.stack(signal)
        return [event for chunk in signal for event in stream.push(chunk)], model.predict(whole, rate=rate)

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(use, signals))
    assert together == list(map(use, signals))
    assert any(events for events, _ in together)


def test_many_takes_come_in_order_with_an_error_in_its_place(depth_model, unseen):
    model, paths = gestkit.load(depth_model.path, threads=3), sorted(unseen.glob("*/*-01/depth.mkv"))
    answers = model.predict_many([*paths, unseen / "absent.mkv", *paths])
    assert list(islice(answers, len(paths))) == list(map(model.predict, paths))
    with pytest.raises(RecordingError, match=r"absent\.mkv: does not exist"):
        next(answers)
    with pytest.raises(RecordingError, match="was given one take"):
        model.predict_many(str(paths[0]))


def test_work_overlaps_but_stays_only_a_little_ahead():
    all_three, items = threading.Barrier(3, timeout=30), count()
    results = in_threads(lambda item: (item < 3 and all_three.wait(), item)[1], items, 3)
    assert list(islice(results, 5)) == [0, 1, 2, 3, 4]
    assert next(items) < 10


FRONTS = {
    name: CameraFrontEnd(modality=name, origin="depth", measured=True, source_width=64, size=(16, 16))
    for name in ("depth", "normals")
}


def test_a_video_is_decoded_once_for_all_branches(unseen, monkeypatch):
    take = datasets.load(unseen)[0]
    source = open_source(take.path / "depth.mkv", Hints())
    alone = {name: front.extract(source) for name, front in FRONTS.items()}
    readings, frames = [], video._frames
    monkeypatch.setattr(video, "_frames", lambda *arguments: readings.append(1) or frames(*arguments))
    (example,) = examples.read([take], FRONTS)
    assert len(readings) == 1
    for name in FRONTS:
        np.testing.assert_array_equal(example.features[name].frames, alone[name].frames)


def test_features_that_go_through_a_file_are_the_same(unseen, monkeypatch):
    source = open_source(unseen / "single-swipe/simulated-51-01/depth.mkv", Hints())
    held = extract_routed([source], FRONTS, dict.fromkeys(FRONTS, 0))
    monkeypatch.setattr("gestkit.frontends.spool.MAX_BYTES_IN_MEMORY", 2000)
    for name, mapped in extract_routed([source], FRONTS, dict.fromkeys(FRONTS, 0)).items():
        assert isinstance(mapped.frames, np.memmap)
        np.testing.assert_equal(vars(mapped), vars(held[name]))


@pytest.fixture
def gpu(monkeypatch):
    """Stands in for onnxruntime-gpu. Set `fault` for a machine whose CUDA does not start, loudly or in silence."""

    class Session(onnxruntime.InferenceSession):
        fault = None

        def __init__(self, model, options, providers, **others):
            names = [provider if isinstance(provider, str) else provider[0] for provider in providers]
            if devices.CUDA in names and self.fault == "loud":
                raise RuntimeError("CUDA failure 100: no CUDA-capable device is detected")
            super().__init__(model, options, providers=[devices.CPU], **others)
            self.get_providers = lambda: [devices.CPU] if self.fault else names

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [devices.CUDA, devices.CPU])
    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    return Session


@pytest.mark.parametrize(
    ("asked", "large", "used"),
    [("auto", 1, "cuda"), ("auto", 10**9, "cpu"), ("cuda", 10**9, "cuda"), ("cpu", 1, "cpu")],
)
def test_cuda_is_for_large_graphs_unless_it_is_asked_for(bundled, gpu, monkeypatch, asked, large, used):
    monkeypatch.setattr("gestkit.runtime.graph.LARGE", large)
    assert gestkit.load(bundled.path, device=asked).recognisers["radar"].head.device == used


@pytest.mark.parametrize("fault", ["loud", "silent"])
def test_cuda_that_does_not_start_is_a_warning_unless_it_was_asked_for(bundled, gpu, monkeypatch, notes, fault):
    monkeypatch.setattr("gestkit.runtime.graph.LARGE", 1)
    gpu.fault = fault
    assert gestkit.load(bundled.path).recognisers["radar"].head.device == "cpu"
    assert "runs on the CPU" in notes.text
    with pytest.raises(ModelError, match="cuda: ONNX Runtime could not start it"):
        gestkit.load(bundled.path, device="cuda")


@pytest.mark.parametrize(("device", "cause"), [("cuda", "Install onnxruntime-gpu"), ("gpu", "Choose from auto")])
def test_a_device_that_is_not_there_is_one_error(cli, bundled, monkeypatch, device, cause):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [devices.CPU])
    status, _, err = cli("predict", bundled.path, "take.wav", "--device", device)
    assert (status, len(err.splitlines())) == (1, 1)
    assert cause in err
