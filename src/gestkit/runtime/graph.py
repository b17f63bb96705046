"""ONNX graphs as functions. A graph may come from a stranger, so it gets arithmetic and a ration of memory."""

import numpy as np
import onnxruntime

from gestkit.errors import ModelError
from gestkit.runtime import devices, operators

LARGE = 8 << 20
"""Bytes of graph from which more than one thread, or a GPU, pays."""
MAX_WORKING_BYTES = 2 << 30
"""For the values between a graph's operators."""


class Graph:
    """A graph from rows to as many rows of floats, each `width` long if that is given. Errors blame `name`.

    Without `threads`, small graphs take one and large ones every core. The `device` auto keeps small ones on the CPU.
    Any number of threads may call it at once.
    """

    def __init__(
        self,
        model: bytes,
        threads: int | None = None,
        *,
        name: object = "the model",
        width: int | None = None,
        device: str = "cpu",
    ) -> None:
        operators.check(model)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or (0 if len(model) > LARGE else 1)
        options.enable_mem_reuse = len(model) > LARGE  # Tracking buffers costs a small graph more than it saves.
        # Idle threads would otherwise spin between calls, which costs most of a core while watching.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # ONNX Runtime's own format, which it would detect, has not been checked.
        options.add_session_config_entry("session.load_model_format", "ONNX")
        options.log_severity_level = 4
        weights = 4 * len(model)  # Those of 8 bits may be unpacked to 32.
        _ration(options, weights)
        device = "cpu" if device == "auto" and len(model) <= LARGE else device
        try:
            self._session = devices.session(model, options, device, MAX_WORKING_BYTES + weights)
        except ModelError:
            raise
        except Exception as error:  # ONNX Runtime's errors have no common base.
            raise ValueError(_quoted(error)) from error
        self._input, self._outputs = self._session.get_inputs()[0].name, [self._session.get_outputs()[0].name]
        self._name, self._row = name, width and (width,)

    @property
    def device(self) -> str:
        return "cuda" if devices.CUDA in self._session.get_providers() else "cpu"

    def __call__(self, array: np.ndarray) -> np.ndarray:
        try:
            rows = self._session.run(self._outputs, {self._input: array})[0]
            if rows.dtype.kind != "f" or rows.shape != (len(array), *(self._row or rows.shape[1:])):
                raise ValueError(f"it gives {rows.dtype} shaped {rows.shape}")
        except Exception as error:
            cause = f"has a graph that cannot run ({_quoted(error)})"
            raise ModelError(self._name, cause, "Copy it again, or train it again") from error
        return rows


def _quoted(error: Exception) -> str:
    """The end of a message, which says the most. It may repeat any text from the graph."""
    return repr(" ".join(str(error).split())[-110:])


def _ration(options: onnxruntime.SessionOptions, weights: int) -> None:
    """Only a registered arena takes a limit. Each replaces the last, which the session that has it keeps."""
    arena, default = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, onnxruntime.OrtMemType.DEFAULT
    limit = onnxruntime.OrtArenaCfg({"max_mem": MAX_WORKING_BYTES + weights})
    onnxruntime.create_and_register_allocator(onnxruntime.OrtMemoryInfo("Cpu", arena, 0, default), limit)
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.add_session_config_entry("optimization.constant_folding_max_output_size_in_bytes", str(weights))
