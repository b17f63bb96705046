"""What a result was computed with. Nothing here names a machine, a user or a path."""

import platform
import re
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import torch


def versions() -> str:
    packages = (f"{name} {version(name)}" for name in ("gestkit", "torch", "lightning", "timm", "numpy"))
    return ", ".join([f"Python {platform.python_version()}", *packages])


def cpu() -> str:
    with suppress(OSError, IndexError):
        return re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    return platform.processor() or platform.machine()


def hardware(device: str) -> str:
    if device == "cuda":
        return f"{torch.cuda.get_device_name()} with {cpu()}, {platform.system()}"
    threads = torch.get_num_threads()
    using = f"{threads} thread{'s' * (threads > 1)}" if device == "cpu" else device.upper()
    return f"{cpu()}, {using}, {platform.system()}"
