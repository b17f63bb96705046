"""A link over a port or socket, which gives samples and no clock."""

import time
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from gestkit.live.clocks import SampleClock
from gestkit.live.link import POLL_SECONDS, DeviceError, Link, Losses
from gestkit.live.spec import Spec
from gestkit.progress import log
from gestkit.types import Chunk, Radar

PAUSE_SECONDS = 1.0
"""A sender that is silent for longer has left a gap, and is not merely late."""
SILENCE_SECONDS = 5.0
SUSPENDED_SECONDS = 3.0
MAX_READS = 1024
"""In one poll, so that a sender that never pauses cannot fill the memory."""


def polled(
    spec: Spec,
    signal: Radar,
    losses: Losses,
    receive: Callable[[], Iterable[np.ndarray]],
    garbled: str,
    *,
    silence_is_failure: bool = False,
) -> Link:
    """`receive` gives a Decoder's tables for whatever is waiting, and does not wait itself."""
    clock = SampleClock(signal.rate, losses)
    polled_at = heard_at = time.monotonic()
    started = warned = False

    def read() -> Iterator[Chunk]:
        nonlocal polled_at, heard_at, started, warned
        time.sleep(POLL_SECONDS)
        previous, polled_at = polled_at, time.monotonic()
        if polled_at - previous > SUSPENDED_SECONDS:
            # The system's buffer has overflowed at a place that cannot be known.
            raise DeviceError(spec, "was not read while this process was suspended", "Start again")
        tables, silence = [table for table in receive() if len(table)], previous - heard_at
        if tables:
            if started and silence > PAUSE_SECONDS:
                clock.skip(silence, "nothing was sent")
            heard_at, started, warned = polled_at, True, False
            yield from clock.stamp(np.concatenate(tables), garbled)
        elif silence > SILENCE_SECONDS and not warned:
            error = DeviceError(spec, "sends no samples", "Check the sender, and the options that describe its data")
            if silence_is_failure:
                raise error
            log.warning(error)
            warned = True

    return Link(signal, read)
