"""The process while it trains: quiet libraries, and memory that is reused."""

import ctypes
import logging
import platform
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

CHATTY = ("", "lightning.pytorch", "lightning.fabric", "torch.onnx", "onnxscript", "onnx_ir", "timm", "huggingface_hub")
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


@contextmanager
def quiet() -> Iterator[None]:
    """Hide the libraries' advice, which is for their own users."""
    levels = {logger: logger.level for logger in map(logging.getLogger, CHATTY)}
    for logger in levels:
        logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


@contextmanager
def reusing_memory() -> Iterator[None]:
    """Have glibc keep freed tensors' pages. It otherwise maps them afresh at every step, for a third of the time."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(M_TRIM_THRESHOLD, 1 << 30)
    libc.mallopt(M_MMAP_THRESHOLD, 32 << 20)
    try:
        yield
    finally:
        libc.mallopt(M_TRIM_THRESHOLD, 64 << 20)
        libc.malloc_trim(0)
