"""A trained network as ONNX graphs, in float and in 8 bits."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import nn

from gestkit.errors import ModelError
from gestkit.networks.base import Network
from gestkit.runtime.archive import ENCODER, HEAD
from gestkit.runtime.graph import Graph

OPSET = 20
TOLERANCE = 2e-3
LARGE_MATRIX = 50_000
"""Weights. Smaller matrices gain nothing from 8 bits."""


def to_onnx(module: nn.Module, example: torch.Tensor, *, any_length: bool = False) -> bytes:
    shapes = ({0: torch.export.Dim("frames")},) if any_length else None
    program = torch.onnx.export(
        module,
        (example,),
        input_names=["input"],
        output_names=["output"],
        opset_version=OPSET,
        dynamic_shapes=shapes,
        verbose=False,
    )
    assert program is not None
    model = program.model_proto
    # The exporter notes each node's stack trace, with the paths of the user's machine.
    for part in (model.graph, *model.graph.node, *model.graph.value_info, *model.graph.input, *model.graph.output):
        del part.metadata_props[:]
    return model.SerializeToString()


@torch.no_grad()
def export(network: Network, windows: Sequence[np.ndarray]) -> dict[str, bytes]:
    """The float graphs, checked against `network` on `windows`."""
    window, graphs = torch.from_numpy(windows[0]), {}
    if network.encoder is not None:
        graphs[ENCODER] = to_onnx(network.encoder, window, any_length=True)
        window = network.encoder(window)
    graphs[HEAD] = to_onnx(network.head_for_export(), window[None])

    head, encoder = Graph(graphs[HEAD]), Graph(graphs[ENCODER]) if ENCODER in graphs else np.asarray
    for example in windows:
        error = np.abs(head(encoder(example)[None])[0] - network(torch.from_numpy(example)[None])[0].numpy()).max()
        if not error < TOLERANCE:
            cause = f"the exported graph differs from PyTorch by {error:.2g}, so no model was written"
            raise ModelError("export", cause, "Upgrade torch, onnxscript and onnxruntime, and run this again")
    return graphs


def quantise(graphs: Mapping[str, bytes], windows: Sequence[np.ndarray]) -> dict[str, bytes]:
    """The graphs with their convolutional trunk and large matrices in 8 bits, with ranges taken from `windows`."""
    quantised = {}
    if ENCODER in graphs:
        quantised[ENCODER] = _quantise(
            graphs[ENCODER], [window[:: max(len(window) // 4, 1)] for window in windows], whole=True
        )
        windows = list(map(Graph(graphs[ENCODER]), windows))
    return quantised | {HEAD: _quantise(graphs[HEAD], [window[None] for window in windows], whole=False)}


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self, inputs: Sequence[np.ndarray]) -> None:
        self.feeds = ({"input": array} for array in inputs)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.feeds, None)


def _quantise(graph: bytes, inputs: Sequence[np.ndarray], *, whole: bool) -> bytes:
    model = onnx.load_from_string(graph)
    nodes, sizes = list(model.graph.node), {tensor.name: np.prod(tensor.dims) for tensor in model.graph.initializer}
    ends = ("Conv", "Relu", "MaxPool") if whole else ("MaxPool",)
    first = next((i for i, node in enumerate(nodes) if node.op_type == "Conv"), 0) if whole else 0
    trunk = nodes[first : max((i + 1 for i, node in enumerate(nodes) if node.op_type in ends), default=0)]
    large = [
        node for node in nodes if node.op_type in ("Gemm", "MatMul") and sizes.get(node.input[1], 0) > LARGE_MATRIX
    ]
    if not trunk + large:
        return graph
    with TemporaryDirectory() as folder:
        quantization.quantize_static(
            model,
            path := Path(folder, "quantised.onnx"),
            _Calibration(inputs),
            nodes_to_quantize=[node.name for node in trunk + large],
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # Weights of 7 bits cannot saturate the 16-bit sums of CPUs without VNNI.
            extra_options={"OpTypesToExcludeOutputQuantization": ["Gemm", "MatMul"]},
        )
        return path.read_bytes()
