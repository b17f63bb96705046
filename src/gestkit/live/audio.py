"""I and Q through a sound card, by PortAudio."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

from gestkit.live.clocks import SampleClock
from gestkit.live.link import POLL_SECONDS, DeviceError, Link, Losses, failing, optional
from gestkit.live.pump import pumped
from gestkit.live.spec import Spec
from gestkit.live.wire import Channels, width
from gestkit.types import Chunk, Hints, Radar, Source

BUFFER_SECONDS = 0.2
STALL_SECONDS = 3.0
REMEDY = "Run gestkit devices to list the inputs, and check the rate and channels"


def stream(spec: Spec, hints: Hints, expected: Radar | None) -> Source:
    options, sounddevice = spec.options(Channels), _sounddevice()
    errors = sounddevice.PortAudioError, ValueError
    with failing(spec, REMEDY, *errors):
        card = sounddevice.query_devices(
            int(spec.address) if spec.address.isdecimal() else spec.address or None, "input"
        )
    signal = options.signal(spec, replace(hints, radar_rate=card["default_samplerate"]), expected)
    settings = {"device": card["index"], "channels": width(signal), "dtype": "float32"}
    try:
        sounddevice.check_input_settings(samplerate=signal.rate, **settings)
    except sounddevice.PortAudioError:
        # Few cards run as slowly as a radar board, and a model works at any rate.
        signal = replace(signal, rate=options.rate or hints.rate or card["default_samplerate"])
    block = round(POLL_SECONDS * signal.rate)

    @contextmanager
    def connect(losses: Losses) -> Iterator[Link]:
        clock, read_at = SampleClock(signal.rate, losses), time.monotonic()

        def read() -> Iterator[Chunk]:
            nonlocal read_at
            with failing(spec, REMEDY, *errors):
                # On some systems a read from an unplugged card never returns.
                deadline = time.monotonic() + STALL_SECONDS
                while (missing := block - recorder.read_available) > 0:
                    if time.monotonic() > deadline:
                        raise DeviceError(spec, "gives no samples", REMEDY)
                    time.sleep(max(missing / signal.rate, POLL_SECONDS / 5))
                table, overflowed = recorder.read(block)
            previous, read_at = read_at, time.monotonic()
            if overflowed:  # The break may lie inside this block.
                clock.skip(max(read_at - previous, POLL_SECONDS), "the sound card overflowed")
            else:
                yield from clock.stamp(table)

        with failing(spec, REMEDY, *errors):
            recorder = sounddevice.InputStream(signal.rate, block, latency=BUFFER_SECONDS, **settings)
        with closing(recorder):
            with failing(spec, REMEDY, *errors):
                recorder.start()
            yield Link(signal, read)

    return pumped(spec, connect)


def attached() -> Iterator[tuple[str, str]]:
    for card in _sounddevice().query_devices():
        if card["max_input_channels"]:
            yield str(card["index"]), f"{card['name']}, {card['max_input_channels']} channels"


def _sounddevice() -> Any:
    return optional("sounddevice", "audio", "Install PortAudio: on Debian, libportaudio2")
