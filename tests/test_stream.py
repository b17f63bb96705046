import json
from dataclasses import astuple
from itertools import islice

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

import gestkit
from gestkit import simulator
from gestkit.card import Detection, Gate
from gestkit.errors import RecordingError
from gestkit.evaluation.events import Gesture, Watched, score
from gestkit.frontends.camera import CameraFrontEnd
from gestkit.runtime.detector import Branch, Detector
from gestkit.runtime.recogniser import Recogniser
from gestkit.sources import open_source
from gestkit.types import Features, Hints


def script(gestures, count, person=70):
    scenes = list(islice(simulator.scenes(simulator.Person.draw(0, person), np.random.default_rng(0), gestures), count))
    return np.concatenate([s.samples for s in scenes]), [Gesture(s.label, s.start, s.end) for s in scenes if s.label]


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """Each of the 14 gestures once, as a data set of one file."""
    samples, gestures = script(simulator.GESTURES, 29)
    folder = tmp_path_factory.mktemp("stream")
    soundfile.write(folder / "all.wav", samples.view(np.float32), 2000, "FLOAT")
    rows = "".join(f"all.wav,{label},{start},{end}\n" for label, start, end in gestures)
    (folder / "manifest.csv").write_text(f"path,label,start,end\n{rows}")
    return folder / "all.wav", samples, gestures


def test_each_gesture_gives_one_event_soon_after_it_ends(bundled, recording, cli):
    path, _, gestures = recording
    events = [json.loads(line) for line in cli("watch", bundled.path, path, "--json")[1].splitlines()]
    assert [event["label"] for event in events] == [gesture.label for gesture in gestures]
    assert all(0 < event["time"] - gesture.end < 0.4 for event, gesture in zip(events, gestures, strict=True))
    scores = json.loads(cli("evaluate", bundled.path, path.parent, "--events", "--json")[1])
    assert (scores["f1"], scores["n"], scores["false_per_hour"]) == (1, 14, 0)


@pytest.mark.parametrize(("after", "events"), [(0, 0), (1, 1)])
def test_watch_warns_of_a_gesture_that_the_end_cuts_short(bundled, recording, tmp_path, notes, after, events):
    _, samples, gestures = recording
    np.save(path := tmp_path / "cut.npy", samples[: round((gestures[0].end + after) * 2000)])
    assert len(list(bundled.watch(path, rate=2000))) == events
    assert ("no pause after it" in notes.text) == (not events)


@settings(max_examples=6)
@given(st.lists(st.integers(0, 4000), min_size=1, max_size=5).filter(lambda sizes: sum(sizes) > 200))
def test_a_file_and_any_chunking_give_the_same_events(bundled, recording, sizes):
    path, samples, _ = recording
    cuts, stream = np.resize(sizes, 5000).cumsum(), bundled.stream(rate=2000)
    pushed = [event for chunk in np.split(samples, cuts[cuts < len(samples)]) for event in stream.push(chunk)]
    expected = list(bundled.watch(path))
    assert [astuple(event)[:4] for event in pushed] == [astuple(event)[:4] for event in expected]
    assert [event.confidence for event in pushed] == pytest.approx([event.confidence for event in expected], abs=0.01)


def test_idle_gives_no_event_though_none_was_recorded(bundled):
    samples, _ = script([], 30)
    assert bundled.stream().push(samples) == []
    assert bundled.stream().push(np.zeros((9000, 2), complex)) == []


@pytest.mark.parametrize("where", np.linspace(0.05, 0.95, 10))
@pytest.mark.parametrize("lost", [0, 100])
def test_a_gap_never_becomes_an_event_and_later_times_stay_true(bundled, where, lost):
    samples, (first, second) = script(["double-push-pull"], 5)
    middle, stream = round(2000 * np.interp(where, [0, 1], first[1:])), bundled.stream()
    events = stream.push(samples[: middle - 100]) + stream.push(samples[middle:], time=lost + middle / 2000)
    assert score([Watched([second._replace(start=second.start + lost, end=second.end + lost)], events, 1)]).f1 == 1
    assert stream.gaps == 1


def test_a_callers_jittery_and_drifting_clock_is_no_gap(bundled, recording):
    chunks, stream = np.split(recording[1][:40_000], 400), bundled.stream()
    times = 1.01 * 0.05 * np.arange(400) + np.random.default_rng(0).uniform(0, 0.005, 400)
    events = [event for chunk, time in zip(chunks, times, strict=True) for event in stream.push(chunk, time=time)]
    assert (
        [event.label for event in events]
        == [event.label for event in bundled.stream().push(recording[1][:40_000])]
        != []
    )


def test_unlisted_gestures_are_timed_by_their_motion(bundled, tmp_path):
    samples, gestures = script(["single-round"], 11)
    (tmp_path / "single-round").mkdir()
    soundfile.write(path := tmp_path / "single-round/long.wav", samples.view(np.float32), 2000)
    delay = score([Watched(gestures, list(bundled.watch(path)), 1)]).median_delay
    assert gestkit.evaluate_events(bundled, tmp_path).median_delay == pytest.approx(delay, abs=0.15)


def test_bad_chunks_are_refused(bundled):
    for chunk, cause in [
        (np.full((9, 2), np.nan, complex), "non-finite"),
        (np.ones(9, complex), "from 1 antenna"),
        (np.arange(200).reshape(-1, 2) + 0j, "a real"),
        (np.ones((48, 64, 3), "u1"), "video"),
    ]:
        with pytest.raises(RecordingError, match=cause):
            bundled.stream().push(chunk)


@pytest.fixture(scope="module")
def video():
    rng, labels = np.random.default_rng(0), ["single-swipe", "single-push-pull"]
    takes = [simulator.record_depth(simulator.perform(label, simulator.Person(), rng), rng) for label in labels]
    return np.concatenate([part for take in takes for part in (take, np.repeat(take[-1:], 20, axis=0))])


def test_video_gives_the_same_events_however_it_is_chunked(depth_model, video):
    assert depth_model.card.branches["depth"].detection.poses == []
    whole = depth_model.stream(rate=15).push(video)
    assert [event.label for event in whole] == ["single-swipe", "single-push-pull"]
    for chunks in video, np.array_split(video, 7):
        stream = depth_model.stream(rate=15)
        events = [event for chunk in chunks for event in stream.push(chunk)]
        assert [astuple(event) for event in events] == [pytest.approx(astuple(event)) for event in whole]


def test_an_encoder_sees_each_frame_once(unseen, video, tmp_path, monkeypatch):
    small = {"backbone": "test_resnet", "pretrained": False, "width": 24, "blocks": 1, "size": [32, 32]}
    model = gestkit.train(unseen, tmp_path / "m.gest", model="gestformer", modality="depth", epochs=1, settings=small)
    recogniser, seen = model.recognisers["depth"], []
    encoder = recogniser.encoder
    monkeypatch.setattr(recogniser, "encoder", lambda frames: seen.extend(map(bytes, frames)) or encoder(frames))
    take, encoded = model.frontends["depth"].extract(open_source(video[:15], Hints(rate=15))), {}
    for part in take[:10], take, take:
        logits = recogniser.logits(part, model.labels, encoded)
    assert len(seen) == len(set(seen)) > 10
    np.testing.assert_allclose(logits, recogniser.logits(take, model.labels), atol=1e-4)


def test_idle_recordings_set_the_threshold(simulated, tmp_path, notes):
    # The "idle" here is a gesture, so nothing but the threshold keeps it from firing.
    soundfile.write(tmp_path / "idle.wav", script(["single-swipe"], 61)[0].view(np.float32), 2000)
    rows = [f"{path},{path.parent.parent.name},train" for path in simulated.glob("single*/*/radar.wav")]
    (tmp_path / "manifest.csv").write_text(
        "\n".join(["path,label,split", *rows, "idle.wav,idle,train", "held.wav,idle,validation"])
    )
    soundfile.write(tmp_path / "held.wav", script(["single-push-pull"], 13)[0].view(np.float32), 2000)
    model = gestkit.train(tmp_path, tmp_path / "m.gest", epochs=12, false_per_hour=1)
    assert list(model.watch(tmp_path / "held.wav", threshold=0.5))
    assert not list(model.watch(tmp_path / "held.wav"))
    assert "can show no less than" in notes.text


class Lookup(Recogniser):
    """Stands for a network: each frame holds its label's index, and a window is the label that fills it."""

    LABELS = ("left", "right", "thumb", "idle")
    frontend = CameraFrontEnd(modality="ir", origin="ir", measured=False, source_width=64)

    def __init__(self):
        self.weight = 1

    def logits(self, take, labels, encoded):
        shown = take.frames[take.frames < 2] if (take.frames < 2).any() else take.frames
        shares = np.bincount(shown, minlength=4) / len(shown)
        return 9.0 * np.array([shares[self.LABELS.index(label)] > 0.8 for label in labels])


def detect(*steps, repeat=None):
    """Steps are (what is seen, seconds, whether it moves)."""
    frames = np.concatenate([[Lookup.LABELS.index(label)] * round(20 * seconds) for label, seconds, _ in steps])
    motion = np.concatenate([[1e4 * moves] * round(20 * seconds) for _, seconds, moves in steps])
    detection = Detection(
        gate=Gate(rise=8, least=10, pause=0.35),
        durations=dict.fromkeys(Lookup.LABELS[:3], (0.2, 1.5)),
        temperature=1,
        threshold=0.6,
        poses=["thumb"],
        returns={"left": "right", "right": "left"},
    )
    detector = Detector([Branch(Lookup(), detection)], None, repeat or {})
    return [event.label for event in detector.push([Features(np.arange(len(frames)) / 20, frames, motion)])]


@pytest.mark.parametrize(("wait", "expected"), [(0.1, ["left"]), (0.6, ["left"]), (1.5, ["left", "right"])])
def test_a_return_stroke_is_not_the_opposite_swipe(wait, expected):
    rest = ("idle", 1, False)
    assert detect(rest, ("left", 0.6, True), ("idle", wait, False), ("right", 0.6, True), rest) == expected


def test_a_held_pose_fires_once_until_it_is_released_unless_it_repeats():
    rest, move, hold = ("idle", 1, False), ("thumb", 0.5, True), ("thumb", 3, False)
    assert detect(rest, move, hold, move, hold, move, rest) == ["thumb"]
    assert detect(rest, move, hold, move, rest, hold, rest) == ["thumb", "thumb"]
    assert detect(rest, move, hold, rest, repeat={"thumb": 1}) == ["thumb"] * 3


def test_a_motion_far_longer_than_any_gesture_gives_nothing():
    assert detect(("idle", 1, False), ("left", 2.2, True), ("idle", 1, False)) == []
