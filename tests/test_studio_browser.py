"""The studio in Chromium, as a user meets it."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import gestkit
from gestkit import datasets, frontends
from gestkit.frontends.base import active
from gestkit.sources import open_source
from gestkit.types import Hints

QUIET = "--disable-background-networking --disable-component-update --disable-sync --no-first-run --disable-quic"
PATIENCE = 90_000
"""In ms, for a busy machine. Every wait is for a condition."""
ON_CUE = """async (label) => {
  const video = document.querySelector("video"), canvas = new OffscreenCanvas(1, 1).getContext("2d");
  do {
    await new Promise((resolve) => video.requestVideoFrameCallback(resolve));
    canvas.drawImage(video, 0, 0);
  } while (canvas.getImageData(0, 0, 1, 1).data[2] < 110);
  document.querySelector(`[aria-label="Record: ${label}"]`).click();
}"""
"""A person gestures when prompted, and a film cannot, so the page presses Record as the film starts again."""
CHOOSE_AND_RECORD = """([label, value]) => {
  const { send } = WebSocket.prototype;
  WebSocket.prototype.send = function (text) { send.call(this, text.replace('"seconds":15,', '"seconds":120,')); };
  const select = document.querySelector(`[data-key="simulated ${label}"]`);
  Object.assign(select, { value }).dispatchEvent(new Event("change"));
  document.querySelector("#record-all").click();
}"""
"""Before the server has stored the choice, which must still be recorded. Idle is made to outlast any late Escape."""
STOP_AND_RECORD = """() => {
  document.querySelector("#stop").click();
  for (const end = performance.now() + 300; performance.now() < end; );
  document.querySelector("#record-all").click();
}"""
"""The page is too busy to hear that the first plan has ended until it has begun the second."""
SERVE = (
    "import json, sys; from gestkit.studio import serve; serve(sys.argv[1], port=0, training=json.loads(sys.argv[2]))"
)


@pytest.fixture(scope="module")
def camera(tmp_path_factory):
    """The video that Chromium plays in a loop as its camera. It reads the file afresh each time the camera starts."""
    return tmp_path_factory.mktemp("camera") / "camera.y4m"


@pytest.fixture(scope="module")
def browser(camera):
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not installed")
    fake = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        arguments = [*QUIET.split(), *fake, "--disable-gpu", f"--use-file-for-fake-video-capture={camera}"]
        yield playwright.chromium.launch(executable_path=chromium, args=arguments)


@pytest.fixture
def studio(browser, tmp_path):
    """Gives a page on a studio, and its server. No script may fail, break the page's policy or reach elsewhere."""

    @contextmanager
    def start(folder, **training):
        command = [sys.executable, "-c", SERVE, folder, json.dumps(training)]
        (models := tmp_path / "no-hand-models").mkdir()
        environment = os.environ | {"GESTKIT_HAND_MODELS": str(models)}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
            try:
                address, faults = server.stdout.readline().strip(), []
                with browser.new_context(viewport={"width": 480, "height": 640}, reduced_motion="reduce") as context:
                    page = context.new_page()
                    page.set_default_timeout(PATIENCE)
                    page.on("pageerror", faults.append)
                    page.on("console", lambda message: "Policy" in message.text and faults.append(message.text))
                    page.on("request", lambda sent: sent.url.startswith((address, "data:")) or faults.append(sent.url))
                    page.goto(address)
                    yield page, server
                assert not faults
            finally:
                server.terminate()

    return start


def film(path, gesture):
    """Two seconds in which a disc passes across or down. A faint tint in the first frames is the cue to record."""
    frames = []
    for index in range(30):
        frame = np.full((96, 128, 3), (70, 80, 120 if index < 3 else 100), np.uint8)
        place = (16 * index - 144, 48) if gesture == "across" else (64, 12 * index - 108)
        cv2.circle(frame, place, 14, (250, 200, 170), -1)
        frames.append(b"FRAME\n" + cv2.cvtColor(frame, cv2.COLOR_RGB2YUV_I420).tobytes())
    draft = path.with_suffix(".new")
    draft.write_bytes(b"YUV4MPEG2 W128 H96 F15:1 Ip A1:1 C420jpeg\n" + b"".join(frames))
    draft.replace(path)


def card(page, label):
    return page.get_by_role("article", name=label, exact=True)


def name(page, *labels):
    """Faster than the server answers."""
    submit = "(input, labels) => labels.forEach((label) => ((input.value = label), input.form.requestSubmit()))"
    expect(page.get_by_label("A new gesture")).to_be_visible()
    page.get_by_label("A new gesture").evaluate(submit, labels)
    for label in labels:
        expect(card(page, label)).to_be_visible()
    page.get_by_label("Countdown").fill("0")


def record(page, folder, label, takes):
    """A busy machine may lose frames or start late, after which a user deletes the take and presses Record again."""
    button, tiles, kept = card(page, label).get_by_role("button", name="Record"), card(page, label).locator(".tile"), 0
    for _ in range(10 * takes):
        page.evaluate(ON_CUE, label)
        expect(button).to_be_enabled()
        paths = [take["ref"]["path"] for take in ask(page, "library")["takes"] if take["label"] == label]
        expect(tiles).to_have_count(len(paths))
        if len(paths) > kept and not shows_a_whole_pass(folder / paths[-1]):
            tiles.first.press("Delete")
            expect(tiles).to_have_count(kept)
        elif (kept := len(paths)) == takes:
            return
    pytest.fail(f"only {kept} takes of {label} were whole")


def shows_a_whole_pass(path):
    has_disc = [frame.max() > 200 for chunk in open_source(path, Hints()).chunks() for frame in chunk.data]
    return any(has_disc) and not has_disc[0] and not has_disc[-1]


def recognise(page, label, cue=lambda: None):
    """Any one movement may be missed or mistaken, so it is repeated until most of its events are right."""

    def events():
        marks = page.locator("#timeline .event")
        return dict(marks.evaluate_all("(marks) => marks.map((mark) => [mark.style.cssText, mark.title])"))

    earlier = events()
    for waited in range(0, PATIENCE, 100):
        if waited % 5000 == 0:
            cue()
        page.wait_for_timeout(100)
        seen = [title for place, title in events().items() if place not in earlier]
        if seen.count(label) > len(seen) / 2:
            return expect(page.locator("#latest")).to_have_text(label)
    pytest.fail(f"{label} gave {seen}")


def use_the_simulator(page):
    page.get_by_role("button", name="Use the simulator").click()
    expect(page.locator("#sensor-status")).to_have_text("Simulated")


def motion_seconds(path):
    source = open_source(path, Hints())
    start, end = active(frontends.fit([[source]])["radar"].extract(source))
    return end - start


def ask(page, what):
    return page.evaluate(f"fetch('api/{what}').then((response) => response.json())")


def train(page):
    page.get_by_role("link", name="Next: train").click()
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.locator("#train-title")).to_have_text(re.compile("ready|failed"), timeout=4 * PATIENCE)
    assert not page.locator("#train-error").text_content()
    assert page.locator(".chart polyline").count() >= 2


def test_simulated_radar_from_nothing_to_a_corrected_live_event(studio, tmp_path):
    with studio(folder := tmp_path / "data", epochs=40) as (page, _):
        use_the_simulator(page)
        name(page, "left", "poke")
        card(page, "left").get_by_label("The simulated hand makes").select_option("single-swipe")
        page.get_by_label("Seconds a take").fill("1.6")
        page.get_by_label("Takes of each").fill("5")
        page.evaluate(CHOOSE_AND_RECORD, ["poke", "single-push-pull"])
        expect(page.locator("#prompt")).to_contain_text("Now: idle")
        page.keyboard.press("Escape")
        assert motion_seconds(folder / "poke/take-001.wav") < 0.8, "one push, not two"
        train(page)
        training = ask(page, "training")
        [curve] = training["curves"].values()
        assert training["step"]["is_finishing"]
        assert curve[-1][0] > 1, "the finishing run carries the curve on"
        page.get_by_role("button", name="of poke, taken for").click()
        expect(page.locator("#cell .tile").first).to_have_attribute("title", "poke/take-005.wav")

        page.get_by_role("link", name="Next: try it").click()
        page.get_by_label("Sensitivity").fill("50")
        for label in "poke", "left":
            recognise(page, label, page.locator("#puppet").get_by_role("button", name=label).click)
        page.keyboard.press("w")
        page.get_by_role("button", name="No gesture").click()
        expect(page.locator("#stale")).to_be_visible()
        with page.expect_download() as download:
            page.get_by_role("link", name="Download model").click()
        model = gestkit.load(download.value.path())
    assert str(folder) not in (folder / ".studio/review.json").read_text()
    assert gestkit.inspect(folder)["labels"] == {"left": 5, "poke": 5, "idle": 1}
    assert model.predict(folder / "idle/take-001.wav").label == "left"


def test_a_webcam_from_nothing_to_the_right_live_event(studio, camera, tmp_path):
    def perform(gesture):
        film(camera, gesture)
        page.get_by_label("Sensor", exact=True).select_option("")
        page.get_by_role("button", name="Use my webcam").click()
        expect(page.locator("#sensor-status")).to_have_text("Live")

    with studio(folder := tmp_path / "data", epochs=40) as (page, _):
        name(page, "across", "down")
        page.get_by_label("Seconds a take").fill("1.5")
        for gesture in "across", "down":
            perform(gesture)
            record(page, folder, gesture, 3)
        train(page)
        page.get_by_role("link", name="Next: try it").click()
        page.get_by_label("Sensitivity").fill("50")
        for gesture in "across", "down":
            perform(gesture)
            recognise(page, gesture)


def test_names_stay_text_and_the_keyboard_edits_takes_that_outlive_a_kill(studio, tmp_path):
    label = "<img src=x onerror=alert(1)>"
    folder = gestkit.simulate(tmp_path / "data", people=1, takes=2, gestures=["single-swipe", "single-round"])
    (folder / "manifest.csv").unlink()
    (folder / "single-swipe").rename(folder / label)
    with studio(folder) as (page, server):
        expect(card(page, label).get_by_role("heading")).to_have_text(label)
        odd, round_ = (card(page, each).locator(".tile") for each in (label, "single-round"))
        odd.first.press("ArrowRight")
        page.keyboard.press("Delete")
        expect(odd).to_have_count(1)
        page.reload()
        expect(odd).to_have_count(1)
        page.keyboard.press("u")
        expect(odd).to_have_count(2)

        odd.first.press("Enter")
        expect(page.get_by_alt_text("The take")).to_have_js_property("naturalWidth", 720)
        page.get_by_role("button", name="Relabel").press("Enter")
        page.keyboard.press("Enter")
        expect(round_).to_have_count(3)

        content = list(next((folder / label).iterdir()).read_bytes())
        files = page.evaluate_handle(
            "(bytes) => { const files = new DataTransfer(); "
            "files.items.add(new File([new Uint8Array(bytes)], 'rest.wav')); return files; }",
            content,
        )
        card(page, "idle").dispatch_event("drop", {"dataTransfer": files})
        expect(card(page, "idle").locator(".tile")).to_have_count(1)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

        card(page, label).get_by_role("button", name="Edit").press("Enter")
        page.get_by_label("Name", exact=True).fill("odd")
        page.keyboard.press("Enter")
        expect(card(page, "odd").locator(".tile")).to_have_count(1)

        use_the_simulator(page)
        page.get_by_label("Seconds a take").fill("120")
        page.get_by_label("Countdown").fill("0")
        card(page, "single-round").get_by_role("button", name="Record").hover()
        page.mouse.down()
        page.evaluate("import('./store.js').then((store) => store.refresh('library'))")  # A redraw, in mid-click.
        page.mouse.up()
        expect(page.locator("#prompt")).to_contain_text("Now: single-round")
        page.evaluate(STOP_AND_RECORD)
        expect(page.locator("#prompt")).to_contain_text("Now: odd")
        server.kill()
        expect(page.locator("#offline")).to_be_visible()
    assert sorted(take.label for take in datasets.load(folder)) == ["idle", "odd", *["single-round"] * 3]
