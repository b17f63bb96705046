import json
import subprocess
import sys
from importlib.metadata import version

import pytest


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_simulate_train_and_inspect(cli, tmp_path):
    status, out, _ = cli("simulate", tmp_path / "data", "--people", 2, "--takes", 1, "--json")
    assert (status, json.loads(out)["takes"]) == (0, 28)
    model = tmp_path / "[red]m.gest"
    status, out, err = cli("train", tmp_path / "data", "-o", model, "--recipe", "paper", "--epochs", 1, "--json")
    assert (status, json.loads(out)["parameters"]) == (0, 796_830)
    assert "held out: whole people" in err
    assert "[red]m.gest: 796,830 parameters" in cli("inspect", model)[1]
    facts = json.loads(cli("inspect", next((tmp_path / "data").glob("*/*.wav")), "--json")[1])
    assert (facts["kind"], facts["rate"], facts["antennas"], facts["duration"]) == (
        "radar",
        2000,
        2,
        facts["samples"] / 2000,
    )


def test_predict_gives_a_line_for_each_file_in_order(cli, radar_model, unseen):
    files = sorted(map(str, unseen.glob("*/*-01/radar.wav")), reverse=True)
    status, out, _ = cli("predict", radar_model.path, *files, "--json")
    assert status == 0
    assert [line["path"] for line in lines(out)] == files
    assert all(line["scores"][line["label"]] == line["confidence"] for line in lines(out))


def test_evaluate_prints_json_or_tables(cli, radar_model, unseen):
    assert json.loads(cli("evaluate", radar_model.path, unseen, "--json")[1])["n"] == 18
    text = cli("evaluate", radar_model.path, unseen)[1]
    assert all(part in text for part in ("95% interval", "precision", "simulated-52", "3 single-swipe"))


def test_inspect_a_video(cli, unseen):
    facts = json.loads(cli("inspect", unseen / "single-swipe/simulated-51-01/depth.mkv", "--json")[1])
    assert (facts["kind"], facts["width"], facts["height"], facts["rate"]) == ("video", 64, 48, 15)
    assert facts["duration"] == pytest.approx(facts["frames"] / 15, abs=0.01)


@pytest.mark.parametrize("command", ["predict", "evaluate", "watch"])
def test_bad_input_gives_one_line_that_names_the_file(cli, bundled, tmp_path, command):
    (path := tmp_path / "[bold]empty.wav").touch()
    for arguments in [(bundled.path, path), (path, path)]:
        status, out, err = cli(command, *arguments)
        assert (status, out, len(err.splitlines())) == (1, "", 1)
        assert err.startswith(f"{path}: ")


def test_the_demo_runs_without_pytorch():
    program = "import sys; sys.modules['torch'] = None; from gestkit.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", program, "demo", "--json"], capture_output=True, text=True, check=True)
    scores, prediction, *events = lines(done.stdout)
    assert "bundled model" in done.stderr
    assert scores["accuracy"] >= 0.95
    assert len(events) == 5
    assert all(line["label"] == line["simulated"] for line in [prediction, *events])


def test_the_version_is_the_installed_one(cli):
    assert cli("--version")[:2] == (0, f"gestkit {version('gestkit')}\n")
