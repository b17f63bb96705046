"""A trained radar-vit rewritten, exactly, into fewer and better-shaped operations for one image at a time."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

from gestkit.networks.pooled_conv import LANES, PooledConv, block_kernels
from gestkit.networks.radar_vit import Head, Layer, Patches


def _linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(*weight.shape[::-1])
    layer.weight, layer.bias = nn.Parameter(weight.contiguous()), nn.Parameter(bias.contiguous())
    return layer


class PackedStage(nn.Module):
    """A stage on channels-last maps, with `pack` neighbouring columns read as one pixel of more channels."""

    def __init__(self, stage: PooledConv, pack: int) -> None:
        super().__init__()
        conv = fuse_conv_bn_eval(stage.conv, stage.norm)
        assert conv.bias is not None
        self.pack, self.filters, reach = pack, conv.out_channels, conv.kernel_size[0] // 2
        weight, bias = conv.weight, conv.bias
        self.stride, self.padding = (min(pack, 2), 1), (reach, -(-reach // pack))
        if pack > 1:
            # Outputs are ordered (place in the pool, pool, filter), so that pooling compares whole vectors.
            weight = block_kernels(weight, 2, pack).unflatten(1, (-1, 2)).transpose(1, 2).flatten(0, 3)
            weight = functional.pad(weight, (-reach % pack, -reach % pack))
            weight, bias = weight.unflatten(3, (-1, pack)).permute(0, 4, 1, 2, 3).flatten(1, 2), bias.repeat(2 * pack)
        self.weight, self.bias = nn.Parameter(weight.contiguous()), nn.Parameter(bias)

    def forward(self, maps: Tensor) -> Tensor:
        """(1, rows, columns, channels) to the same form."""
        _, rows, columns, _ = maps.shape
        packed = maps.reshape(1, rows, columns // self.pack, -1) if self.pack > 1 else maps
        maps = functional.conv2d(packed.permute(0, 3, 1, 2), self.weight, self.bias, self.stride, self.padding).relu()
        if self.pack == 1:
            return functional.max_pool2d(maps, 2, ceil_mode=True).permute(0, 2, 3, 1)
        pools = maps.permute(0, 2, 3, 1).reshape(1, -1, 4, len(self.bias) // 4).permute(0, 3, 1, 2)
        return functional.max_pool2d(pools, (1, 4)).permute(0, 2, 3, 1).reshape(1, rows // 2, -1, self.filters)


class TokenMlp(nn.Module):
    """The decoder and 4 x 4 patches as one MLP: only a patch's first position depends on the input."""

    def __init__(self, decoder: nn.Sequential, patches: Patches) -> None:
        super().__init__()
        self.mlp = nn.Sequential()
        for layer in decoder:
            is_conv = isinstance(layer, nn.ConvTranspose2d)
            self.mlp.append(_linear(layer.weight[..., 0, 0].T, layer.bias) if is_conv else layer)  # type: ignore[index, arg-type]
        constant = decoder(torch.zeros(1, patches.project.in_channels, 1, 1))
        constant[..., 0, 0] = 0
        self.project = nn.Parameter(patches.project.weight[..., 0, 0].T.contiguous())
        self.positions = nn.Parameter(patches.positions + patches.project(constant).flatten())

    def forward(self, maps: Tensor) -> Tensor:
        return torch.addmm(self.positions, self.mlp(maps.flatten(0, 2)), self.project)


class MergedLayer(nn.Module):
    """A transformer layer on (tokens, width). Heads are as wide as tokens, so Wq Wk' and Wv Wo are single matrices."""

    def __init__(self, layer: Layer) -> None:
        super().__init__()
        self.norm, self.mlp, width = layer.norm, layer.mlp, layer.qkv.in_features
        query, key, value = layer.qkv.weight.view(3, -1, width, width)
        # The key's bias adds the same to all of a query's scores, which the softmax ignores.
        query_bias, _, value_bias = layer.qkv.bias.view(3, -1, width, 1)
        key = key.mT / width**0.5
        self.query = _linear((key @ query).flatten(0, 1), (key @ query_bias).flatten())
        self.merge = _linear(layer.merge.weight @ torch.block_diag(*value), layer.merge(value_bias.flatten()))

    def forward(self, tokens: Tensor) -> Tensor:
        normed = self.norm(tokens)
        weights = (self.query(normed).view(-1, tokens.shape[1]) @ normed.T).softmax(-1)
        tokens = tokens + self.merge((weights @ normed).view(len(tokens), -1))
        return tokens + self.mlp(tokens)


class Folded(nn.Module):
    """Images (1, time, Doppler, planes) to logits."""

    def __init__(self, head: Head, shape: tuple[int, ...]) -> None:
        super().__init__()
        rows, columns, _ = shape
        self.layers, self.mlp = nn.Sequential(), head.mlp[1:]
        for stage in head.encoder:
            assert isinstance(stage, PooledConv)
            pack = max(LANES // stage.conv.out_channels, 1)
            self.layers.append(PackedStage(stage, 1 if rows % 2 or columns % pack else pack))
            rows, columns = -(-rows // 2), -(-columns // 2)
        patches, *layers, norm = head.attention
        assert isinstance(patches, Patches)
        self.layers.extend([TokenMlp(head.decoder, patches), *map(MergedLayer, layers), norm])  # type: ignore[arg-type]

    def forward(self, images: Tensor) -> Tensor:
        return self.mlp(self.layers(images).view(1, -1))


@torch.no_grad()
def fold(head: Head, shape: tuple[int, ...]) -> nn.Module:
    """The folded form of a head in evaluation mode. The paper's ablations and other patch sizes stay as they are."""
    patches = next(iter(head.attention), None)
    foldable = len(head.decoder) and isinstance(patches, Patches) and patches.project.stride == (4, 4)
    return Folded(head, shape).eval() if foldable else head
