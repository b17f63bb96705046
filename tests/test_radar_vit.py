import copy

import pytest
import torch
from torch.nn import functional

from gestkit import networks
from gestkit.networks.pooled_conv import PooledConv
from gestkit.networks.radar_vit_folded import Folded

SHAPE = (180, 60, 3)
TABLE_2 = {
    (2, 16): 1_374_942,
    (2, 32): 2_213_326,
    (2, 64): 3_982_254,
    (4, 16): 796_830,
    (4, 32): 1_057_102,
    (4, 64): 1_669_806,
}
TABLE_3 = [785_950, 791_390, 796_830, 802_270, 807_710, 813_150]
ROWS = [({"patch": patch, "width": width}, count) for (patch, width), count in TABLE_2.items()]
ROWS += [({"depth": depth}, count) for depth, count in enumerate(TABLE_3, 1)]


@pytest.mark.parametrize(("options", "trainable"), ROWS)
def test_parameter_counts_are_those_of_tables_2_and_3(options, trainable):
    network = networks.build("radar-vit", SHAPE, 14, options)
    assert sum(parameter.numel() for parameter in network.parameters()) == trainable
    assert sum(buffer.numel() for name, buffer in network.named_buffers() if "running" in name) == 248


@pytest.mark.parametrize(
    ("options", "into_mlp"),
    [
        ({"decoder": False, "attention": False}, (64, 6, 2)),
        ({"attention": False}, (64, 24, 8)),
        ({"encoder": False, "decoder": False}, (10, 16)),
        ({"decoder": False}, (12, 16)),
        ({}, (12, 16)),
    ],
)
def test_the_ablations_of_table_4(options, into_mlp):
    network, shapes = networks.build("radar-vit", SHAPE, 14, options), []
    network.head.mlp.register_forward_pre_hook(lambda _, inputs: shapes.append(inputs[0].shape[1:]))
    assert network(torch.rand(2, *SHAPE)).shape == (2, 14)
    assert shapes == [into_mlp]


@pytest.mark.parametrize(
    ("shape", "options"), [(SHAPE, {}), ((180, 60, 1), {"width": 32, "depth": 1}), ((91, 50, 5), {})]
)
def test_the_folded_network_is_the_same_function(shape, options):
    torch.manual_seed(0)
    network = networks.build("radar-vit", shape, 14, options).double()
    with torch.no_grad():
        for parameter in network.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
        network(torch.rand(4, *shape).double())
    image, folded = torch.rand(1, *shape).double(), network.eval().float().head_for_export().double()
    assert isinstance(folded, Folded)
    torch.testing.assert_close(folded(image), network.double()(image), atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize(("kernel", "filters"), [(7, 4), (5, 8)])
@pytest.mark.parametrize("layout", [torch.channels_last, torch.contiguous_format])
def test_pooling_first_trains_exactly_as_the_plain_layers_do(kernel, filters, layout):
    torch.manual_seed(0)
    fast = PooledConv(3, kernel, filters).double()
    fast.norm.weight.data = torch.linspace(-1, 2, filters).double() + 0.1
    plain = copy.deepcopy(fast)
    inputs = [torch.rand(3, 3, 12, 10).double().contiguous(memory_format=layout).requires_grad_()]
    inputs.append(inputs[0].detach().clone().requires_grad_())
    outputs = fast(inputs[0]), functional.max_pool2d(plain.norm(plain.conv(inputs[1])).relu(), 2)
    weights = torch.rand_like(outputs[1])
    for output in outputs:
        (output * weights).sum().backward()
    torch.testing.assert_close(*outputs)
    torch.testing.assert_close(inputs[0].grad, inputs[1].grad)
    torch.testing.assert_close([p.grad for p in fast.parameters()], [p.grad for p in plain.parameters()])
    torch.testing.assert_close(list(fast.buffers())[:2], list(plain.buffers())[:2])
