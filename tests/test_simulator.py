"""The simulator against physics, geometry and the data set layout."""

import csv
from dataclasses import replace
from itertools import islice, pairwise, product

import cv2
import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from gestkit.errors import DatasetError
from gestkit.simulator import (
    GESTURES,
    Impairments,
    Person,
    dataset,
    echo,
    impair,
    perform,
    record_depth,
    record_radar,
    render,
    scenes,
    simulate,
)
from gestkit.simulator.depth import FOCAL_PIXELS
from gestkit.simulator.hand import DIGITS, WRIST

RATE = 2000
WAVELENGTH = 0.0124914
IDEAL = {"noise": 0, "clutter": 0, "gain_error": 0, "phase_error": 0}
few = settings(derandomize=True, max_examples=20, deadline=None, database=None)


def rng(seed=0):
    return np.random.default_rng(seed)


def doppler(signal):
    """The instantaneous frequency in hertz at the first receiver."""
    return np.angle(signal[1:, 0] * signal[:-1, 0].conj()) * RATE / (2 * np.pi)


def read_depth(path):
    capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_CONVERT_RGB, 0])
    frames = []
    while (frame := capture.read()[1]) is not None:
        frames.append(frame)
    return np.array(frames), capture.get(cv2.CAP_PROP_FPS)


@few
@given(speed=st.floats(-3, 3), angle=st.floats(-1.2, 1.2))
def test_a_point_target_has_the_doppler_and_phase_difference_of_theory(speed, angle):
    ranges = 0.6 - speed * np.arange(100) / RATE
    signal = echo(ranges[:, None, None] * np.array([np.sin(angle), 0, np.cos(angle)]), [1])
    assert (signal.shape, signal.dtype) == ((100, 2), np.complex64)
    assert doppler(signal) == pytest.approx(2 * speed / WAVELENGTH, abs=0.2)
    assert np.angle(signal[:, 0] * signal[:, 1].conj()) == pytest.approx(np.pi * np.sin(angle), abs=0.002)


def test_amplitude_falls_with_the_square_of_range():
    signal = echo([[[0, 0, 0.5]], [[0, 0.6, 0.8]], [[0, 0, 2]]], [3])
    assert abs(signal[:, 0]) == pytest.approx([12, 3, 0.75], rel=1e-3)


def test_echoes_a_quarter_wavelength_apart_cancel():
    signal = echo([[[0, 0, 1], [0, 0, 1 + WAVELENGTH / 4]]], [1, 1])
    assert abs(signal).max() < 0.01


@pytest.mark.parametrize(("gain", "phase"), [(0.1, 0), (0, 0.1), (-0.05, 0.2)])
def test_imbalance_has_the_textbook_image_rejection(gain, phase):
    tone = np.exp(2j * np.pi * 10 * np.arange(200) / 200)[:, None]
    received = impair(tone, rng(), Impairments(**IDEAL | {"gain_error": gain, "phase_error": phase}))
    power = abs(np.fft.fft(received[:, 0])) ** 2
    g = 1 + gain
    expected = (1 - 2 * g * np.cos(phase) + g**2) / (1 + 2 * g * np.cos(phase) + g**2)
    assert power[-10] / power[10] == pytest.approx(expected, rel=1e-3)


def test_noise_and_clutter_have_the_stated_levels():
    received = impair(np.zeros((20_000, 2)), rng(), Impairments(**IDEAL | {"noise": 0.01, "clutter": 0.2}))
    assert abs(received.mean(axis=0)) == pytest.approx(0.2, rel=0.01)
    assert received.std(axis=0) == pytest.approx(0.01, rel=0.02)


@few
@given(seed=st.integers(0, 2**32))
def test_every_gesture_is_a_smooth_movement_from_rest_to_rest(seed):
    person = Person.draw(seed)
    for label in GESTURES:
        motion = perform(label, person, rng(seed))
        assert 0.35 < motion.end - motion.start < 1.85
        assert 0.195 < motion.start < 0.405
        assert 0.195 < motion.duration - motion.end < 0.405
        assert not motion.poses[[0, -1]].any()
        speeds = np.linalg.norm(np.diff(motion.joints(200), axis=0), axis=-1).max(axis=1) * 200
        moving = np.flatnonzero(speeds > 0.03) / 200
        assert moving[[0, -1]] == pytest.approx([motion.start, motion.end], abs=0.08)
        assert speeds.max() < 4


def test_turning_and_curling_keep_the_bones_lengths():
    joints = perform("single-thumbs-up", Person(tilt=(0.3, -0.4, 0.2)), rng()).joints(50)
    bones = np.linalg.norm(np.diff(joints[:, DIGITS[1:]], axis=2), axis=-1)
    assert np.ptp(bones, axis=0).max() < 1e-4


@pytest.mark.parametrize(("label", "strokes"), [("single-push-pull", 1), ("double-push-pull", 2)])
def test_a_double_is_two_strokes_with_no_long_pause(label, strokes):
    motion = perform(label, Person(), rng())
    z = motion.joints(1000)[:, WRIST, 2]
    assert np.count_nonzero(np.diff(z < z[0] - 0.05)) == 2 * strokes
    assert np.diff(np.flatnonzero(abs(z - z[0]) > 0.001)).max() < 150


def test_radar_and_depth_see_the_same_push_at_the_same_time():
    motion = perform("single-push-pull", Person(), rng())
    signal = record_radar(motion, rng(), impairments=Impairments(**IDEAL))
    approach = np.cumsum(doppler(signal)) / RATE * WAVELENGTH / 2
    frames = record_depth(motion, rng())
    assert len(frames) / 15 == pytest.approx(len(signal) / RATE, abs=1 / 15)
    hand = np.array([np.percentile(frame[(frame > 0) & (frame < 1000)], 30) for frame in frames]) / 1000
    assert hand[0] == pytest.approx(Person().position[2], abs=0.04)
    # Each sensor averages over different parts of the hand, so they agree on the timing better than on the distance.
    by_depth, by_radar = hand[0] - hand, approach[np.arange(len(frames)) * RATE // 15]
    assert (by_depth.max(), by_radar.max()) == pytest.approx((0.09, 0.09), abs=0.02)
    agreement = [np.corrcoef(np.roll(by_depth, lag), by_radar)[0, 1] for lag in (-1, 0, 1)]
    assert agreement[1] > 0.99 > max(agreement[0], agreement[2])


def test_each_gesture_is_nearest_its_own_kind_in_another_persons_spectrograms():
    def picture(label, index):
        motion = perform(label, Person.draw(0, index), rng(index))
        signal = record_radar(motion, rng(index))[:, 0]
        starts = np.linspace(motion.start * RATE, motion.end * RATE, 40).astype(int)
        windows = signal[starts[:, None] + np.arange(-64, 64)]
        spectra = np.fft.fft((windows - windows.mean(axis=1, keepdims=True)) * np.hanning(128))
        return np.log(abs(spectra[:, np.r_[2:16, -15:-1]]) + 0.02).ravel()

    known, unseen = ([picture(label, index) for label in GESTURES] for index in (0, 1))
    similarity = np.corrcoef(unseen, known)[:14, 14:]
    assert np.count_nonzero(similarity.argmax(axis=1) == np.arange(14)) >= 12


@pytest.mark.parametrize("centre", [(0, 0, 0.5), (0.15, 0.08, 0.4)])
def test_a_rendered_sphere_has_the_right_distance_place_and_size(centre):
    (x, y, z), radius = centre, 0.05
    image = render(np.array([[centre]]), np.array([radius]))[0]
    rows, columns = np.nonzero(np.isfinite(image))
    assert image.min() == pytest.approx(z - radius, abs=0.001)
    assert columns.mean() == pytest.approx(31.5 + FOCAL_PIXELS * x / z, abs=0.6)
    assert rows.mean() == pytest.approx(23.5 - FOCAL_PIXELS * y / z, abs=0.6)
    assert len(rows) == pytest.approx(np.pi * (FOCAL_PIXELS * radius / z) ** 2 * np.linalg.norm(centre) / z, rel=0.1)


def test_the_nearest_sphere_hides_the_others_and_one_out_of_view_draws_nothing():
    centres = np.array([[[0, 0, 0.6], [0, 0, 0.4], [0, 0, 0.8]], [[1, 0, 0.5], [0, -1, 0.5], [-1, 1, 0.5]]])
    stacked, outside = render(centres, np.full(3, 0.05))
    assert stacked[24, 32] == pytest.approx(0.35, abs=0.001)
    assert np.isinf(outside).all()


def test_depth_has_noise_and_a_few_holes():
    frames = record_depth(perform("single-slide", Person(), rng()), rng())
    wall = frames[:, :, :10]
    assert (frames.shape[1:], frames.dtype) == ((48, 64), np.uint16)
    assert np.mean(wall == 0) == pytest.approx(0.01, abs=0.004)
    assert (wall[wall > 0].mean(), wall[wall > 0].std()) == pytest.approx((1200, 3.6), abs=0.3)


@pytest.mark.parametrize(
    ("sensors", "suffix", "files"),
    [(["radar"], ".wav", [""]), (["depth"], ".mkv", [""]), (["radar", "depth"], "", ["radar.wav", "depth.mkv"])],
)
def test_layout_and_manifest(tmp_path, sensors, suffix, files):
    labels, people = ["single-blink", "double-swipe"], ["simulated-04", "simulated-05"]
    out = simulate(tmp_path / "data", people=2, takes=2, gestures=labels, sensors=sensors, first_person=3)
    expected = [[f"{label}/{who}-0{n}{suffix}", label, who] for label, who, n in product(labels, people, (1, 2))]
    assert list(csv.reader((out / "manifest.csv").read_text().splitlines())) == [["path", "label", "person"], *expected]
    written = {path for path in out.rglob("*") if path.is_file()}
    assert written == {out / "manifest.csv"} | {out / path / file for path, *_ in expected for file in files}


@pytest.mark.parametrize("peak", [0.5, 4])
def test_files_hold_what_the_sensors_gave_and_are_never_clipped(tmp_path, monkeypatch, peak):
    channels = rng().uniform(-peak, peak, (500, 4))
    frames = rng().integers(0, 2**16, (5, 48, 64), np.uint16)
    signal = (channels[:, [0, 2]] + 1j * channels[:, [1, 3]]).astype(np.complex64, order="C")
    monkeypatch.setattr(dataset, "record_radar", lambda *_: signal)
    monkeypatch.setattr(dataset, "record_depth", lambda *_: frames)
    simulate(tmp_path, people=1, takes=1, gestures=["single-blink"], sensors=["radar", "depth"])
    samples, sample_rate = soundfile.read(tmp_path / "single-blink/simulated-01-01/radar.wav")
    video, frame_rate = read_depth(tmp_path / "single-blink/simulated-01-01/depth.mkv")
    assert (sample_rate, frame_rate) == (RATE, 15)
    assert samples == pytest.approx(channels / max(1, abs(channels).max()), abs=1e-4)
    assert np.array_equal(video, frames)


def test_a_take_depends_only_on_its_seed_person_gesture_and_number(tmp_path):
    whole = simulate(tmp_path / "whole", people=2, takes=2, gestures=["single-blink", "single-round"])
    one = {"people": 1, "takes": 1, "gestures": ["single-round"], "first_person": 1}
    both = simulate(tmp_path / "both", sensors=["depth", "radar"], **one) / "single-round/simulated-02-01"
    depth = simulate(tmp_path / "depth", sensors=["depth"], **one) / "single-round/simulated-02-01.mkv"
    reseeded = simulate(tmp_path / "reseeded", seed=1, **one)
    assert (both / "radar.wav").read_bytes() == (whole / "single-round/simulated-02-01.wav").read_bytes()
    assert np.array_equal(read_depth(both / "depth.mkv")[0], read_depth(depth)[0])
    assert len({path.read_bytes() for out in (whole, reseeded) for path in out.rglob("*.wav")}) == 9


def test_people_differ_and_so_does_their_pace():
    assert len({Person.draw(seed, index) for seed in range(3) for index in range(3)}) == 9
    slow, fast = (perform("single-round", replace(Person.draw(0), speed=speed), rng()) for speed in (0.5, 1))
    assert (slow.end - slow.start) / (fast.end - fast.start) == pytest.approx(2, rel=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gestures": ["triple-blink"]}, "triple-blink: .*single-blink"),
        ({"sensors": ["sonar"]}, "sonar: .*radar, depth"),
        ({"gestures": []}, "gestures: 0"),
        ({"sensors": []}, "sensors: 0"),
        ({"people": 0}, "people: 0"),
        ({"takes": -1}, "takes: -1"),
        ({"first_person": -1}, "first_person: -1"),
        ({"seed": -1}, "seed: -1"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(tmp_path, options, message):
    with pytest.raises(DatasetError, match=message):
        simulate(tmp_path / "data", **options)
    assert not (tmp_path / "data").exists()


def test_existing_files_are_left_alone(tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("mine")
    for out in tmp_path, notes, notes / "below":
        with pytest.raises(DatasetError, match="new or empty folder"):
            simulate(out)
    assert list(tmp_path.iterdir()) == [notes]
    assert notes.read_text() == "mine"


def stream(count, gestures, seed=0, **options):
    return list(islice(scenes(Person.draw(seed), rng(seed), gestures, **options), count))


@pytest.mark.parametrize(("gestures", "count"), [(GESTURES, 12), ((), 60)])
def test_scenes_join_with_no_jump_in_time_phase_or_clutter(gestures, count):
    made = stream(count, gestures, impairments=Impairments(noise=0))
    assert all((scene.samples.shape[1], scene.samples.dtype) == (2, np.complex64) for scene in made)
    assert [scene.time for scene in made[1:]] == list(np.cumsum([len(scene.samples) for scene in made[:-1]]) / RATE)
    # The hand's echo is about 0.03 and the clutter 0.05.
    assert max(abs(after.samples[0] - before.samples[-1]).max() for before, after in pairwise(made)) < 0.0005


def test_a_stream_moves_when_its_scenes_say_and_rests_in_between():
    made = stream(28, GESTURES, impairments=Impairments(noise=0))
    gestures = [scene for scene in made if scene.kind == "gesture"]
    assert sorted(scene.label for scene in gestures) == sorted(GESTURES)
    assert all(1 <= after.start - before.end <= 2.5 for before, after in pairwise(gestures))
    change = abs(np.diff(np.concatenate([scene.samples[:, 0] for scene in made])))
    for scene in gestures:
        first, last = round((scene.start - 0.5) * RATE), round((scene.end + 0.5) * RATE)
        moving = (first + np.flatnonzero(change[first:last] > 0.0006)) / RATE
        assert moving[[0, -1]] == pytest.approx([scene.start, scene.end], abs=0.25)


def test_idle_has_every_disturbance_a_few_times_a_minute():
    made = stream(80, ())
    calm, disturbances = made[::2], made[1::2]
    assert {scene.kind for scene in calm} == {"empty", "resting"}
    kinds = {"arriving", "leaving", "fidgeting", "scratching", "repositioning", "passer-by"}
    assert {scene.kind for scene in disturbances} == kinds
    assert {scene.label for scene in made} == {None}
    assert 3 < len(disturbances) / made[-1].end * 60 < 6

    def motion(scene):
        return abs(scene.samples[20:] - scene.samples[:-20]).max()

    assert min(map(motion, disturbances)) > 0.004 > max(motion(scene) for scene in calm if scene.kind == "empty")


def test_a_passer_by_approaches_and_then_recedes_at_walking_speed():
    made = stream(80, (), impairments=Impairments(**IDEAL))
    walker = next(after for before, after in pairwise(made) if (before.kind, after.kind) == ("empty", "passer-by"))
    lags = [np.vdot(half[:-1, 0], half[1:, 0]) for half in np.array_split(walker.samples, 2)]
    towards, back = np.angle(lags) * RATE / (2 * np.pi) * WAVELENGTH / 2
    assert 0.15 < towards < 1.6
    assert 0.15 < -back < 1.6


def test_a_stream_depends_only_on_its_seed():
    first, again, other = (stream(2, GESTURES, seed)[1].samples.tobytes() for seed in (1, 1, 2))
    assert first == again != other
