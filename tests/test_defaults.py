"""The default camera network on gestures that differ only in time order or in side."""

import json

import numpy as np
import pytest
from scenes import film, lit, save, silhouette

import gestkit
from gestkit.errors import ModelError

CIRCLE = np.exp(2j * np.pi * np.linspace(0, 1, 13))
STROKE = np.linspace(-1, 1, 13) + 0j
PATHS = {"clockwise": CIRCLE, "anticlockwise": CIRCLE[::-1], "right": STROKE, "left": STROKE[::-1]}


def take(label, seed, medium):
    rng = np.random.default_rng(seed)
    path = PATHS[label] * rng.uniform(0.08, 0.14) + complex(*rng.uniform(-0.04, 0.04, 2))
    return medium(film(np.column_stack([path.real, path.imag, np.full(len(path), rng.uniform(0.55, 0.7))])))


@pytest.fixture(scope="module", params=[lit, silhouette])
def medium(request):
    return request.param


@pytest.fixture(scope="module")
def model(medium, tmp_path_factory):
    """Each take has a twin of the very same frames, backwards."""
    takes = {label: [take(label, seed, medium) for seed in range(5)] for label in PATHS}
    folder = save(tmp_path_factory.mktemp("order"), takes)
    return gestkit.train(folder, folder.with_suffix(".gest"), rate=15, epochs=25, validation=0)


def test_five_takes_tell_a_gesture_from_itself_backwards(model, medium):
    for label in PATHS:
        assert [model.predict(take(label, seed, medium), rate=15).label for seed in range(10, 14)] == [label] * 4
    returns = model.card.branches["ir"].detection.returns
    assert (returns["left"], returns["clockwise"]) == ("right", "anticlockwise")


def test_with_a_mirror_the_other_hand_drives_it(model, medium, cli, tmp_path):
    video = take("right", 10, medium)
    np.save(path := tmp_path / "flipped.npy", video[:, :, ::-1])
    plain, mirrored = (
        json.loads(cli("predict", model.path, path, "--rate", 15, "--json", *flag)[1]) for flag in ([], ["--mirror"])
    )
    assert plain["label"] == "left"
    assert mirrored["scores"] == pytest.approx(model.predict(video, rate=15).scores)
    still = np.pad(video, [(15, 15), (0, 0), (0, 0)], "edge")
    events = gestkit.load(model.path, mirror=True).stream(rate=15, threshold=0.4).push(still[:, :, ::-1])
    assert [event.label for event in events] == ["right"]


def test_radar_cannot_be_mirrored(bundled):
    with pytest.raises(ModelError, match="cannot be mirrored"):
        gestkit.load(bundled.path, mirror=True)


def test_a_window_of_fixed_seconds_is_refused_and_not_ignored(tmp_path):
    folder = save(tmp_path / "data", {label: [take(label, 0, lit)] for label in ("left", "right")})
    with pytest.raises(ModelError, match=r"seconds: there is no such setting.*give --model"):
        gestkit.train(folder, tmp_path / "m.gest", rate=15, settings={"seconds": 1})


def test_a_grey_take_among_colour_ones_is_learnt_and_recognised(tmp_path):
    def tinted(video):
        return (lit(video)[..., None] * [1, 0.8, 0.7]).astype(np.uint8)

    takes = {label: [take(label, seed, tinted if seed else lit) for seed in range(6)] for label in ("left", "right")}
    options = {"modality": "color", "rate": 15, "epochs": 6, "validation": 0}
    model = gestkit.train(save(tmp_path / "data", takes), tmp_path / "m.gest", **options)
    assert model.card.branches["color"].takes == 12
    for label in takes:
        answers = [model.predict(take(label, 10, medium), rate=15) for medium in (lit, tinted)]
        assert min(answer.scores[label] for answer in answers) > 0.7


def test_a_run_of_a_few_steps_answers_as_it_learnt(tmp_path):
    data = gestkit.simulate(tmp_path / "a", people=2, takes=4, gestures=["single-swipe", "double-round"])
    model = gestkit.train(data, tmp_path / "m.gest", epochs=8, validation=0)
    assert gestkit.evaluate(model, data, split="all").accuracy > 0.9
