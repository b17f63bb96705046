"""The studio's server, checked through its addresses and through the data set that it leaves."""

import json
import shutil
import socket
import struct
import time
from base64 import b64decode
from contextlib import contextmanager
from itertools import islice

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

import gestkit
from gestkit import datasets, simulator
from gestkit.demo import BUNDLED
from gestkit.runtime.monitor import Monitor
from gestkit.sources import open_source
from gestkit.sources.writers import write_radar, write_video
from gestkit.studio import app, serve
from gestkit.studio.pictures import Scope
from gestkit.types import Chunk, Hints, Radar, Source

HOST = "127.0.0.1:8765"
RADAR = Radar(2000.0, 2, iq=True)


def tone(path, hertz=100):
    path.parent.mkdir(parents=True, exist_ok=True)
    samples = np.exp(2j * np.pi * hertz * np.arange(2000) / 2000).astype(np.complex64)
    write_radar(path, [np.column_stack([samples, samples])], 2000)
    return path


def fill(folder):
    for hertz, name in enumerate(["tap/take-001.wav", "tap/take-002.wav", "wave/take-001.wav", "wave/ann.wav"], 100):
        tone(folder / name, hertz)
    return folder


@contextmanager
def opened(folder, **training):
    with TestClient(app.create_app(folder, training), base_url=f"http://{HOST}") as client:
        yield client


@pytest.fixture
def folder(tmp_path):
    return fill(tmp_path / "data")


@pytest.fixture
def client(folder):
    with opened(folder) as client:
        yield client


def contents(folder):
    """What the command line would train on."""
    return sorted((take.label, take.path.read_bytes()) for take in datasets.load(folder))


def edit(client, verb, *paths, start=0, **more):
    return client.post(f"/api/{verb}", json={"takes": [{"path": path, "start": start} for path in paths], **more})


def show(client, verb, path):
    return client.get(f"/api/{verb}", params={"q": json.dumps({"path": path})})


def upload(client, name, content, label="tap"):
    return client.post("/api/upload", params={"name": name, "label": label, "person": "Ann"}, content=content)


@contextmanager
def connected(client, sensor, **more):
    with client.websocket_connect(f"ws://{HOST}/live") as channel:
        channel.send_json({"sensor": sensor, **more})
        yield channel


def until(channel, *kinds):
    """The next message of one of `kinds`. Ticks keep coming, so the count bounds the wait."""
    for _ in range(1000):
        if (message := channel.receive_json())["type"] in kinds:
            return message
        assert message["type"] not in ("problem", "ended"), message
    pytest.fail(f"no {kinds} came")


def record(channel, *prompts, countdown=0):
    channel.send_json({"type": "record", "prompts": prompts, "person": "Ann", "countdown": countdown})


def training(client, is_reached):
    deadline = time.monotonic() + 300
    while not is_reached(progress := client.get("/api/training").json()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return progress


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example:8765"},
        {"Host": "127.0.0.1.rebound.example"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:9999"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "navigate"},
    ],
)
def test_other_sites_are_refused(client, folder, headers):
    before = contents(folder)
    assert client.get("/api/library", headers=headers).status_code == 403
    assert client.post("/api/delete", json={"takes": [{"path": "wave/ann.wav"}]}, headers=headers).status_code == 403
    with pytest.raises(WebSocketDisconnect), client.websocket_connect(f"ws://{HOST}/live", headers=headers):
        pass
    assert contents(folder) == before


def test_a_link_opens_the_page_under_a_strict_policy(client):
    page = client.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"})
    assert "gestkit studio" in page.text
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert "unsafe" not in page.headers["Content-Security-Policy"]


def test_a_port_in_use_is_one_error(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(gestkit.GestkitError, match="--port"):
        serve(tmp_path, port=taken.getsockname()[1])


def test_nothing_outside_the_folder_is_read_or_changed(client, folder):
    outside = tone(folder.parent / "outside" / "secret.wav")
    (folder / "tap" / "link.wav").symlink_to(outside)
    (folder / "linked").symlink_to(outside.parent)
    for path in "../outside/secret.wav", str(outside), "tap/link.wav", "linked/secret.wav", "tap/\0.wav":
        answers = [show(client, "thumbnail", path), show(client, "playback", path), edit(client, "delete", path)]
        assert [answer.status_code for answer in [*answers, edit(client, "relabel", path, label="wave")]] == [400] * 4
        with connected(client, f"replay:{path}") as channel:
            assert "outside" in channel.receive_json()["text"]
    for label in "linked", "../outside", ".studio":
        assert upload(client, "a.wav", outside.read_bytes(), label).status_code == 400
        assert edit(client, "relabel", "wave/ann.wav", label=label).status_code == 400
    assert "outside" in client.post("/api/train").json()["error"]
    assert len(client.get("/api/library").json()["takes"]) == 4
    assert list(outside.parent.iterdir()) == [outside]


@pytest.mark.parametrize("name", ["manifest.csv", ".studio"])
def test_the_studios_own_files_may_not_be_links_out(client, folder, name):
    outside = folder.parent / "outside"
    outside.mkdir()
    (outside / "manifest.csv").write_text(text := "path,label\nwave/ann.wav,wave\n")
    (folder / name).symlink_to(outside / name if name == "manifest.csv" else outside)
    assert "outside" in edit(client, "delete", "wave/ann.wav").json()["error"]
    assert [path.read_text() for path in outside.iterdir()] == [text]


@pytest.mark.parametrize("sensor", ["-", "stdin:", "tap/take-001.wav", "realsense:?file=a.bag", "sim:?spead=2"])
def test_a_source_that_cannot_be_opened_says_why(client, sensor):
    with connected(client, sensor) as channel:
        message = channel.receive_json()
    assert message["type"] == "ended"
    assert "unexpectedly" not in message["text"]


@settings(max_examples=12)
@given(st.lists(st.tuples(st.sampled_from(["delete", "relabel", "undo"]), st.integers(0, 99)), max_size=7))
def test_any_edits_leave_the_data_set_that_they_describe(tmp_path_factory, steps):
    folder = fill(tmp_path_factory.mktemp("edits"))
    expected, deleted = contents(folder), []
    with opened(folder) as client:
        for verb, choice in steps:
            takes = client.get("/api/library").json()["takes"]
            take, label = takes[choice % len(takes)], ["tap", "wave", "é, b"][choice % 3]
            entry = take["label"], (folder / take["ref"]["path"]).read_bytes()
            if verb == "undo":
                client.post("/api/undo").raise_for_status()
                expected += [deleted.pop()] if deleted else []
            elif len(takes) > 1:
                edit(client, verb, take["ref"]["path"], label=label).raise_for_status()
                expected.remove(entry)
                deleted.append(entry) if verb == "delete" else expected.append((label, entry[1]))
            assert contents(folder) == sorted(expected)
    (folder / "manifest.csv").unlink(missing_ok=True)
    assert contents(folder) == sorted(expected)


def test_undo_outlives_the_server_and_overwrites_nothing(client, folder, notes):
    before, new = contents(folder), tone(folder.parent / "new.wav", 300).read_bytes()
    edit(client, "delete", "tap/take-002.wav")
    upload(client, "new.wav", new)
    assert (folder / "tap/take-002.wav").read_bytes() == new
    assert len(contents(folder)) == 4
    with opened(folder) as later:
        later.post("/api/undo")
    assert contents(folder) == sorted([*before, ("tap", new)])
    assert not notes.records


def test_stretches_of_one_file_are_edited_in_the_manifests_own_style(client, folder):
    lines = ["Path;Label;Start;End;Note", "# mine;;;;", "wave\\ann.wav;wave;0;0,5;é", "wave/ann.wav;wave;0,5;1;b"]
    (folder / "manifest.csv").write_bytes("".join(f"{line}\r\n" for line in lines).encode("utf-16"))
    edit(client, "relabel", "wave/ann.wav", start=0.5, label="tap").raise_for_status()
    edit(client, "delete", "wave/ann.wav").raise_for_status()
    left = [*lines[:2], "wave/ann.wav;tap;0,5;1;b", ""]
    assert (folder / "manifest.csv").read_bytes().decode("utf-16").split("\r\n") == left
    client.post("/api/undo")
    assert [(take.label, take.clips[0].end) for take in datasets.load(folder)] == [("tap", 1), ("wave", 0.5)]


def test_a_deleted_stretch_comes_back_after_the_rest_of_its_file_is_relabelled(client, folder):
    (folder / "manifest.csv").write_text("path,label,start,end\nwave/ann.wav,wave,0,0.5\nwave/ann.wav,wave,0.5,1\n")
    edit(client, "delete", "wave/ann.wav")
    edit(client, "relabel", "wave/ann.wav", start=0.5, label="tap")
    client.post("/api/undo")
    assert [(take.label, take.clips[0].end) for take in datasets.load(folder)] == [("tap", 1), ("wave", 0.5)]


def test_bad_files_are_refused_by_name_and_leave_nothing(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(app, "MAX_UPLOAD", 100_000)
    write_video(tmp_path / "film.mp4", np.random.default_rng(0).integers(256, size=(4, 32, 32, 3), dtype=np.uint8), 30)
    good, before = (folder / "wave/ann.wav").read_bytes(), sorted(folder.rglob("*"))
    bad = {
        "page.html": b"<p>",
        "empty.wav": b"",
        "cut.wav": good[:999],
        "film.mp4": (tmp_path / "film.mp4").read_bytes(),
    }
    with opened(folder) as client:
        for name, content in bad.items():
            assert upload(client, name, content).json()["error"].startswith(f"{name}: ")
        assert upload(client, "large.wav", bytes(100_001)).status_code == 413
        assert upload(client, "unstated.wav", iter([bytes(60_000)] * 2)).status_code == 413
        assert "command line" in upload(client, "no-rate.csv", b"1,2\n3,4\n" * 99).json()["error"]
        assert "formula" in upload(client, "good.wav", good, "=1+1").json()["error"]
    assert sorted(folder.rglob("*")) == before


def test_gestures_keep_their_order_and_cannot_be_named_twice(client):
    client.post("/api/gestures", json=[{"name": " push "}, {"name": "wave"}]).raise_for_status()
    for name in "Push", "IDLE", "a/b":
        assert client.post("/api/gestures", json=[{"name": "push"}, {"name": name}]).status_code == 400
    assert [gesture["name"] for gesture in client.get("/api/library").json()["gestures"]] == ["push", "wave", "tap"]


def test_a_deleted_gesture_comes_back_with_its_simulated_stand_in(client):
    def stand_ins():
        return {gesture["name"]: gesture["simulated"] for gesture in client.get("/api/library").json()["gestures"]}

    client.post("/api/gestures", json=[{"name": "tap", "simulated": "double-blink"}, {"name": "wave"}])
    edit(client, "delete", "tap/take-001.wav", "tap/take-002.wav")
    client.post("/api/gestures", json=[{"name": "wave"}])
    assert stand_ins() == {"wave": None}
    client.post("/api/undo")
    assert stand_ins() == {"wave": None, "tap": "double-blink"}


def test_an_approaching_target_shows_above_the_middle_in_its_sides_colour():
    def picture(views, name):
        return cv2.imdecode(np.frombuffer(b64decode(views[name].partition(",")[2]), np.uint8), cv2.IMREAD_COLOR_RGB)

    scope, rng = Scope(RADAR), np.random.default_rng(0)
    echo = np.exp(2j * np.pi * 200 * np.arange(2000) / 2000)[:, None] * np.exp([0.5j, -0.5j])
    scope.push(Chunk(0, (echo + rng.normal(0, 0.01, echo.shape)).astype(np.complex64)))
    level, angle = (picture(scope.pictures(), name)[:, -20].astype(int) for name in ("spectrogram", "angle"))
    row = np.flatnonzero(level.sum(1) > 0.9 * level.sum(1).max()).mean()
    assert row / len(level) == pytest.approx(0.5 - 200 / 800, abs=0.03)
    assert angle[round(row), 0] > angle[round(row), 2] + 100


def test_the_monitor_gives_a_streams_events_with_their_scores(bundled):
    scenes = simulator.scenes(simulator.Person.draw(0, 100), np.random.default_rng(0), bundled.labels)
    samples = np.concatenate([scene.samples for scene in islice(scenes, 9)])
    chunks = [Chunk(at / 2000, samples[at : at + 100]) for at in range(0, len(samples), 100) if at != 1000]
    source = Source("radar", RADAR, lambda: iter(chunks))
    monitor, events = Monitor(bundled.stream(), source), []
    for chunk in chunks:
        events += (new := monitor.push(chunk))
        scores = monitor.scores()
        assert sum(scores.values()) == pytest.approx(1)
        assert all(scores[event.label] == pytest.approx(event.confidence, abs=0.05) for event in new)
    assert len(events) >= 3
    assert events == list(bundled.stream().follow(source))


def test_a_models_own_threshold_is_weighted_as_its_branches_votes_are(tmp_path, bundled):
    model = gestkit.fuse([bundled, bundled], tmp_path / "two.gest")
    for (name, branch), threshold, weight in zip(model.card.branches.copy().items(), (0.5, 1), (1, 0.25), strict=True):
        model.card.branches[name] = branch.changed({"detection": branch.detection.changed({"threshold": threshold})})
        model.recognisers[name].weight = weight
    assert model.stream().threshold == pytest.approx(0.6)
    assert model.stream(threshold=0.9).threshold == 0.9


def test_a_webcams_take_keeps_true_time_and_is_made_again_after_a_gap(tmp_path):
    stamps = [100 + frame / 30 for frame in [*range(5), *range(30, 75)]]
    with (
        opened(tmp_path) as client,
        connected(client, "webcam", camera={"rate": 30, "width": 32, "height": 16}) as channel,
    ):
        record(channel, {"label": "tap", "seconds": 1})
        heard = []
        for index, stamp in enumerate(stamps):
            channel.send_bytes(struct.pack("<d", stamp) + bytes([5 * index, 0, 255, 255]) * 512)
            while (message := channel.receive_json())["type"] != "tick":
                heard.append((message["type"], message.get("again")))
            assert message["stamp"] == stamp
        channel.send_bytes(b"short")
        assert "size" in until(channel, "ended")["text"]
        assert len(show(client, "playback", "tap/take-001.mp4").json()["frames"]) == 15
    assert heard == [("prompt", False), ("prompt", True), ("saved", None), ("recorded", None)]
    frames = np.concatenate([chunk.data for chunk in open_source(tmp_path / "tap/take-001.mp4", Hints()).chunks()])
    assert frames.mean((1, 2)) == pytest.approx(np.array([[5 * index, 0, 255] for index in range(6, 36)]), abs=9)


@pytest.mark.parametrize("ending", ["stop", "another tab"])
def test_an_unfinished_take_is_dropped_and_the_finished_ones_stay(tmp_path, ending):
    with opened(tmp_path) as client, connected(client, "sim:?speed=5") as channel:
        record(channel, {"label": "tap", "seconds": 0.5}, {"label": "wave", "seconds": 120})
        until(channel, "saved")
        until(channel, "prompt")
        if ending == "stop":
            channel.send_json({"type": "stop"})
            until(channel, "recorded")
        else:
            with connected(client, "sim:") as other:
                assert "another tab" in until(channel, "ended")["text"]
                until(other, "tick")
    assert [(take.label, take.person) for take in datasets.load(tmp_path)] == [("tap", "Ann")]


def test_a_second_kind_of_sensor_is_refused_before_any_prompt(client):
    with connected(client, "webcam", camera={"rate": 30, "width": 16, "height": 16}) as channel:
        record(channel, {"label": "tap", "seconds": 1})
        channel.send_bytes(bytes(8 + 4 * 16 * 16))
        assert "another folder" in until(channel, "problem", "prompt")["text"]


def test_a_missed_gesture_is_saved_as_a_take_and_sensitivity_finds_the_next(tmp_path, bundled):
    (tmp_path / ".studio").mkdir()
    shutil.copy(BUNDLED, tmp_path / ".studio/model.gest")
    (tmp_path / ".studio/review.json").write_text("{ damaged")
    with opened(tmp_path) as client, connected(client, "sim:?speed=5&gestures=single-round") as channel:
        channel.send_json({"type": "watch", "threshold": 1})
        missed = until(channel, "moment")
        keep = {"type": "keep", "start": missed["start"], "end": missed["end"], "label": "round", "person": "Ann"}
        channel.send_json(keep)
        saved = until(channel, "saved")
        channel.send_json({"type": "watch", "threshold": 0.5})
        channel.send_json(keep | {"start": -99})
        assert "no longer" in until(channel, "problem")["text"]
        assert "single-round" in [until(channel, "moment")["label"] for _ in range(2)]
        assert client.get("/api/download").content == BUNDLED.read_bytes()
        assert client.get("/api/model").json()["threshold"] == bundled.card.branches["radar"].detection.threshold
    assert missed["label"] is None
    assert saved["path"] == "round/take-001.wav"
    assert bundled.predict(tmp_path / saved["path"]).label == "single-round"


def test_training_is_cancelled_at_once_and_a_failure_says_why(folder):
    with opened(folder, seed=-1) as client:
        client.post("/api/train")
        client.post("/api/cancel")
        assert client.get("/api/training").json()["state"] == "cancelled"
        client.post("/api/train")
        assert "out of range" in training(client, lambda progress: progress["state"] != "running")["error"]
        assert client.get("/api/model").json() is None
        assert client.get("/api/download").status_code == 400
