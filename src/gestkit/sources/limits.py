"""The largest recordings that are read. Each limit lies well above real use."""

from gestkit.errors import RecordingError

MAX_SECONDS = 48 * 3600
"""Of a file, gaps included. A live stream has no end."""
MIN_RATE, MAX_RATE = 50, 2_000_000
"""Radar samples a second."""
MAX_VALUE = 1e15
"""Of a radar's sample, so that its power fits in float32."""
MAX_ANTENNAS = 16
MAX_COLUMNS = 64
"""Of a table, before any are picked."""
MAX_BURST = 1 << 22
"""Values in one burst, over all antennas."""
MAX_PERIOD = 10
"""Seconds from one burst to the next."""
MAX_PIXELS = 8192 * 8192
"""In an image or a video's frame."""
MAX_TEXT = 16 << 20
"""Characters in one line of a table, and bytes in a settings file."""
MAX_UNPACKED = 4 << 30
"""Bytes that a compressed MAT file unpacks to."""
MAX_CHUNK = 256 << 20
"""Bytes in a chunk of an HDF5 file, all of which is unpacked to read any of it."""


def check(name: object, amount: float, limit: float, unit: str, remedy: str) -> None:
    if not amount <= limit:
        raise RecordingError(name, f"has {amount:,.0f} {unit}, and the limit is {limit:,.0f}", remedy)


def check_duration(name: object, seconds: float) -> None:
    check(name, seconds, MAX_SECONDS, "seconds of recording", "Check its rate and times, or split it")


def check_pixels(name: object, height: float, width: float) -> None:
    check(name, height * width, MAX_PIXELS, "pixels in a frame", "Scale it down")
