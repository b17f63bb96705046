"""The studio's sensors as sources: the browser's camera, a simulated hand that does as it is told, and devices."""

import queue
import struct
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import parse_qs

import numpy as np

from gestkit import live, simulator
from gestkit.errors import RecordingError
from gestkit.live.clocks import FrameClock
from gestkit.live.replay import Pace, paced
from gestkit.live.spec import Spec
from gestkit.simulator import idle
from gestkit.simulator.gestures import check_gesture
from gestkit.simulator.movement import rest, tremor
from gestkit.simulator.radar import ANTENNAS, hand_echo
from gestkit.sources.opencv import cv2
from gestkit.studio.library import Library
from gestkit.studio.messages import Camera
from gestkit.types import IDLE, Chunk, Radar, Source, Video

STAMP = struct.Struct("<d")
"""Before each frame's RGBA pixels: when it was captured, in seconds by the page's clock."""
MAX_FRAME_BYTES = STAMP.size + 640 * 640 * 4
MAX_WAITING_FRAMES = 32


class Webcam:
    """Frames that the page sends. `stamp` is that of the one last read."""

    def __init__(self, camera: Camera) -> None:
        self._frames = queue.Queue[bytes](MAX_WAITING_FRAMES)
        self._shape, self._is_open = (camera.height, camera.width, 4), True
        self.source = Source("The webcam", Video(camera.rate, camera.width, camera.height, "color"), self._chunks)
        self.stamp = 0.0

    def put(self, message: bytes) -> None:
        if len(message) != STAMP.size + np.prod(self._shape) or not 0 <= STAMP.unpack_from(message)[0] < 1e9:
            raise RecordingError(self.source.name, "sent a frame of another size", "Choose the sensor again")
        with suppress(queue.Full):  # The frame is lost, which shows as a jump in time.
            self._frames.put_nowait(message)

    def close(self) -> None:
        self._is_open = False

    def _chunks(self) -> Iterator[Chunk]:
        clock = FrameClock()
        while self._is_open:
            with suppress(queue.Empty):
                message = self._frames.get(timeout=0.2)
                (self.stamp,) = STAMP.unpack_from(message)
                pixels = np.frombuffer(message, np.uint8, offset=STAMP.size).reshape(self._shape)
                yield clock.stamp(cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), self.stamp)


class Puppet:
    """A simulated person at a simulated radar, whose hand rests until it is given a cue."""

    def __init__(self) -> None:
        self._rng, self._person = np.random.default_rng(), simulator.Person()
        self._cues = deque[str](maxlen=1)
        signal = Radar(float(simulator.RADAR_RATE), ANTENNAS, iq=True)
        self.source = paced(Source("The simulator", signal, self._chunks), Pace())
        self.is_resting = True

    def cue(self, gesture: str) -> None:
        """Make one of the simulator's gestures next, or for idle, fidget."""
        if gesture != IDLE:
            check_gesture(gesture)
        self._cues.append(gesture)
        self.is_resting = False

    def _chunks(self) -> Iterator[Chunk]:
        room, position = self._rng.random(ANTENNAS), 0
        while True:
            self.is_resting = not self._cues
            samples = simulator.impair(hand_echo(self._motion()), self._rng, room=room)
            yield Chunk(position / simulator.RADAR_RATE, samples)
            position += len(samples)

    def _motion(self) -> simulator.Motion:
        cue = self._cues.pop() if self._cues else None
        if cue and cue != IDLE:
            return simulator.perform(cue, self._person, self._rng)
        poses = np.concatenate([idle.fidget(self._rng), rest(1.0)]) if cue else rest(0.25)
        poses[:, :3] += tremor(len(poses), self._rng)
        return simulator.Motion(self._person, poses, 0, 0)


def device(text: str, library: Library) -> Source:
    """The live source that `text` names. A recording is replayed only if it is in the studio's folder."""
    spec = Spec.parse(text)
    if not spec or spec.scheme == "stdin" or spec.scheme not in live.DEVICES:
        remedy = "Write a source such as camera:0, audio: or serial:/dev/ttyUSB0?rate=2000"
        raise RecordingError(spec or text, "is not a live source that the studio can open", remedy)
    if spec.scheme == "replay":
        library.inside(spec.rest)  # A file's name may hold a question mark.
        text = f"replay:{library.inside(spec.address)}{spec.rest.removeprefix(spec.address)}"
    elif spec.scheme == "realsense" and "file" in parse_qs(spec.rest.partition("?")[2]):
        raise RecordingError(spec, "names a file, which the studio does not open", "Use gestkit watch or record")
    source = live.open_stream(text)
    if isinstance(source.signal, Radar) and source.signal.bursts:
        raise RecordingError(spec, "works in bursts, which the studio cannot show", "Use gestkit watch")
    return source
