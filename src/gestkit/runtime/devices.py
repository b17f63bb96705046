"""Which of ONNX Runtime's providers runs a graph."""

import onnxruntime

from gestkit.errors import ModelError
from gestkit.progress import log

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
DEVICES = "auto", "cpu", "cuda"
UNPACKS_WEIGHTS = "MatMulAddFusion"
"""After it, 8-bit matrices are turned to float on every call, and GestFormer's head takes over three times as long."""
REMEDY = "Install onnxruntime-gpu in place of onnxruntime, with the CUDA that it needs, or use --device cpu"


def check(device: str) -> None:
    if device not in DEVICES:
        raise ModelError(device, "there is no such device for recognition", f"Choose from {', '.join(DEVICES)}")
    if device == "cuda" and CUDA not in onnxruntime.get_available_providers():
        raise ModelError(device, "this ONNX Runtime has no CUDA", REMEDY)


def session(model: bytes, options: onnxruntime.SessionOptions, device: str, limit: int) -> onnxruntime.InferenceSession:
    """A session on `device`, which may take `limit` bytes of a GPU. `auto` is CUDA if that starts, or else the CPU."""

    def on(*providers: object) -> onnxruntime.InferenceSession:
        return onnxruntime.InferenceSession(
            model, options, providers=providers, enable_fallback=False, disabled_optimizers=[UNPACKS_WEIGHTS]
        )

    if device == "cpu" or CUDA not in onnxruntime.get_available_providers():
        return on(CPU)
    # TF32 would move the scores off the validated ones, and a search would repeat for each new number of frames.
    settings = {"gpu_mem_limit": limit, "use_tf32": 0, "cudnn_conv_algo_search": "HEURISTIC"}
    try:
        made = on((CUDA, settings), CPU)
    except Exception:  # ONNX Runtime's errors have no common base. If the graph is at fault, this raises again.
        made = on(CPU)
    if CUDA not in made.get_providers():
        if device == "cuda":
            raise ModelError(device, "ONNX Runtime could not start it", REMEDY)
        log.warning("ONNX Runtime could not start CUDA, so the model runs on the CPU")
    return made
