"""The .gest file: a zip of the card, each branch's graphs and weights, and fingerprints of the training takes."""

import json
import zipfile
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from gestkit.card import FORMAT, Card
from gestkit.errors import ModelError
from gestkit.files import atomic
from gestkit.frontends import AnyFrontEnd
from gestkit.frontends.landmarks import LANDMARKS, PALM, LandmarksFrontEnd
from gestkit.runtime import limits
from gestkit.types import Fingerprint

CARD, TAKES = "card.json", "takes.json"
HEAD, ENCODER, WEIGHTS = "head.onnx", "encoder.onnx", "weights.safetensors"
MAX_BYTES = 4 << 30
"""Unpacked. GestFormer on five modalities takes 1 GB."""


@dataclass(frozen=True)
class Archive:
    card: Card
    parts: dict[str, dict[str, bytes]]
    """Each branch's files by name."""
    takes: bytes

    @property
    def frontends(self) -> dict[str, AnyFrontEnd]:
        """Each branch's front end, with the files that it needs."""
        fronts = {name: branch.frontend for name, branch in self.card.branches.items()}
        return {n: f.with_models(self.parts[n]) if isinstance(f, LandmarksFrontEnd) else f for n, f in fronts.items()}


def fingerprints(path: Path, takes: bytes) -> list[Fingerprint]:
    try:
        return limits.fingerprints(takes)
    except ValueError as error:
        raise damaged(path, error) from error


def check_target(path: Path) -> None:
    """Refuse to write a model over a folder, or over a file of another kind, such as a recording."""
    if path.is_dir() or (path.suffix != ".gest" and path.is_file() and path.stat().st_size and not is_model(path)):
        raise ModelError(path, "is there already and is not a model", "Name a file such as model.gest")


def is_model(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return CARD in archive.namelist()
    except (zipfile.BadZipFile, OSError, RuntimeError, ValueError):
        return False


def write(path: Path, card: Card, parts: Mapping[str, Mapping[str, bytes]], takes: Iterable[Fingerprint]) -> None:
    rows = [(digest, start, None if end == np.inf else end) for digest, start, end in sorted(set(takes))]
    members = {CARD: card.model_dump_json(indent=2).encode(), TAKES: json.dumps(rows).encode()}
    members |= {f"{branch}/{name}": data for branch, files in parts.items() for name, data in files.items()}
    with atomic(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data)


def read(path: Path, keep: Callable[[str], bool] = lambda name: True) -> Archive:
    """The file's content, with every member's checksum verified. Of each branch, the files that `keep` names."""
    if not path.is_file():
        raise ModelError(path, "there is no such model file", "Check the path, or make one with gestkit train")
    try:
        with path.open("rb") as file, zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ModelError(path, f"unpacks to more than the limit of {MAX_BYTES >> 30} GB", "Use a smaller model")
            limits.check_members(archive)
            card = limits.checked(_card(path, archive.read(CARD)))
            parts: dict[str, dict[str, bytes]] = {name: {} for name in card.branches}
            for branch, settings in card.branches.items():
                hands = [PALM, LANDMARKS] * isinstance(settings.frontend, LandmarksFrontEnd)
                for name in (HEAD, WEIGHTS, *[ENCODER] * settings.encoder, *hands):
                    with archive.open(f"{branch}/{name}") as member:
                        if keep(name):
                            parts[branch][name] = member.read()
                        while member.read(1 << 20):
                            pass
            return Archive(card, parts, archive.read(TAKES))
    except PermissionError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, ValueError) as error:
        raise damaged(path, error) from error


def damaged(path: Path, error: Exception) -> ModelError:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        detail = f"{'.'.join(map(str, first['loc'])) or CARD}: {first['msg']}"
    else:
        detail = str(error).strip().partition("\n")[0][:120] or type(error).__name__
    return ModelError(path, f"is damaged or is not a gestkit model ({detail})", "Copy it again, or train it again")


def _card(path: Path, text: bytes) -> Card:
    fields = json.loads(text)
    version = fields.get("format") if isinstance(fields, dict) else None
    if isinstance(version, int) and version > FORMAT:
        cause = f"was written by a newer gestkit, in format {version}, and this one reads up to {FORMAT}"
        raise ModelError(path, cause, "Upgrade gestkit")
    return Card.model_validate(fields)
