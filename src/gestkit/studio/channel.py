"""The WebSocket between a page and its sensor's thread."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from starlette.websockets import WebSocket, WebSocketDisconnect

from gestkit.runtime.model import Model
from gestkit.studio import sensors
from gestkit.studio.library import Library
from gestkit.studio.messages import COMMAND, REFUSALS, Command, Open, explain
from gestkit.studio.session import Session

MAX_COMMANDS = 32
RELEASE_SECONDS = 3.0
"""How long a page waits for the one before it to let go of the device."""


class _Closed(Exception):
    """The page has gone, or another has taken its place."""


class Channels:
    """One page has the sensor at a time, so a reload or a second tab finds the device free."""

    def __init__(self, library: Library, load: Callable[[], Model]) -> None:
        self._library, self._load = library, load
        self._current: _Channel | None = None

    async def serve(self, socket: WebSocket) -> None:
        await socket.accept()
        channel = _Channel(socket, self._library, self._load)
        try:
            wanted = Open.model_validate_json(await _receive(socket))
            previous, self._current = self._current, channel
            if previous:
                await previous.end("The sensor is now in use in another tab.")
            channel.start(wanted, previous)
            while True:
                channel.hear(await _receive(socket))
        except REFUSALS as error:
            await channel.end(explain(error))
        except WebSocketDisconnect:
            pass
        finally:
            await channel.end(None)


class _Channel:
    def __init__(self, socket: WebSocket, library: Library, load: Callable[[], Model]) -> None:
        self._socket, self._library, self._load, self._loop = socket, library, load, asyncio.get_running_loop()
        self._commands = deque[Command](maxlen=MAX_COMMANDS)
        self._webcam: sensors.Webcam | None = None
        self._is_open, self._released = True, threading.Event()

    def start(self, wanted: Open, previous: "_Channel | None") -> None:
        self._webcam = sensors.Webcam(wanted.camera) if wanted.camera else None
        # A daemon, as a device that has gone silent may never return.
        threading.Thread(target=self._run, args=(wanted, previous and previous._released), daemon=True).start()

    def hear(self, message: str | bytes) -> None:
        if isinstance(message, bytes) and self._webcam:
            self._webcam.put(message)
        else:
            self._commands.append(COMMAND.validate_json(message))

    async def end(self, reason: str | None) -> None:
        was_open, self._is_open = self._is_open, False
        if self._webcam:
            self._webcam.close()
        if was_open and reason:
            with suppress(WebSocketDisconnect, RuntimeError, TimeoutError):
                await asyncio.wait_for(self._socket.send_json({"type": "ended", "text": reason}), RELEASE_SECONDS)
                await self._socket.close()

    def _run(self, wanted: Open, released: threading.Event | None) -> None:
        reason = "The sensor stopped unexpectedly. The terminal says why."
        try:
            if released:
                released.wait(RELEASE_SECONDS)
            simulated = sensors.Puppet() if wanted.sensor == "simulator" else None
            sensor = self._webcam or simulated or sensors.device(wanted.sensor, self._library)
            Session(sensor, self._library, self._load, self._tell).run(self._commands)
            reason = "The source has ended."
        except _Closed:
            pass
        except REFUSALS as error:
            reason = explain(error)
        finally:
            self._released.set()
            if self._is_open:
                asyncio.run_coroutine_threadsafe(self.end(reason), self._loop)

    def _tell(self, message: dict[str, Any]) -> None:
        if not self._is_open:
            raise _Closed
        try:
            asyncio.run_coroutine_threadsafe(self._socket.send_json(message), self._loop).result()
        except (WebSocketDisconnect, RuntimeError, CancelledError) as error:
            raise _Closed from error


async def _receive(socket: WebSocket) -> str | bytes:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    return message.get("bytes") or message.get("text") or ""
