"""Damaged files end in a result or a clear error. GESTKIT_FUZZ=3000 runs that many of each, in place of 25."""

import os
import random
import re
import time
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
import radar_files as files
from radar_files import Target

from gestkit import frontends
from gestkit.errors import GestkitError
from gestkit.sources import annotations, is_take, open_source
from gestkit.types import Hints, Radar

ROUNDS = int(os.environ.get("GESTKIT_FUZZ", 25))
SAMPLES = files.carrier(Target(), np.arange(400) / 2000)
WORDS = [
    *b"0 -1 1 2 1e-300 1e308 1e999 nan inf 99999999999 4294967296 0.000001 1+2i 1,5".split(),
    *b', ; " # % [] {} null -> : ='.split(),
    *(b"", b"\0", b"\n", b"\xff\xfe", b"\xff\xff\xff\x7f", b"9" * 5000, "\N{SUPERSCRIPT TWO}".encode(), "∞".encode()),
]
NOTES = [{"sample_start": 10, "sample_count": 50, "label": "tap"}]
CAPTURES = [{"sample_start": 0, "global_index": 0}, {"sample_start": 300, "global_index": 900}]


def log(path):
    path.write_text("fs=2 kHz\n" + "".join(f"10:00:0{n / 2000:.4f} -> I:{n % 7} Q:{n % 5}\n" for n in range(300)))
    return path


def matlab(path):
    path.write_text("".join(f"{value.real:.4f}{value.imag:+.4f}i\n" for value in SAMPLES[:, 0]))
    return path


def array(path):
    np.save(path, SAMPLES)
    return path


SEEDS = {
    "a.csv": lambda d: files.csv(d / "a.csv", SAMPLES),
    "a.log": lambda d: log(d / "a.log"),
    "a.dat": lambda d: matlab(d / "a.dat"),
    "a.npy": lambda d: array(d / "a.npy"),
    "v6.mat": lambda d: files.mat(d / "v6.mat", {"s": {"fs": 2000, "x": SAMPLES}}, "6"),
    "v7.mat": lambda d: files.mat(d / "v7.mat", {"fs": 2000, "x": SAMPLES}),
    "a.sigmf-meta": lambda d: files.sigmf(d / "a.sigmf-meta", SAMPLES, captures=CAPTURES, annotations=NOTES),
    "a.sigmf": lambda d: files.sigmf(d / "a.sigmf", SAMPLES, annotations=NOTES),
    "a.raw.txt": lambda d: files.infineon(d / "a.raw.txt", Target(), range(2)),
    "a.raw.bin": lambda d: files.infineon(d / "a.raw.bin", Target(), range(2), fmcw=True),
    "a.cfg": lambda d: files.dca1000(d / "a.bin", Target(), 2, transmitters=2, receivers=2, samples=16),
    "RadarIfxAvian_00/config.json": lambda d: files.bgt60(d, [Target()], range(2)),
}


def damaged(content, rng):
    """One to three changes, mostly near the start, where the headers are."""
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(min(len(content), rng.choice([300, 1500, 1 << 20])) + 1)
        number = re.compile(rb"[\d.]+").search(content, at)
        start, end = number.span() if number else (at, at)
        content = rng.choice(
            [
                content[:at],
                content[:at] + rng.randbytes(1) + content[at + 1 :],
                content[:at] + rng.randbytes(4) + content[at + 4 :],
                content[:at] + content[at + rng.randrange(60) :],
                content[:at] + rng.choice(WORDS) + content[at:],
                *[content[:start] + rng.choice(WORDS) + content[end:]] * 3,
                content.replace(content[at : at + 1] or b"0", rng.choice(WORDS)[:4]),
            ]
        )
    return content


def use(path, hints):
    is_take(path)
    annotations(path, hints)
    source = open_source(path, hints)
    if isinstance(source.signal, Radar):
        return len(frontends.fit([[source]])["radar"].extract(source))
    return len(list(source.chunks()))


@pytest.mark.parametrize("name", SEEDS)
def test_a_damaged_file_gives_a_result_or_a_clear_error(tmp_path, name):
    path, rng = SEEDS[name](tmp_path), random.Random(name)
    assert use(path, Hints(rate=2000))
    content = (tmp_path / name).read_bytes()
    for index in range(ROUNDS):
        (tmp_path / name).write_bytes(damaged(content, rng))
        hints = Hints(rate=2000, channels=rng.choice([None] * 6 + ["Q,I", "1", "ms,I,Q,_,_", "x:2,1", ",", "I"]))
        began = time.process_time()
        if index % 8 == 0:  # Tracing is slow.
            tracemalloc.start()
        try:
            with suppress(GestkitError):
                use(path, hints)
            assert tracemalloc.get_traced_memory()[1] < 300e6
        finally:
            tracemalloc.stop()
        assert time.process_time() - began < 5
