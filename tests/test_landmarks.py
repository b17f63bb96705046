import io
import sys
import threading
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.cbook import get_sample_data
from scenes import JOINTS, draw, save, waving

import gestkit
from gestkit import frontends
from gestkit.card import Gate
from gestkit.errors import GestkitError
from gestkit.frontends.camera import CameraFrontEnd
from gestkit.frontends.hands import models, networks
from gestkit.frontends.hands.geometry import Crop, plane
from gestkit.frontends.landmarks import LandmarksFrontEnd
from gestkit.runtime.segmenter import Segmenter
from gestkit.sources import open_source
from gestkit.training.weighting import weigh
from gestkit.types import Chunk, Features, Hints, Radar, Video


def extract(frontend, video, rate=15):
    push = frontend.start(Video(rate, *video[0].shape[1::-1], "color" if video[0].ndim == 3 else "gray"))
    return Features.join(push(Chunk(index / rate, frame[None])) for index, frame in enumerate(video))


def run(frontend, video, rate=15):
    """With the followed hand alone in each frame."""
    take = extract(frontend, video, rate)
    return replace(take, frames=take.frames[:, 0])


def follows(frame, hand, shape=(240, 320), joints=JOINTS):
    """Whether a frame's landmarks lie where the joints were drawn."""
    places = plane(frame[:21]) * max(shape) + complex(*shape[::-1]) / 2
    return frame[21, 0] == 1 and np.abs(places - hand[0] - hand[1] * joints).mean() < 0.09 * abs(hand[1])


@pytest.fixture(scope="module")
def frontend(hand_models):
    return LandmarksFrontEnd(hands=1).with_models(hand_models)


@pytest.fixture
def calls(monkeypatch):
    """How often each network has run."""
    counts, call = Counter(), networks.Network.__call__

    def counted(self, picture):
        counts["palm" if len(picture) == networks.PALM_SIDE else "hand"] += 1
        return call(self, picture)

    monkeypatch.setattr(networks.Network, "__call__", counted)
    return counts


@given(st.floats(-np.pi, np.pi), st.floats(40, 90), st.integers(0, 31), st.integers(0, 31))
def test_a_crop_shows_the_places_that_it_names(angle, side, row, column):
    ramps = np.dstack(np.indices((200, 200), np.float32)[::-1]) + np.float32(0.5)
    crop = Crop(95 + 105j, side * np.exp(1j * angle))
    named = crop.place((np.array([column, row]) + 0.5) / 32)
    assert abs(plane(crop.cut(ramps, 32)[row, column]) - named) < 0.05


@given(st.floats(-np.pi, np.pi), st.floats(60, 85), st.floats(-40, 40))
def test_landmarks_lie_on_a_drawn_hand_at_any_angle(frontend, angle, size, across):
    size = size * np.exp(1j * angle)
    hand = 160 + across + 120j + 0.6j * size, size
    (frame,) = run(frontend, [draw(hand)]).frames
    assert (frame.shape, frame.dtype) == ((22, 6), np.float32)
    assert follows(frame, hand)
    finger = plane(frame[12, 3:] - frame[0, 3:])
    assert 0.1 < abs(finger) < 0.25
    assert abs(np.angle(finger / (size * JOINTS[12]))) < 0.3


def test_a_mirror_swaps_left_and_right(frontend):
    picture = draw((160 + 190j, 100))
    left, right = (run(frontend, [view]).frames[0] for view in (picture, picture[:, ::-1]))
    assert left[21, 2] < 0.5 < right[21, 2]
    assert np.abs(plane(left[:21]) + plane(right[:21]).conj()).mean() < 0.02


def test_grey_video_works(frontend):
    hand = 160 + 190j, 100
    assert follows(run(frontend, [cv2.cvtColor(draw(hand), cv2.COLOR_RGB2GRAY)]).frames[0], hand)


def test_a_still_or_sliding_hand_seldom_needs_the_network(frontend, calls):
    hands = [(120 + 180j + 3 * max(index - 10, 0), 90) for index in range(20)]
    noise = np.random.default_rng(0).normal(0, 3, (20, 240, 320, 3))
    video = ([draw(hand) for hand in hands] + noise).astype(np.uint8)
    assert all(map(follows, run(frontend, video).frames, hands))
    assert calls["hand"] <= 5


def test_a_finger_that_never_rests_is_looked_at_a_few_times_a_second(frontend, calls):
    hand, shapes = (160 + 190j, 90), [JOINTS.copy() for _ in range(30)]
    for index, joints in enumerate(shapes):
        joints[6:9] = JOINTS[5] + (JOINTS[6:9] - JOINTS[5]) * np.exp(-0.3j * np.sin(index))
    frames = run(frontend, [draw(hand, joints=joints) for joints in shapes]).frames
    assert all(follows(frame, hand, joints=joints) for frame, joints in zip(frames, shapes, strict=True))
    assert 6 <= calls["hand"] <= 12


def test_one_bent_finger_is_noticed(frontend):
    hand, bent = (160 + 190j, 90), JOINTS.copy()
    bent[6:9] = JOINTS[5] + (JOINTS[6:9] - JOINTS[5]) * np.exp(-0.4j)
    frames = run(frontend, [draw(hand), draw(hand, joints=bent)]).frames
    assert (frames[1, 8, 0] - frames[0, 8, 0]) * 320 == pytest.approx(90 * (bent - JOINTS)[8].real, abs=8)


def test_a_hand_that_leaves_gives_zeros_and_is_found_again(frontend):
    first, second = (80 + 180j, 80), (240 + 160j, 70)
    frames = run(frontend, [draw(first)] * 2 + [draw()] * 8 + [draw(second)]).frames
    assert follows(frames[1], first)
    assert not frames[2:10].any()
    assert follows(frames[10], second)


def test_a_fast_swipe_is_followed(frontend):
    hands = [(60 + 180j + 50 * index, 70) for index in range(5)]
    assert all(map(follows, run(frontend, [draw(hand) for hand in hands]).frames, hands))


@pytest.mark.parametrize(("near_moves", "far_moves"), [(True, True), (True, False), (False, True), (False, False)])
def test_it_stays_on_the_nearest_hand_that_moves(frontend, near_moves, far_moves):
    pairs = [(waving(85 + 190j, 90, i * near_moves), waving(250 + 150j, 60, i * far_moves)) for i in range(24)]
    frames = run(frontend, [draw(*pair) for pair in pairs]).frames
    wanted = [pair[far_moves and not near_moves] for pair in pairs]
    assert all(map(follows, frames[5:], wanted[5:]))


def test_a_nearer_hand_takes_over_and_a_blank_frame_does_not_hand_back(frontend):
    far = 250 + 150j, 60
    near = [waving(85 + 190j, 90, index) for index in range(6)]
    video = [draw(far)] * 5 + [draw(far, hand) for hand in near] + [draw(far), draw(far, near[-1])]
    frames = run(frontend, video).frames
    assert follows(frames[4], far)
    assert all(map(follows, frames[5:11], near))
    assert not frames[11].any()
    assert follows(frames[12], near[-1])


def test_a_far_hand_is_found_by_a_close_search(frontend):
    shape, hands = (720, 1280), [(1000 + 200j + 10 * index, 36) for index in range(4)]
    assert follows(run(frontend, [draw(hand, shape=shape) for hand in hands]).frames[-1], hands[-1], shape)


def test_a_hand_of_a_few_pixels_is_not_believed(frontend):
    small = cv2.resize(draw((160 + 190j, 100)), (32, 24), interpolation=cv2.INTER_AREA)
    assert not run(frontend, [small] * 2).frames.any()


def test_an_empty_scene_is_searched_twice(frontend, calls):
    assert not run(frontend, [draw()] * 45).frames.any()
    assert calls == {"palm": 2}


def test_a_moving_face_is_no_hand_and_is_searched_now_and_then(frontend, calls):
    portrait = cv2.imread(get_sample_data("grace_hopper.jpg", asfileobj=False), cv2.IMREAD_COLOR_RGB)
    assert not run(frontend, [portrait[2 * index :][:480] for index in range(60)]).frames.any()
    assert calls["palm"] <= 24


def test_times_are_the_cameras(frontend):
    video = [draw(waving(160 + 190j, 90, index / 2)) for index in range(12)]
    camera = CameraFrontEnd(modality="color", origin="color", measured=False, source_width=320, size=(72, 96))
    ours, theirs = run(frontend, video, 30), extract(camera, video, 30)
    np.testing.assert_array_equal(ours.times, theirs.times)
    assert len(ours) < len(video)


def test_a_motion_is_the_hands_alone_though_something_else_never_rests(frontend):
    video = [draw(waving(230 + 190j, 80, np.clip(index, 15, 30) / 2)) for index in range(45)]
    for index, frame in enumerate(video):
        cv2.circle(frame, (40, round(120 + 80 * np.sin(index**1.3 / 4))), 30, (250, 250, 250), -1)
    take = run(frontend, video)
    [(_, span)] = Segmenter(Gate(rise=8, least=0, drop=45, pause=0.4)).push(take.times, take.motion)
    assert span == pytest.approx((1, 2), abs=0.2)


def test_a_hand_that_vanishes_does_not_drown_the_motion_before_it(frontend):
    video = [draw(waving(160 + 190j, 90, index / 2)) for index in range(6)]
    motion = run(frontend, [*video, video[0] * 0]).motion
    assert motion[-1] < motion[1:-1].min()


def test_streams_in_threads_give_what_they_give_alone(frontend):
    videos = [[draw(waving(wrist, 80, index)) for index in range(5)] for wrist in (100 + 180j, 160 + 150j, 220 + 200j)]
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(lambda video: run(frontend, video).frames, videos))
    np.testing.assert_array_equal(together, [run(frontend, video).frames for video in videos])


def test_the_models_stay_with_the_settings_and_out_of_the_card():
    plain, given = LandmarksFrontEnd(), {models.PALM: b"palm", models.LANDMARKS: b"hand"}
    frontend = plain.with_models(given).changed({"frames": 8})
    assert (frontend.frames, frontend.models, plain.models) == (8, given, {})
    assert frontend.model_dump() == {
        "kind": "landmarks",
        "frames": 8,
        "seconds": None,
        "mirror": False,
        "max_rate": 15,
        "hands": 2,
    }
    for broken in plain, frontend:
        with pytest.raises(GestkitError, match="missing or damaged"):
            broken.start(Video(15, 64, 48, "color"))
    assert not any(map(plain.accepts, [Video(15, 64, 48, "depth", True), Radar(1000, 1, True)]))


def test_a_second_hand_is_followed_only_if_the_takes_use_one(frontend):
    both, hands = frontend.changed({"hands": 2}), [(85 + 190j, 90), (240 + 170j, 70)]
    one, two = (extract(both, [draw(*hands[:count])] * 3) for count in (1, 2))
    assert all(map(follows, two.frames[-1], hands))
    assert (both.tuned([one]).hands, both.tuned([one, two]).hands) == (1, 2)


def test_a_window_bridges_frames_without_the_hand_wherever_and_however_large_it_is(frontend):
    def window(wrist, size, lost=()):
        video = [draw() if i in lost else draw((wrist + 0.1 * size * i, size)) for i in range(10)]
        take = extract(frontend, video)
        return frontend.window(replace(take, motion=np.ones(10)))[:, 0]

    whole, broken, other = window(110 + 190j, 90), window(110 + 190j, 90, lost=[4, 5]), window(170 + 150j, 65)
    there = broken.any(1)
    assert 0.7 < there.mean() < 0.9
    assert np.abs(broken - whole)[there].mean() < 0.03
    assert np.abs(other - whole).mean() < 0.06
    assert not window(110 + 190j, 90, lost=range(10)).any()


def swipe(way, number, pictures=draw):
    return np.stack([pictures((160 + 180j + way * (i - 2.5) * (14 + number), 70 + 3 * number)) for i in range(6)])


def train(folder, pictures=draw, **arguments):
    takes = {label: [swipe(way, n, pictures) for n in range(4)] for label, way in [("left", -1), ("right", 1)]}
    return gestkit.train(save(folder / "data", takes), folder / "m.gest", rate=15, **arguments)


def mitten(hand):
    return cv2.circle(draw(), (round(hand[0].real), 130), 40, (230, 175, 150), -1)


def test_a_colour_model_carries_the_hand_models_and_goes_by_pixels_without_a_hand(frontend, tmp_path, monkeypatch):
    path = train(tmp_path, epochs=15, settings={"finish": 0}).path
    monkeypatch.setenv(models.VARIABLE, str(tmp_path / "nowhere"))
    model = gestkit.load(path)
    assert model.frontends["landmarks"].models == frontend.models
    assert model.predict(swipe(-1, 5), rate=15).label == "left"
    assert gestkit.load(path, mirror=True).predict(swipe(-1, 5), rate=15).label == "right"
    pixels = model.frontends["color"].extract(open_source(video := swipe(1, 5, mitten), Hints(rate=15)))
    alone = model.recognisers["color"].vote(pixels, model.labels)
    assert list(model.predict(video, rate=15).scores.values()) == pytest.approx(alone / alone.sum(), abs=1e-3)


def test_grey_video_gets_landmarks_too_but_silhouettes_do_not(frontend):
    grey = swipe(1, 0)[..., 0]
    for video, expected in (grey, ["ir", "landmarks"]), ((grey != grey[0, 0, 0]).astype(np.uint8) * 255, ["ir"]):
        assert list(frontends.fit([[open_source(video, Hints())]], compact=True)) == expected


def test_landmarks_are_left_out_if_the_takes_show_no_hand(frontend, tmp_path, notes):
    assert list(train(tmp_path, mitten, epochs=1, validation=0).frontends) == ["color"]
    assert "Leaving out landmarks: a hand was found in only 0 of 8 takes" in notes.text


@pytest.mark.parametrize("modalities", [[], ["landmarks"]])
def test_without_the_hand_models_training_says_so_and_goes_on(tmp_path, monkeypatch, notes, modalities):
    monkeypatch.setenv(models.VARIABLE, str(tmp_path))
    assert list(frontends.fit([[open_source(swipe(1, 0), Hints())]], modalities, compact=True)) == ["color"]
    assert notes.text.count("Going on without landmarks") == 1


@pytest.mark.parametrize(("right", "wrong"), [("landmarks", "color"), ("color", "landmarks")])
def test_the_branch_that_validation_shows_to_be_right_gets_the_say(right, wrong):
    votes = [{right: np.eye(2)[truth], wrong: np.eye(2)[1 - truth]} for truth in (0, 1)]
    assert weigh([wrong, right], votes, [0, 1]) == {right: 1, wrong: 0.02}


def task_of(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for key, name in models.IN_TASK.items():
            archive.writestr(name, members[key])
    return buffer.getvalue()


@pytest.fixture
def server(monkeypatch, tmp_path):
    """Stands in for Google, with an empty cache. It sends its `body`, and counts its `requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            self.send_response_only(server.status)
            self.end_headers()
            self.wfile.write(server.body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.body = 0, 200, b""
        monkeypatch.setattr(models, "URL", f"http://127.0.0.1:{server.server_port}/{models.TASK}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
        monkeypatch.delenv(models.VARIABLE, raising=False)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_the_models_are_downloaded_once(frontend, server, tmp_path):
    server.body = task_of(frontend.models)
    assert models.hand_models() == models.hand_models() == frontend.models
    assert server.requests == 1
    assert [path.name for path in (tmp_path / "gestkit").iterdir()] == [models.TASK]


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (404, b"", "cannot be downloaded"),
        (200, b"<html>Sign in</html>", "not a whole hand landmarker"),
        (200, task_of(dict.fromkeys(models.IN_TASK, b"junk" * 9)), "working hand models"),
        (200, bytes(2000), "too large"),
    ],
    ids=["missing", "page", "junk", "large"],
)
def test_a_bad_download_is_refused_and_not_kept(server, monkeypatch, tmp_path, status, body, cause):
    monkeypatch.setattr(models, "MAX_BYTES", 1000)
    server.status, server.body = status, body
    with pytest.raises(GestkitError, match=f"{cause}.*{models.VARIABLE}"):
        models.hand_models()
    assert not any(tmp_path.iterdir())


def test_a_named_folder_is_all_that_is_tried(frontend, server, monkeypatch, tmp_path):
    monkeypatch.setenv(models.VARIABLE, str(tmp_path))
    with pytest.raises(GestkitError, match="does not hold the hand models"):
        models.hand_models()
    palm, hand = (tmp_path / name for name in models.IN_TASK.values())
    for path in palm, hand:
        path.write_bytes(frontend.models[models.PALM])
    with pytest.raises(GestkitError, match="another network"):
        models.hand_models()
    hand.write_bytes(frontend.models[models.LANDMARKS])
    assert models.hand_models() == frontend.models
    assert server.requests == 0


def test_without_litert_the_extra_is_named(server, monkeypatch):
    monkeypatch.setitem(sys.modules, "ai_edge_litert.interpreter", None)
    with pytest.raises(GestkitError, match=r"\[hands\]"):
        models.hand_models()
    assert server.requests == 0


@pytest.mark.realdata
def test_real_hands_are_found(frontend, realdata):
    paths = sorted((realdata / "colour-phone/train").rglob("*.mp4"))[::15]
    frames = np.concatenate([frontend.extract(open_source(path, Hints())).frames for path in paths])
    assert frames[:, 0, 21, 0].mean() > 0.9


def test_landmarks_come_from_colour_though_infrared_is_listed_first():
    sources = [open_source(np.zeros((4, 16, 16, 3), np.uint8), Hints(pixels=pixels)) for pixels in ("ir", "color")]
    assert frontends.route(sources, {"landmarks": LandmarksFrontEnd()}) == {"landmarks": 1}
