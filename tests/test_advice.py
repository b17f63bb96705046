import json
from pathlib import Path

import cv2
import numpy as np
import pytest

import gestkit

ROWS = {"away": 2, "near": 12, "towards": 22, "twin": 22, "rare": 8}
TAKES = {"rare": 4}
SWAPPED = "away/3.png", "near/11.png"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Spectrograms of a band at a height. Two labels are one gesture, one has few takes, and two takes are swapped."""
    root, rng = tmp_path_factory.mktemp("advice"), np.random.default_rng(0)
    for label, row in ROWS.items():
        (root / label).mkdir()
        for number in range(TAKES.get(label, 24)):
            name, image = f"{label}/{number}.png", rng.integers(0, 60, (32, 40, 3), np.uint8)
            top = ROWS["away"] + ROWS["near"] - row if name in SWAPPED else row
            image[top : top + 8, 10:30, : 1 if label == "rare" else 3] += 150
            cv2.imwrite(str(root / name), image)
    return root


@pytest.fixture(scope="module")
def trained(data):
    settings = {"frames": 32, "bins": 32, "finish": 0}
    return gestkit.train(data, data.with_suffix(".gest"), epochs=30, validation=0.25, settings=settings)


def of_kind(model, kind):
    return [advice for advice in model.advice if advice.kind == kind]


def test_the_swapped_takes_are_named_and_no_others_of_their_labels(trained, data):
    found = {(*advice.labels, *advice.takes) for advice in of_kind(trained, "mislabelled")}
    expected = {("away", "near", str(data / SWAPPED[0])), ("near", "away", str(data / SWAPPED[1]))}
    assert {advice for advice in found if advice[0] in ("away", "near")} == expected


def test_two_labels_for_one_gesture_are_called_confused(trained):
    assert [advice.labels for advice in of_kind(trained, "confused")] == [["towards", "twin"]]


def test_a_gesture_with_few_takes_needs_more(trained):
    assert of_kind(trained, "more-takes")[0].labels == ["rare"]


def test_the_held_out_answers_give_the_cards_accuracy_and_stay_out_of_the_file(trained, data):
    right = [take.predicted == take.label == Path(take.path).parent.name for take in trained.held_out]
    assert np.mean(right) == pytest.approx(trained.card.branches["radar"].validation.accuracy)
    assert data.name.encode() not in trained.path.read_bytes()


def test_good_data_needs_no_advice(radar_model):
    assert radar_model.advice == []


def test_the_command_ends_with_it(cli, tmp_path):
    data = gestkit.simulate(tmp_path / "data", people=1, takes=3, gestures=["single-swipe", "single-round"])
    status, out, _ = cli("train", data, "-o", tmp_path / "m.gest", "--epochs", 1, "--validation", 0, "--json")
    assert status == 0
    assert {advice["kind"] for advice in json.loads(out)["advice"]} >= {"more-takes", "more-people"}
