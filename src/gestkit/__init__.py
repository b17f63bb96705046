"""Turn a radar or a camera into a gesture controller."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# ONNX Runtime reports telemetry unless this is set before its first import.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

if TYPE_CHECKING:
    from gestkit.errors import GestkitError
    from gestkit.evaluation import evaluate, evaluate_events
    from gestkit.exporting import export
    from gestkit.inspection import inspect
    from gestkit.runtime.fusion import fuse
    from gestkit.runtime.model import Model, load
    from gestkit.simulator import simulate
    from gestkit.training import adapt, train
    from gestkit.types import Event, Prediction

__all__ = [
    "Event",
    "GestkitError",
    "Model",
    "Prediction",
    "adapt",
    "evaluate",
    "evaluate_events",
    "export",
    "fuse",
    "inspect",
    "load",
    "simulate",
    "train",
]

_HOMES = {
    "Event": "types",
    "GestkitError": "errors",
    "Model": "runtime.model",
    "Prediction": "types",
    "adapt": "training",
    "evaluate": "evaluation",
    "evaluate_events": "evaluation",
    "export": "exporting",
    "fuse": "runtime.fusion",
    "inspect": "inspection",
    "load": "runtime.model",
    "simulate": "simulator",
    "train": "training",
}


def __getattr__(name: str) -> Any:
    """Public names load on first use, so that recognition never waits for training's libraries."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
