"""`gestkit inspect`, on recordings with faults of known size, and on healthy ones."""

import json
import shutil
import tracemalloc

import cv2
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from typer import Typer
from typer.testing import CliRunner

import gestkit
from gestkit.cli import inspect as command
from gestkit.errors import GestkitError
from gestkit.inspection.picture import picture, spectrogram
from gestkit.inspection.radar import RadarCheck
from gestkit.inspection.video import VideoCheck
from gestkit.runtime.detector import Detector
from gestkit.sources import open_source
from gestkit.types import Bursts, Chunk, Hints, Radar, Source, Video

RATE = 2000


def noise(seconds=6, rate=RATE, seed=0):
    return np.random.default_rng(seed).normal(0, 0.002, (round(seconds * rate), 2)).view(complex)[:, 0]


def waving(seconds=6, rate=RATE, seed=0):
    """A hand that comes and goes at up to 250 Hz in every other second, before a wall."""
    times = np.arange(round(seconds * rate)) / rate
    moving = (times % 2 > 1) * np.sin(np.pi * times) ** 2
    return 0.3 * np.exp(250j * moving) * (0.2 + moving) + 0.1 + noise(seconds, rate, seed)


def wav(path, samples, rate=RATE, subtype="PCM_16"):
    path.parent.mkdir(parents=True, exist_ok=True)
    table = np.ascontiguousarray(samples.reshape(len(samples), -1))
    soundfile.write(path, table.view(float).clip(-1, 1), rate, subtype)
    return path


def problems(path, **options):
    return {problem["kind"]: problem["cause"] for problem in gestkit.inspect(path, **options)["problems"]}


def checked(signal, chunks):
    check = (RadarCheck if isinstance(signal, Radar) else VideoCheck)(signal)
    for chunk in chunks:
        check.push(chunk)
    return {problem.kind: problem.cause for problem in check.problems()}


def run(*arguments):
    (app := Typer()).command()(command.inspect)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def skewed(samples, gain, degrees):
    angle = np.radians(degrees)
    return samples.real + 1j * 10 ** (-gain / 20) * (samples.imag * np.cos(angle) + samples.real * np.sin(angle))


def humming(samples, frequency, level, rate=RATE):
    return samples + level * (1 + 1j) * np.sin(2 * np.pi * frequency * np.arange(len(samples)) / rate)


@pytest.mark.parametrize(("rate", "subtype"), [(1000, "PCM_U8"), (2000, "FLOAT"), (48000, "PCM_24")])
def test_a_healthy_radar_has_its_facts_and_no_problems(tmp_path, rate, subtype):
    facts = gestkit.inspect(wav(tmp_path / "a.wav", waving(rate=rate), rate, subtype))
    expected = {"kind": "radar", "rate": rate, "antennas": 1, "iq": True, "samples": 6 * rate, "problems": []}
    assert facts.items() >= expected.items()
    assert facts["duration"] == pytest.approx(6)
    assert json.loads(json.dumps(facts)) == facts


@pytest.mark.parametrize(
    ("samples", "kind", "words"),
    [
        (4 * waving(), "clipping", "of I1"),
        (waving().real + 0j, "dead", "second is blank"),
        (waving().real + 0.5j, "dead", "Q1"),
        (np.column_stack([waving(), noise() / 10]), "dead", "I2, Q2"),
        (np.full(4000, 0.2j), "dead", "silent"),
        (humming(waving(), 50, 0.05), "hum", "50 Hz"),
        (humming(waving(), 59.9, 0.05).real, "hum", "60 Hz"),
        (waving() * (np.abs(np.arange(6 * RATE) - 3100) >= 100), "gaps", "0.10 s at 1.50 s"),
        (noise() + 0.3, "still", "no motion"),
        (noise(1).real, "still", "no motion"),
        (np.rint(noise(60) * 200 + 0.3) / 32768 + 0.1j, "still", "no motion"),
    ],
)
def test_each_radar_fault_is_named_and_no_other(tmp_path, samples, kind, words):
    found = problems(wav(tmp_path / "a.wav", samples))
    assert list(found) == [kind]
    assert words in found[kind]


def test_the_clipped_share_is_the_true_one(tmp_path):
    share = np.mean(np.abs(4 * waving().real) >= 1)
    assert (
        f"{share:.2%} of channel 1" in problems(wav(tmp_path / "a.wav", 4 * waving().real, subtype="FLOAT"))["clipping"]
    )


@pytest.mark.parametrize(("gain", "degrees"), [(6, 0), (-3, 0), (0, 25), (4, -20)])
def test_imbalance_is_measured(tmp_path, gain, degrees):
    (cause,) = problems(wav(tmp_path / "a.wav", skewed(waving(), gain, degrees))).values()
    words = cause.split()
    assert float(words[words.index("dB") - 1]) == pytest.approx(gain, abs=0.5)
    assert float(words[words.index("degrees") - 1]) == pytest.approx(abs(degrees), abs=3)


def test_faults_too_slight_to_matter_are_not_reported(tmp_path):
    assert problems(wav(tmp_path / "a.wav", humming(skewed(waving(), 1, 5), 50, 0.001))) == {}


@given(st.lists(st.integers(1, 11999), max_size=6, unique=True))
def test_findings_do_not_depend_on_the_chunks(cuts):
    samples = humming(skewed(4 * waving(), 5, 0), 60, 0.2)
    samples[5000:5200] = 0
    samples = samples.view(float).clip(-1, 1).view(complex).astype(np.complex64)[:, None]
    signal, starts = Radar(RATE, 1, True), [0, *sorted(cuts)]
    chunks = [Chunk(start / RATE, part) for start, part in zip(starts, np.split(samples, starts[1:]), strict=True)]
    whole = checked(signal, [Chunk(0, samples)])
    assert set(whole) == {"clipping", "gaps", "hum", "imbalance"}
    assert checked(signal, chunks) == whole


def chirps(frames, doppler):
    """Real FMCW bursts of a target in range bin 5. Its beat's phase falls as it approaches."""
    signal = Radar(RATE, 1, False, Bursts(length=32, period=0.05, points=32, resolution=0.03))
    phase = 5 * np.arange(32) / 32 - doppler * np.arange(32)[:, None, None] / RATE
    rng = np.random.default_rng(0)
    bursts = (np.cos(2 * np.pi * phase) + rng.normal(0, 0.01, phase.shape) for _ in frames)
    return signal, [Chunk(0.05 * index, np.float32(burst)) for index, burst in zip(frames, bursts, strict=True)]


def test_the_pause_between_bursts_is_no_gap_but_a_lost_one_is():
    assert checked(*chirps(range(40), 300)) == {}
    assert list(checked(*chirps(range(40), 0))) == ["still"]
    assert "0.18 s at 0.97 s" in checked(*chirps([*range(20), *range(23, 40)], 300))["gaps"]


def test_memory_does_not_grow_with_the_recording():
    block = waving(10).astype(np.complex64)[:, None]

    def peak(blocks):
        source = Source("", Radar(RATE, 1, True), lambda: (Chunk(10 * index, block) for index in range(blocks)))
        tracemalloc.start()
        checked(source.signal, source.chunks()), picture(source)
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest

    assert peak(30) < 1.2 * peak(3)


def passing(count=60, near=200, far=90, dtype=np.uint8):
    """A square that crosses the picture."""
    frames = np.full((count, 48, 64), far, dtype)
    for index, frame in enumerate(frames):
        frame[16:32, 3 * index % 48 :][:, :16] = near
    return frames


@pytest.mark.parametrize(
    ("name", "frames", "expected"),
    [
        ("color", passing()[..., None].repeat(3, 3), {}),
        ("depth", passing(near=500, far=0, dtype=np.uint16), {}),
        ("ir", passing(near=20, far=3), {"dark": "the picture is dark"}),
        ("ir", passing(near=100, far=255), {"clipping": "the picture is clipping to white"}),
        ("depth", np.zeros((9, 48, 64), np.uint16), {"empty": "the depth has no readings"}),
        ("ir", np.random.default_rng(0).integers(90, 98, (30, 48, 64), np.uint8), {"still": "nothing moves"}),
        ("ir", passing()[np.r_[:15, [15] * 16, 33:60]], {"frozen": "the picture freezes for 0.50 s at 0.50 s"}),
        ("ir", passing()[np.r_[:15, [15] * 46]], {"frozen": "the picture freezes for 1.50 s at 0.50 s"}),
        ("ir", passing()[np.r_[[0] * 40, :20]], {}),
    ],
)
def test_video_faults(tmp_path, name, frames, expected):
    np.save(tmp_path / f"{name}.npy", frames)
    assert problems(tmp_path / f"{name}.npy") == expected


def test_dropped_frames_are_timed():
    chunks = [Chunk(index / 30, frame[None]) for index, frame in enumerate(passing()) if not 30 <= index < 36]
    assert checked(Video(30, 64, 48, "ir"), chunks) == {"gaps": "frames were dropped for 0.20 s at 1.00 s"}


@pytest.mark.parametrize(("rate", "doppler"), [(1000, 200), (1000, -120), (96000, 300), (None, 300), (None, -400)])
def test_a_spectrogram_shows_a_target_at_its_time_and_doppler(rate, doppler):
    if rate:
        times = np.arange(4 * rate) / rate
        samples = np.exp(2j * np.pi * doppler * times - ((times - 2.5) / 0.1) ** 2) + noise(4, rate)
        source = open_source(samples, Hints(rate=rate))
    else:
        signal, chunks = chirps(range(80), 0)
        chunks[50] = chirps([50], doppler)[1][0]
        source = Source("", signal, lambda: iter(chunks))
    image, (start, end, low, high) = spectrogram(source, 2, 3.5, size=(150, 200))
    y, x = np.argwhere(image.sum(2, dtype=int) == image.sum(2, dtype=int).max()).mean(0)
    assert np.interp(x, [0, 149], [start, end]) == pytest.approx(2.5, abs=0.04)
    assert np.interp(y, [0, 199], [high, low]) == pytest.approx(doppler, abs=12)


def test_a_contact_sheet_shows_the_stretch_in_order():
    frames = np.arange(240, dtype=np.uint8)[:, None, None].repeat(40, 1).repeat(40, 2)
    sheet = picture(open_source(frames, Hints(rate=10)), 10, 17.1, size=(160, 80))
    assert sheet[20::40, 20::40, 0].ravel().tolist() == pytest.approx(np.linspace(100, 170, 8), abs=2)


@given(st.sampled_from(range(5)), st.floats(0, 3), st.floats(0, 3), st.integers(1, 99), st.integers(1, 99))
def test_any_stretch_of_anything_is_a_picture_of_the_size_asked_for(kind, start, length, width, height):
    array = [waving(2), noise(0.01).real, passing(9, dtype=np.uint16), np.zeros((9, 20, 20)), np.eye(20)][kind]
    image = picture(
        open_source(array, Hints(rate=RATE if kind < 2 else 5)), start, start + length, size=(width, height)
    )
    assert (image.shape, image.dtype) == ((height, width, 3), np.uint8)


def test_the_command_plots_each_stream_and_gives_each_remedy(tmp_path):
    wav(tmp_path / "take/radar.wav", 4 * waving())
    np.save(tmp_path / "take/depth.npy", passing(dtype=np.uint16))
    text = run(tmp_path / "take", "--plot", tmp_path / "new/plot.PNG")
    assert "  problem: samples are clipping" in text
    assert "Lower the gain" in text
    assert "  No problems found." in text
    assert cv2.imread(str(tmp_path / "new/plot.PNG")).shape == (960, 1200, 3)


def test_a_plot_never_replaces_a_recording_and_options_that_do_not_apply_are_refused(tmp_path, bundled):
    cv2.imwrite(str(image := tmp_path / "a.png"), np.eye(20, dtype=np.uint8))
    before = image.read_bytes()
    for path, options, cause in [
        (image, {"plot": image}, "would change the recording"),
        (image, {"plot": tmp_path / "b.wav"}, "not the name of a PNG"),
        (image, {"speed": True}, "not a model"),
        (bundled.path, {"plot": image}, "not one recording"),
    ]:
        with pytest.raises(GestkitError, match=cause):
            gestkit.inspect(path, **options)
    assert image.read_bytes() == before


def test_a_table_of_samples_is_a_recording_and_takes_its_rate_and_channels(tmp_path):
    samples = waving()
    np.savetxt(tmp_path / "a.csv", np.column_stack([samples.real, noise().real, samples.imag]), delimiter=",")
    facts = gestkit.inspect(tmp_path / "a.csv", rate=RATE, channels="I,_,Q")
    assert (facts["kind"], facts["duration"], facts["iq"], facts["problems"]) == ("radar", 6, True, [])


def test_an_audit_finds_everything_at_once(tmp_path):
    for number in range(5):
        wav(tmp_path / f"{number}.wav", waving(seed=number))
    soundfile.write(tmp_path / "copy.flac", *soundfile.read(tmp_path / "0.wav", dtype="int16"))
    wav(tmp_path / "two.wav", np.column_stack([waving(), waving()]))
    wav(tmp_path / "quiet.wav", noise())
    wav(tmp_path / "rest.wav", noise(seed=1))
    (tmp_path / "empty.wav").touch()
    (tmp_path / "cut.wav").write_bytes((tmp_path / "1.wav").read_bytes()[:999])
    rows = [
        "path,label,person,split,start,end",
        "0.wav,tap,ann,train",
        "copy.flac,wave,bo,test",
        "1.wav,tap,ann,train,0,2",
        "1.wav,tap,cy,test,1.5,3",
        "2.wav,tap,ann,train,0,2",
        "2.wav,tap,cy,test,2,4",
        "3.wav,Tap,Ann,validation",
        "4.wav,tap.,ann,train,7,8",
        *(f"{name}.wav,wave,ann,train" for name in ("two", "quiet", "empty", "cut", "gone")),
        "rest.wav,idle,ann,train",
    ]
    (tmp_path / "takes.csv").write_text("\n".join(rows) + "\n")
    found = json.loads(run(tmp_path / "takes.csv", "--json").replace(f"{tmp_path}/", ""))
    assert (found["takes"], found["people"]) == (14, {"ann": 11, "bo": 1, "cy": 2})
    assert found["labels_by_person"]["ann"] == {"tap": 4, "tap.": 1, "wave": 5, "idle": 1}
    assert [take["path"].split()[0] for take in found["unreadable"]] == ["4.wav", "empty.wav", "cut.wav", "gone.wav"]
    assert found["duplicates"] == [{"takes": ["0.wav", "copy.flac"], "labels": ["tap", "wave"]}]
    assert [tuple(leak.values()) for leak in found["leaks"]] == [
        ("content", "0.wav and copy.flac", ["test", "train"]),
        ("overlap", "1.wav from 0.00 to 2.00 s and 1.wav from 1.50 to 3.00 s", ["test", "train"]),
        ("person", "ann", ["train", "validation"]),
    ]
    assert [(fault["path"], fault["kind"]) for fault in found["faults"]] == [("quiet.wav", "still")]
    kinds = {problem["kind"] for problem in found["problems"]}
    assert kinds == {"unreadable", "mixed", "duplicates", "conflict", "leak", "spelling", "still"}
    assert run(tmp_path / "takes.csv").count("\nunreadable: ") == 4
    assert gestkit.inspect(tmp_path / "takes.csv", partial=True, quick=True)["takes"] == 13


def test_simulated_people_raise_no_alarm(unseen):
    found = gestkit.inspect(unseen)
    assert (found["takes"], found["problems"]) == (18, [])


def test_speed_is_measured_through_the_whole_pipeline(bundled, monkeypatch):
    monkeypatch.setattr("gestkit.inspection.speed.BUDGET", 0.1)
    motions = []
    monkeypatch.setattr(Detector, "_classify", lambda *a, real=Detector._classify: motions.append(a) or real(*a))
    (speed,) = gestkit.inspect(bundled.path, speed=True)["speed"].values()
    assert min(speed["network_ms"], speed["prediction_ms"]) > 0
    assert 0 < speed["watch_core_share"] < 1
    assert len(motions) >= 3, "the stream classifies each of the made-up gestures"
    assert "% of a core" in run(bundled.path, "--speed")


def test_a_model_is_known_under_any_name(bundled, tmp_path):
    assert gestkit.inspect(shutil.copy(bundled.path, tmp_path / "model.zip"))["labels"] == bundled.labels


@pytest.mark.realdata
def test_real_files_have_only_the_faults_that_they_really_have(realdata):
    paths = [*(realdata / "files").iterdir(), *realdata.glob("radar-stream/**/*.wav")]
    found = {path.name: list(faults) for path in paths if (faults := problems(path))}
    # Much of the one's first antenna sits at the converter's limits, and the other has no frame for 0.8 s and for 1 s.
    assert found == {"sense2gol.raw.txt": ["clipping"], "phone-rotated-variable-rate.mp4": ["gaps"]}
    assert gestkit.inspect(realdata / "colour-phone")["problems"] == []
