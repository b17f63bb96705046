"""ONNX graphs as functions."""

import numpy as np
import onnxruntime

LARGE = 8 << 20
"""Bytes of graph from which more than one thread pays."""


class Graph:
    """A graph of one input and one output. Without `threads`, small graphs take one and large ones every core."""

    def __init__(self, model: bytes, threads: int | None = None) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or (0 if len(model) > LARGE else 1)
        options.enable_mem_reuse = len(model) > LARGE  # Tracking buffers costs a small graph more than it saves.
        # Idle threads would otherwise spin between calls, which costs most of a core while watching.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._input, self._outputs = self._session.get_inputs()[0].name, [self._session.get_outputs()[0].name]

    def __call__(self, array: np.ndarray) -> np.ndarray:
        return self._session.run(self._outputs, {self._input: array})[0]
