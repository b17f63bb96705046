"""Reading a device on a thread, so that a slow consumer loses old data and never falls far behind."""

import atexit
import threading
import time
import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace

from gestkit.live.link import Connect, DeviceError, Link, Losses
from gestkit.progress import log
from gestkit.types import Chunk, Source

QUEUE_SECONDS = 2.0
RETRY_SECONDS = 0.5
STOP_SECONDS = 6.0
"""How long closing waits for a driver that is stuck in a read."""


def pumped(name: object, connect: Connect) -> Source:
    """A source over the device that `connect` opens. Reading it a second time opens the device again."""
    unread = [_Pump(name, connect)]

    def chunks() -> Iterator[Chunk]:
        with closing(unread.pop() if unread else _Pump(name, connect)) as pump:
            yield from pump.chunks()

    weakref.finalize(chunks, lambda: unread.pop().close() if unread else None)
    return Source(str(name), unread[0].signal, chunks)


class _Pump:
    def __init__(self, name: object, connect: Connect) -> None:
        self._name, self._connect, self._losses = name, connect, Losses(name)
        self._queue, self._queued = deque[Chunk](), 0
        self._changed, self._stop = threading.Condition(), threading.Event()
        self._ended = False
        self._error: Exception | None = None
        self._end_time, self._end_wall_time = 0.0, time.monotonic()
        connection = ExitStack()
        link = connection.enter_context(connect(self._losses))
        self.signal = link.signal
        self._thread = threading.Thread(target=self._run, args=(connection, link), name=f"gestkit {name}", daemon=True)
        self._thread.start()
        # A thread that is still inside a driver when the interpreter ends can crash it.
        atexit.register(self.close)

    def chunks(self) -> Iterator[Chunk]:
        while True:
            with self._changed:
                # Without a timeout, Ctrl-C cannot interrupt the wait on Windows.
                while not self._changed.wait_for(lambda: self._queue or self._ended, timeout=0.5):
                    pass
                if not self._queue:
                    break
                chunk = self._pop()
            yield chunk
        if self._error:
            raise self._error

    def close(self) -> None:
        atexit.unregister(self.close)
        self._stop.set()
        if threading.current_thread() is not self._thread:
            self._thread.join(STOP_SECONDS)

    def _run(self, connection: ExitStack, link: Link) -> None:
        try:
            with suppress(EOFError):
                self._follow(connection, link)
        except Exception as error:
            self._error = error
        finally:
            self._losses.report()
            with self._changed:
                self._ended = True
                self._changed.notify()

    def _follow(self, connection: ExitStack, first: Link) -> None:
        """Read until stopped, through any number of reconnections. Each cause of failure is reported once."""
        link: Link | None = first
        origin, reported = 0.0, set[str]()
        while not self._stop.is_set():
            try:
                with connection:
                    if link is None:
                        link, origin = self._reconnect(connection)
                    while not self._stop.is_set():
                        for chunk in link.read():
                            if reported:
                                log.warning(f"{self._name}: is back")
                                reported.clear()
                            self._put(Chunk(origin + chunk.time, chunk.data))
            except DeviceError as error:
                if error.cause not in reported:
                    log.warning(f"{error.subject}: {error.cause}. Trying again until it is back.")
                reported.add(error.cause)
                link = None
                self._stop.wait(RETRY_SECONDS)

    def _reconnect(self, connection: ExitStack) -> tuple[Link, float]:
        """A new link, and the time in the stream at which it starts."""
        link, rate = connection.enter_context(self._connect(self._losses)), self.signal.rate
        if replace(link.signal, rate=rate) != self.signal:
            raise DeviceError(self._name, "now gives another size or kind of data", "Start again")
        return link, round((self._end_time + time.monotonic() - self._end_wall_time) * rate) / rate

    def _put(self, chunk: Chunk) -> None:
        rate, dropped = self.signal.rate, 0
        self._end_time, self._end_wall_time = chunk.time + len(chunk.data) / rate, time.monotonic()
        with self._changed:
            if self._queued >= QUEUE_SECONDS * rate:
                # Dropping only what must go would leave a slow consumer with a gap between every two chunks.
                while self._queued > QUEUE_SECONDS * rate / 2:
                    dropped += len(self._pop().data)
            self._queue.append(chunk)
            self._queued += len(chunk.data)
            self._changed.notify()
        if dropped:
            self._losses.add(dropped / rate, "it arrived faster than it was used")

    def _pop(self) -> Chunk:
        chunk = self._queue.popleft()
        self._queued -= len(chunk.data)
        return chunk
