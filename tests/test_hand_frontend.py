"""The front end that follows a hand, on made-up scenes whose geometry is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import FOCAL, SHAPE, depth, film, line, lit, silhouette

from gestkit import frontends
from gestkit.frontends.hand_stream import HAND
from gestkit.frontends.travel import TRAVEL
from gestkit.sources import open_source
from gestkit.types import Chunk, Features, Hints

pytestmark = pytest.mark.filterwarnings("error")

SWIPE = line((-0.15, 0, 0.6), (0.15, 0, 0.6))
MEDIA = pytest.mark.parametrize("medium", [np.asarray, lit, silhouette], ids=["depth", "grey", "silhouette"])


def fitted(video, modality=None, rate=15, **changes):
    source = open_source(video, Hints(rate=rate))
    front, *_ = frontends.fit([[source]], [modality] if modality else [], compact=True).values()
    return front.changed(changes), source


def run(video, modality=None, rate=15, **changes):
    front, source = fitted(video, modality, rate, **changes)
    return front, front.extract(source)


def followed(video, rate=15):
    """Where the views are centred, in pixels from the middle of the frame."""
    front, take = run(video, rate=rate, follow=0.3)
    place = take.frames["place"] * HAND * 0.3
    return place[:, :2] * (FOCAL / place[:, 2:] if front.is_metric else max(SHAPE))


def astray(video, path):
    """For each frame, how many pixels the views are from a hand on `path`."""
    return np.linalg.norm(followed(video) - FOCAL * path[:, :2] / path[:, 2:3], axis=1)


def wave(x, z, phase=0.0, frames=45):
    return np.column_stack([np.full(frames, x), 0.1 * z * np.sin(np.arange(frames) / 2 + phase), np.full(frames, z)])


@given(st.floats(0, 2 * np.pi), st.floats(-0.15, 0.15), st.floats(0.6, 1.2))
def test_a_path_comes_back_in_metres_at_any_distance(heading, push, distance):
    reach = np.array([0.15 * np.cos(heading), 0.15 * np.sin(heading), push])
    path = line(-reach, reach) + np.array([0, 0, distance])
    front, take = run(film(path, wall=2.5))
    np.testing.assert_allclose(take.frames["place"] * HAND * front.follow, path, atol=0.02)
    place = front.window(take)[:, -TRAVEL:][:, :3]
    np.testing.assert_allclose(np.sinh(place[[0, -1]]) / 2 * HAND * front.follow, [-reach, reach], atol=0.04)


@pytest.mark.parametrize("medium", [lit, silhouette])
@given(heading=st.floats(0, 2 * np.pi))
def test_a_path_comes_back_in_pixels_without_distances(medium, heading):
    reach = np.array([0.17 * np.cos(heading), 0.17 * np.sin(heading), 0])
    path = line(-reach, reach) + np.array([0, 0, 0.6])
    assert astray(medium(film(path)), path)[1:].max() < 0.07 / 0.6 * FOCAL  # The hand's radius.


def test_a_wall_or_a_body_behind_the_hand_changes_nothing_close_up():
    front, alone = run(film(SWIPE))
    walled, with_body = (run(film(SWIPE, *body, wall=2))[1] for body in ([], [(0, 0.1, 0.95, 0.3)]))
    np.testing.assert_array_equal(front.window(walled), front.window(alone))
    np.testing.assert_array_equal(with_body.frames["views"][..., :2], alone.frames["views"][..., :2])
    np.testing.assert_array_equal(with_body.frames["place"], alone.frames["place"])
    np.testing.assert_array_equal(with_body.motion, alone.motion)


def test_the_close_view_shows_a_hand_as_large_near_as_far():
    near, far = (run(film(SWIPE + np.array([0, 0, extra])), follow=0.3)[1] for extra in (0, 0.5))
    for take in near, far:
        assert (take.frames["views"][5, ..., 0] > 70).mean() == pytest.approx(np.pi * 0.07**2 / 0.3**2, rel=0.2)


def test_a_held_silhouette_is_in_the_middle_of_a_view_that_holds_it():
    path = np.concatenate([line((-0.2, 0, 0.45), (0.1, 0, 0.45), 5), [(0.1, 0, 0.45)] * 8])
    for video in film(path), film(path[-8:]):
        assert np.linalg.norm(followed(silhouette(video))[-1] - [FOCAL * 0.1 / 0.45, 0]) < 4
        view = run(silhouette(video))[1].frames["views"][-1, ..., 0]
        assert view[4:-4, 4:-4].sum() == view.sum() > 0


@MEDIA
@given(cut=st.integers(3, 11))
def test_it_is_causal_and_keeps_nothing_of_a_callers_buffer(medium, cut):
    front, source = fitted(video := medium(film(SWIPE)))
    push, buffer, parts = front.start(source.signal), video[:1].copy(), []
    for index in range(cut):
        buffer[:] = video[index]
        parts.append(push(Chunk(index / 15, buffer)))
    whole, start = front.extract(source), Features.join(parts)
    np.testing.assert_array_equal(start.frames, whole.frames[:cut])
    np.testing.assert_array_equal(start.motion, whole.motion[:cut])


@MEDIA
@pytest.mark.parametrize("side", [-1, 1])
def test_of_two_that_move_it_stays_on_the_nearer(medium, side):
    near, far = wave(0.17 * side, 0.5), wave(-0.45 * side, 1.1, phase=1.5)
    assert astray(medium(film(near, far)), near)[2:].max() < 10


@MEDIA
@pytest.mark.parametrize("phase", [0, 0.8, 1.57, 3.14])
def test_it_does_not_flip_between_equals(medium, phase):
    left, right = wave(-0.22, 0.6), wave(0.22, 0.6, phase)
    right[:, 2] += 0.03 * np.sin(np.arange(len(right)) / 3)
    assert len(set(np.sign(followed(medium(film(left, right)))[3:, 0]))) == 1


@MEDIA
def test_another_hand_takes_over_once_the_first_has_rested(medium):
    first, second = wave(-0.2, 0.55, frames=75), wave(0.25, 0.7, frames=75)
    first[15:], second[:20] = first[15], second[20]
    video = medium(film(first, second))
    assert astray(video, first)[2:20].max() < 10
    assert astray(video, second)[55:].max() < 10


@pytest.mark.parametrize("medium", [np.asarray, lit])
@pytest.mark.parametrize("box", [(0.17, 0.13, 0.35, 0.04), (0, 0.25, 0.35, 0.2)], ids=["cup", "desk"])
def test_a_nearer_still_thing_does_not_steal_it(medium, box):
    assert astray(medium(film(SWIPE, box)), SWIPE)[1:].max() < 8


def test_a_nearer_still_thing_is_not_where_the_gesture_began():
    path = np.concatenate([SWIPE[[0] * 4], SWIPE])
    front, alone = run(film(path), follow=0.3)
    _, cluttered = run(film(path, (0.17, 0.13, 0.35, 0.04)), follow=0.3)
    np.testing.assert_allclose(*(front.window(take)[:, -TRAVEL:][:, :3] for take in (cluttered, alone)), atol=0.25)


def test_a_desk_that_the_hand_touches_does_not_keep_the_view():
    path = np.concatenate([line((-0.1, -0.05, 0.5), (0, 0.1, 0.5), 6), line((0, 0.1, 0.5), (0.1, -0.05, 0.5), 6)])
    video = film(path, wall=2)
    video[:, -24:] = np.linspace(520, 300, 24)[:, None]
    assert astray(video, path)[[1, 2, -3, -2, -1]].max() < 3


def test_a_wall_is_not_where_a_hand_came_from_or_went():
    front, take = run(film(line((-0.7, 0, 0.6), (0.7, 0, 0.6), 20), wall=2))
    path = front.at(take, take.times)[1] * HAND * front.follow
    np.testing.assert_allclose(path[:, 2], 0.6, atol=0.01)


def test_black_on_white_is_white_on_black_and_a_dark_room_is_neither():
    video = silhouette(film(SWIPE))
    (black, expected), (white, take) = run(video), run(~video)
    np.testing.assert_array_equal(take.frames, expected.frames)
    dark = np.pad(lit(film(SWIPE)) // 8, [(0, 0), (1, 1), (1, 1)])
    assert (black.backdrop, white.backdrop, fitted(dark)[0].backdrop) == ("black", "white", None)


@pytest.mark.parametrize("end", [(0.15, 0, 0.7), (-0.1, 0, 0.45)], ids=["swipe", "push"])
def test_a_gesture_of_five_seconds_is_followed_after_a_quick_one(end):
    path = np.concatenate([line((0.1, 0, 0.7), (-0.1, 0, 0.7), 5), line((-0.1, 0, 0.7), end, 75)])
    front, take = run(film(path, wall=2))
    np.testing.assert_allclose(take.frames["place"] * HAND * front.follow, path, atol=0.02)


def test_a_held_hand_is_not_left_for_the_body_that_sways_behind_it():
    path = np.concatenate([SWIPE, SWIPE[[-1] * 45]])
    body = np.column_stack([wave(0.2, 1.0, frames=len(path)), np.full(len(path), 0.2)])
    assert astray(film(path, body), path).max() < 3


def test_a_still_hand_is_not_left_for_a_far_walls_noise():
    video = film(path := SWIPE[[0] * 30], wall=3.5)
    noise = np.random.default_rng(0).normal(0, 3e-6, video.shape) * video**2.0  # It grows so in a stereo camera.
    assert astray((video + noise).astype(np.uint16), path).max() < 3


@pytest.mark.parametrize("modality", ["depth", "normals", "flow"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("level", [0, 200])
def test_an_empty_or_constant_scene_has_no_motion_and_no_travel(modality, dtype, level):
    front, take = run(np.full((4, 24, 32), level, dtype), modality)
    assert not take.motion.any()
    assert np.abs(front.window(take)[:, -TRAVEL:-2]).max() < 1e-3


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (4, 1), (2, 4), (5, 7), (2, 700), (700, 5)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_tiny_and_thin_frames_of_noise_give_numbers(shape, dtype):
    front, source = fitted(film(SWIPE) if dtype is np.uint16 else lit(film(SWIPE)))
    push, rng = front.start(source.signal), np.random.default_rng(0)
    frames = rng.integers(0, 2, (6, 1, *shape), dtype) * dtype(255)
    take = Features.join(push(Chunk(index / 15, frame)) for index, frame in enumerate(frames))
    assert np.isfinite(front.window(take)).all()


@pytest.mark.parametrize("medium", [np.asarray, silhouette])
def test_4k_gives_what_a_small_frame_does(medium):
    small, large = (run(medium(film(SWIPE[4:8], shape=s)), follow=0.3)[1] for s in [(180, 320), (2160, 3840)])
    np.testing.assert_allclose(large.frames["place"], small.frames["place"], atol=0.05)
    assert np.abs(large.frames["views"].astype(int) - small.frames["views"]).mean() < 2


@MEDIA
def test_the_layout_in_memory_does_not_matter_and_a_mirror_undoes_a_flip(medium):
    front, expected = run(video := medium(film(SWIPE)))
    for other, mirror in (np.asfortranarray(video), False), (video[:, :, ::-1], True):
        source = open_source(other, Hints(rate=15))
        np.testing.assert_array_equal(front.changed({"mirror": mirror}).extract(source).frames, expected.frames)


@pytest.mark.parametrize("hole", [np.nan, np.inf, -1])
def test_depth_that_is_not_a_distance_is_no_reading(hole):
    video = film(SWIPE)
    front, take = run(np.where(video > 0, video / 1000, hole))
    np.testing.assert_allclose(front.window(take), front.window(run(video)[1]), atol=0.01)


@MEDIA
@pytest.mark.parametrize("corner", [(-1, -1), (1, 1), (1, -1)])
def test_a_hand_is_followed_to_the_very_edge_and_out(medium, corner):
    front, take = run(medium(film(line((0, 0, 0.6), (0.52 * corner[0], 0.39 * corner[1], 0.6), 24))), follow=0.3)
    assert (np.sign(take.frames["place"][-1, :2]) == corner).all()
    assert np.isfinite(front.window(take)).all()


@pytest.mark.parametrize("white", [1, 65535])
def test_silhouettes_in_16_bits_are_seen_whole_and_travel_the_right_way(white):
    _, take = run((film(SWIPE) > 0).astype(np.uint16) * np.uint16(white))
    assert 0.05 < (take.frames["views"][6, ..., 0] > 70).mean() < 0.6
    assert (np.diff(take.frames["place"][:, 0]) > 0).all()
    assert 0.6 < np.ptp(take.frames["place"][:, 0]) < 3
    assert take.motion[1:].min() > 100


@pytest.mark.parametrize("per_metre", [1, 5000, 8000, 10_000, 32_000])
def test_depth_in_odd_units_shows_the_hand_and_its_travel(per_metre):
    video = film(SWIPE, wall=1.5) * (per_metre / 1000)
    _, take = run(video.astype(np.uint16 if per_metre > 1 else np.float32))
    assert 0.1 < (take.frames["views"][6, ..., 0] > 70).mean() < 0.4
    assert 1.2 < np.ptp(take.frames["place"][:, 0]) < 3


@MEDIA
def test_one_frame_makes_a_window_with_no_travel(medium):
    front, take = run(medium(film(SWIPE)))
    window = front.window(take[5:6])
    assert window.shape == front.window(take).shape
    assert np.isfinite(window).all()
    assert np.abs(window[:, -TRAVEL:-2]).max() < 1e-2


@pytest.mark.parametrize(("seconds", "max_rate"), [(0.3, 30), (5, 15)])
def test_brief_gestures_keep_every_frame(seconds, max_rate):
    front, take = run(film(line(*SWIPE[[0, -1]], round(30 * seconds))), rate=30)
    assert (front.max_rate, len(take)) == (max_rate, pytest.approx(seconds * max_rate, abs=1))


def test_the_view_is_sized_on_the_hand_though_a_recording_opens_with_nothing():
    video = film(SWIPE @ np.eye(3, 4) + [0, 0, 0, 0.12])
    late = np.concatenate([[depth()] * 75, video])
    assert fitted(late)[0].follow == fitted(video)[0].follow > 0.4
