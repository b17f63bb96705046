import gc
import json
import logging
import os
import queue
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

import gestkit.actions
from gestkit.actions import dispatch, worker
from gestkit.actions.base import Action
from gestkit.actions.file import KINDS
from gestkit.errors import GestkitError
from gestkit.progress import log
from gestkit.types import Event

ODD = 'a/b #+?&"é" $(x); {time} 5%\r\nX-More: 1'
LABELS = ["idle", "tap", "swipe_right", "thumb_up", "Grüßen", "Ok", "OK", ODD]
SECRET = "s3cr3t-Value"
MANUAL = (Path(__file__).parents[1] / "docs/actions.md").read_text(encoding="utf-8")


def event(label="tap", at=1.75, repeat=False):
    return Event(label, 1.0, 1.5, at, 0.97, repeat)


def action(*lines, gesture="*"):
    return "\n".join(["[[action]]", f'gesture = "{gesture}"', *lines, ""])


def command(*arguments):
    return f"command = {json.dumps([str(argument) for argument in arguments])}"


def eventually(condition):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def run(actions, *events):
    with actions:
        for each in events:
            actions(each)
    return actions.counts


def program(name):
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


@contextmanager
def running(*arguments, **options):
    with subprocess.Popen(arguments, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setenv("GESTKIT_SECRET", SECRET)

    def load(text):
        path = tmp_path / "actions.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return gestkit.actions.load(path, LABELS)

    return load


@pytest.fixture
def logged():
    lines, handler = [], logging.Handler()
    handler.emit = lambda record: lines.append(record.getMessage())
    log.addHandler(handler)
    yield lines
    log.removeHandler(handler)


@pytest.fixture
def probe(monkeypatch):
    """A kind of action that notes its events. One named "slow" then waits for `gate`, and "broken" fails."""

    class Probe(Action):
        probe: str

        def prepare(self):
            seen[self.probe] = []

        def send(self, event):
            seen[self.probe].append(event.time)
            if self.probe == "slow":
                gate.wait(10)
            if self.probe == "broken":
                raise OSError("out of order")

    seen, gate = {}, threading.Event()
    monkeypatch.setitem(KINDS, "probe", Probe)
    yield seen, gate
    gate.set()


# Dispatch


def test_events_go_to_the_actions_that_name_them(load, probe):
    actions = load(
        action('probe = "tap"', gesture="TAP") + action('probe = "ok"', gesture="Ok") + action('probe = "all"')
    )
    run(actions, event("tap", 1), event("OK", 2), event("Ok", 3))
    assert probe[0] == {"tap": [1], "ok": [3], "all": [1, 2, 3]}
    with pytest.raises(RuntimeError):
        actions(event())


def test_each_action_repeats_at_its_own_pace(load, probe):
    paces = [('probe = "fast"', "repeat = 0.25"), ('probe = "calm"', "repeat = 1"), ('probe = "once"',)]
    actions = load("".join(action(*lines, gesture="thumb_up") for lines in paces))
    assert actions.repeats == {"thumb_up": 0.25}
    times = [start + step / 4 for start in (10, 20) for step in range(10)]
    run(actions, *(event("thumb_up", at, repeat=at not in (10, 20)) for at in times))
    assert probe[0] == {"fast": times, "calm": [10, 11, 12, 20, 21, 22], "once": [10, 20]}


def test_slow_and_failing_actions_hold_up_nothing_and_do_not_flood_the_log(load, probe, logged):
    seen, gate = probe
    with load(action('probe = "slow"') + action('probe = "broken"') + action('probe = "well"')) as actions:
        for index in range(50):
            actions(event(at=index))
            eventually(lambda index=index: seen["slow"] and index in seen["well"] and index in seen["broken"])
        assert seen["slow"] == [0]
        gate.set()
    assert seen["slow"] == [0, *range(50 - worker.QUEUE_LENGTH, 50)]
    assert actions.counts == {"done": 83, "dropped": 17, "failed": 50}
    assert len(logged) == 4
    assert "action 2: 'tap' failed: out of order" in logged[0]
    assert "action 1: 33 done, 0 failed, 17 dropped" in logged[2]


def test_stale_events_are_dropped(load, probe):
    seen, gate = probe
    with load(action('probe = "slow"', "max_age = 0.3")) as actions:
        actions(event(at=1))
        actions(event(at=2))
        time.sleep(0.4)
        gate.set()
        actions(event(at=3))
    assert (seen["slow"], actions.counts) == ([1, 3], {"done": 2, "dropped": 1})


# Commands


def test_a_command_gets_the_label_as_one_argument_and_stays_off_stdout(load, capfd):
    actions = load(action(command("printf", "<%s>", "{label}", "at {Time}", "{{label}} ${HOME} {}")))
    assert run(actions, event(ODD)) == {"done": 1}
    out, err = capfd.readouterr()
    assert out == ""
    assert err == f"<{ODD}><at 1.750><{{label}} ${{HOME}} {{}}>"


def test_a_failing_command_is_reported(load, logged):
    assert run(load(action(command("sh", "-c", "exit 3"))), event()) == {"failed": 1}
    assert "sh ended with status 3" in logged[0]


@pytest.mark.parametrize(
    ("timeout", "grace", "counts"), [(0.2, 3, {"failed": 2}), (30, 0.3, {"failed": 1, "dropped": 1})]
)
def test_a_hung_command_and_its_children_are_killed(load, monkeypatch, tmp_path, timeout, grace, counts):
    monkeypatch.setattr(dispatch, "GRACE_SECONDS", grace)
    os.mkfifo(pipe := tmp_path / "pipe")
    actions = load(action(command("sh", "-c", 'sleep 20 > "$0" & wait', pipe), f"timeout = {timeout}"))
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as held_by_child:
        started = time.monotonic()
        assert run(actions, event(), event()) == counts
        assert time.monotonic() - started < 2.5
        eventually(lambda: held_by_child.read(1) == b"")


# Webhooks


@pytest.fixture
def server():
    """The URL of a server that answers as its path says, and the requests that it got."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append((self.path, self.headers, self.rfile.read(int(self.headers.get("Content-Length", 0)))))
            answer = self.path.split("/")[1]
            if answer == "echo":
                self.wfile.write(self.raw_requestline)
            elif answer == "silent":
                self.rfile.read()
            else:
                self.send_response_only(int(answer))
                self.send_header("Location", "/200")
                self.end_headers()

        do_GET = do_POST

    requests = []
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{http.server_port}", requests
        http.shutdown()


def test_a_webhook_posts_the_event_and_keeps_the_label_as_text(load, server):
    url, requests = server
    headers = 'headers = { Authorization = "Bearer {secret}", X-Label = "{label}" }'
    actions = load(action(f'webhook = "{url}/204/ü/{{label}}?g={{label}}"', headers, 'secret_env = "GESTKIT_SECRET"'))
    assert run(actions, event(ODD), event()) == {"done": 2}
    (target, headers, body), (_, _, plain_body) = requests
    assert [unquote(part) for part in urlsplit(target).path.split("/")] == ["", "204", "ü", ODD]
    assert parse_qs(urlsplit(target).query) == {"g": [ODD]}
    assert (unquote(headers["X-Label"]), headers["X-More"]) == (ODD, None)
    assert (headers["Authorization"], headers["Content-Type"]) == (f"Bearer {SECRET}", "application/json")
    assert json.loads(body) == asdict(event(ODD))
    assert plain_body.decode() in MANUAL


@pytest.mark.parametrize(
    ("answer", "cause"),
    [("302", "redirect"), ("307", "redirect"), ("500", "answered 500"), ("silent", "timed out"), ("echo", "no HTTP")],
)
def test_a_failing_webhook_is_tried_once_and_logged_without_its_secret(load, server, logged, answer, cause):
    url, requests = server
    actions = load(action(f'webhook = "{url}/{answer}/{{secret}}"', 'secret_env = "GESTKIT_SECRET"', "timeout = 0.5"))
    assert run(actions, event()) == {"failed": 1}
    assert [target for target, _, _ in requests] == [f"/{answer}/{SECRET}"]
    assert cause in logged[0]
    assert SECRET not in str(logged)


# MQTT


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as unused:
        return unused.getsockname()[1]


@pytest.fixture
def broker(tmp_path, port):
    """A context that runs Mosquitto, with a password, and gives a queue of what is published to it."""
    from paho.mqtt.client import CallbackAPIVersion, Client

    passwords, config = tmp_path / "passwords", tmp_path / "mosquitto.conf"
    subprocess.run([program("mosquitto_passwd"), "-c", "-b", passwords, "me", SECRET], check=True)
    # Started by root, it would otherwise become a user who cannot read the password file.
    config.write_text(f"listener {port} 127.0.0.1\npassword_file {passwords}\nuser root\n")

    def listening():
        with socket.socket() as attempt:
            return attempt.connect_ex(("127.0.0.1", port)) == 0

    @contextmanager
    def broker():
        with running(program("mosquitto"), "-c", config):
            eventually(listening)
            messages, subscribed, client = queue.Queue(), threading.Event(), Client(CallbackAPIVersion.VERSION2)
            client.on_message = lambda _, __, message: messages.put((message.topic, message.payload))
            client.on_subscribe = lambda *_: subscribed.set()
            client.username_pw_set("me", SECRET)
            client.connect("127.0.0.1", port)
            client.subscribe("#")
            client.loop_start()
            try:
                assert subscribed.wait(5)
                yield messages
            finally:
                client.disconnect()
                client.loop_stop()

    return broker


def mqtt(port, *lines):
    return action(f'mqtt = "mqtt://127.0.0.1:{port}"', 'username = "me"', 'password_env = "GESTKIT_SECRET"', *lines)


def test_mqtt_publishes_the_event_with_the_label_as_one_level(load, broker, port):
    with broker() as messages:
        assert run(load(mqtt(port, 'topic = "home/{label}"')), event(ODD)) == {"done": 1}
        topic, payload = messages.get(timeout=5)
    assert [unquote(level) for level in topic.split("/")] == ["home", ODD]
    assert json.loads(payload) == asdict(event(ODD))


def test_mqtt_resumes_after_an_outage_and_sends_nothing_late(load, broker, port):
    with load(mqtt(port, 'topic = "lamp"', 'message = "ON {time}"')) as actions:
        actions(event(at=1))
        eventually(lambda: actions.counts["failed"])
        with broker() as messages:
            actions(event(at=2))
            assert messages.get(timeout=5) == ("lamp", b"ON 2.000")


def test_a_refused_mqtt_password_is_reported_but_not_shown(load, broker, port, logged, monkeypatch):
    monkeypatch.setenv("GESTKIT_SECRET", "not-" + SECRET)
    with broker():
        assert run(load(mqtt(port, 'topic = "t"')), event()) == {"failed": 1}
    assert "refused the login" in logged[0]
    assert SECRET not in str(logged)


def test_a_silent_mqtt_broker_times_out(load, logged):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        run(load(mqtt(silent.getsockname()[1], 'topic = "t"', "timeout = 0.2")), event())
    assert "did not answer in 0.2 s" in logged[0]


# Keys


@pytest.fixture(scope="module")
def display():
    """A connection to Xvfb, with a window that has the focus."""
    with (
        running(program("Xvfb"), "-displayfd", "1", "-nolisten", "tcp", stdout=subprocess.PIPE) as xvfb,
        pytest.MonkeyPatch.context() as patch,
    ):
        from Xlib import X
        from Xlib.display import Display

        patch.setenv("DISPLAY", f":{int(xvfb.stdout.readline())}")
        display = Display()
        window = display.screen().root.create_window(0, 0, 9, 9, 0, 0, event_mask=X.KeyPressMask)
        window.map()
        window.set_input_focus(X.RevertToParent, X.CurrentTime)
        display.sync()
        yield display
        gc.collect()  # pynput closes its connections when collected, which needs the server.
        display.close()


def presses(display):
    """What the window got, modifiers aside: X's name for each key, and its modifier mask."""
    from Xlib import XK, X

    names = {getattr(XK, f"XK_{name}"): name for name in ("Right", "Next", "t", "equal", "Escape")}
    display.sync()
    events = [display.next_event() for _ in range(display.pending_events())]
    keys = [(display.keycode_to_keysym(e.detail, 0), e) for e in events if e.type == X.KeyPress and not e.send_event]
    assert not any(display.query_keymap()), "a key is still down"
    return [(names[symbol], e.state) for symbol, e in keys if symbol in names]


SHIFT, CTRL, ALT = 1, 4, 8


@pytest.mark.parametrize(
    ("key", "press"),
    [
        ("ctrl+right", ("Right", CTRL)),
        ("Control + Shift + T", ("t", CTRL | SHIFT)),
        ("alt+Page Down", ("Next", ALT)),
        ("ctrl++", ("equal", CTRL | SHIFT)),
        ("Escape", ("Escape", 0)),
    ],
)
def test_a_key_reaches_the_focused_window_as_a_real_press(load, display, key, press):
    assert run(load(action(f'key = "{key}"')), event()) == {"done": 1}
    assert presses(display) == [press]


def test_two_key_actions_do_not_share_modifiers(load, display):
    run(load(action('key = "ctrl+right"', "max_age = 9") + action('key = "t"', "max_age = 9")), *[event()] * 20)
    assert sorted(presses(display)) == [("Right", CTRL)] * 20 + [("t", 0)] * 20


@pytest.mark.parametrize(
    ("key", "message"),
    [("ctrl+rihgt", "no key called 'rihgt'. Write 'right'"), ("a+b", "modifier"), ("ctrl+", "no key called ''")],
)
def test_bad_keys_are_refused(load, display, key, message):
    with pytest.raises(GestkitError, match=message):
        load(action(f'key = "{key}"'))


def test_keys_need_a_display(load, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    with pytest.raises(GestkitError, match="no display"):
        load(action('key = "a"'))


# The file


def test_the_manuals_example_loads(load, display, monkeypatch):
    monkeypatch.setenv("HOME_TOKEN", SECRET)
    monkeypatch.setenv("MQTT_PASSWORD", SECRET)
    assert load(re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1]).repeats == {"thumb_up": 0.3}


CLEAN = action(command("true"), "repeat = 2", gesture="grüßen")


@pytest.mark.parametrize(
    "saved",
    [
        *(CLEAN.replace("\n", "\r\n").encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("action", "Action").replace("repeat", "REPEAT"),
        CLEAN.replace("ü", "u\N{COMBINING DIAERESIS}"),
    ],
    ids=["bom", "utf-16", "cp1252", "cr", "case", "decomposed"],
)
def test_files_as_people_save_them(load, saved):
    assert load(saved).repeats == {"Grüßen": 2}


HOOK, BROKER = 'webhook = "http://127.0.0.1/"', 'mqtt = "mqtt://127.0.0.1"'
MISTAKES = {
    "no list of actions": "",
    "has no list": CLEAN.replace("[[action]]", "[action]"),
    "'actions' outside": CLEAN.replace("action", "actions"),
    "not TOML.*line 3": action("key = right"),
    "no-break spaces": CLEAN.replace("= ", "=\N{NO-BREAK SPACE}"),
    "action 2: there is no setting called 'repaet'. Write 'repeat'": CLEAN + action(HOOK, "repaet = 1"),
    "'comand'. Write 'command'": action('comand = ["true"]'),
    "repeat in two spellings": CLEAN + "Repeat = 1",
    "does nothing": action(),
    "more than one thing": CLEAN + HOOK,
    "has no gesture\\.": f"[[action]]\n{HOOK}",
    "no gesture called 'tab'. Choose from tap, ": action(HOOK, gesture="tab"),
    "no gesture called 'idle'": action(HOOK, gesture="idle"),
    "could be Ok or OK": action(HOOK, gesture="ok"),
    "repeat is not valid.*number": action(HOOK, "repeat = true"),
    "greater than 0": action(HOOK, "repeat = 0"),
    "one string": action('command = "echo hello"'),
    "command is empty": action(command()),
    "'no-such-program' is missing": action(command("no-such-program")),
    "not a placeholder. Write 'label'": action(command("echo", "{lable}")),
    "address is not valid": action(f'webhook = "127.0.0.1/{SECRET}"'),
    "not valid. Write mqtt://": action('mqtt = "mqtt://127.0.0.1:port"', 'topic = "t"'),
    "host holds": action('webhook = "http://{label}/"'),
    "address holds a user": action(f'webhook = "http://me:{SECRET}@127.0.0.1/"'),
    "only one of secret_env": action(HOOK, 'secret_env = "GESTKIT_SECRET"'),
    "header A holds a line break": action(HOOK, f'headers = {{ A = "{SECRET}\\n" }}'),
    "its topic is": action(BROKER, 'topic = "home/#"'),
    "holds a password": action(BROKER, 'topic = "t"', f'password = "{SECRET}"'),
    "no username": action(BROKER, 'topic = "t"', 'password_env = "GESTKIT_SECRET"'),
    "is not set": action(BROKER, 'topic = "t"', 'username = "me"', f'password_env = "{SECRET}"'),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_names_the_file_and_the_cause_but_no_secret(load, message):
    with pytest.raises(GestkitError, match=rf"actions\.toml.*{message}") as caught:
        load(MISTAKES[message])
    assert SECRET not in str(caught.value)


def test_a_missing_file(tmp_path):
    with pytest.raises(GestkitError, match=r"absent\.toml: cannot be read"):
        gestkit.actions.load(tmp_path / "absent.toml", LABELS)


@pytest.mark.parametrize(
    ("module", "extra", "line"), [("pynput", "keys", 'key = "a"'), ("paho", "mqtt", BROKER + '\ntopic = "t"')]
)
def test_a_missing_extra_is_named(load, monkeypatch, module, extra, line):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(GestkitError, match=re.escape(f'pip install ".[{extra}]"')):
        load(action(line))
