"""The actions file, as people save it."""

import unicodedata

import pytest

from gestkit import actions
from gestkit.errors import GestkitError

LABELS = ["poussée", "tap"]
CLEAN = '[[action]]\ngesture = "poussée"\nwebhook = "http://127.0.0.1:9/"\nrepeat = 0.5\n'


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r").encode("cp1252"),
        CLEAN.replace("action", "Action").replace("repeat", "REPEAT").replace("pouss", "Ｐouss").encode(),  # noqa: RUF001
        unicodedata.normalize("NFD", CLEAN).encode(),
    ],
)
def test_encodings_line_ends_case_and_accents(tmp_path, content):
    (tmp_path / "a.toml").write_bytes(content)
    with actions.load(tmp_path / "a.toml", LABELS) as loaded:
        assert loaded.repeats == {"poussée": 0.5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.5", "0,5"), "line 4.*decimal point"),
        (CLEAN[:25], "is not TOML"),
        (CLEAN.replace("0.5", "9" * 5000), "is not TOML"),
        (CLEAN.replace("0.5", "[" * 5000), "is not TOML"),
        ('[[action]]\ngesture = "tap"\ncommand = ["echo", "C:\\temp\\new.txt"]', "Windows path in double quotes"),
        ('[[action]]\ngesture = "tap"\ncommand = ["echo", "C:\\Users\\me"]', "Windows paths in single"),
    ],
    ids=["comma", "cut", "long", "deep", "escapes", "no escapes"],
)
def test_what_toml_refuses_or_misreads_is_explained(tmp_path, text, message):
    (tmp_path / "a.toml").write_text(text, "utf-8")
    with pytest.raises(GestkitError, match=message):
        actions.load(tmp_path / "a.toml", LABELS)
