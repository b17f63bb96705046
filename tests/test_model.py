import json
import shutil
import subprocess
import sys
import zipfile
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

import gestkit
from gestkit import simulator
from gestkit.card import FORMAT
from gestkit.errors import ModelError, RecordingError
from gestkit.files import atomic


@pytest.fixture(scope="module")
def take(unseen):
    return unseen / "single-swipe/simulated-51-01"


@pytest.fixture(scope="module")
def fused(radar_model, depth_model):
    return gestkit.fuse([radar_model, depth_model.path], radar_model.path.with_name("fused.gest"))


def rewritten(model, path, change):
    with zipfile.ZipFile(model.path) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return path


def watched(model):
    """The events while a new person makes the model's first two gestures, in the order of their names."""
    scenes = simulator.scenes(simulator.Person.draw(0, 70), np.random.default_rng(0), model.labels[:2])
    return sorted(e.label for e in model.stream().push(np.concatenate([s.samples for s in islice(scenes, 5)])))


def test_a_path_an_array_another_gain_and_another_rate_agree(radar_model, take):
    expected = radar_model.predict(take / "radar.wav")
    samples = soundfile.read(take / "radar.wav")[0].view(complex)
    assert expected.label == "single-swipe"
    assert list(expected.scores) == radar_model.labels
    assert sum(expected.scores.values()) == pytest.approx(1)
    fast = signal.resample_poly(samples - samples.mean(0), 24, 1)
    for prediction in radar_model.predict(samples * 1e3 + 7), radar_model.predict(fast, rate=48000):
        assert prediction.scores == pytest.approx(expected.scores, abs=0.02)


def test_fusion_is_the_mean_and_says_what_is_missing(fused, radar_model, depth_model, take):
    radar, depth = radar_model.predict(take), depth_model.predict(take)
    both = fused.predict(take)
    assert both.scores == pytest.approx(
        {label: (radar.scores[label] + depth.scores[label]) / 2 for label in fused.labels}
    )
    assert fused.predict({"radar": take / "radar.wav", "depth": take / "depth.mkv"}) == both
    alone = fused.predict(take / "depth.mkv")
    assert (both.missing, alone.missing, alone.scores) == ([], ["radar"], depth.scores)


def test_evaluate_gives_each_branch_and_their_fusion(fused, depth_model, unseen):
    branches = gestkit.evaluate(fused, unseen).branches
    assert list(branches) == ["radar", "depth", "radar+depth"]
    assert branches["depth"].accuracy == gestkit.evaluate(depth_model, unseen).accuracy >= 0.7


def test_models_with_different_gestures_do_not_fuse(radar_model, bundled, tmp_path):
    with pytest.raises(ModelError, match="does not know the same gestures"):
        gestkit.fuse([radar_model, bundled], tmp_path / "out.gest")


def test_the_wrong_sensor_is_named(radar_model, depth_model, take):
    colour = np.random.default_rng(0).integers(0, 256, (9, 48, 64, 3), np.uint8)
    with pytest.raises(RecordingError, match="is colour video, but the model takes depth video"):
        depth_model.predict(colour)
    with pytest.raises(RecordingError, match=r"depth\.mkv: is depth video.*takes an I/Q radar signal from 2 antennas"):
        radar_model.predict(take / "depth.mkv")


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_a_damaged_model_is_refused_or_unharmed(bundled, take, tmp_path_factory, where, cut):
    data = bytearray(bundled.path.read_bytes())
    data[position := int(where * len(data))] ^= 0x55
    (path := tmp_path_factory.getbasetemp() / "damaged.gest").write_bytes(data[:position] if cut else data)
    try:
        outcome = gestkit.load(path).predict(take)
    except ModelError as error:
        outcome = error.cause.partition(" (")[0]
    assert outcome in ("is damaged or is not a gestkit model", bundled.predict(take))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": FORMAT + 1, "novelty": 1}, "newer gestkit.*Upgrade"),
        ({"labels": ["a", "b"]}, "damaged"),
        ({"lables": []}, "damaged"),
    ],
)
def test_a_newer_or_altered_card_is_refused(bundled, tmp_path, change, cause):
    path = rewritten(
        bundled, tmp_path / "m.gest", lambda n, d: json.dumps(json.loads(d) | change) if n == "card.json" else d
    )
    with pytest.raises(ModelError, match=cause):
        gestkit.load(path)


def test_a_model_file_holds_no_pickle_and_no_local_path(fused):
    with zipfile.ZipFile(fused.path) as archive:
        assert {Path(name).suffix for name in archive.namelist()} == {".json", ".onnx", ".safetensors"}
    assert str(Path(gestkit.__file__).parent).encode() not in fused.path.read_bytes()


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_stored_model_of_each_format_recognises_and_watches_with_every_branch(take, number):
    model = gestkit.load(Path(__file__).with_name("models") / f"format-{number}.gest")
    assert model.card.format == number
    for name in model.frontends:
        assert model.predict(next(take.glob(f"{name}.*"))).label == "single-swipe"
    assert watched(model) == model.labels[:2]


def test_models_of_two_formats_fuse(format_1, bundled, take, tmp_path):
    fused = gestkit.fuse([format_1, bundled], tmp_path / "m.gest")
    old, new = format_1.predict(take).scores, bundled.predict(take).scores
    assert (bundled.card.format, fused.card.format) == (FORMAT, FORMAT)
    assert fused.predict(take).scores == pytest.approx({label: (old[label] + new[label]) / 2 for label in old})
    assert watched(fused) == fused.labels[:2]


def test_a_failed_write_leaves_the_old_file(bundled, tmp_path):
    path = Path(shutil.copy(bundled.path, tmp_path))

    def interrupted():
        with atomic(path) as file:
            file.write(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == bundled.path.read_bytes()


def test_radar_recognition_loads_no_heavy_library_and_turns_telemetry_off(bundled, take, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    program = (
        "import gestkit, os, sys; gestkit.load(sys.argv[1]).predict(sys.argv[2]);"
        "print(os.environ['ORT_DISABLE_TELEMETRY'], *{'torch', 'scipy', 'cv2', 'onnx'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", program, bundled.path, take / "radar.wav"], text=True) == "1\n"
    )
