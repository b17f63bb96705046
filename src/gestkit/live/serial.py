"""Radar samples from a serial port."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

import numpy as np
from pydantic import Field

from gestkit.live.link import DeviceError, Link, Losses, failing, optional
from gestkit.live.polling import MAX_READS, polled
from gestkit.live.pump import pumped
from gestkit.live.spec import Spec
from gestkit.live.wire import Decoder, Wire, width
from gestkit.types import Hints, Radar, Source

BUFFER = 1 << 16


class Options(Wire):
    baud: int = Field(default=115200, gt=0, lt=1 << 31)


def stream(spec: Spec, hints: Hints, expected: Radar | None) -> Source:
    options = spec.options(Options, format="text")
    signal, serial = options.signal(spec, hints, expected), optional("serial", "serial")
    if not spec.address:
        raise DeviceError(spec, "names no port", "Run gestkit devices to list them")
    remedy = "Check the cable, that no other program has the port, and your permission (the dialout group on Linux)"

    @contextmanager
    def connect(losses: Losses) -> Iterator[Link]:
        decoder = Decoder(options, width(signal), midway=True)

        def receive() -> Iterator[np.ndarray]:
            with failing(spec, remedy, OSError):
                yield decoder.push(b"".join(islice(iter(lambda: port.read(BUFFER), b""), MAX_READS)))

        with failing(spec, remedy, OSError, ValueError):
            port = serial.Serial(spec.address, options.baud, timeout=0, exclusive=True)
        with port:
            if hasattr(port, "set_buffer_size"):  # Windows keeps only 4 kB unless asked.
                port.set_buffer_size(BUFFER)
            yield polled(spec, signal, losses, receive, decoder.garbled)

    return pumped(spec, connect)


def attached() -> Iterator[tuple[str, str]]:
    for port in sorted(optional("serial.tools.list_ports", "serial").comports()):
        yield port.device, port.description
