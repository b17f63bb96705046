"""Users' names for labels and people, which become folders and a spreadsheet's cells."""

import re
import unicodedata
from pathlib import Path

from gestkit.errors import DatasetError
from gestkit.sources import is_clutter

MANIFEST = "manifest.csv"
MAX_BYTES = 100
# A spreadsheet splits cells at its own locale's separator, whichever the file uses.
_FORMULA = re.compile(r"(^|[,;\t|\r\n])[\s\"]*[=+\-@]")
_NOT_A_FOLDER = re.compile(r'[/\\:*?"<>|]|\.$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.IGNORECASE)


def is_formula(text: str) -> bool:
    return bool(_FORMULA.search(unicodedata.normalize("NFKC", text)))


def checked(name: str) -> str:
    """`name`, tidied, if it is safe in a cell."""
    name = unicodedata.normalize("NFC", name).strip()
    if not name or not name.isprintable() or len(name.encode()) > MAX_BYTES:
        raise DatasetError(repr(name), "is empty, too long or not printable", "Choose a short, plain name")
    if is_formula(name) or name.startswith("#"):
        raise DatasetError(name, "would be read as a formula or a comment", "Begin it with a letter or a digit")
    return name


def checked_label(label: str) -> str:
    """`label`, tidied, if it is also a folder's name on every system."""
    label = checked(label)
    if _NOT_A_FOLDER.search(label) or is_clutter(Path(label)) or label.casefold() == MANIFEST:
        raise DatasetError(label, "cannot be the name of a label's folder", "Use letters, digits, spaces and hyphens")
    return label
