"""Live sources, each through the nearest real thing that needs no hardware."""

import gc
import json
import os
import queue
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, nullcontext, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain, islice, pairwise
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from gestkit.cli import sensors
from gestkit.errors import GestkitError
from gestkit.live import camera, devices, open_stream, polling, pump
from gestkit.live.link import Link
from gestkit.live.spec import Spec
from gestkit.live.wire import Decoder, Wire
from gestkit.progress import log
from gestkit.types import Chunk, Hints, Radar, Video

RADAR = Radar(1000.0, 1, iq=True)
posix = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal or a named pipe")


@pytest.fixture(autouse=True)
def notes(monkeypatch):
    """What was logged. Also: retries are quick, a busy machine is no pause, and no thread outlives its test."""
    said = []
    monkeypatch.setattr(log, "warning", lambda message: said.append(str(message)))
    monkeypatch.setattr(pump, "RETRY_SECONDS", 0.05)
    monkeypatch.setattr(polling, "PAUSE_SECONDS", 60)
    monkeypatch.setattr(polling, "SUSPENDED_SECONDS", 60)
    yield said
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("gestkit")]


def ramp(start, stop):
    """Samples whose I is their own number, and whose Q is its negative."""
    return np.arange(start, stop)[:, None] * [1, -1]


def lines(start, stop):
    return "".join(f"{i}, {q}\r\n" for i, q in ramp(start, stop)).encode()


def floats(start, stop):
    return ramp(start, stop).astype("<f4").tobytes()


def read(chunks, count, rate=1000):
    """The next `count` samples of the first antenna, and where their times place them in the stream."""
    values, places = [], []
    while len(values) < count:
        chunk = next(chunks)
        assert chunk.data.dtype == np.complex64
        assert 0 < len(chunk.data) <= 0.05 * rate
        assert chunk.time * rate == pytest.approx(round(chunk.time * rate), abs=1e-6)
        values += chunk.data[:, 0].tolist()
        places += range(round(chunk.time * rate), round(chunk.time * rate) + len(chunk.data))
    return np.array(values), places


def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        listening.settimeout(20)
        yield listening


def tcp(server, query=""):
    return closing(open_stream(f"tcp:127.0.0.1:{server.getsockname()[1]}?{query}", expected=RADAR).chunks())


@contextmanager
def udp(query=""):
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        address = probe.getsockname()
    source = open_stream(f"udp:{address[1]}?{query}", expected=RADAR)
    with closing(source.chunks()) as chunks, socket.socket(type=socket.SOCK_DGRAM) as sender:
        yield chunks, lambda data: sender.sendto(data, address)


@pytest.mark.parametrize(
    ("wire", "data", "scale"),
    [
        ({"format": "text"}, lines(0, 12), 1),
        ({"format": "float32"}, floats(0, 12), 1),
        ({"format": "int16", "endian": "big"}, ramp(0, 12).astype(">i2").tobytes(), 32768),
        (
            {"format": "int8", "sync": "0201", "block": 3},
            b"".join(b"\2\1" + ramp(i, i + 3).astype("i1").tobytes() for i in range(0, 12, 3)) + b"\2\1",
            128,
        ),
    ],
    ids=["text", "float", "big-endian", "marked"],
)
@given(cuts=st.lists(st.integers(0, 100)))
def test_decoding_does_not_depend_on_where_reads_split(wire, data, scale, cuts):
    decoder = Decoder(Wire(**wire), 2)
    tables = [decoder.push(data[start:stop]) for start, stop in pairwise([0, *sorted(cuts), None])]
    assert np.array_equal(np.concatenate(tables) * scale, ramp(0, 12))


def test_a_line_with_no_end_is_one_lost_sample():
    decoder = Decoder(Wire(format="text"), 1)
    tables = [decoder.push(data) for data in [b"1\n", b"0" * 5000, b"7\n2\n"]]
    assert np.array_equal(np.concatenate(tables)[:, 0], [1, np.nan, 2], equal_nan=True)


@pytest.fixture
def port(tmp_path):
    """Plugs a pseudo-terminal in at a fixed path, and gives the device's end."""
    pytest.importorskip("serial")

    def plug():
        device, terminal = os.openpty()
        (tmp_path / "next").symlink_to(os.ttyname(terminal))
        (tmp_path / "next").replace(tmp_path / "tty")
        os.close(terminal)
        return os.fdopen(device, "wb", buffering=0)

    return SimpleNamespace(plug=plug, path=tmp_path / "tty")


@posix
def test_serial_text_skips_a_partial_first_line_and_shows_garbled_ones_as_gaps(port, notes):
    with port.plug() as device, closing(open_stream(f"serial:{port.path}", expected=RADAR).chunks()) as chunks:
        device.write(b"9, 9\n" + lines(0, 100) + b"1\xff0, -100\n101\nnan, 1\n1e99, 1\n" + lines(104, 200))
        values, places = read(chunks, 196)
    assert places == [*range(100), *range(104, 200)]
    assert np.array_equal(values, np.array(places) * (1 - 1j))
    assert "0.004 s as lines were not 2 finite numbers" in notes[-1]


@posix
def test_serial_binary_finds_its_marker_again_after_a_lost_byte(port):
    frames = [b"\xaa\x55" + row.astype("<i2").tobytes() for row in ramp(0, 41)]
    frames[20] = frames[20][:-1]
    with port.plug() as device:
        source = open_stream(f"serial:{port.path}?baud=921600&format=int16&channels=2&rate=2000&sync=aa55")
        device.write(b"\1\2\3" + b"".join(frames))
        with closing(source.chunks()) as chunks:
            values, places = read(chunks, 39, 2000)
    assert source.signal == Radar(2000, 1, iq=True)
    assert places == [*range(20), *range(21, 40)]
    assert np.array_equal(values.real * 32768, places)


@posix
def test_an_unplugged_port_is_reported_and_retried(port, notes):
    with port.plug() as device:
        chunks = open_stream(f"serial:{port.path}", expected=RADAR).chunks()
        device.write(b"\n" + lines(0, 10))
        read(chunks, 10)
        port.path.unlink()
    with closing(chunks):
        until(lambda: any("No such file" in note for note in notes))
        time.sleep(0.2)  # Several more attempts fail.
        with port.plug() as device:
            until(lambda: device.write(b"5 6\n") and notes[-1].endswith("is back"))
            values, places = read(chunks, 1)
            assert len(notes) == len(set(notes))
    assert values[0] == 5 + 6j
    assert places[0] > 10 + 40


def test_tcp_reconnects_with_a_gap_and_hangs_up_when_closed(server, notes):
    with tcp(server) as chunks:
        with server.accept()[0] as first:
            first.sendall(floats(0, 300) + b"\1\2\3")
            values, places = read(chunks, 300)
        second = server.accept()[0]
        second.sendall(floats(7, 107))
        later, later_places = read(chunks, 100)
    with second:
        second.settimeout(20)
        assert second.recv(1) == b""
    assert np.array_equal(values, np.arange(300) * (1 - 1j))
    assert places == list(range(300))
    assert later.real.tolist() == list(range(7, 107))
    assert later_places[0] > 300 + 40
    assert "closed the connection" in notes[0]


def test_a_silent_tcp_sender_is_called_again(server, notes, monkeypatch):
    monkeypatch.setattr(polling, "SILENCE_SECONDS", 0.05)
    with tcp(server) as chunks, server.accept()[0], server.accept()[0] as second:
        monkeypatch.setattr(polling, "SILENCE_SECONDS", 60)
        second.sendall(floats(0, 1))
        read(chunks, 1)
    assert "sends no samples" in notes[0]


def test_a_slow_consumer_loses_the_oldest_data_and_is_told_without_a_flood(notes):
    sent = threading.Event()

    def flood():
        yield from (
            Chunk(start / 1000, np.arange(start, start + 50, dtype="c8")[:, None]) for start in range(0, 60_000, 50)
        )
        sent.set()
        raise EOFError

    source = pump.pumped("flood", lambda _: nullcontext(Link(RADAR, flood)))
    assert sent.wait(20)
    kept = list(source.chunks())
    first = round(kept[0].time * 1000)
    assert 58_000 <= first <= 59_000
    assert np.concatenate([chunk.data[:, 0].real for chunk in kept]).tolist() == list(range(first, 60_000))
    assert len(notes) == 2
    assert f"{first / 1000:g} s as it arrived faster" in notes[1]


def test_a_source_that_is_never_read_releases_its_device(server):
    open_stream(f"tcp:127.0.0.1:{server.getsockname()[1]}?rate=1000")
    gc.collect()
    with server.accept()[0] as connection:
        connection.settimeout(20)
        assert connection.recv(1) == b""


def test_udp_shows_missed_and_cut_datagrams_as_gaps():
    with udp("counter=true") as (chunks, send):
        for count, data in [(7, floats(0, 10)), (9, floats(20, 30)), (10, floats(30, 40)[:-1]), (11, floats(40, 50))]:
            send(count.to_bytes(4, "little") + data)
        values, places = read(chunks, 30)
    assert places == values.real.tolist() == [*range(10), *range(20, 30), *range(40, 50)]


def test_a_sender_that_pauses_leaves_a_gap(monkeypatch, notes):
    monkeypatch.setattr(polling, "PAUSE_SECONDS", 0.1)
    with udp("format=text") as (chunks, send):
        send(b"1 2")
        assert read(chunks, 1)[1] == [0]
        monkeypatch.setattr(polling, "SILENCE_SECONDS", 0.15)
        until(lambda: notes)
        send(b"3 4")
        values, places = read(chunks, 1)
    assert values[0] == 3 + 4j
    assert places[0] > 150


@pytest.mark.parametrize("spec", ["-", "stdin:?format=float32"])
def test_standard_input_loses_nothing_and_ends_with_its_pipe(monkeypatch, spec):
    reading, writing = os.pipe()

    def write():
        with os.fdopen(writing, "wb") as pipe:
            pipe.write(floats(0, 60_000) + b"\1")

    threading.Thread(target=write).start()
    with os.fdopen(reading) as pipe:
        monkeypatch.setattr(sys, "stdin", pipe)
        chunks = open_stream(spec, expected=RADAR).chunks()
        values, places = read(chunks, 60_000)
        assert not list(chunks)
    assert places == values.real.tolist() == list(range(60_000))


@pytest.fixture
def mjpeg(monkeypatch):
    """A camera that sends ten red frames a second to whoever has its password, and hangs up when told."""
    hang_up, jpeg = queue.SimpleQueue(), cv2.imencode(".jpg", np.full((48, 64, 3), (0, 0, 255), np.uint8))[1].tobytes()

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            allowed = self.path.endswith("key=s3cret")
            self.send_response(200 if allowed else 403)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
            with suppress(OSError):
                while allowed and hang_up.empty():
                    self.wfile.write(head + jpeg + b"\r\n")
                    time.sleep(0.1)
            with suppress(queue.Empty):
                hang_up.get_nowait()

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as http:
        threading.Thread(target=http.serve_forever, args=[0.02]).start()
        yield f"http://me:s3cret@127.0.0.1:{http.server_port}/video?key=s3cret", hang_up
        http.shutdown()


def test_a_stream_url_gives_rgb_at_its_true_rate_and_comes_back_after_a_gap(mjpeg, notes):
    url, hang_up = mjpeg
    source = open_stream(url)
    with closing(source.chunks()) as chunks:
        first = next(chunks)
        hang_up.put(True)
        steps = (after.time - before.time for before, after in pairwise(chain([first], islice(chunks, 100))))
        assert any(step > 0.7 and len(notes) == 2 for step in steps)
    assert (source.signal.width, source.signal.height, source.signal.pixels) == (64, 48, "color")
    assert 3 < source.signal.rate < 20  # FFmpeg says 25.
    assert (first.time, first.data.shape) == (0, (1, 48, 64, 3))
    assert first.data[0, 0, 0] == pytest.approx([255, 0, 0], abs=3)
    assert "gives no frames" in notes[0]
    assert "s3cret" not in source.name + "".join(notes)


def test_a_refused_url_is_one_error_with_no_password(mjpeg, capfd):
    with pytest.raises(GestkitError, match=r"^http://127.0.0.1:\d+: cannot be opened") as error:
        open_stream(mjpeg[0] + "-old")
    assert "s3cret" not in str(error.value)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "text",
    [
        "rtsp://me:s3cret@cam/live",
        "rtsp://me:s3cret/#@s3cret@cam",
        "rtsp://me:s3cret?@cam",
        "rtsp://cam/user=me&password=s3cret",
        "http://cam/video?password=x@s3cret",
        "rtsp:me:s3cret@cam",
        "replay:rtsp://me:s3cret@cam",
    ],
)
def test_a_name_never_holds_a_credential(text):
    assert "s3cret" not in f"{Spec.parse(text)} {Spec.parse(text)!r}"


def test_a_numbered_camera_is_asked_for_its_options_and_released(monkeypatch):
    calls = []

    class Capture:
        def __init__(self, index):
            calls.append(index)
            self.isOpened, self.get = lambda: True, lambda _: 0
            self.set, self.release = lambda *setting: calls.append(setting), lambda: calls.append("released")

        def read(self):
            time.sleep(0.01)
            return True, np.full((6, 8, 3), 90, np.uint8)

    monkeypatch.setattr(camera, "SETTLE_SECONDS", 0)
    monkeypatch.setattr(camera, "MEASURE_SECONDS", 0)
    monkeypatch.setattr(camera.cv2, "VideoCapture", Capture)
    source = open_stream("camera:2?width=8", Hints(pixels="ir"))
    with closing(source.chunks()) as chunks:
        assert (source.signal.pixels, next(chunks).data.shape) == ("ir", (1, 6, 8))
    assert calls == [2, (cv2.CAP_PROP_FRAME_WIDTH, 8), "released"]


LISTEN = """
import os, sys, numpy as np
from gestkit.live import devices, open_stream
from gestkit.types import Radar
feed = os.open("feed", os.O_RDWR)
os.write(feed, (np.arange(3000)[:, None] * [1, -1, 2, -2]).astype("f4").tobytes())
found = [device for device in devices() if device.kind == "audio"]
if not any("gestkit-test" in (device.name or "") for device in found):
    sys.exit(77)
source = open_stream("audio:gestkit-test", expected=Radar(8000, 2, iq=True))
for _, chunk in zip(range(5), chunks := source.chunks()):
    print(chunk.time, chunk.data[0].tolist(), len(chunk.data), flush=True)
os._exit(0)
"""


@posix
def test_a_sound_card_through_portaudio_and_an_alsa_file_device(tmp_path):
    os.mkfifo(tmp_path / "feed")
    device = 'pcm.gestkit-test { type file slave.pcm null file /dev/null infile "feed" format raw }'
    (tmp_path / ".asoundrc").write_text(device)
    # ALSA reads its configuration once in a process.
    environment = os.environ | {"HOME": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", LISTEN], cwd=tmp_path, env=environment, capture_output=True, timeout=60
    )
    if done.returncode == 77:
        pytest.skip("needs sounddevice, and PortAudio over ALSA")
    expected = [f"{n / 8000} {[complex(n, -n), complex(2 * n, -2 * n)]} 320" for n in range(0, 1600, 320)]
    assert done.stdout.decode().splitlines() == expected, done.stderr


def test_a_sound_card_falls_back_to_its_own_rate_and_shows_overflow_as_a_gap(monkeypatch, notes):
    overflows = iter([False, True, False])

    def refuse(**_):
        raise ArithmeticError

    def take(count):
        for overflowed in overflows:
            return np.ones((count, 2), np.float32), overflowed
        raise EOFError

    card = SimpleNamespace(read_available=10_000, read=take, start=list, close=list)
    library = SimpleNamespace(
        PortAudioError=ArithmeticError,
        query_devices=lambda *_: {"index": 0, "default_samplerate": 48000.0},
        check_input_settings=refuse,
        InputStream=lambda *_, **__: card,
    )
    monkeypatch.setitem(sys.modules, "sounddevice", library)
    source = open_stream("audio:", expected=RADAR)
    first, second = source.chunks()
    assert source.signal == Radar(48000, 1, iq=True)
    assert second.time >= first.time + 0.079
    assert "overflowed" in notes[0]


def test_realsense_playback_of_a_software_device_is_in_millimetres(tmp_path):
    rs = pytest.importorskip("pyrealsense2", exc_type=ImportError)
    path = tmp_path / ("depth.db3" if tuple(map(int, rs.__version__.split(".")[:2])) >= (2, 58) else "depth.bag")
    device, stream, lens = rs.software_device(), rs.video_stream(), rs.intrinsics()
    lens.width, lens.height = stream.width, stream.height = 64, 48
    stream.type, stream.fmt, stream.fps, stream.bpp, stream.intrinsics = rs.stream.depth, rs.format.z16, 30, 2, lens
    sensor = device.add_sensor("Depth")
    profile = sensor.add_video_stream(stream, True)
    sensor.add_read_only_option(rs.option.depth_units, 0.0001)
    device.register_info(rs.camera_info.serial_number, "1")
    recorder = rs.recorder(str(path), device)
    recorded = recorder.query_sensors()[0]
    recorded.open(profile)
    recorded.start(lambda _: None)
    for number in [0, 1, 2, 3, 20, 21, 22, 23]:
        frame = rs.software_video_frame()
        frame.pixels, frame.bpp, frame.stride = np.full((48, 64), 5000 + 10 * number, np.uint16), 2, 128
        frame.timestamp, frame.frame_number, frame.depth_units = 1000 + number * 1000 / 30, number, 0.0001
        frame.profile = profile.as_video_stream_profile()
        sensor.on_video_frame(frame)
        time.sleep(0.04)
    recorded.stop()
    recorded.close()
    del recorded, recorder

    source = open_stream(f"realsense:?file={path}")
    chunks = list(source.chunks())
    assert source.signal == Video(30, 64, 48, "depth", measured=True)
    assert (chunks[0].data.shape, chunks[0].data.dtype) == ((1, 48, 64), np.uint16)
    # Playback keeps real time, and so skips frames on a busy machine.
    numbers = np.array([int(chunk.data[0, 0, 0]) - 500 for chunk in chunks])
    assert {0, 1, 2, 3, 20, 21, 22, 23} >= set(numbers) > {numbers[0]}
    assert [chunk.time for chunk in chunks] == pytest.approx((numbers - numbers[0]) / 30, abs=1e-3)


def test_a_replay_is_its_file_in_real_time(tmp_path):
    path = tmp_path / "take?.wav" if os.name == "posix" else tmp_path / "take.wav"
    soundfile.write(path, ramp(0, 620).astype(np.float32), 1000, "FLOAT")
    (whole,) = open_stream(str(path)).chunks()
    began = time.monotonic()
    values, places = read(open_stream(f"replay:{path}").chunks(), 620)
    assert time.monotonic() - began >= 0.6
    assert places == list(range(620))
    assert np.array_equal(values, whole.data[:, 0])


def test_the_simulator_is_seeded_and_unbroken():
    first, again, other = (read(open_stream(f"sim:?speed=1000&seed={n}").chunks(), 8000, 2000) for n in (1, 1, 2))
    assert first[1][:8000] == list(range(8000))
    assert first[0][:8000].tolist() == again[0][:8000].tolist() != other[0][:8000].tolist()
    idle = [chunk.data for chunk in islice(open_stream("sim:?speed=1000&gestures=idle").chunks(), 30)]
    assert np.concatenate(idle).std(axis=0) == pytest.approx(0.0005, rel=0.1)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("camra:0", "camra:0: is neither a file nor a kind of device.*camera:"),
        ("absent.wav", "does not exist"),
        ("camera:front", "is not a camera's number"),
        ("camera:0?fps=30", "has no option fps. Use width, height, rate"),
        ("stdin:", "does not say its sample rate"),
        ("stdin:?rate=fast", "its rate is 'fast'"),
        ("stdin:?rate=nan", "its rate is 'nan'"),
        ("stdin:?rate=1", "has 1 samples a second"),
        ("stdin:?rate=100&rate=200", "gives an option twice"),
        ("stdin:?rate=100&channels=3", "has 3 channels"),
        ("stdin:?rate=100&format=int12", "its format is 'int12'.*int16"),
        ("stdin:?rate=100&sync=abc", "its sync is 'abc'"),
        ("tcp:5005", "has no host and port"),
        ("udp:70000", "has no host and port"),
        ("sim:idle", "takes only options"),
        ("sim:?gestures=wink", "wink: the simulator has no such gesture"),
        ("replay:", "names no file"),
    ],
)
def test_a_wrong_spec_is_one_clear_error(spec, message):
    with pytest.raises(GestkitError, match=message):
        open_stream(spec)


def test_an_absent_device_is_one_clear_error(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(GestkitError, match=r"refused.*Start the sender"), tcp(deaf):
            pass
    pytest.importorskip("serial")
    with pytest.raises(GestkitError, match=r"tty: cannot be read.*Check the cable"):
        open_stream(f"serial:{tmp_path / 'tty'}", expected=RADAR)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems open their cameras to list them")
def test_devices_gives_specs_and_says_what_it_could_not_look_for(tmp_path, monkeypatch, capsys):
    (tmp_path / "video2").mkdir()
    (tmp_path / "video2/name").write_text("Webcam [HD]\n")
    monkeypatch.setattr(camera, "VIDEO4LINUX", tmp_path)
    for module in "sounddevice", "pyrealsense2":
        monkeypatch.setitem(sys.modules, module, None)
    ports = SimpleNamespace(comports=lambda: [SimpleNamespace(device="COM3", description="Board")])
    monkeypatch.setitem(sys.modules, "serial.tools.list_ports", ports)
    assert {device.spec for device in devices()} == {"camera:2", "serial:COM3", None}
    sensors.devices(as_json=True)
    assert json.loads(capsys.readouterr().out)["devices"][0]["name"] == "Webcam [HD]"
    sensors.devices()
    assert 'audio devices: sounddevice is not installed. Run pip install ".[audio]"' in capsys.readouterr().out
