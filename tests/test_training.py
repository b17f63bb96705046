import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from scenes import film, line

import gestkit
from gestkit import frontends, networks
from gestkit.datasets.examples import Example
from gestkit.errors import DatasetError, GestkitError, ModelError, RecordingError
from gestkit.frontends.camera import CameraFrontEnd
from gestkit.frontends.skeleton import MEASURES
from gestkit.frontends.travel import TRAVEL
from gestkit.runtime import archive
from gestkit.runtime.graph import Graph
from gestkit.sources import open_source
from gestkit.training import export, recipes
from gestkit.training.augment import AUGMENTERS, Dice
from gestkit.training.branch import _Validated
from gestkit.training.machine import quiet
from gestkit.training.windows import Windows
from gestkit.types import Features, Hints, Take

TINY = {"width": 16, "depth": 1, "finish": 0, "frames": 32, "bins": 16, "batch": 4}
SMALLEST = {
    "radar-mixer": ((32, 16, 3), {}),
    "map-mixer": ((31, 16, 3), {}),
    "hand-mixer": ((6, 16 * 16 * 4 + TRAVEL), {"width": 16}),
    "landmark-mixer": ((8, 2, MEASURES), {"width": 16}),
    "radar-vit": ((32, 16, 3), {"mlp": [32], "depth": 1}),
    "gestformer": ((6, 32, 32, 1), {"backbone": "test_resnet", "width": 24, "blocks": 1, "dropout": 0}),
    "radar-cnn": ((32, 16, 3), {}),
    "radar-probe": ((32, 32, 3), {"backbone": "test_resnet"}),
}
"""A window's shape and the options, for each architecture."""


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("images"), np.random.default_rng(0)
    for label, rows in [("towards", slice(20, 28)), ("away", slice(4, 12))]:
        (root / label).mkdir()
        for number in range(10):
            image = rng.integers(0, 60, (32, 40, 3), np.uint8)
            image[rows, 10:30] += 150
            cv2.imwrite(str(root / label / f"{number}.png"), image)
    return root


def weights(path):
    return zipfile.Path(path, "radar/weights.safetensors").read_bytes()


def test_the_card_says_how_the_model_was_made(radar_model):
    branch = radar_model.card.branches["radar"]
    assert radar_model.labels == ["double-push-pull", "single-push-pull", "single-swipe"]
    assert branch.validation.held_out.startswith("whole people (simulated-")
    assert (branch.validation.n, branch.seed, branch.recipe["epochs"]) == (21, 0, 12)
    assert branch.validation.accuracy >= 0.9
    assert (branch.network, branch.validation.finished, branch.takes) == ("radar-mixer", True, 105)
    assert not list(radar_model.path.parent.glob("*.training"))


def test_a_run_that_is_interrupted_and_then_killed_resumes_to_the_same_weights(images, tmp_path, notes):
    arguments = {"epochs": 60, "seed": 3, "settings": TINY}
    # A shell's background jobs inherit a SIGINT that is ignored.
    program = "import gestkit, signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
    program += f"gestkit.train({str(images)!r}, {str(tmp_path / 'a.gest')!r}, **{arguments})"
    saved = 0
    for stop in (signal.SIGINT, signal.SIGKILL):
        with subprocess.Popen([sys.executable, "-c", program], stderr=subprocess.DEVNULL) as process:
            while (latest := max((p.stat().st_mtime_ns for p in tmp_path.glob("*/*.ckpt")), default=0)) == saved:
                assert process.poll() is None
                time.sleep(0.01)
            process.send_signal(stop)
        saved = latest
        assert not (tmp_path / "a.gest").exists()
    resumed = gestkit.train(images, tmp_path / "a.gest", **arguments)
    assert notes.text.count("Resuming") == 1
    assert weights(resumed.path) == weights(gestkit.train(images, tmp_path / "b.gest", **arguments).path)
    assert gestkit.evaluate(resumed, images).accuracy == 1
    with pytest.raises(ModelError, match="cannot watch"):
        resumed.stream()


def test_the_papers_recipes(images):
    radar = frontends.fit([[open_source(images / "away/0.png", Hints())]])["radar"]
    recipe = recipes.choose("paper", radar, 1000, "cpu")
    assert (recipe.epochs, recipe.batch, recipe.learning_rate, recipe.weight_decay) == (100, 64, 1e-3, 1e-4)
    assert (recipe.rate(0), recipe.rate(0.9), recipe.augmentation, recipe.muon_rate, recipe.outliers) == (1, 1, 0, 0, 0)

    camera = recipes.sized(
        "paper", CameraFrontEnd(modality="depth", origin="depth", measured=False, source_width=320), "cpu"
    )
    recipe = recipes.choose("paper", camera, 1000, "cpu")
    assert (camera.frames, camera.size, camera.image_size) == (40, (192, 256), (240, 320))
    assert (recipe.batch, recipe.learning_rate, recipe.clip_gradient, recipe.frozen_stages) == (8, 1e-4, 1, 0)
    assert [recipe.rate(epoch / 100) for epoch in (49, 50, 75)] == pytest.approx([1, 0.1, 0.01])


def test_a_graph_that_disagrees_with_pytorch_is_refused(monkeypatch):
    network, other = (networks.build("radar-vit", (32, 16, 1), 3, {"mlp": [8], "depth": 1}).eval() for _ in range(2))
    monkeypatch.setattr(network, "head_for_export", other.head_for_export)
    with quiet(), pytest.raises(ModelError, match="differs from PyTorch"):
        export.export(network, [torch.rand(32, 16, 1).numpy()])


@pytest.mark.parametrize(("accuracy", "moved", "kept"), [(0.896, 0.01, True), (0.894, 0.01, False), (0.9, 0.1, False)])
def test_eight_bits_are_kept_only_if_they_cost_under_half_a_point(accuracy, moved, kept):
    exact = _Validated({}, None, None, np.array([[0.8, 0.2]]), 0.9)
    assert _Validated({}, None, None, np.array([[0.8 - moved, 0.2 + moved]]), accuracy).is_as_good_as(exact) == kept


def test_augmentation_never_turns_a_gesture_into_its_opposite():
    video = np.zeros((12, 64, 64, 3), np.uint8)
    for index, frame in enumerate(video):
        frame[26:38, 12 + 3 * index : 20 + 3 * index, 0] = 255
    times = np.arange(1000) / 1000
    approaching = np.exp(2j * np.pi * 100 * times) * np.sin(np.pi * times) ** 8
    for recording, is_the_same_gesture in [
        (video, lambda window: np.nonzero(window[-2])[1].mean() > np.nonzero(window[1])[1].mean() + 10),
        (approaching, lambda window: window[:, 31:].sum() > window[:, :30].sum()),
    ]:
        source = open_source(recording, Hints(rate=15 if recording is video else 1000))
        (front,) = frontends.fit([[source]]).values()
        take = front.extract(source)
        augmenter = AUGMENTERS[type(front)](front.tuned([take]), [take])
        assert all(is_the_same_gesture(augmenter(take, Dice(np.random.default_rng(seed), 1))) for seed in range(40))


def test_augmentation_of_a_followed_hand_keeps_its_direction():
    source = open_source(film(line((-0.1, 0, 0.6), (0.1, 0, 0.6))), Hints(rate=15))
    (front,) = frontends.fit([[source]], compact=True).values()
    augmenter = AUGMENTERS[type(front)](front, [take := front.extract(source)])
    paths = np.array([augmenter(take, Dice(np.random.default_rng(seed), 1.25))[:, -TRAVEL] for seed in range(40)])
    assert (paths[:, -1] > paths[:, 0] + 0.3).all()


@pytest.mark.parametrize("name", networks.ARCHITECTURES)
def test_every_architecture_learns_time_order_and_exports_as_it_is(name):
    shape, options = SMALLEST[name]
    torch.manual_seed(0)
    network, window = networks.build(name, shape, 2, options), torch.rand(shape)
    window *= torch.linspace(0, 1, len(window)).reshape(-1, *[1] * (window.ndim - 1))
    window = (255 * window).byte() if network.encoder else window
    windows, truth = torch.stack([window, window.flip(0)]), torch.arange(2)
    optimiser = torch.optim.Adam(network.parameters(), 3e-3)
    for _ in range(40):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(network(windows), truth).backward()
        optimiser.step()
    expected = network.eval()(windows).detach().numpy()
    assert expected.argmax(1).tolist() == [0, 1]
    with quiet():
        graphs = {file: Graph(graph) for file, graph in export.export(network, list(windows.numpy())).items()}
    encode = graphs.get(archive.ENCODER, np.asarray)
    logits = [graphs[archive.HEAD](encode(window)[None])[0] for window in windows.numpy()]
    np.testing.assert_allclose(logits, expected, rtol=1e-3, atol=1e-3)


def test_hours_of_idle_do_not_lengthen_an_epoch_and_the_liveliest_is_drawn_most():
    front = CameraFrontEnd(modality="ir", origin="ir", measured=False, source_width=16, size=(16, 16), frames=2)

    def example(label, level):
        features = Features(np.arange(3.0), np.full((3, 16, 16, 1), level, np.uint8), np.full(3, level))
        return Example(Take(Path(label), label, ()), {"ir": features}, ())

    examples = [example(label, 0) for label in "ab" * 10] + [example("idle", level % 250) for level in range(2000)]
    windows = Windows(examples, "ir", front, ["a", "b", "idle"], recipes.RADAR_PAPER, 0)
    drawn = [windows[epoch, index] for epoch in range(10) for index in range(len(windows))]
    assert np.bincount([label for _, label, _ in drawn]).tolist() == [100, 100, 200]
    assert np.median([window.max() for window, label, _ in drawn if label == 2]) > 190


def test_one_class_is_refused(images, tmp_path):
    shutil.copytree(images / "away", tmp_path / "data/away")
    with pytest.raises(DatasetError, match="only one class to train on, away"):
        gestkit.train(tmp_path / "data", tmp_path / "m.gest")


def test_an_unreadable_take_stops_training_and_leaves_nothing_behind(images, tmp_path):
    (shutil.copytree(images, tmp_path / "data") / "away/4.png").write_bytes(b"not a picture")
    with pytest.raises(RecordingError, match=r"4\.png: is truncated"):
        gestkit.train(tmp_path / "data", tmp_path / "m.gest")
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"settings": {"pacth": 2}}, "pacth: there is no such setting"),
        ({"settings": {"mlp": [8]}}, "for a paper's network, give --model"),
        ({"settings": {"width": 33}}, "width: .*multiple of 2"),
        ({"settings": {"outliers": 1}}, "none can be made up from spectrogram images"),
        ({"model": "radar-mixer", "recipe": "paper"}, "from no paper"),
        ({"model": "radar-vit", "settings": {"encoder": False}}, "decoder needs the encoder"),
        ({"epochs": 0}, "epochs: .*greater than"),
        ({"model": "gestformer"}, "not a network for this sensor"),
        ({"model": "lstm"}, "no such network"),
        ({"recipe": "mine"}, "no such recipe"),
        ({"modality": "depth"}, "depth needs depth"),
        ({"device": "tpu"}, "no such device"),
        ({"false_per_hour": 1}, "no idle recordings"),
    ],
)
def test_bad_choices_are_refused(images, tmp_path, arguments, cause):
    with pytest.raises(GestkitError, match=cause):
        gestkit.train(images, tmp_path / "m.gest", **arguments)


def test_a_recording_is_never_overwritten_by_a_model(images):
    with pytest.raises(ModelError, match="is not a model"):
        gestkit.train(images, images / "away/0.png")
