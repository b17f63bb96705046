"""Radar samples on standard input. A pipe makes its writer wait, so there is no queue and nothing is dropped."""

import os
import sys
import time
from collections.abc import Iterator

from gestkit.live.clocks import SampleClock
from gestkit.live.link import POLL_SECONDS, DeviceError, Losses
from gestkit.live.spec import Spec
from gestkit.live.wire import Decoder, Wire, width
from gestkit.types import Chunk, Hints, Radar, Source

BUFFER = 1 << 16
TRICKLE = 1 << 10
"""A read of fewer bytes has caught up with the writer."""


def stream(spec: Spec, hints: Hints, expected: Radar | None) -> Source:
    spec.check_no_address()
    options = spec.options(Wire)
    signal = options.signal(spec, hints, expected)
    if sys.stdin is None or sys.stdin.isatty():
        raise DeviceError(spec, "has nothing piped into it", "Run it as: your-program | gestkit ...")

    def chunks() -> Iterator[Chunk]:
        losses, decoder = Losses(spec), Decoder(options, width(signal))
        clock = SampleClock(signal.rate, losses)
        try:
            while data := os.read(sys.stdin.fileno(), BUFFER):
                table = decoder.push(data)
                yield from clock.stamp(table, decoder.garbled)
                if len(data) < TRICKLE and len(table) < POLL_SECONDS * signal.rate:
                    time.sleep(POLL_SECONDS)
            yield from clock.stamp(decoder.whole(b""), decoder.garbled)
        finally:
            losses.report()

    return Source(str(spec), signal, chunks)
