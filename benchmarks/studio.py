"""The studio in Chromium: from a webcam's frame to its scores on screen, and opening a folder of 3,000 takes."""

import argparse
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from playwright.sync_api import Page, Playwright, sync_playwright

import gestkit
from gestkit.simulator import GESTURES
from gestkit.sources import open_source
from gestkit.sources.writers import write_video
from gestkit.types import Hints

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", type=Path, help="a colour model; by default a barely trained one, with no landmarks")
parser.add_argument("--video", type=Path, help="what the camera shows; by default a moving disc, with no hand")
parser.add_argument("--seconds", type=float, default=30)
arguments = parser.parse_args()

Attached = Callable[[], AbstractContextManager[Page]]
WIDTH, HEIGHT, RATE, TAKES = 640, 480, 30, 3000
FLAGS = "--disable-background-networking --disable-component-update --disable-sync --no-first-run --disable-quic"
# Each answer carries its frame's capture time. A task posted from an animation frame runs once that frame is painted.
PROBE = """
window.samples = [];
window.WebSocket = class extends WebSocket {
  constructor(address) {
    super(address);
    this.addEventListener("message", ({ data }) => {
      const { stamp, scores } = JSON.parse(data);
      const note = () => samples.push([stamp, performance.now() - 1000 * stamp]);
      if (scores) requestAnimationFrame(() => setTimeout(note));
    });
  }
};
"""


def disc(axis: int, size: float = 1) -> Iterator[np.ndarray]:
    for reach in np.sin(np.pi * np.clip((np.arange(2 * RATE) - 12) / 24, 0, 1)):
        frame, place = np.full((HEIGHT, WIDTH, 3), (90, 120, 100), np.uint8), [120, 120]
        place[axis] += round(260 * reach * size)
        yield cv2.circle(frame, place, 60, (250, 160, 120), -1)


def camera_file(path: Path) -> Path:
    chunks = open_source(arguments.video, Hints()).chunks() if arguments.video else None
    with path.open("wb") as file:
        file.write(f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F{RATE}:1 Ip A1:1 C420jpeg\n".encode())
        for frame in (chunk.data[0] for chunk in chunks) if chunks else disc(0):
            file.write(b"FRAME\n" + cv2.cvtColor(cv2.resize(frame, (WIDTH, HEIGHT)), cv2.COLOR_RGB2YUV_I420).tobytes())
    return path


def with_model(folder: Path) -> Path:
    (folder / ".studio").mkdir(parents=True)
    if arguments.model:
        shutil.copy(arguments.model, folder / ".studio/model.gest")
        return folder
    for axis, label in enumerate(["across", "down"]):
        (folder / label).mkdir()
        for take in range(4):
            write_video(folder / label / f"take-{take}.mp4", disc(axis, 1 - take / 20), RATE)
    gestkit.train(folder, folder / ".studio/model.gest", modality="color", epochs=1, validation=0)
    return folder


def many_takes(folder: Path) -> Path:
    few = gestkit.simulate(folder.with_name("few"), people=1, takes=1)
    rows = ["path,label,person"]
    for number in range(TAKES):
        label = GESTURES[number % len(GESTURES)]
        (folder / label).mkdir(parents=True, exist_ok=True)
        (folder / label / f"take-{number}.wav").hardlink_to(next((few / label).iterdir()))
        rows.append(f"{label}/take-{number}.wav,{label},simulated")
    (folder / "manifest.csv").write_text("\n".join(rows) + "\n")
    return folder


@contextmanager
def served(folder: Path) -> Iterator[str]:
    program = "import sys; from gestkit.studio import serve; serve(sys.argv[1], port=0)"
    with subprocess.Popen([sys.executable, "-c", program, folder], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


@contextmanager
def chromium(playwright: Playwright, scratch: Path) -> Iterator[Attached]:
    """A browser that lives on between visits to its one page."""
    fake = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    fake += [f"--use-file-for-fake-video-capture={camera_file(scratch / 'camera.y4m')}"]
    own = ["--headless", "--no-sandbox", "--disable-gpu", "--window-size=1280,900", "--remote-debugging-port=0"]
    command = ["chromium", *FLAGS.split(), *fake, *own, f"--user-data-dir={scratch / 'profile'}", "about:blank"]

    @contextmanager
    def attached() -> Iterator[Page]:
        with playwright.chromium.connect_over_cdp(address) as browser:
            yield browser.contexts[0].pages[0]

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            address = next(line.split()[-1] for line in process.stderr if line.startswith("DevTools listening"))
            threading.Thread(target=process.stderr.read, daemon=True).start()
            yield attached
        finally:
            process.terminate()
            process.wait()


def opening(page: Page, folder: Path) -> None:
    began = time.perf_counter()
    with served(folder) as address:
        started = time.perf_counter()
        page.goto(address, wait_until="commit")
        page.get_by_text(f"{TAKES:,} takes").wait_for()
        listed = time.perf_counter()
        page.locator(".tile img").first.evaluate("(image) => image.decode()")
        print(f"{TAKES:,} takes: the server starts in {started - began:.2f} s, and the page lists them ", end="")
        print(f"{listed - started:.2f} s later, with the first thumbnail at {time.perf_counter() - started:.2f} s")
        page.goto("about:blank")


def latency(attached: Attached, folder: Path) -> None:
    with served(folder) as address:
        with attached() as page:
            page.add_init_script(PROBE)
            page.goto(f"{address}#try")
            page.get_by_role("button", name="Use my webcam").click()
            page.locator("#sensor-status").get_by_text("Live").wait_for()
        time.sleep(arguments.seconds + 3)  # Playwright would be sent a copy of every frame, so it is away meanwhile.
        ended = time.time()
        with attached() as page:
            stamps, lags = np.transpose(page.evaluate("samples"))
            ended -= page.evaluate("performance.timeOrigin") / 1000
    keep = (ended - arguments.seconds - 0.5 < stamps) & (stamps < ended - 0.5)
    times, lags = stamps[keep] - stamps[keep][0], lags[keep]
    first, last = np.median(lags[times < times[-1] / 3]), np.median(lags[times > times[-1] * 2 / 3])
    branches = gestkit.load(folder / ".studio/model.gest").card.branches
    print(f"Frame to score on screen, with {' and '.join(branch.network for branch in branches.values())}")
    print(f"  {(len(times) - 1) / times[-1]:.1f} of {RATE} frames a second are scored")
    print(f"  median {np.median(lags):.0f} ms, 95th percentile {np.quantile(lags, 0.95):.0f} ms")
    print(f"  median in the first third {first:.0f} ms, and in the last {last:.0f} ms")


with TemporaryDirectory(ignore_cleanup_errors=True) as name, sync_playwright() as playwright:
    scratch = Path(name)
    large, small = many_takes(scratch / "large"), with_model(scratch / "small")
    with chromium(playwright, scratch) as attached:
        with attached() as page:
            page.wait_for_timeout(3000)  # For the browser's own start to end.
            opening(page, large)
        latency(attached, small)
