"""Model files from a stranger: their zip, their card and their takes."""

import json
import struct
import tracemalloc
import zipfile
from functools import reduce
from operator import getitem

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gestkit
from gestkit.demo import BUNDLED
from gestkit.errors import GestkitError, ModelError

with zipfile.ZipFile(BUNDLED) as bundle:
    MEMBERS = {name: bundle.read(name) for name in bundle.namelist()}
CARD = json.loads(MEMBERS["card.json"])
RADAR = "branches", "radar"
SAMPLES = np.random.default_rng(0).normal(size=(6000, 4)).view(complex) * (1 + 99 * np.hanning(6000)[:, None] ** 20)


def packed(path, changes, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in (MEMBERS | changes).items():
            archive.writestr(name, data)
    return path


def card_with(*changes):
    card = json.loads(MEMBERS["card.json"])
    for (*parents, key), value in changes:
        reduce(getitem, parents, card)[key] = value
    return {"card.json": json.dumps(card)}


def test_a_model_that_was_zipped_again_opens(tmp_path, bundled):
    path = packed(tmp_path / "m.gest", {"radar/": b"", "__MACOSX/._card.json": b"x"}, zipfile.ZIP_DEFLATED)
    assert gestkit.load(path).predict(SAMPLES) == bundled.predict(SAMPLES)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"../outside.txt": b"x"}, "lies outside"),
        ({"/outside.txt": b"x"}, "lies outside"),
        ({"C:\\outside.txt": b"x"}, "lies outside"),
        ({str(number): b"" for number in range(300)}, "number of members"),
        ({"radar/weights.safetensors": bytes(20 << 20)}, "unpacked size"),
        ({"card.json": MEMBERS["card.json"] + b" " * (5 << 20)}, "size of card.json"),
        ({"card.json": "[" * 100_000}, "recursion"),
        *(({"takes.json": text}, "damaged") for text in ["", "7", "[[1]]", '[["a", "b", 1]]', '[["a", NaN, 1]]']),
        (card_with(((*RADAR, "frontend", "antennas"), 10**6)), "antennas is 1,000,000"),
        (card_with(((*RADAR, "frontend", "sample_rate"), 1e11)), "sample_rate"),
        (card_with(((*RADAR, "frontend", "bins"), 1024), ((*RADAR, "frontend", "segment"), 1)), "bins x segment"),
        (card_with(((*RADAR, "frontend", "seconds"), 1e9)), "seconds"),
        (card_with(((*RADAR, "frontend", "bursts"), {"length": 10**6, "period": 1, "points": 10**6})), "burst"),
        (card_with(((*RADAR, "detection", "gate", "least"), 1e9)), "level"),
        (card_with(((*RADAR, "detection", "durations"), {})), "gestures"),
        (card_with(((*RADAR, "detection", "durations", "single-swipe"), [0, 1e9])), "duration"),
        (card_with(((*RADAR, "network"), "\x1b[2J")), "control character"),
        (card_with((("labels",), CARD["labels"] * 2)), "twice"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_past_a_limit_is_refused_by_name(tmp_path, changes, cause):
    path = packed(tmp_path / "m.gest", changes, zipfile.ZIP_DEFLATED)
    with pytest.raises(ModelError, match=rf"m\.gest: .*{cause}"):
        _ = gestkit.load(path).trained_on
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("compression", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_a_size_that_lies_costs_no_memory(tmp_path, compression):
    path = packed(tmp_path / "m.gest", {"card.json": MEMBERS["card.json"] + bytes(20 << 20)}, compression)
    data = bytearray(path.read_bytes())
    entry = data.rindex(b"card.json") - 46
    struct.pack_into("<I", data, entry + 16, zipfile.crc32(MEMBERS["card.json"]))
    struct.pack_into("<I", data, entry + 24, len(MEMBERS["card.json"]))
    path.write_bytes(data)
    tracemalloc.start()
    with pytest.raises(ModelError, match=r"card\.json"):
        gestkit.load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 << 20


def places(value, path=()):
    keys = value if isinstance(value, dict) else range(min(len(value), 2)) if isinstance(value, list) else ()
    return [place for key in list(keys)[:20] for place in [(*path, key), *places(value[key], (*path, key))]]


ODD = [None, True, "", "idle", [], {}, -1, 0, 1, 2, 1000, 4096, 10**11, 10**30, 1e-8, 1e-300, 0.5, 1e300, float("nan")]


def outcome(path):
    try:
        model = gestkit.load(path)
        _ = model.trained_on, model.stream().push(SAMPLES, time=0)
        return sum(model.predict(SAMPLES).scores.values())
    except GestkitError as error:
        return 1 if str(error).isprintable() else 0


@settings(max_examples=40)
@given(st.sampled_from(places(CARD)), st.sampled_from(ODD))
def test_any_value_in_the_card_gives_scores_or_a_clear_error(tmp_path_factory, place, value):
    assert outcome(packed(tmp_path_factory.getbasetemp() / "odd.gest", card_with((place, value)))) == pytest.approx(1)


@settings(max_examples=40)
@given(st.sampled_from(["takes.json", "radar/head.onnx"]), st.integers(0, 20_000), st.binary(max_size=4))
def test_a_member_changed_with_its_checksum_gives_scores_or_a_clear_error(tmp_path_factory, name, start, piece):
    data = MEMBERS[name][:start] + piece + MEMBERS[name][start + len(piece) :]
    assert outcome(packed(tmp_path_factory.getbasetemp() / "odd.gest", {name: data})) == pytest.approx(1)
