"""A timm image model as a per-frame encoder."""

from pathlib import Path
from typing import Any

import huggingface_hub as hub
import timm
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from timm.models import group_parameters
from timm.models.resnet import BasicBlock, Bottleneck
from torch import Tensor, nn

from gestkit.errors import ModelError

HUB_FILE = "model.safetensors"
HUB_TIMEOUT = 10.0


class Backbone(nn.Module):
    """The timm model `name`, with random weights and no classifier, for frames of `shape` (height, width, channels).

    `dropout` drops whole channels inside each ResNet block. Other families have no such block and take none.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, name: str, shape: tuple[int, ...], dropout: float = 0.0) -> None:
        super().__init__()
        height, width, channels = shape
        config = _config(name)
        self.name, self.repository = name, config.hf_hub_id
        self.arguments: dict[str, Any] = {"in_chans": channels}
        if config.fixed_input_size:
            self.arguments["img_size"] = (height, width)

        for key, rgb in {"mean": torch.tensor(config.mean), "std": torch.tensor(config.std)}.items():
            self.register_buffer(key, (rgb if channels == len(rgb) else rgb.mean()).view(-1, 1, 1), persistent=False)

        try:
            self.model: Any = timm.create_model(name, num_classes=0, **self.arguments).eval()
            with torch.no_grad():
                self.features: int = self(torch.zeros(1, *shape)).shape[1]
        except (AssertionError, RuntimeError, ValueError) as error:
            cause = f"this backbone cannot take {channels}-channel frames of {width} x {height} ({error})"
            remedy = f"Use frames nearer its own {config.input_size[2]} x {config.input_size[1]}, or another backbone"
            raise ModelError(name, cause, remedy) from error

        for block in list(self.model.modules()):
            if isinstance(block, BasicBlock | Bottleneck):
                block.drop_block = nn.Dropout2d(dropout)
        self.model.to(memory_format=torch.channels_last).train()

    def forward(self, frames: Tensor) -> Tensor:
        """(n, height, width, channels) to (n, features)."""
        # Permuting moves no data: frames stay channels-last like the weights, which is faster on a CPU.
        # It comes first since ONNX Runtime is slow to broadcast along a short last axis.
        white = 255 if frames.dtype == torch.uint8 else 1
        return self.model((frames.permute(0, 3, 1, 2).float() - white * self.mean) / (white * self.std))

    def freeze(self, stages: int) -> None:
        """Stop gradients for the stem and the first `stages` stages, and train the rest. 0 trains everything."""
        groups = group_parameters(self.model, self.model.group_matcher(coarse=True), return_values=True)
        for stage, parameters in groups.items():
            for parameter in parameters:
                parameter.requires_grad_(stages == 0 or stage > stages)

    def load_pretrained(self, weights: str | Path | None = None) -> None:
        """Load the published weights, from the model hub or from the safetensors file `weights`."""
        path = self._download() if weights is None else Path(weights)
        if not path.is_file():
            raise self._error(path, "there is no such file")
        try:
            state = load_file(path)
        except (OSError, SafetensorError) as error:
            raise self._error(path, "this is not a readable safetensors file") from error
        if not state:  # timm would take it for no weights at all, and download some.
            raise self._error(path, "the file holds no weights")
        try:
            # timm adapts the first convolution and any position table. It checks that every weight is
            # present only if the classifier is kept, so load a whole model and copy from that.
            overlay = {"state_dict": state}
            whole = timm.create_model(self.name, pretrained=True, pretrained_cfg_overlay=overlay, **self.arguments)
        except (AssertionError, KeyError, RuntimeError, ValueError) as error:
            raise self._error(path, f"these are not the weights of {self.name}") from error
        loaded = whole.state_dict()
        self.model.load_state_dict({key: loaded[key] for key in self.model.state_dict()})

    def _download(self) -> Path:
        if not self.repository:
            raise self._error(self.name, "the model hub has no weights for this backbone")
        cached = hub.try_to_load_from_cache(self.repository, HUB_FILE)
        if isinstance(cached, str):
            return Path(cached)
        try:
            # With no network the download keeps retrying, whereas this request fails at the first try.
            hub.get_hf_file_metadata(hub.hf_hub_url(self.repository, HUB_FILE), timeout=HUB_TIMEOUT)
            return Path(hub.hf_hub_download(self.repository, HUB_FILE))
        except Exception as error:  # The hub lets its HTTP library's errors through, and that library varies.
            raise self._error(self.name, f"its weights could not be downloaded ({type(error).__name__})") from error

    def _error(self, subject: object, cause: str) -> ModelError:
        if self.repository:
            source = f"Fetch {hub.hf_hub_url(self.repository, HUB_FILE)}"
        else:
            source = f"Save the whole of timm's {self.name} as a safetensors file"
        return ModelError(subject, cause, f"{source} and pass it with --weights FILE")


def _config(name: str) -> timm.models.PretrainedCfg:
    """What timm's registry says about a model, which needs no network."""
    if not timm.is_model(name):
        raise ModelError(name, "timm has no such backbone", "Name one from timm.list_models(), such as resnet18")
    try:
        return timm.get_pretrained_cfg(name) or timm.models.PretrainedCfg()
    except RuntimeError as error:
        raise ModelError(name, "timm has no weights by this tag", "Correct or remove the part after the dot") from error
