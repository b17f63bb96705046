"""The manual's examples, commands and links."""

import re
import shlex
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import soundfile
import typer

import gestkit
from gestkit import live
from gestkit.cli.commands import app
from gestkit.simulator import simulate

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
}
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
RUN_ELSEWHERE = "InferenceSession", "def radar_window", "get_next_frame"
"""By test_export.py and test_bursts.py."""


def examples(page):
    blocks = [code for language, code in FENCED.findall(PAGES[page]) if language == "python"]
    return [code for code in blocks if not any(words in code for words in RUN_ELSEWHERE)]


def prose(text):
    return re.sub(r"^    .*", "", FENCED.sub("", text), flags=re.MULTILINE)


def commands(page):
    """The arguments of each gestkit command, and whether it is on a line of its own, and so must be complete."""
    text = PAGES[page].replace("\\\n", " ")
    for name, value in re.findall(r'^    (\w+)="([^"]*)"', text, re.MULTILINE):
        text = re.sub(rf"\${name}\b", " ".join(value.split()), text)
    shell = [code for language, code in FENCED.findall(text) if language in ("sh", "ini")]
    lines = "\n".join(shell + re.findall(r"^    (.*)", FENCED.sub("", text), re.MULTILINE))
    quoted = "\n".join(re.findall(r"`([^`]+)`", prose(text)))
    for code, complete in (lines, True), (quoted, False):
        for command in re.findall(r"(?:^|[ /])gestkit ([a-z].*)", code.replace(" && ", "\n"), re.MULTILINE):
            # Optional parts are in brackets, and N is any number.
            yield shlex.split(re.sub(r"\bN\b", "1", re.sub(r"[][]", "", command)), comments=True), complete


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.fixture(scope="module")
def files(tmp_path_factory, bundled):
    """Simulated recordings and the bundled model, under the names that the examples use."""
    folder, gestures = tmp_path_factory.mktemp("manual"), ["single-push-pull", "single-swipe"]
    simulate(folder / "recordings", people=2, takes=3, gestures=gestures)
    for name in "takes", "my-takes":
        shutil.copytree(folder / "recordings", folder / name)
    both = simulate(folder / "both", people=1, takes=1, gestures=gestures, sensors=["radar", "depth"])
    shutil.copy(both / "single-swipe/simulated-01-01/radar.wav", folder / "take.wav")
    shutil.copy(both / "single-swipe/simulated-01-01/depth.mkv", folder / "depth.mkv")
    shutil.copy(bundled.path, folder / "wave.gest")
    (folder / "actions.toml").write_text('[[action]]\ngesture = "*"\ncommand = ["true"]\n')
    return folder


@pytest.fixture
def names(files, bundled, tmp_path, monkeypatch):
    """What the examples take as given. Every device plays a take, training is brief, and nothing is downloaded."""
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    opened, scenes = live.open_stream, gestkit.simulator.scenes
    monkeypatch.setattr(live, "open_stream", lambda spec, *others: opened("take.wav", *others))
    monkeypatch.setattr("gestkit.simulator.scenes", lambda *given: [next(scenes(*given))])
    monkeypatch.setattr("gestkit.simulator.simulate", partial(simulate, takes=1, gestures=["single-swipe"]))
    monkeypatch.setattr("gestkit.networks.backbone.Backbone.load_pretrained", lambda self, weights: None)
    monkeypatch.setattr("gestkit.training.adaptation.WINDOWS", 32)
    monkeypatch.setattr("gestkit.training.train", partial(gestkit.train, epochs=1, settings={"finish": 0}))
    samples = soundfile.read("take.wav")[0].view(complex)
    frames = np.concatenate([chunk.data for chunk in opened("depth.mkv").chunks()])
    given = {"samples": samples, "frames": frames, "chunks": [samples], "paths": ["take.wav"]}
    return {"__name__": "example", "gestkit": gestkit, "model": bundled, **given}


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)])
def test_the_examples_run(page, names):
    for code in examples(page):
        exec(code.replace("take.mkv", "take.wav"), names)  # The takes here are radar.


def test_the_commands_parse():
    group, used, faults = typer.main.get_command(app), set(), []
    for page in PAGES:
        for (name, *arguments), complete in commands(page):
            used.add(name)
            try:
                group.commands[name].make_context(name, list(arguments))
            except Exception as error:  # Typer keeps its error classes private.
                if complete or type(error).__name__ != "MissingParameter":
                    faults.append(f"{page}: gestkit {shlex.join([name, *arguments])}: {error!r}")
    assert not faults
    assert used == set(group.commands)


def test_every_option_that_is_named_exists():
    parameters = [each for command in typer.main.get_command(app).commands.values() for each in command.params]
    options = {name for each in parameters for name in each.opts + each.secondary_opts}
    named = {name for text in PAGES.values() for name in re.findall(r"`(--[a-z-]+)", text)}
    scripts = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("benchmarks/**/*.py"))
    assert named - set(re.findall(r'"(--[a-z-]+)"', scripts)) <= options


@pytest.mark.parametrize("page", PAGES)
def test_the_links_resolve(page):
    broken = []
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(PAGES[page])):
        path = (ROOT / page).parent / target if target else ROOT / page
        if not path.exists() or (anchor and anchor not in anchors(path)):
            broken.append(f"{target}#{anchor}")
    assert not broken


def test_the_readme_links_every_page():
    assert [page for page in PAGES if f"({page})" not in PAGES["README.md"]] == ["README.md"]
