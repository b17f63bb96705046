import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import radar_files as files
from hypothesis import given, settings
from hypothesis import strategies as st
from radar_files import Target

import gestkit
from gestkit import frontends
from gestkit.errors import RecordingError
from gestkit.frontends.radar import RadarFrontEnd
from gestkit.frontends.stft import doppler_bins
from gestkit.live import open_stream
from gestkit.sources import open_source
from gestkit.sources.pushed import Pushed
from gestkit.types import Chunk, Features, Hints, Radar

PERIOD = 0.077
FRONT = RadarFrontEnd(sample_rate=1000, antennas=3, iq=True, band=1000, segment=0.06)


class Hand(Target):
    """Goes 10 cm forwards or back, and returns, once every 2.5 s."""

    def paths(self, times, antennas, wavelength):
        phase = np.clip(times % 2.5 - 1, 0, 0.8) / 0.8
        return super().paths(0.1 * np.sin(np.pi * phase) ** 2, antennas, wavelength)


def features(path, front=FRONT):
    return front.extract(open_source(path, Hints()))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A model from long FMCW recordings at 13 frames a second, and another with two taps and then a pull."""
    root = tmp_path_factory.mktemp("fmcw")
    for label, speed in {"tap": 1, "pull": -1, "idle": 0}.items():
        files.bgt60(root / "data" / label / "long", [Hand(speed, 10, 0.3)], range(330 if speed else 130))
    model = gestkit.train(root / "data", root / "m.gest", epochs=25)
    parts = [files.bgt60(root / str(speed), [Hand(speed, 10, 0.33)], range(n)) for speed, n in [(0.9, 65), (-1.1, 33)]]
    frames = np.concatenate([np.load(part / "RadarIfxAvian_00/radar.npy") for part in parts])
    np.save(parts[0] / "RadarIfxAvian_00/radar.npy", frames)
    return model, parts[0], frames


def test_fmcw_is_cut_trained_on_and_watched(trained):
    model, path, _ = trained
    events = list(model.watch(path))
    assert [event.label for event in events] == ["tap", "tap", "pull"]
    np.testing.assert_allclose([(event.start + event.end) / 2 for event in events], [1.4, 3.9, 6.4], atol=0.1)
    assert model.predict(path.with_name("-1.1")).label == "pull"
    assert list(model.watch(f"replay:{path}?speed=1000")) == events


def test_the_documented_frame_loop_gives_the_same_events(trained, monkeypatch):
    model, path, frames = trained
    page = (Path(__file__).parents[1] / "docs/devices.md").read_text()
    (code,) = (block for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if "get_next_frame" in block)
    waiting, printed = ([frame.astype(np.float32) / 2048 - 1] for frame in frames), []
    device = type("Device", (), {"get_next_frame": waiting.__next__})
    monkeypatch.setattr(gestkit, "load", lambda name: model)
    with pytest.raises(StopIteration):
        exec(code, {"gestkit": gestkit, "device": device, "print": lambda *values: printed.append(values)})
    assert printed == [(event.label, pytest.approx(event.time)) for event in model.watch(path)]


@settings(max_examples=5)
@given(st.lists(st.integers(1, 97), max_size=5, unique=True))
def test_events_do_not_depend_on_how_bursts_are_grouped(trained, cuts):
    model, _, frames = trained
    stream = model.stream()
    events = [event for part in np.split(frames, sorted(cuts)) for event in stream.push(part)]
    assert [(event.label, round(event.time, 6)) for event in events] == [
        (event.label, round(event.time, 6)) for event in model.stream().push(frames)
    ]


def test_a_lost_frame_is_a_gap_and_the_usual_pause_is_not(trained):
    model, _, frames = trained
    stream, jitter = model.stream(), np.random.default_rng(0).uniform(0, 0.02, len(frames))
    numbered = [(index * PERIOD + jitter[index], frame) for index, frame in enumerate(frames) if index != 49]
    events = [event for time, frame in numbered for event in stream.push(frame, time=time)]
    assert (stream.gaps, [event.label for event in events]) == (1, ["tap", "pull"])


def test_a_wrong_burst_is_refused_with_the_right_shape(trained):
    model, _, frames = trained
    with pytest.raises(RecordingError, match=r"Push real bursts shaped \(3, 32, 128\)"):
        model.stream().push(frames[0].swapaxes(0, 1))


def test_acconeer_frames_are_pushed_as_its_sdk_gives_them(tmp_path):
    source = open_source(files.acconeer(tmp_path / "a.h5", Target()), Hints())
    pushed = Pushed(Hints(), False, source.signal, only_radar=True)
    for chunk in source.chunks():
        (again,) = pushed.source(chunk.data[:, 0].astype(complex), None).chunks()
        assert again.time == pytest.approx(chunk.time)
        np.testing.assert_array_equal(again.data, chunk.data)


def test_doppler_never_spans_a_pause(tmp_path):
    source = open_source(files.infineon(tmp_path / "a.txt", Target()), Hints())

    def scrambled():
        for index, chunk in enumerate(source.chunks()):
            yield Chunk(chunk.time, (chunk.data * 1j**index + index).astype(np.complex64))

    front = FRONT.changed({"antennas": 2})
    first, second = (front.extract(one) for one in (source, replace(source, chunks=scrambled)))
    np.testing.assert_allclose(first.motion, second.motion, rtol=1e-3)
    np.testing.assert_allclose(first.frames[..., 0], second.frames[..., 0], atol=0.1)


def test_frames_are_causal_and_keep_true_time_across_lost_ones(tmp_path):
    source = open_source(files.infineon(tmp_path / "a.txt", Target(), [0, 1, 2, 9, 10]), Hints())
    push, parts = FRONT.changed({"antennas": 2}).start(source.signal), []
    for chunk in source.chunks():
        parts.append(push(chunk))
        assert chunk.time < parts[-1].times[-1] < chunk.time + 0.128
    times = Features.join(parts).times
    (jump,) = np.flatnonzero(~np.isclose(np.diff(times), 0.01))
    assert times[jump : jump + 2] == pytest.approx([2 * 0.148 + 0.098, 9 * 0.148 + 0.03], abs=0.01)


def test_no_segment_spans_a_gap_in_plain_samples():
    push = FRONT.start(Radar(1000, 3, True))
    parts = [push(Chunk(time, np.full((100, 3), level, np.complex64))) for time, level in [(0, 1), (5, -1)]]
    assert parts[1].times[0] == pytest.approx(5.03)
    assert not Features.join(parts).motion.any()


def test_the_gate_comes_from_the_takes_and_shuts_out_someone_behind(tmp_path):
    hand, passer = Target(0.5, 0, 0.4), Target(-1.0, 0, 1.2)
    front = frontends.fit([[open_source(files.bgt60(tmp_path / "alone", [hand]), Hints())]])["radar"]
    assert 0.4 < front.farthest < 0.9
    both = files.bgt60(tmp_path / "both", [hand, passer])
    for farthest, expected in (front.farthest, False), (None, True):
        level = features(both, FRONT.changed({"farthest": farthest})).frames[5, :, 0]
        assert (level[doppler_bins(1000, 60) < -300].max() > level.max() - 30) == expected


def test_a_model_of_plain_samples_takes_bursts_and_warns_if_they_are_short(tmp_path, notes):
    features(files.infineon(tmp_path / "a.txt", Target()), FRONT.changed({"antennas": 2}))
    assert not notes.text
    features(files.acconeer(tmp_path / "a.h5", Target(), sweeps=12), FRONT.changed({"antennas": 1}))
    assert "spectra of 12 ms, and the model learnt from 60 ms" in notes.text
    with pytest.raises(RecordingError, match=r"b\.h5: has only 1 chirps or sweeps"):
        features(files.acconeer(tmp_path / "b.h5", Target(), sweeps=1), FRONT.changed({"antennas": 1}))


def test_channels_apply_to_devices_and_pushed_samples():
    plain, swapped = (next(open_stream("sim:?speed=100", Hints(channels=c)).chunks()).data for c in (None, "Q,I"))
    np.testing.assert_array_equal(swapped, 1j * plain.conj())
    (chunk,) = Pushed(Hints(rate=2000, channels="Q,I"), False).source(plain, None).chunks()
    np.testing.assert_array_equal(chunk.data, swapped)


def test_a_stream_takes_channels(bundled):
    samples = np.random.default_rng(0).normal(size=(1000, 4))
    plain, turned = bundled.stream(rate=2000), bundled.stream(rate=2000, channels="4,3,2,1")
    plain.push(samples)
    turned.push(samples[:, ::-1])
    np.testing.assert_array_equal(turned.features[0].frames, plain.features[0].frames)
