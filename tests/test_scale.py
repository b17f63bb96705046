"""Users' own modules, metrics, and training in several processes."""

import csv
import json
import os
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pytest
import safetensors.torch
import torch
from torch import distributed, nn

import gestkit
from gestkit import networks
from gestkit.errors import GestkitError, ModelError
from gestkit.training.team import Team

SMALL = {"frames": 16, "bins": 16, "batch": 8, "muon_rate": 0}


class Linear(nn.Module):
    """With no dropout or batch statistics, it learns the same however a batch is shared out."""

    def __init__(self, shape, classes):
        super().__init__()
        self.layer, self.unused = nn.Linear(int(np.prod(shape)), classes), nn.Linear(2, 2)

    def forward(self, windows):
        return self.layer(windows.flatten(1))


class Branching(Linear):
    def forward(self, windows):
        return super().forward(windows if windows.sum() > 0 else -windows)


def write_images(root, takes):
    rng = np.random.default_rng(0)
    for label, rows in [("towards", slice(20, 28)), ("away", slice(4, 12))]:
        (root / label).mkdir(parents=True)
        for number in range(takes):
            image = rng.integers(0, 60, (32, 40, 3), np.uint8)
            image[rows, 10:30] += 150
            cv2.imwrite(str(root / label / f"{number}.png"), image)
    return root


def train(data, folder, **more):
    metrics = folder / "metrics.csv"
    return gestkit.train(data, folder / "m.gest", model=Linear, epochs=4, settings=SMALL, metrics=metrics, **more)


def weights(model):
    return safetensors.torch.load(zipfile.Path(model, "radar/weights.safetensors").read_bytes())


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    root = write_images(tmp_path_factory.mktemp("images"), 24)
    for number in range(16, 24):
        (root / "away" / f"{number}.png").unlink()
    return root


@pytest.fixture(scope="module")
def alone(images, tmp_path_factory):
    folder, steps = tmp_path_factory.mktemp("alone"), []
    return train(images, folder, tensorboard=folder / "board", on_step=steps.append), steps


def test_a_users_module_becomes_a_model_that_needs_neither_its_code_nor_pytorch(alone, images):
    model, _ = alone
    assert model.card.branches["radar"].network == "own Linear"
    program = "import gestkit, sys; print(gestkit.load(sys.argv[1]).predict(sys.argv[2]).label, 'torch' in sys.modules)"
    command = [sys.executable, "-c", program, model.path, images / "away/0.png"]
    assert subprocess.check_output(command, cwd=images, text=True).split() == ["away", "False"]


def test_a_name_in_a_model_file_is_never_imported(radar_model, simulated, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("raise SystemExit('it ran')")
    monkeypatch.syspath_prepend(tmp_path)
    with zipfile.ZipFile(radar_model.path) as old, zipfile.ZipFile(path := tmp_path / "m.gest", "w") as new:
        card = json.loads(old.read("card.json"))
        card["branches"]["radar"]["network"] = "planted"
        for name in old.namelist():
            new.writestr(name, json.dumps(card) if name == "card.json" else old.read(name))
    assert gestkit.load(path).labels == radar_model.labels
    with pytest.raises(ModelError):
        gestkit.adapt(path, simulated, tmp_path / "new.gest")
    assert "planted" not in sys.modules


def test_a_ready_made_module_learns_from_video_and_is_left_as_it_was(unseen, tmp_path):
    module = nn.Sequential(nn.Flatten(), nn.Linear(4 * 16 * 16, 3))
    before, settings = module[1].weight.clone(), {"frames": 4, "size": (16, 16), "learning_rate": 0.01}
    model = gestkit.train(unseen, tmp_path / "m.gest", model=module, modality="depth", settings=settings, validation=0)
    assert gestkit.evaluate(model, unseen).accuracy > 0.6
    assert torch.equal(module[1].weight, before)


@pytest.mark.parametrize(
    ("module", "cause"),
    [
        (lambda shape, classes: Linear(shape, 5), r"gives \(2, 5\) .* \(batch, 16, 16, 3\) to logits \(batch, 2\)"),
        (nn.Linear(7, 2), "does not run"),
        (Branching, "cannot be exported"),
    ],
)
def test_a_module_that_will_not_do_is_refused_before_training(images, tmp_path, module, cause):
    with pytest.raises(ModelError, match=cause):
        gestkit.train(images, tmp_path / "m.gest", model=module, settings=SMALL, on_step=pytest.fail)


def test_the_frozen_baseline_trains_only_its_last_layer():
    network = networks.build("radar-probe", (32, 32, 3), 5, {"backbone": "resnet10t"}).train()
    before = {key: value.clone() for key, value in network.head[0].state_dict().items()}
    network(torch.rand(4, 32, 32, 3)).sum().backward()
    assert sum(weight.numel() for weight in network.parameters() if weight.grad is not None) == 512 * 5 + 5
    assert all(torch.equal(value, before[key]) for key, value in network.head[0].state_dict().items())


def test_each_epochs_means_go_to_csv_and_tensorboard(alone):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    model, steps = alone
    losses = [np.mean([step.loss for step in steps if step.epoch == epoch]) for epoch in (1, 2, 3, 4)]
    *epochs, validation = rows(model.path.with_name("metrics.csv"))
    assert [float(row["loss"]) for row in epochs] == pytest.approx(losses, abs=1e-6)
    assert validation["stage"] == "validation"
    assert float(validation["accuracy"]) == model.card.branches["radar"].validation.accuracy
    board = EventAccumulator(str(model.path.with_name("board"))).Reload()
    assert [event.value for event in board.Scalars("radar/training/loss")] == pytest.approx(losses, abs=1e-6)


def test_a_resumed_run_keeps_its_earlier_metrics(alone, images, tmp_path):
    def interrupt(step):
        if step.epoch == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(images, tmp_path, on_step=interrupt)
    train(images, tmp_path, on_step=(steps := []).append)
    assert steps[0].epoch > 1
    assert rows(tmp_path / "metrics.csv") == rows(alone[0].path.with_name("metrics.csv"))


def test_metrics_never_overwrite_another_file(images, tmp_path):
    (tmp_path / "metrics.csv").write_text("path,label\n")
    with pytest.raises(GestkitError, match="holds something else"):
        train(images, tmp_path)


def torchrun(rank):
    """Two processes on one node."""
    names = {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": 2, "LOCAL_WORLD_SIZE": 2, "GROUP_RANK": 0}
    return names | {"GROUP_WORLD_SIZE": 1, "TORCHELASTIC_RUN_ID": "test"}


def srun(rank):
    """One process on each of two nodes."""
    names = {"PROCID": rank, "LOCALID": 0, "NODEID": rank, "NTASKS": 2, "NNODES": 2, "NTASKS_PER_NODE": 1}
    return {f"SLURM_{name}": value for name, value in (names | {"STEP_NUM_TASKS": 2, "STEP_NUM_NODES": 2}).items()}


def launch(launcher, *arguments):
    """This file in two processes. They meet at a store that only listens on loopback, as torchrun's own would not."""
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    store = distributed.TCPStore("127.0.0.1", port, None, True, master_listen_fd=listener.detach())
    meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "TORCHELASTIC_USE_AGENT_STORE": True}
    meeting |= {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": 1}
    processes = [
        subprocess.Popen(
            [sys.executable, __file__, *arguments],
            env=os.environ | {name: str(value) for name, value in (meeting | launcher(rank)).items()},
            stdout=subprocess.PIPE,
        )
        for rank in (0, 1)
    ]
    try:
        return [json.loads(process.communicate(timeout=240)[0]) for process in processes]
    finally:
        del store
        for process in processes:
            process.kill()


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
@pytest.mark.parametrize("launcher", [torchrun, srun])
def test_two_processes_train_the_model_that_one_would(alone, images, tmp_path, launcher):
    first, second = launch(launcher, images, tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.gest", "metrics.csv"]
    assert (first["written"], second["written"]) == (1, 0)

    assert first["weights"] == second["weights"]
    assert first["batches"] == second["batches"] == [4] * len(alone[1])
    assert first["weights"] == weights(tmp_path / "m.gest")["head.module.layer.weight"].tolist()
    torch.testing.assert_close(weights(tmp_path / "m.gest"), weights(alone[0].path), atol=1e-4, rtol=0)
    losses = ([float(row["loss"]) for row in rows(f / "metrics.csv")[:-1]] for f in (tmp_path, alone[0].path.parent))
    assert next(losses) == pytest.approx(next(losses), abs=1e-4)

    held_out = [images / "away" / f"{n}.png" for n in (14, 15)] + [images / "towards" / f"2{n}.png" for n in range(4)]
    assert sorted(first["held_out"] + second["held_out"]) == list(map(str, held_out))
    assert gestkit.load(tmp_path / "m.gest").card.branches["radar"].validation.n == 6


def test_a_batch_script_that_does_not_use_srun_is_one_process(monkeypatch):
    monkeypatch.setenv("SLURM_NTASKS", "8")
    assert Team.launched().size == 1


def rank(data, folder):
    """What one of the processes saw."""
    from gestkit.runtime import archive

    seen = {"batches": [], "written": 0}
    write = archive.write

    def counted(*arguments):
        seen["written"] += 1
        write(*arguments)

    def watch(module, inputs):
        if isinstance(module, Linear) and module.training:
            seen["batches"].append(len(inputs[0]))
            seen["weights"] = module.layer.weight

    archive.write = counted
    nn.modules.module.register_module_forward_pre_hook(watch)
    held_out = [take.path for take in train(data, folder).held_out]
    return seen | {"held_out": held_out, "weights": seen["weights"].tolist()}


if __name__ == "__main__":
    print(json.dumps(rank(*map(Path, sys.argv[1:]))))
