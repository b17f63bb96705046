"""Radar samples in UDP datagrams, each of which holds whole samples."""

import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import numpy as np

from gestkit.live.link import Link, Losses, failing
from gestkit.live.polling import MAX_READS, polled
from gestkit.live.pump import pumped
from gestkit.live.spec import Spec
from gestkit.live.wire import Decoder, Wire, width
from gestkit.types import Hints, Radar, Source

BUFFER = 1 << 22
MAX_DATAGRAM = 1 << 16
COUNTER_BYTES = 4
MAX_MISSED = 100
"""A longer step in the counter is a sender that has restarted, or a datagram out of order."""


class Options(Wire):
    counter: bool = False


def stream(spec: Spec, hints: Hints, expected: Radar | None) -> Source:
    (host, port), options = spec.endpoint("127.0.0.1"), spec.options(Options)
    signal = options.signal(spec, hints, expected)
    remedy = "Give a free port, and an address of this machine"

    @contextmanager
    def connect(losses: Losses) -> Iterator[Link]:
        decoder, previous = Decoder(options, width(signal)), None

        def receive() -> Iterator[np.ndarray]:
            nonlocal previous
            with failing(spec, remedy, OSError), suppress(BlockingIOError):
                for _ in range(MAX_READS):
                    data = listener.recv(MAX_DATAGRAM)
                    table = decoder.whole(data[COUNTER_BYTES * options.counter :])
                    if options.counter:
                        count = int.from_bytes(data[:COUNTER_BYTES], options.endian)
                        missed = 0 if previous is None else (count - previous - 1) % 256**COUNTER_BYTES
                        yield decoder.lost(len(table) * (missed if missed <= MAX_MISSED else 1))
                        previous = count
                    yield table

        with ExitStack() as stack:
            with failing(spec, remedy, OSError, TypeError):
                family = socket.AF_INET6 if ":" in host else socket.AF_INET
                listener = stack.enter_context(socket.socket(family, socket.SOCK_DGRAM))
                listener.bind((host, port))
            with suppress(OSError):  # Some systems refuse a size above their limit, where others give the limit.
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, BUFFER)
            listener.setblocking(False)
            yield polled(spec, signal, losses, receive, f"datagrams were missed or {decoder.garbled}")

    return pumped(spec, connect)
