"""A model as one plain ONNX file, for other runtimes and languages."""

from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from gestkit import datasets
from gestkit.datasets import examples
from gestkit.errors import GestkitError, ModelError, install
from gestkit.files import atomic
from gestkit.inspection.made_up import TAKE, made_up
from gestkit.runtime import archive, devices
from gestkit.runtime.model import Model
from gestkit.runtime.recogniser import late_fusion
from gestkit.sources import is_take
from gestkit.types import Features, spread

MAX_TAKES = 32
TOLERANCE = 1e-3
"""In probability."""


def export(
    model: Model | str | Path,
    out: str | Path,
    data: str | Path | None = None,
    *,
    samples: str | Path | None = None,
    rate: float | None = None,
    channels: str | None = None,
) -> dict[str, Any]:
    """Write `model` to the .onnx file `out`, if that answers as the model does, and describe it in plain JSON values.

    It is checked on takes from `data`, a data set or one take, or else on made-up input. `samples` names an .npz file
    for those takes' inputs and the model's probabilities.
    """
    if not find_spec("onnx"):
        raise GestkitError("export", "it needs the onnx package", install("export"))
    from gestkit.exporting.graph import OUTPUT, SAY, joined

    for target, suffix in (out, ".onnx"), (samples, ".npz"):
        if target is not None and (Path(target).suffix.lower() != suffix or Path(target).is_dir()):
            raise GestkitError(target, f"is not the name of an {suffix} file", f"Name a file such as model{suffix}")
    model = Model(model.path if isinstance(model, Model) else model, device="cpu")
    takes = _takes(model, data, rate, channels)
    expected = np.array([late_fusion(model.votes(take, model.labels).values()) for take in takes])

    try:
        graph = joined(archive.read(model.path, keep=lambda name: name.endswith(".onnx")))
        session = devices.session(graph, onnxruntime.SessionOptions(), "cpu", 0)
    except Exception as error:  # The errors of onnx and ONNX Runtime have no common base.
        raise archive.damaged(model.path, error) from error
    forms = {end.name: (end.shape, "uint8" if "uint8" in end.type else "float32") for end in session.get_inputs()}
    feeds = [_inputs(model, take, forms, SAY) for take in takes]
    difference = float(np.abs([session.run([OUTPUT], feed)[0][0] for feed in feeds] - expected).max())
    if not difference < TOLERANCE:
        cause = f"its export differs from it by {difference:.2g}, so nothing was written"
        raise ModelError(model.path, cause, "Upgrade onnx and onnxruntime, and run this again")

    with atomic(Path(out)) as file:
        file.write(graph)
    if samples is not None:
        with atomic(Path(samples)) as file:
            arrays: dict[str, Any] = {name: np.concatenate([feed[name] for feed in feeds]) for name in forms}
            arrays[OUTPUT] = expected
            np.savez_compressed(file, **arrays)
    return {
        "path": str(out),
        "labels": model.labels,
        "inputs": {name: {"shape": shape, "dtype": dtype} for name, (shape, dtype) in forms.items()},
        "checked": {"takes": len(takes), "made_up": data is None, "largest_difference": difference},
    }


def _takes(
    model: Model, data: str | Path | None, rate: float | None, channels: str | None
) -> Sequence[Mapping[str, Features]]:
    if data is None:
        return [{name: frontend.extract(made_up(frontend)(TAKE)) for name, frontend in model.frontends.items()}]
    if is_take(Path(data)):
        return [model.features(data, rate=rate, channels=channels)]
    read = examples.read(spread(datasets.load(data, model.hints(rate, channels)), MAX_TAKES), model.frontends)
    return spread([example.features for example in read if not example.pause], MAX_TAKES)


def _inputs(
    model: Model, take: Mapping[str, Features], forms: Mapping[str, tuple[list[int], str]], say: str
) -> dict[str, np.ndarray]:
    """A branch that has no recording gets zeros, and no say."""
    given = {name: model.frontends[name].window(features)[None] for name, features in take.items()}
    says = [recogniser.say(take[name]) if name in take else 0 for name, recogniser in model.recognisers.items()]
    given[say] = np.array([says], np.float32)
    return {name: given[name] if name in given else np.zeros(*form) for name, form in forms.items()}
