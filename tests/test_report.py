import base64
import json
import re
import shutil
from dataclasses import asdict, replace
from html.parser import HTMLParser
from itertools import islice

import cv2
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from sklearn.calibration import calibration_curve

import gestkit
from gestkit import report, simulator
from gestkit.errors import GestkitError
from gestkit.evaluation import metrics
from gestkit.evaluation.events import Watched, score
from gestkit.evaluation.matching import Gesture, match, scored
from gestkit.frontends.radar import RadarFrontEnd
from gestkit.inspection.picture import picture
from gestkit.report import events, mistakes, thresholds
from gestkit.sources import open_source
from gestkit.types import Event

MARKUP = '"><script>alert(1)</script>{{ 7*7 }}&amp;'


class Page(HTMLParser):
    """A report as a browser would take it apart."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.pieces = [], []
        self.feed(source := path.read_text("utf-8"))
        self.source, self.text = source, " ".join(" ".join(self.pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.pieces.append(data)

    def count(self, tag, kind=None):
        return sum(name == tag and kind in (None, attributes.get("class")) for name, attributes in self.tags)

    def check_is_closed(self, folder):
        assert not self.count("script")
        assert not re.search(r"url\(|@import|href=|://", self.source)
        assert all(attributes.get("src", "data:").startswith("data:") for _, attributes in self.tags)
        assert folder.name not in self.source


@pytest.fixture
def page(bundled, tmp_path):
    return lambda result: Page(report.write(result, bundled, tmp_path / "new/report.html"))


@pytest.fixture(scope="module")
def takes(bundled, tmp_path_factory):
    """Eight takes, one of them under the wrong label."""
    folder = tmp_path_factory.mktemp("private") / "data"
    gestkit.simulate(folder, people=2, takes=2, gestures=["single-swipe", "double-round"], first_person=50)
    manifest = folder / "manifest.csv"
    manifest.write_text(manifest.read_text().replace(",single-swipe,", ",double-round,", 1))
    return folder, gestkit.evaluate(bundled, folder)


@pytest.fixture(scope="module")
def stream(bundled, tmp_path_factory):
    """Eight gestures. The manifest leaves out the first, mislabels the second and adds one in a pause."""
    scenes = list(islice(simulator.scenes(simulator.Person.draw(0, 70), np.random.default_rng(0)), 17))
    folder = tmp_path_factory.mktemp("private")
    soundfile.write(folder / "long.wav", np.concatenate([s.samples for s in scenes]).view(np.float32), 2000, "FLOAT")
    first, second, *rest = [Gesture(s.label, s.start, s.end) for s in scenes if s.label]
    listed = [second._replace(label=first.label), *rest, Gesture(first.label, scenes[8].start, scenes[8].start + 0.3)]
    rows = "".join(f"long.wav,{label},{start},{end},ann\n" for label, start, end in listed)
    (folder / "manifest.csv").write_text(f"path,label,start,end,person\n{rows}")
    return folder, gestkit.evaluate_events(bundled, folder), first, second


@given(st.lists(st.tuples(st.integers(1, 997), st.booleans()), min_size=1))
def test_calibration_matches_scikit_learn(answers):
    confidences, right = [n / 997 for n, _ in answers], [is_right for _, is_right in answers]
    bands = metrics.reliability(confidences, right)
    accuracies, means = calibration_curve(right, confidences, pos_label=True, n_bins=10)
    assert [band.right / band.n for band in bands] == pytest.approx(accuracies)
    assert [band.confidence for band in bands] == pytest.approx(means)
    counts = np.histogram(confidences, 10, (0, 1))[0]
    expected = np.average(abs(accuracies - means), weights=counts[counts > 0])
    assert metrics.calibration_error(bands) == pytest.approx(expected)


@given(*[st.sets(st.tuples(st.sampled_from("ab"), st.integers(0, 20)))] * 3)
def test_matching_agrees_with_trying_every_pair(done, foreign, fired):
    gestures, unscored = ([Gesture(label, at, at + 1.5) for label, at in sorted(rows)] for rows in (done, foreign))
    all_events = [Event(label, at - 1, at, at, 1) for label, at in sorted(fired)]

    def fits(some, event):
        return [g for g in some if g.label == event.label and g.start <= event.time <= g.end + 1]

    kept = scored(all_events, gestures, unscored)
    assert kept == [event for event in all_events if fits(gestures, event) or not fits(unscored, event)]
    outcomes = match(gestures, kept)
    assert sorted(gesture for gesture, _ in outcomes if gesture) == gestures
    assert sorted(filter(None, (event for _, event in outcomes)), key=kept.index) == kept
    missed = [gesture for gesture, event in outcomes if not event]
    assert all(fits([gesture], event) if gesture else not fits(missed, event) for gesture, event in outcomes if event)


def test_the_report_on_takes_shows_the_scores_and_the_mistake(takes, page):
    folder, result = takes
    shown = page(result)
    shown.check_is_closed(folder.parent)
    for text in ["87.5% 7 of 8 95% interval 52.9% to 97.8%", "simulated-51 4 75.0%", "double-round → single-swipe 1"]:
        assert text in shown.text
    assert "flatter" not in shown.text
    [data] = [attributes["src"].partition(",")[2] for tag, attributes in shown.tags if tag == "img"]
    image = cv2.imdecode(np.frombuffer(base64.b64decode(data), np.uint8), cv2.IMREAD_COLOR_RGB)
    expected = picture(open_source(min(folder.glob("single-swipe/*")), result.takes[0].hints), size=mistakes.SIZE)
    assert np.abs(image - expected.astype(int)).mean() < 4


def test_the_report_on_events_shows_each_outcome(stream, bundled, page):
    folder, result, first, second = stream
    assert (result.n, result.right, result.false) == (8, 6, 2)
    shown = page(result)
    shown.check_is_closed(folder)
    assert [shown.count("g", kind) for kind in ("right", "missed", "false")] == [12, 2, 2]
    assert "ann 8 75.0%" in shown.text
    pairs = {(first.label, second.label, 1), ("idle", first.label, 1), (first.label, "idle", 1)}
    assert set(events.content(result, bundled)["matrix"]["pairs"]) == pairs
    assert shown.count("img") == 3


def test_events_are_those_of_watching_and_take_one_reading(stream, bundled, monkeypatch):
    starts, start = [], RadarFrontEnd.start
    monkeypatch.setattr(RadarFrontEnd, "start", lambda *arguments: starts.append(1) or start(*arguments))
    [recording] = gestkit.evaluate_events(bundled, stream[0]).recordings
    assert len(starts) == 1
    assert recording.events == list(bundled.watch(recording.path))


def test_it_warns_of_a_recording_that_ends_within_its_motion(stream, bundled, tmp_path, notes):
    first, samples = stream[2], soundfile.read(stream[0] / "long.wav")[0]
    (tmp_path / first.label).mkdir()
    for name, rest in ("whole", 1), ("short", 0):
        soundfile.write(
            tmp_path / first.label / f"{name}.wav", samples[: int(2000 * (first.end + rest))], 2000, "FLOAT"
        )
    assert gestkit.evaluate_events(bundled, tmp_path).recall == 0.5
    assert "short.wav" in notes.text
    assert "whole.wav" not in notes.text


def test_the_curve_agrees_with_watching_at_each_threshold(stream, bundled):
    [recording], trade = stream[1].recordings, thresholds.trade(stream[1], bundled)
    assert trade["own"] == (bundled.card.branches["radar"].detection.threshold, 2, 2)
    for point in trade["curve"][::33]:
        scores = score([Watched(recording.gestures, list(bundled.watch(recording.path, threshold=point.threshold)), 1)])
        assert (point.missed, point.false) == (scores.n - scores.right, scores.false)


def test_a_stream_with_no_gestures_and_no_events_has_a_report(bundled, tmp_path, page):
    (tmp_path / "idle").mkdir()
    soundfile.write(tmp_path / "idle/noise.wav", np.random.default_rng(0).normal(0, 0.01, (6000, 4)), 2000)
    assert "Gestures found – There were none" in page(gestkit.evaluate_events(bundled, tmp_path)).text  # noqa: RUF001


def test_results_stay_json(takes, stream):
    for result in (takes[1], stream[1]):
        assert json.loads(json.dumps(asdict(result), allow_nan=False))["in_training"] == 0


def test_it_warns_of_takes_that_were_in_training(takes, stream, page):
    for result in (takes[1], stream[1]):
        assert "flatter the model. It was trained on 3 of the 8 takes" in page(replace(result, in_training=3)).text


def test_recordings_that_have_gone_leave_a_note(stream, bundled, tmp_path, page):
    result = gestkit.evaluate_events(bundled, shutil.copytree(stream[0], tmp_path / "copy"))
    (tmp_path / "copy/long.wav").write_bytes(b"not audio")
    shown = page(result)
    shown.check_is_closed(tmp_path)
    assert shown.text.count("The recording could not be read") == 3
    assert "other thresholds were not tried" in shown.text


def invented(result, labels, count):
    """`count` takes with random answers, each by another person."""
    truths, answers = np.random.default_rng(0).integers(len(labels), size=(2, count))
    counts = metrics.confusion(truths, answers, len(labels))
    summary = metrics.summarise(counts)
    return replace(
        result,
        **vars(summary),
        labels=labels,
        confusion=counts.tolist(),
        classes=dict(zip(labels, metrics.by_class(counts), strict=True)),
        people={f"{labels[0]} {number}": summary for number in range(count)},
        branches={"depth": summary, "flow": summary},
        takes=[
            replace(result.takes[0], label=labels[i], predicted=labels[j], person=labels[0], path=f"/a/{labels[0]}")
            for i, j in zip(truths, answers, strict=True)
        ],
    )


@pytest.mark.parametrize("classes", [2, 8])
def test_names_stay_text(takes, page, classes):
    plain, marked = (page(invented(takes[1], [name, *"bcdefgh"][:classes], 20)) for name in ("a", MARKUP))
    assert [(tag, *attributes) for tag, attributes in marked.tags] == [(tag, *rest) for tag, rest in plain.tags]
    assert f"{MARKUP} 19" in marked.text


def test_names_in_a_stream_stay_text(stream, page):
    recording = replace(stream[1].recordings[0], path="/a/<img src=x>\udcff.wav", person=MARKUP)
    shown = page(replace(stream[1], recordings=[recording]))
    assert (shown.count("img"), shown.count("script")) == (0, 0)
    assert "<img src=x>?.wav" in shown.text


def test_the_size_is_bounded(takes, stream, page):
    shown = page(invented(takes[1], [f"class-{number}" for number in range(200)], 10_000))
    assert len(shown.source) < 600_000
    assert shown.count("img") == 12
    assert all(text in shown.text for text in ["40 of 200 classes", "weakest 60 of 10,000", "By branch"])

    [recording] = stream[1].recordings
    gestures = [Gesture("single-swipe", at, at + 1) for at in range(0, 10_800, 3)]
    fired = [Event(label, start, end, end + 0.3, 0.9) for label, start, end in gestures[:-1]]
    shown = page(replace(stream[1], recordings=[replace(recording, seconds=10_800, gestures=gestures, events=fired)]))
    assert len(shown.source) < 600_000
    assert "120 of 360 strips" in shown.text
    assert shown.count("g", "missed") == 1


def test_a_bad_target_is_refused_and_nothing_is_lost(takes, bundled, tmp_path):
    (model := tmp_path / "wave.gest").write_text("kept")
    for path, cause in [(model, "not the name of an HTML file"), (model / "report.html", "cannot be written")]:
        with pytest.raises(GestkitError, match=cause):
            report.write(takes[1], bundled, path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]
