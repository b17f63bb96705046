"""Training. Only this package and the networks import PyTorch."""

from importlib.util import find_spec

from gestkit.errors import GestkitError, install

if not all(map(find_spec, ["torch", "lightning", "onnx", "onnxscript", "safetensors", "timm"])):
    raise GestkitError("training", "it needs PyTorch and other packages that are not installed", install("train"))

from gestkit.training.adaptation import adapt
from gestkit.training.pipeline import train
from gestkit.training.run import Step

__all__ = ["Step", "adapt", "train"]
