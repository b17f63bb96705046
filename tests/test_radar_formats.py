import json
import os
import struct
import tarfile
from pathlib import Path

import cv2
import h5py
import numpy as np
import pytest
import radar_files as files
import scipy.io
import soundfile
from radar_files import LIGHT, Target
from scipy import signal

from gestkit import frontends, simulator
from gestkit.datasets.cutting import cut
from gestkit.errors import RecordingError
from gestkit.frontends.radar import RadarFrontEnd
from gestkit.frontends.stft import doppler_bins
from gestkit.sources import annotations, is_take, open_source
from gestkit.sources.radar import dca1000
from gestkit.types import Hints

SAMPLES = files.carrier(Target(), np.arange(600) / 2000)


def wave(target):
    return files.carrier(target, np.arange(600) / 2000)


def samples_of(path, **hints):
    return np.concatenate([chunk.data for chunk in open_source(path, Hints(**hints)).chunks()])


def collection(folder, samples):
    for antenna in 0, 1:
        files.sigmf(folder / f"rx.{antenna}.sigmf-meta", samples[:, [antenna]])
    streams = [{"name": "rx.0", "hash": ""}, ["rx.1", ""]]
    (path := folder / "take.sigmf-collection").write_text(json.dumps({"collection": {"core:streams": streams}}))
    return path


WRITERS = {
    "CSV": (24e9, lambda d, t: files.csv(d / "a.csv", wave(t))),
    "MAT 6": (24e9, lambda d, t: files.mat(d / "a.mat", {"x": wave(t).T, "Fs_Hz": 2000}, "6")),
    "MAT 7": (24e9, lambda d, t: files.mat(d / "a.mat", {"rec": {"note": "hi", "data": wave(t), "dt": 5e-4}})),
    "MAT 7.3": (24e9, lambda d, t: files.mat(d / "a.mat", {"x": wave(t), "t": np.arange(600) / 2000}, "7.3")),
    "SigMF": (24e9, lambda d, t: files.sigmf(d / "a.sigmf-meta", wave(t), datatype="ci16_be")),
    "SigMF archive": (24e9, lambda d, t: files.sigmf(d / "a.sigmf", wave(t), datatype="cu8")),
    "SigMF collection": (24e9, lambda d, t: collection(d, wave(t))),
    "IFRT": (24e9, lambda d, t: files.infineon(d / "a.raw.txt", t)),
    "IFRT in pairs": (24e9, lambda d, t: files.infineon(d / "a.raw", t, form=2)),
    "IFRT interleaved": (24e9, lambda d, t: files.infineon(d / "a.raw.txt", t, interleaved=1)),
    "IFRT FMCW": (24.125e9, lambda d, t: files.infineon(d / "a.raw.txt", t, fmcw=True)),
    "IFRB": (24e9, lambda d, t: files.infineon(d / "a.raw.bin", t, form=2, interleaved=1)),
    "BGT60": (60.5e9, lambda d, t: files.bgt60(d / "a", [t])),
    "BGT60, older": (60.5e9, lambda d, t: files.bgt60(d / "a", [t], names=("lower", "upper"))),
    "BGT60, falling": (60.5e9, lambda d, t: files.bgt60(d / "a", [t], band=(63e9, 58e9))),
    "DCA1000": (78.5e9, lambda d, t: files.dca1000(d / "a.bin", t)),
    "DCA1000, I first": (78.5e9, lambda d, t: files.dca1000(d / "a.bin", t, swap=0, bits=12)),
    "DCA1000, real": (78.5e9, lambda d, t: files.dca1000(d / "a.bin", t, real=True)),
    "DCA1000, four lanes": (78.5e9, lambda d, t: files.dca1000(d / "a.bin", t, lanes=4, receivers=2)),
    "DCA1000, taking turns": (78.5e9, lambda d, t: files.dca1000(d / "a.bin", t, transmitters=2)),
}


def measure(path, **hints):
    """The Doppler shift of the strongest echo, and its phase at each further antenna."""
    source = open_source(path, Hints(**hints))
    radar = source.signal
    front = RadarFrontEnd(
        sample_rate=radar.rate, antennas=radar.antennas, iq=radar.has_direction, band=1000, bins=250, segment=0.06
    )
    frame = front.extract(source).frames[5]
    peak = frame[:, 0].argmax()
    return doppler_bins(1000, 250)[peak], np.exp(1j * np.pi * frame[peak, radar.antennas :])


@pytest.mark.parametrize("target", [Target(0.8, 25), Target(-0.9, -40)], ids=["towards", "away"])
@pytest.mark.parametrize("name", WRITERS)
def test_a_known_target_comes_back_at_its_speed_sign_and_angle(tmp_path, name, target):
    hertz, write = WRITERS[name]
    if name == "IFRT FMCW":
        target = Target(3 * target.speed, target.degrees, 2.5)
    path = write(tmp_path, target)
    shift, phases = measure(path)
    assert shift * LIGHT / hertz / 2 == pytest.approx(target.speed, rel=0.04)
    expected = np.exp(1j * np.pi * np.sin(np.radians(target.degrees)) * np.arange(1, len(phases) + 1))
    assert len(phases) > 0
    np.testing.assert_allclose(phases, expected, atol=0.08)
    assert [child for child in tmp_path.iterdir() if is_take(child)] == [path]


@pytest.mark.parametrize("newer", [False, True])
@pytest.mark.parametrize("speed", [0.6, -0.8])
def test_acconeer_keeps_the_sensors_sign_unless_told_otherwise(tmp_path, speed, newer):
    path = files.acconeer(tmp_path / "a.h5", Target(speed, 0, 0.55), newer=newer)
    assert measure(path)[0] * LIGHT / 60.5e9 / 2 == pytest.approx(-speed, rel=0.04)
    assert measure(path, channels="Q,I")[0] * LIGHT / 60.5e9 / 2 == pytest.approx(speed, rel=0.04)


def test_one_recording_gives_the_same_events_in_every_format(tmp_path, bundled):
    rng = np.random.default_rng(3)
    echoes = [
        simulator.radar.hand_echo(simulator.perform(label, simulator.Person(), rng)) for label in bundled.labels[:3]
    ]
    clean = np.concatenate([np.pad(echo, [(3000, 3000), (0, 0)], "edge") for echo in echoes])
    samples = simulator.radar.impair(clean, rng).astype(np.complex64)
    for subtype in "PCM_16", "PCM_24", "FLOAT":
        soundfile.write(tmp_path / f"{subtype}.wav", samples.view(np.float32), 2000, subtype)
    louder = 1.7 * signal.resample_poly(samples - samples.mean(0), 24, 1) + (0.1 - 0.05j)
    soundfile.write(tmp_path / "48k.wav", np.ascontiguousarray(louder, np.complex64).view(np.float32), 48000, "PCM_24")
    np.save(tmp_path / "a.npy", samples)
    files.csv(tmp_path / "a.csv", samples)
    files.sigmf(tmp_path / "a.sigmf-meta", samples)
    for version in "7", "7.3":
        files.mat(tmp_path / f"v{version}.mat", {"iq": samples, "fs": 2000}, version)
    expected = bundled.stream(rate=2000).push(samples)
    paths = list(filter(is_take, tmp_path.iterdir()))
    assert (len(expected), len(paths)) == (3, 9)
    for path in paths:
        events = list(bundled.watch(path, rate=2000))
        assert [event.label for event in events] == [event.label for event in expected], path
        np.testing.assert_allclose([(e.start, e.end) for e in events], [(e.start, e.end) for e in expected], atol=0.031)


def test_channels_reorder_and_pick_in_any_format(tmp_path):
    columns = SAMPLES.astype(np.complex64).view(np.float32)
    soundfile.write(tmp_path / "a.wav", columns[:, [3, 2, 0]], 2000, "FLOAT")
    np.testing.assert_allclose(samples_of(tmp_path / "a.wav", channels="Q,I,_"), SAMPLES[:, 1:], atol=1e-6)
    np.testing.assert_allclose(samples_of(columns, rate=2000, channels="3,4"), SAMPLES[:, 1:], atol=1e-6)
    path = files.infineon(tmp_path / "a.txt", Target())
    np.testing.assert_array_equal(samples_of(path, channels="_,_,I,Q"), samples_of(path)[:, 1:])


@pytest.mark.parametrize("version", ["6", "7", "7.3"])
def test_variables_are_chosen_by_name(tmp_path, version):
    one, two = SAMPLES.T
    path = files.mat(tmp_path / "a.mat", {"Q": one.imag, "I": one.real, "other": two, "fs": 2000}, version)
    np.testing.assert_allclose(samples_of(path)[:, 0], one, atol=1e-6)
    np.testing.assert_allclose(samples_of(path, channels="other")[:, 0], two, atol=1e-6)
    np.testing.assert_allclose(samples_of(path, channels="Q,I")[:, 0], 1j * one.conj(), atol=1e-6)
    np.testing.assert_allclose(samples_of(path, channels="other:Q,I")[:, 0], 1j * two.conj(), atol=1e-6)
    with pytest.raises(RecordingError, match=r"several arrays that could be the samples: a \(.*--channels a"):
        samples_of(files.mat(path, {"a": one, "b": two}, version))


def test_i_q_and_the_rate_are_found_among_other_variables(tmp_path):
    i, q = np.random.default_rng(0).integers(-99, 99, (2, 50))
    source = open_source(files.mat(tmp_path / "a.mat", {"rate": 100, "Qdata": q, "Idata": i, "fs": 2000}), Hints())
    assert source.signal.rate == 2000
    np.testing.assert_array_equal(next(source.chunks()).data[:, 0], i + 1j * q)


def test_a_sound_file_that_was_cut_or_never_closed_says_so(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", np.zeros(5000), 2000, format="RF64")
    os.truncate(path, path.stat().st_size - 2000)
    with pytest.raises(RecordingError, match="truncated: 4000 of 5000 samples"):
        open_source(path, Hints())
    soundfile.write(path, np.zeros(0), 2000)
    path.write_bytes(path.read_bytes() + b"\1\2" * 5000)
    with pytest.raises(RecordingError, match=r"header counts no samples.*Recover them"):
        open_source(path, Hints())


def test_mat_files_from_matlab_itself_agree_with_scipy():
    from gestkit.sources.radar import mat

    paths = sorted((Path(scipy.io.__file__).parent / "matlab/tests/data").glob("test*_[67].[145]*.mat"))
    paths = [path for path in paths if path.name.startswith(("testdouble", "testcomplex", "testmatrix"))]
    assert len(paths) > 6
    for path in paths:
        [(name, variable)] = mat.variables_in(path).items()
        expected = np.ascontiguousarray(scipy.io.loadmat(path)[name].T, complex if "complex" in name else float)
        np.testing.assert_array_equal(next(variable.blocks()), expected.view(float))


def test_sigmf_from_its_own_library_is_read(tmp_path):
    import sigmf

    SAMPLES[:, 0].astype("<c8").tofile(tmp_path / "a.sigmf-data")
    fields = {"core:datatype": "cf32_le", "core:sample_rate": 2000}
    recording = sigmf.SigMFFile(data_file=tmp_path / "a.sigmf-data", global_info=fields)
    recording.add_capture(0)
    recording.add_annotation(100, 200, {"core:label": "tap"})
    recording.archive(str(tmp_path / "b.sigmf"))
    np.testing.assert_allclose(samples_of(tmp_path / "b.sigmf"), SAMPLES[:, :1], atol=1e-6)
    assert annotations(tmp_path / "b.sigmf") == [(0.05, 0.15, "tap")]


def test_sigmf_labels_and_chunks_share_a_clock_across_lost_samples(tmp_path):
    captures = [{"sample_start": 0, "global_index": 50}, {"sample_start": 300, "global_index": 2350}]
    notes = [{"sample_start": 400, "label": "wave"}, {"sample_start": 100, "sample_count": 200, "label": "tap"}]
    path = files.sigmf(tmp_path / "a.sigmf-meta", SAMPLES, captures=captures, annotations=[*notes, {"sample_start": 0}])
    assert [chunk.time for chunk in open_source(path, Hints()).chunks()] == [0, 1.15]
    assert annotations(path) == [(0.05, 0.15, "tap"), (1.2, 1.3, "wave")]
    assert annotations(tmp_path / "a.wav") == []


@pytest.mark.parametrize("name", ["../secret.bin", "secret.bin", "{folder}/a.bin"])
def test_sigmf_cannot_name_another_file(tmp_path, name):
    path = files.sigmf(tmp_path / "a.sigmf-meta", SAMPLES, dataset=name.format(folder=tmp_path))
    with pytest.raises(RecordingError, match="not a file of the same name beside it"):
        samples_of(path)


def test_a_link_in_a_sigmf_archive_is_not_followed(tmp_path):
    meta = files.sigmf(tmp_path / "a.sigmf-meta", SAMPLES)
    with tarfile.open(tmp_path / "b.sigmf", "w") as archive:
        archive.add(meta, meta.name)
        link = tarfile.TarInfo("a.sigmf-data")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "a.sigmf-data")
        archive.addfile(link)
    with pytest.raises(RecordingError, match=r"lacks a\.sigmf-data"):
        samples_of(tmp_path / "b.sigmf")


@pytest.mark.parametrize("way", ["link", "storage", "virtual"])
def test_hdf5_cannot_lead_to_another_file(tmp_path, way):
    other = str(files.mat(tmp_path / "other.mat", {"x": np.ones((1, 64))}, "7.3"))
    with h5py.File(tmp_path / "a.h5", "w") as file:
        if way == "link":
            file["x"] = h5py.ExternalLink(other, "x")
        elif way == "storage":
            file.create_dataset("x", (64,), "u1", external=[(other, 0, 64)])
        else:
            layout = h5py.VirtualLayout((64, 1), "f8")
            layout[:] = h5py.VirtualSource(other, "x", (64, 1))
            file.create_virtual_dataset("x", layout)
    with pytest.raises(RecordingError, match="keeps x in another file"):
        samples_of(tmp_path / "a.h5", rate=2000)


def test_a_capture_in_several_files_is_one_recording(tmp_path, monkeypatch):
    whole = files.dca1000(tmp_path / "adc_data.bin", Target())
    expected, content = samples_of(whole), whole.read_bytes()
    monkeypatch.setattr(dca1000, "FULL_PART", 100_001)
    (first := tmp_path / "adc_data_Raw_0.bin").write_bytes(content[:100_001])
    (second := tmp_path / "adc_data_Raw_1.bin").write_bytes(content[100_001:])
    np.testing.assert_array_equal(samples_of(first), expected)
    assert not is_take(second)


def test_a_capture_that_does_not_match_its_cfg_says_so(tmp_path, notes):
    path = files.dca1000(tmp_path / "a.bin", Target(0.8, 0, 0.3), swap=0)
    cfg = path.with_suffix(".cfg")
    cfg.write_text(cfg.read_text().replace("adcbufCfg -1 0 0", "ADCBUFCFG -1 0 1"))
    os.truncate(path, path.stat().st_size - 100)
    assert len(samples_of(path)) == 4 * 32
    assert "follow its 4 whole frames" in notes.text
    assert "Try --channels Q,I" in notes.text
    assert measure(path, channels="Q,I")[0] > 0
    cfg.write_text(cfg.read_text().replace("60.0", "60,0"))
    with pytest.raises(RecordingError, match=r"a\.cfg: line 7 does not give profileCfg its numbers"):
        samples_of(path)
    cfg.unlink()
    with pytest.raises(RecordingError, match=r"a\.bin: has no \.cfg"):
        samples_of(path)


def test_a_newer_framecfg_gives_its_period_one_place_later(tmp_path):
    cfg = (path := files.dca1000(tmp_path / "a.bin", Target())).with_suffix(".cfg")
    cfg.write_text(cfg.read_text().replace("frameCfg 0 0 32 0 50", "frameCfg 0 0 32 0 64 50"))
    assert open_source(path, Hints()).signal.bursts.period == 0.05


def test_infineons_frames_are_never_read_as_a_plain_table(tmp_path):
    path = files.infineon(tmp_path / "a.txt", Target())
    expected, text = samples_of(path), path.read_text()
    path.write_text(text.removeprefix("IFRT\n").replace("7120\n", "7120\n# A note\n"))
    np.testing.assert_array_equal(samples_of(path), expected)
    path.write_text(text.replace("IFRT", "IFAT"))
    assert not is_take(path)
    with pytest.raises(RecordingError, match="holds what Infineon's Radar GUI computed"):
        samples_of(path)


@pytest.mark.parametrize("sensor", ["RadarIfxAvian_00", "RadarIfxBGT60TR13C_00"])
def test_a_bgt60_recording_opens_by_any_of_its_paths_and_is_checked(tmp_path, sensor):
    folder = files.bgt60(tmp_path / "take", [Target()])
    data = (folder / "RadarIfxAvian_00").rename(folder / sensor) / "radar.npy"
    assert len({open_source(path, Hints()).signal for path in (folder, data.parent, data)}) == 1
    assert not is_take(tmp_path)
    np.save(data, np.load(data)[:, :2])
    with pytest.raises(RecordingError, match=r"shaped \(6, 2, 32, 128\), but config.json gives .*\(3, 32, 128\)"):
        samples_of(folder)


def test_tables_beside_frames_leave_them_a_take(tmp_path):
    for index in range(3):
        cv2.imwrite(str(tmp_path / f"{index}.png"), np.zeros((16, 16), np.uint16))
    files.csv(tmp_path / "joints.csv", SAMPLES)
    assert len(samples_of(tmp_path)) == 3


def test_what_is_past_a_limit_is_refused_on_opening(tmp_path):
    with h5py.File(tmp_path / "long.h5", "w") as file:
        file.create_dataset("x", (1 << 40,), "f4", chunks=(1024,))
    path = files.dca1000(tmp_path / "a.bin", Target())
    cfg = path.with_suffix(".cfg")
    cfg.write_text(cfg.read_text().replace("frameCfg 0 0 32 0 50", "frameCfg 0 0 32000 0 9000"))
    os.truncate(path, 1 << 26)
    (tmp_path / "large.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", 30000, 30000))
    np.save(tmp_path / "wide.npy", np.ones((100, 17), complex))
    for name, unit in {"long.h5": "seconds", "a.bin": "values", "large.png": "pixels", "wide.npy": "antennas"}.items():
        with pytest.raises(RecordingError, match=f"{name}: has [0-9,]+ {unit}.*, and the limit is"):
            open_source(tmp_path / name, Hints(rate=2000))


@pytest.mark.realdata
@pytest.mark.parametrize(
    ("name", "rate", "duration", "shape"),
    [
        ("acconeer-tap-in.h5", 1000, 138.609, (7865 * 16, 1, 6)),
        ("logo.sigmf-meta", 48000, 6, (288000, 1)),
        ("logo.sigmf-data", 48000, 6, (288000, 1)),
        ("mono-hand-wave.wav", 44100, 9.318, (410907, 1)),
        ("oscilloscope.txt", 500, 8.99, (4495, 1)),
        ("sense2gol.raw.txt", 2000, 29 * 0.147995 + 0.128, (30 * 256, 2, 1)),
        ("depth-frames", 30, 8 / 30, (8, 480, 640)),
        ("phone-rotated-variable-rate.mp4", 8.928, 3.663, (32, 1280, 720, 3)),
    ],
)
def test_real_files_open_with_their_rate_duration_and_size(realdata, name, rate, duration, shape, notes):
    source = open_source(realdata / "files" / name, Hints())
    chunks = list(source.chunks())
    assert source.signal.rate == pytest.approx(rate, abs=1e-3)
    assert chunks[-1].time + len(chunks[-1].data) / rate == pytest.approx(duration, abs=1e-3)
    assert np.concatenate([chunk.data for chunk in chunks]).shape == shape
    assert not notes.text


@pytest.mark.realdata
def test_the_acconeer_file_agrees_with_its_wav_copy(realdata):
    paths = realdata / "files/acconeer-tap-in.h5", realdata / "radar-stream/train/tap-in/2022-07-25-1.wav"
    sources = [open_source(path, Hints()) for path in paths]
    takes, signs = [], []
    for source in sources:
        front = frontends.fit([[source]])["radar"]
        found = cut(recording := front.extract(source))
        takes.append(np.array(found.takes))
        halves = (np.array_split(10 ** (recording.between(*take).frames[..., 0] / 10), 2) for take in found.takes)
        signs.append(np.median([[np.sign(h.sum(0) @ doppler_bins(1, front.bins)) for h in pair] for pair in halves], 0))
    np.testing.assert_array_equal(signs, [[-1, 1], [-1, 1]])
    assert len(takes[0]) == len(takes[1]) == 53
    # The copy leaves out the pauses between frames.
    starts = [chunk.time for chunk in sources[0].chunks()]
    middles = np.interp(takes[0].mean(1), starts, 0.016 * np.arange(len(starts)))
    assert ((takes[1][:, 0] < middles) & (middles < takes[1][:, 1])).all()
