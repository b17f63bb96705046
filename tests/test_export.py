"""The exported file, and the examples of the deployment page."""

import json
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import soundfile
from onnx import numpy_helper, parser

import gestkit
from gestkit.card import Card
from gestkit.errors import GestkitError, ModelError
from gestkit.frontends.camera import CameraFrontEnd
from gestkit.runtime import archive

PAGE = (Path(__file__).parents[1] / "docs/deployment.md").read_text(encoding="utf-8")
FORMAT_1 = Path(__file__).with_name("models") / "format-1.gest"


def block(containing):
    return next(code for code in re.findall(r"```\w+\n(.*?)```", PAGE, re.DOTALL) if containing in code)


@pytest.fixture(scope="module")
def take(unseen):
    return unseen / "single-swipe/simulated-51-01"


@pytest.fixture(scope="module")
def fused(tmp_path_factory):
    """Format 1's radar in 8 bits, and a depth branch with an encoder, a lesser say and idle as its first class."""
    old, rng = archive.read(FORMAT_1), np.random.default_rng(0)
    classes = ["idle", *old.card.labels]

    def graph(signature, body, weights):
        made = parser.parse_model(f'<ir_version: 10, opset_import: ["": 20]> g {signature} {{ {body} }}')
        made.graph.initializer.append(numpy_helper.from_array(np.float32(weights), "w"))
        return made.SerializeToString()

    parts = {
        archive.ENCODER: graph(
            "(uint8[n,16,16,1] input) => (float[n,8] output)",
            "a = Cast<to=1>(input) b = Flatten(a) output = MatMul(b, w)",
            rng.normal(size=(256, 8)) / 4000,
        ),
        archive.HEAD: graph(
            "(float[1,6,8] input) => (float[1,15] output)",
            "b = Flatten(input) output = MatMul(b, w)",
            rng.normal(size=(48, 15)),
        ),
        archive.WEIGHTS: b"",
    }
    front = CameraFrontEnd(modality="depth", origin="depth", measured=True, source_width=64, size=(16, 16), frames=6)
    radar = old.card.branches["radar"]
    depth = radar.changed({"frontend": front, "classes": classes, "encoder": True, "weight": 0.5})
    card = Card(labels=sorted(classes), branches={"radar": radar, "depth": depth})
    archive.write(path := tmp_path_factory.mktemp("fused") / "m.gest", card, old.parts | {"depth": parts}, [])
    return gestkit.load(path)


def test_the_pages_example_runs_on_onnx_runtime_alone(cli, take, tmp_path):
    status, out, _ = cli("export", FORMAT_1, take, "-o", tmp_path / "wave.onnx", "--samples", tmp_path / "wave.npz")
    assert status == 0
    assert "on 1 take\ninput radar: float32 (1, 180, 60, 3)" in out
    program = f"import sys; sys.modules['gestkit'] = sys.modules['onnx'] = None\n{block('InferenceSession')}"
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True) == "single-swipe\n"


def test_the_pages_radar_window_is_the_front_ends(bundled, take):
    exec(block("def radar_window"), names := {"np": np})
    samples, front = soundfile.read(take / "radar.wav")[0].view(complex), bundled.frontends["radar"]
    # With no hop to round to, the two differ only where a segment starts a sample apart.
    fine, middle = front.changed({"hop": 0.001}), len(samples) / 2000 / 2
    features = fine.extract(gestkit.sources.open_source(samples, bundled.hints(2000)))
    expected = fine.window(features, (middle - front.seconds / 2, middle + front.seconds / 2))
    (window,) = names["radar_window"](samples, 2000, front.model_dump())
    assert np.abs(window - expected).mean() < expected.std() / 100


def test_it_is_plain_onnx_with_the_card(fused, tmp_path):
    described = gestkit.export(fused, path := tmp_path / "m.onnx")
    onnx.checker.check_model(model := onnx.load(path), full_check=True)
    assert {node.domain for node in model.graph.node} == {""}
    assert Card.model_validate_json({prop.key: prop.value for prop in model.metadata_props}["card"]) == fused.card
    assert described["inputs"]["depth"] == {"shape": [1, 6, 16, 16, 1], "dtype": "uint8"}
    assert described["checked"]["made_up"]
    json.dumps(described)


@pytest.mark.parametrize(("part", "say"), [("", [1, 0.5]), ("radar.wav", [1, 0]), ("depth.mkv", [0, 0.5])])
def test_several_branches_give_what_predict_does(fused, take, tmp_path, part, say):
    gestkit.export(fused, tmp_path / "m.onnx", take / part, samples=tmp_path / "m.npz")
    inputs = dict(np.load(tmp_path / "m.npz"))
    stored = inputs.pop("label_probabilities")
    (answer,) = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, inputs)
    assert inputs["branch_weights"].tolist() == [say]
    np.testing.assert_allclose([*answer, *stored], [list(fused.predict(take / part).scores.values())] * 2, atol=1e-5)


def test_a_default_model_is_checked_on_a_data_set(depth_model, unseen, tmp_path):
    assert gestkit.export(depth_model, tmp_path / "m.onnx", unseen)["checked"]["takes"] == 18


def test_a_graph_that_differs_is_not_written(fused, take, tmp_path, monkeypatch):
    monkeypatch.setattr("gestkit.runtime.recogniser.softmax", lambda logits: np.ones_like(logits))
    with pytest.raises(ModelError, match="nothing was written"):
        gestkit.export(fused, tmp_path / "m.onnx", take)
    assert not list(tmp_path.iterdir())


def test_it_never_writes_over_a_model(tmp_path):
    path = Path(shutil.copy(FORMAT_1, tmp_path))
    for out, samples in (path, None), (tmp_path / "m.onnx", path):
        with pytest.raises(GestkitError, match="is not the name of an"):
            gestkit.export(path, out, samples=samples)
    assert path.read_bytes() == FORMAT_1.read_bytes()


def test_the_services_command_gives_events_and_stops_cleanly(bundled, tmp_path):
    unit = dict(re.findall(r"(\w+)=(.*)", block("[Service]")))
    shutil.copy(bundled.path, tmp_path / "wave.gest")
    (tmp_path / "actions.toml").write_text('[[action]]\ngesture = "*"\ncommand = ["true"]\n')
    command = unit["ExecStart"].replace("/etc/gestkit/", "").replace("camera:0", "sim:?speed=20")
    arguments = [sys.executable, "-m", "gestkit", *shlex.split(command)[1:]]
    with subprocess.Popen(arguments, cwd=tmp_path, stdout=subprocess.PIPE, preexec_fn=_heed_interrupts) as process:
        event = json.loads(process.stdout.readline())
        process.send_signal(getattr(signal, unit["KillSignal"]))
        assert process.wait(30) == int(unit["SuccessExitStatus"])
    assert event["label"] in bundled.labels


def _heed_interrupts():
    """A shell's background job, as the tests may be, ignores them and passes that on."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
