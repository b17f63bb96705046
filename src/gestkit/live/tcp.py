"""Radar samples from a TCP server."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

from gestkit.live.link import DeviceError, Link, Losses, failing
from gestkit.live.polling import polled
from gestkit.live.pump import pumped
from gestkit.live.spec import Spec
from gestkit.live.wire import Decoder, Wire, width
from gestkit.types import Hints, Radar, Source

CONNECT_SECONDS = 3.0
BUFFER = 1 << 20


def stream(spec: Spec, hints: Hints, expected: Radar | None) -> Source:
    endpoint, options = spec.endpoint(), spec.options(Wire)
    signal = options.signal(spec, hints, expected)
    remedy = "Start the sender first, and check its host and port"

    @contextmanager
    def connect(losses: Losses) -> Iterator[Link]:
        decoder = Decoder(options, width(signal))

        def receive() -> Iterator[np.ndarray]:
            with failing(spec, remedy, OSError), suppress(BlockingIOError):
                if not (data := connection.recv(BUFFER)):
                    raise DeviceError(spec, "closed the connection", remedy)
                yield decoder.push(data)

        with failing(spec, remedy, OSError, UnicodeError):
            connection = socket.create_connection(endpoint, CONNECT_SECONDS)
        with connection:
            connection.setblocking(False)
            # A sender that loses power closes nothing.
            yield polled(spec, signal, losses, receive, decoder.garbled, silence_is_failure=True)

    return pumped(spec, connect)
