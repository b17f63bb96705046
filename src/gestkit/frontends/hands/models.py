"""Where Google's two hand models (Apache-2.0) come from."""

import io
import os
import time
import zipfile
import zlib
from importlib import import_module
from pathlib import Path
from typing import Any

from gestkit.errors import ModelError, install
from gestkit.files import atomic
from gestkit.frontends.landmarks import LANDMARKS, PALM
from gestkit.progress import log

VARIABLE = "GESTKIT_HAND_MODELS"
TASK = "hand_landmarker.task"
URL = f"https://storage.googleapis.com/mediapipe-models/hand_landmarker/hand_landmarker/float16/1/{TASK}"
IN_TASK = {PALM: "hand_detector.tflite", LANDMARKS: "hand_landmarks_detector.tflite"}
IN_WHEEL = {PALM: "palm_detection_full.tflite", LANDMARKS: "hand_landmark_full.tflite"}
MAX_BYTES = 32 << 20
TIMEOUT, DEADLINE = 5.0, 120.0
"""Seconds that the server may stay silent, and that the whole download may take."""
REMEDY = f"Save {URL} in a folder, and set {VARIABLE} to that folder"


def hand_models() -> dict[str, bytes]:
    """The models by the names PALM and LANDMARKS: from the folder that the user names, the cache, or Google."""
    litert()
    named = os.environ.get(VARIABLE)
    folder = Path(named or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "gestkit")).expanduser()
    try:
        if models := _read(folder):
            return models
    except OSError as error:
        raise ModelError(error.filename or folder, f"cannot be read ({error.strerror})", REMEDY) from error
    if named:
        raise ModelError(folder, "does not hold the hand models", REMEDY)

    task = _download()
    models = _unpack(URL, task)
    try:
        with atomic(folder / TASK) as file:
            file.write(task)
    except OSError as error:
        log.warning(f"The hand models cannot be kept in {folder} ({error.strerror}), and will be downloaded again")
    return models


def litert() -> Any:
    """The module that runs the models."""
    try:
        return import_module("ai_edge_litert.interpreter")
    except ImportError as error:
        raise ModelError("landmarks", f"needs ai-edge-litert ({error})", install("hands")) from error


def _read(folder: Path) -> dict[str, bytes] | None:
    if (task := folder / TASK).is_file():
        return _unpack(task, _contents(task))
    for names in IN_TASK, IN_WHEEL:
        if all((folder / name).is_file() for name in names.values()):
            return _checked(folder, {key: _contents(folder / name) for key, name in names.items()})
    return None


def _contents(path: Path) -> bytes:
    _check_size(path, path.stat().st_size)
    return path.read_bytes()


def _download() -> bytes:
    from http.client import HTTPException
    from urllib.request import urlopen

    log.info(f"Downloading Google's hand models, once, from {URL}")
    task, deadline = bytearray(), time.monotonic() + DEADLINE
    try:
        with urlopen(URL, timeout=TIMEOUT) as response:
            while part := response.read1(1 << 16):
                task += part
                _check_size(URL, len(task))
                if time.monotonic() > deadline:
                    raise TimeoutError("too slow")
    except (OSError, HTTPException) as error:
        cause = f"cannot be downloaded ({getattr(error, 'reason', error)})"
        raise ModelError("The hand models", cause, REMEDY) from error
    return bytes(task)


def _unpack(source: object, task: bytes) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(task)) as archive:
            _check_size(source, sum(member.file_size for member in archive.infolist()))
            return _checked(source, {key: archive.read(name) for key, name in IN_TASK.items()})
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError, ValueError) as error:
        raise ModelError(source, f"is not a whole hand landmarker ({error})", REMEDY) from error


def _check_size(source: object, size: int) -> None:
    if size > MAX_BYTES:
        raise ModelError(source, f"is over {MAX_BYTES >> 20} MB, too large for the hand models", REMEDY)


def _checked(source: object, models: dict[str, bytes]) -> dict[str, bytes]:
    from gestkit.frontends.hands.networks import load

    try:
        load(models[PALM], models[LANDMARKS])
    except ValueError as error:
        raise ModelError(source, f"does not hold working hand models ({error})", REMEDY) from error
    return models
