"""The recorder, checked through the data set that it leaves."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np
import pytest
import soundfile

from gestkit import datasets
from gestkit.errors import GestkitError
from gestkit.recording import record
from gestkit.sources import open_source
from gestkit.types import Bursts, Chunk, Hints, Radar, Source, Video

QUICK = {"person": "Ann", "takes": 1, "seconds": 0.5, "idle_seconds": 0, "countdown": 0}


def radar(shape=lambda n: n * (1 - 1j), lost=(), stop=None):
    """1000 samples a second, by default each its own number, in chunks of 30 but for those that start at `lost`."""

    def chunks():
        for start in range(0, stop, 30) if stop else count(0, 30):
            if start not in lost:
                yield Chunk(start / 1000, shape(np.arange(start, start + 30)).astype(np.complex64)[:, None])

    return Source("board", Radar(1000.0, 1, iq=True), chunks)


def quick(out, source=None, labels=("tap",), **options):
    return record(source or radar(), out, labels, **QUICK | options)


def listed(out):
    return [(take.path.relative_to(out).as_posix(), take.label, take.person) for take in datasets.load(out)]


def content(path):
    source = open_source(path, Hints())
    return source.signal, np.concatenate([chunk.data for chunk in source.chunks()])


def test_takes_follow_their_countdowns_in_rounds_and_idle_comes_last(tmp_path, capsys):
    quick(tmp_path, labels=["tap", "Idle", "swipe", "TAP"], takes=2, countdown=2, idle_seconds=1.25)
    paths = ["TAP/take-001.wav", "swipe/take-001.wav", "TAP/take-002.wav", "swipe/take-002.wav", "idle/take-001.wav"]
    assert listed(tmp_path) == [(path, path.split("/")[0], "Ann") for path in paths]
    for index, path in enumerate(paths):
        signal, samples = content(tmp_path / path)
        start = 2000 + 2500 * index
        assert signal == Radar(1000, 1, iq=True)
        assert np.array_equal(samples[:, 0], np.arange(start, start + (1250 if index == 4 else 500)) * (1 - 1j))
    out, err = capsys.readouterr()
    assert out == ""
    assert "[2/5] Get ready for swipe (make it once)\n  2\n  1\n  NOW: swipe" in err


@pytest.mark.parametrize("lost", [1200, 1470])
def test_a_take_with_a_gap_is_recorded_again(tmp_path, lost):
    (take,) = quick(tmp_path, radar(lost=[300, lost]), countdown=1)
    values = content(take.path)[1][:, 0].real
    assert values[0] > 2200
    assert np.array_equal(values, values[0] + np.arange(500))
    assert [path.name for path in tmp_path.rglob("*.wav")] == ["take-001.wav"]


def test_a_gap_just_after_the_prompt_is_a_gap_in_the_take(tmp_path):
    (take,) = quick(tmp_path, radar(lost=range(3000, 6000, 30)), countdown=3)
    assert content(take.path)[1][0, 0].real > 9000


@pytest.mark.parametrize(
    ("source", "message"),
    [(radar(stop=900), "ended after 1 of 2 takes"), (radar(lost=range(600, 10**5, 90)), "lost data in 5 takes")],
)
def test_a_source_that_fails_keeps_the_takes_before_it(tmp_path, source, message):
    with pytest.raises(GestkitError, match=message):
        quick(tmp_path, source, takes=2)
    assert listed(tmp_path) == [("tap/take-001.wav", "tap", "Ann")]


@pytest.mark.parametrize(
    ("shape", "problem"),
    [
        (lambda n: 0.1 * np.exp(0.37j * n) + 0.5, None),
        (lambda n: np.round(np.exp(0.37j * n)) / 4096, None),
        (lambda n: np.sin(0.37 * n).clip(-1, 0.8) + 1j * np.cos(0.37 * n), "clipping"),
        (lambda n: np.sin(0.37 * n) + 0.2j, "silent"),
    ],
)
def test_clipping_and_silence_are_warned_of(tmp_path, capsys, shape, problem):
    (take,) = quick(tmp_path, radar(shape))
    warnings = [word for word in ("clipping", "silent") if word in (take.problem or "")]
    assert warnings == [problem] * bool(problem)
    assert (str(take.problem) in capsys.readouterr().err) == bool(problem)
    samples = shape(np.arange(500))
    assert take.level == pytest.approx(10 * np.log10(samples.var() / 2), abs=0.3)


@pytest.mark.parametrize(
    ("pixels", "pixel", "error"),
    [
        ("color", np.uint8([150, 20, 60]), 6),
        ("depth", np.uint16(40_000), 0),
        ("ir", np.uint16(900), 0),
        ("gray", np.uint8(50), 0),
    ],
)
def test_video_keeps_its_pixels_and_true_time_when_the_camera_slows(tmp_path, pixels, pixel, error):
    def chunks():
        for tick in count():
            if tick < 10 or tick % 3 == 0:
                yield Chunk(tick / 20, np.full((1, 48, 64, *pixel.shape), pixel + 3 * tick, pixel.dtype))

    (take,) = quick(
        tmp_path / "é:1", Source("camera", Video(20.0, 64, 48, pixels, pixel.dtype != np.uint8), chunks), seconds=1.1
    )
    signal, frames = content(take.path)
    assert (signal.rate, signal.pixels, frames.dtype) == (20, pixels, pixel.dtype)
    ticks = [*range(10), 9, 12, 12, 12, 15, 15, 15, 18, 18, 18, 21, 21]
    assert frames[:, 9, 9].astype(int) == pytest.approx(np.array([pixel + 3 * tick for tick in ticks]), abs=error)


def test_numbers_go_on_past_every_file_and_every_row(tmp_path):
    quick(tmp_path, takes=2)
    (tmp_path / "tap/take-002.wav").unlink()
    assert quick(tmp_path)[0].path.name == "take-003.wav"
    (tmp_path / "tap/take-007.wav").write_text("mine")
    assert quick(tmp_path)[0].path.name == "take-008.wav"


def test_recorders_at_once_lose_nothing(tmp_path):
    def session(number):
        quick(tmp_path, radar(lambda n: n + 1j * number), person=str(number), takes=5)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(session, [1, 2, 3]))
    takes = datasets.load(tmp_path)
    assert len({take.path for take in takes}) == 15
    assert all(soundfile.read(take.path)[0][0, 1] == int(take.person) for take in takes)


KILLED = """
import os, sys, numpy as np
from gestkit.recording import record
from gestkit.types import Chunk, Radar, Source
def chunks():
    yield Chunk(0, np.exp(1j * np.arange(1200, dtype="f4"))[:, None])
    os._exit(9)
source = Source("board", Radar(1000, 1, True), chunks)
record(source, sys.argv[1], ["tap"], person="Ann", seconds=0.5, countdown=0)
"""


def test_a_kill_loses_only_the_take_in_progress(tmp_path, capsys):
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path], capture_output=True).returncode == 9
    assert [len(content(take.path)[1]) for take in datasets.load(tmp_path)] == [500, 500]
    assert capsys.readouterr().err == ""
    assert quick(tmp_path)[0].path.name == "take-003.wav"


@pytest.mark.parametrize(
    ("old", "encoding", "person", "new", "new_encoding"),
    [
        ("Label;Notes;Path\r\ntap;café;old.wav", "cp1252", "Zoë", "{};person\r\n{}\r\ntap;;{};Zoë\r\n", "cp1252"),
        ("Label;Notes;Path\r\ntap;café;old.wav", "cp1252", "李", "{};person\r\n{}\r\ntap;;{};李\r\n", "utf-8-sig"),
        ("path\tperson\tlabel\nold.wav\tBo\ttap\n", "utf-16", "李", "{}\n{}\n{}\t李\ttap\n", "utf-16"),
        ('path,label,person\nold.wav, tap,"A, B"\n', "utf-8-sig", "C, D", '{}\n{}\n{},tap,"C, D"\n', "utf-8-sig"),
    ],
)
def test_a_manifest_keeps_its_columns_separator_and_encoding(tmp_path, old, encoding, person, new, new_encoding):
    (tmp_path / "old.wav").touch()
    (tmp_path / "Manifest.csv").write_bytes(old.encode(encoding))
    quick(tmp_path, person=person)
    expected = new.format(*old.splitlines(), "tap/take-001.wav")
    assert (tmp_path / "Manifest.csv").read_bytes() == expected.encode(new_encoding)
    assert listed(tmp_path)[1] == ("tap/take-001.wav", "tap", person)


def test_a_new_manifest_lists_the_takes_that_were_there(tmp_path):
    for name in "wave/a.wav", "test/tap/b.wav", "train/long.wav":
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    (tmp_path / "train/manifest.csv").write_text("path,label,person,start,end,rate\nlong.wav,tap,Bo,1.5,2.25,500\n")
    before = datasets.load(tmp_path)
    quick(tmp_path)
    assert len(before) == 3
    assert datasets.load(tmp_path)[:-1] == before


@pytest.mark.parametrize(("name", "text"), [("manifest.csv", "file,class\n"), ("tap", ""), ("=1+1/a.wav", "")])
def test_a_folder_that_cannot_be_added_to_is_refused_before_any_prompt(tmp_path, capsys, name, text):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(text)
    with pytest.raises(GestkitError, match=name[:3]):
        quick(tmp_path)
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    "options",
    [
        *({"labels": [label]} for label in ["../up", "a/b", "a\\b", "..", ".a", "C:", "nul", "a\nb", "manifest.csv"]),
        *({"labels": [label]} for label in ["", "=1", "-1", "# a", "a" * 300]),
        *({"person": person} for person in ["", " =1", "+1", "@a", "a;=1", "\uff1d1", "a\tb"]),
        *({"labels": labels} for labels in ["tap", []]),
        *({"seconds": seconds} for seconds in [0, np.nan, np.inf]),
        {"takes": 0},
        {"idle_seconds": -1},
    ],
)
def test_unsafe_names_and_bad_numbers_are_refused_before_anything_is_written(tmp_path, options):
    with pytest.raises(GestkitError):
        quick(tmp_path / "data", **options)
    assert not any(tmp_path.iterdir())


def test_a_radar_that_works_in_bursts_is_refused_before_anything_is_written(tmp_path):
    signal = Radar(1000.0, 1, iq=True, bursts=Bursts(length=16, period=0.05, points=8))
    chunks = [Chunk(0.05 * index, np.ones((16, 1, 8), np.complex64)) for index in range(20)]
    with pytest.raises(GestkitError, match="works in bursts"):
        quick(tmp_path / "data", Source("board", signal, lambda: iter(chunks)))
    assert not any(tmp_path.iterdir())


def test_the_command_records_the_chosen_channels_of_the_simulator(tmp_path, cli):
    options = ["--gestures", "a, b", "--person", "Ann", "--takes", "1", "--idle-seconds", "1", "--channels", "3,4"]
    takes = json.loads(cli("record", "sim:?speed=1000", tmp_path, *options, "--json")[1])["takes"]
    assert [(take["label"], take["problem"]) for take in takes] == [("a", None), ("b", None), ("idle", None)]
    assert content(tmp_path / "b/take-001.wav")[1].shape == (5000, 1)
