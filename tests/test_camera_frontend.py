import numpy as np
import pytest

from gestkit import frontends
from gestkit.errors import DatasetError, RecordingError
from gestkit.sources import open_source
from gestkit.types import Hints

ROWS, COLUMNS = np.mgrid[:120, :160]


def hand(frames=12, step=5, wall=1500):
    """A tilted disc with a hole, moving right, and a still box that is nearer."""
    video = np.full((frames, 120, 160), wall, np.uint16)
    video[:, 100:, :30] = 300
    for index, frame in enumerate(video):
        across = COLUMNS - 50 - step * index
        radius = np.hypot(across, ROWS - 50)
        frame[radius < 18] = (500 + 2 * across)[radius < 18]
        frame[radius < 4] = 0
    return video


def run(video, modality, rate=15, **changes):
    source = open_source(video, Hints(rate=rate))
    front = frontends.fit([[source]], [modality])[modality].changed(changes)
    return front.extract(source)


def test_millimetres_metres_and_eighths_give_the_same_images():
    expected = run(hand(), "depth").frames.astype(int)
    for video in (hand() / 1000, hand().astype(np.float32), (hand() + 100) * 8 - 800 * (hand() == 0).astype(np.uint16)):
        same_distance = video.dtype != np.uint16
        reference = (
            expected if same_distance else run(np.where(hand() > 0, hand() + 100, 0).astype(np.uint16), "depth").frames
        )
        assert np.abs(run(video, "depth").frames.astype(int) - reference).mean() < 0.2


def test_holes_stay_holes_and_never_blend():
    image = run(hand(step=0)[..., 30:80, 25:75], "depth", follow=None, size=(25, 25), keep=1).frames[0, ..., 0]
    assert image[10, 12] == 0
    around = image[6:15, 8:17]
    assert around[around > 0].min() > 140


def test_the_crop_follows_what_moves_and_trails_it():
    image = run(hand(), "depth").frames[-1, ..., 0]
    rows, columns = np.nonzero(image > 100)
    assert rows.mean() == pytest.approx(len(image) / 2, abs=3)
    assert 0.6 < columns.mean() / len(image) < 0.75


def test_after_a_rest_the_crop_starts_as_it_does_in_a_fresh_take():
    first, second = hand()[..., :100, :], hand()[:5:-1, :100]
    joined = run(np.concatenate([first, np.repeat(first[-1:], 14, axis=0), second]), "depth")
    assert np.abs(joined.frames[-1].astype(int) - run(second, "depth").frames[-1]).mean() < 2


def test_normals_are_unit_vectors_that_lean_against_the_slope_and_zero_in_holes():
    video = hand(step=0)[..., 30:80, 25:75]
    settings = {"follow": None, "size": (50, 50), "keep": 1}
    vectors = (run(video, "normals", **settings).frames[0] - 128.0) / 127
    assert not vectors[20, 25].any()
    slope = 0.002 * 255 / 0.4
    np.testing.assert_allclose(
        vectors[8:14, 20:30].mean((0, 1)), np.array([-slope, 0, 1]) / np.hypot(slope, 1), atol=0.06
    )


@pytest.mark.parametrize("rate", [7.5, 15])
def test_flow_is_a_speed_with_the_right_sign(rate):
    import cv2

    texture = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8), (0, 0), 1.5)
    video = np.stack([np.roll(texture, round(30 / rate) * index, axis=1) for index in range(4)])
    right, down = (run(video, "flow", rate).frames[-1, 30:66, 30:66].mean((0, 1)) - 128) / 127
    assert right == pytest.approx((30 / 96) / (0.25 + 30 / 96), abs=0.05)
    assert down == pytest.approx(0, abs=0.03)


def test_it_is_causal_and_a_still_scene_has_no_motion():
    whole, start = run(hand(), "depth"), run(hand()[:6], "depth")
    np.testing.assert_array_equal(start.frames, whole.frames[:6])
    assert whole.motion[1:].min() > 100
    assert not run(hand(step=0), "depth").motion.any()


@pytest.mark.parametrize(("rate", "kept"), [(10, 60), (15, 60), (30, 30), (60, 15)])
def test_fast_video_is_thinned_in_seconds(rate, kept):
    assert len(run(hand(60, 1), "depth", rate)) == pytest.approx(kept, abs=1)


def test_the_modality_is_found_from_the_data():
    colour = np.random.default_rng(0).integers(0, 256, (4, 32, 32, 3), np.uint8)
    for video, modality in [(colour, "color"), (hand(), "depth"), (colour[..., 0], "ir")]:
        assert list(frontends.fit([[open_source(video, Hints())]])) == [modality]
    with pytest.raises(DatasetError, match="is colour video, and normals needs depth"):
        run(colour, "normals")


def test_a_video_that_is_too_short_is_named():
    with pytest.raises(RecordingError, match="too short"):
        run(hand(2), "depth")
