import json
import shutil

import numpy as np
import pytest
import soundfile

import gestkit
from gestkit.errors import ModelError

NEW = "single-round"


@pytest.fixture(scope="module")
def taught(radar_model, tmp_path_factory):
    """With one more gesture, from five takes of it and of nothing else."""
    folder = tmp_path_factory.mktemp("taught")
    data = gestkit.simulate(folder / "data", people=1, takes=5, gestures=[NEW], first_person=60)
    return gestkit.adapt(radar_model, data, folder / "m.gest")


def test_a_new_gesture_is_learnt_and_the_others_are_kept(taught, radar_model, unseen, tmp_path):
    fresh = gestkit.simulate(tmp_path / "new", people=1, takes=6, gestures=[NEW], first_person=60, seed=1)
    assert taught.labels == sorted([*radar_model.labels, NEW])
    assert gestkit.evaluate(taught, fresh).accuracy >= 5 / 6
    assert gestkit.evaluate(taught, unseen).accuracy >= gestkit.evaluate(radar_model, unseen).accuracy - 1 / 18
    samples = soundfile.read(next(fresh.glob("*/*.wav")))[0].view(complex)
    rest = np.tile(np.concatenate([samples[:100], samples[99::-1]]), (10, 1))
    assert [event.label for event in taught.stream().push(np.concatenate([rest, samples, rest]))] == [NEW]


def test_a_second_adaptation_fits_a_person_and_keeps_the_first(taught, cli, tmp_path):
    """This person's push is what the simulator calls waving."""
    gestkit.simulate(tmp_path / "made", people=1, takes=10, gestures=["single-waving"], first_person=61)
    for number, path in enumerate(sorted(tmp_path.glob("made/*/*.wav"))):
        (folder := tmp_path / ("learn", "check")[number % 2] / "single-push-pull").mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder)
    before = taught.path.read_bytes()
    status, out, _ = cli("adapt", taught.path, tmp_path / "learn", "-o", tmp_path / "m.gest", "--json")
    assert (status, json.loads(out)["labels"], taught.path.read_bytes()) == (0, taught.labels, before)
    adapted = gestkit.load(tmp_path / "m.gest")
    assert gestkit.evaluate(taught, tmp_path / "check").accuracy < 0.5
    assert gestkit.evaluate(adapted, tmp_path / "check").accuracy == 1
    assert gestkit.evaluate(adapted, tmp_path / "learn").in_training == 5
    assert gestkit.evaluate(adapted, taught.path.with_name("data")).accuracy == 1


def test_a_camera_model_learns_a_new_gesture(depth_model, unseen, tmp_path):
    data, fresh = (
        gestkit.simulate(tmp_path / str(seed), people=1, takes=5, gestures=[NEW], sensors=["depth"], seed=seed)
        for seed in (1, 2)
    )
    adapted = gestkit.adapt(depth_model, data, tmp_path / "m.gest")
    assert gestkit.evaluate(adapted, fresh).accuracy >= 0.8
    assert gestkit.evaluate(adapted, unseen).accuracy >= gestkit.evaluate(depth_model, unseen).accuracy - 1 / 18


def test_idle_alone_can_be_learnt(bundled, tmp_path):
    (tmp_path / "data/idle").mkdir(parents=True)
    front = bundled.frontends["radar"]
    noise = np.random.default_rng(0).normal(0, 0.01, (2 * int(front.sample_rate), 2 * front.antennas))
    soundfile.write(tmp_path / "data/idle/desk.wav", noise, int(front.sample_rate))
    adapted = gestkit.adapt(bundled, tmp_path / "data", tmp_path / "m.gest")
    assert set(adapted.labels) == {*bundled.labels, "idle"}
    assert adapted.card.branches["radar"].detection == bundled.card.branches["radar"].detection


def test_a_papers_network_is_refused(format_1, unseen, tmp_path):
    with pytest.raises(ModelError, match=r"trained with radar-vit.*without --model"):
        gestkit.adapt(format_1, unseen, tmp_path / "m.gest")
    assert not list(tmp_path.iterdir())
