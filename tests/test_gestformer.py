"""GestFormer against PyWavelets, PyTorch's own layers, and the paper's tables."""

import itertools
import math

import huggingface_hub as hub
import numpy as np
import onnxruntime
import pytest
import pywt
import timm
import torch
from pydantic import ValidationError
from safetensors.torch import save_file
from torch.nn import functional as F
from torch.utils.flop_counter import FlopCounterMode

from gestkit.errors import ModelError
from gestkit.networks.backbone import Backbone
from gestkit.networks.gestformer import ABLATIONS, GestFormer, Head, MultiscalePooling, Options, PoolingBlock, sinusoids
from gestkit.networks.wavelet import Wavelet

SHAPE = (5, 32, 48, 3)
SMALL = Options(backbone="test_resnet", width=24, blocks=2)


@pytest.fixture(autouse=True)
def _seeded_and_offline(monkeypatch, tmp_path):
    torch.manual_seed(0)
    monkeypatch.setattr(hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))


def average_pools(x, sizes):
    pools = [F.avg_pool2d(x, (a, b), 1, (a // 2, b // 2), count_include_pad=False) for a, b in sizes]
    return torch.stack(pools).mean(0)


def parameters(module):
    return sum(parameter.numel() for parameter in module.parameters())


def publish(name, path):
    """Write a stand-in for a backbone's file on the hub."""
    state = timm.create_model(name).state_dict()
    save_file(state, path)
    return state


@pytest.mark.parametrize("size", [(40, 512), (16, 24), (7, 13), (8, 9), (1, 8)])
def test_wavelet_and_its_inverse_match_pywavelets(size):
    wavelet, plane = Wavelet(), torch.randn(2, *size)
    approximation, details = pywt.dwt2(plane.numpy(), "db3", mode="zero")
    bands = wavelet(plane)
    np.testing.assert_allclose(bands, np.stack([approximation, *details], 1), atol=1e-5)
    np.testing.assert_allclose(wavelet.inverse(bands, *size), plane, atol=1e-5)

    # Processed bands are the transform of no plane, so a round trip does not cover them.
    bands = torch.randn_like(bands)
    approximation, *details = bands.numpy().swapaxes(0, 1)
    expected = pywt.idwt2((approximation, details), "db3", mode="zero")[:, : size[0], : size[1]]
    np.testing.assert_allclose(wavelet.inverse(bands, *size), expected, atol=1e-5)


@pytest.mark.parametrize("size", [(40, 512), (7, 13), (2, 8)])
@pytest.mark.parametrize("pools", [[(3, 3), (5, 5), (7, 7)], [(1, 3), (1, 5), (1, 7)], [(3, 3)]])
def test_pooling_matches_avg_pool2d(size, pools):
    x = torch.randn(2, *size)
    torch.testing.assert_close(MultiscalePooling(*size, pools)(x), average_pools(x, pools))


@pytest.mark.parametrize("variant", ["paper", "code"])
def test_block_follows_the_equations(variant):
    block, x = PoolingBlock(9, 16, Options(variant=variant)).eval().requires_grad_(False), torch.randn(2, 9, 16)

    approximation, details = pywt.dwt2(x.numpy(), "db3", mode="zero")
    conv = block.wavelet.conv
    approximation, *details = (
        F.conv2d(torch.tensor(band)[:, None], weight[None], bias[None], padding=1)[:, 0].numpy()
        for band, weight, bias in zip([approximation, *details], conv.weight, conv.bias, strict=True)
    )
    w = torch.tensor(pywt.idwt2((approximation, details), "db3", mode="zero"))[:, :9]
    p = average_pools(w, [(size, size) if variant == "paper" else (1, size) for size in (3, 5, 7)])
    gated = block.feed_forward
    weight, bias = gated.depthwise.weight[:, 0], gated.depthwise.bias
    gate, value = F.conv1d(gated.expand(p).mT, weight, bias, padding=1, groups=len(bias)).mT.chunk(2, dim=2)
    expected = F.layer_norm(gated.project(F.gelu(gate) * value) + (p if variant == "paper" else w), [16])

    torch.testing.assert_close(block(x), expected)


def test_positions_are_the_transformers():
    table = sinusoids(40, 512)
    angle = 39 / 10_000 ** (10 / 512)
    assert table[39, 10:12].tolist() == pytest.approx([math.sin(angle), math.cos(angle)], abs=1e-5)


@pytest.mark.parametrize(
    ("channels", "classes", "variant", "millions"),
    [(1, 12, "paper", 24.07), (1, 25, "paper", 24.08), (3, 25, "paper", 24.09), (1, 25, "transformer", 23.79)],
)
def test_parameter_count(channels, classes, variant, millions):
    with torch.device("meta"):
        network = GestFormer((40, 200, 200, channels), classes, Options(variant=variant))
    assert round(parameters(network) / 1e6, 2) == millions


def test_multiply_accumulate_count():
    with torch.device("meta"):
        network = GestFormer((40, 200, 200, 1), 25).eval()
        with FlopCounterMode(display=False) as counter:
            network(torch.zeros(1, 40, 200, 200, 1))
    # Of this, 0.015 G is pooling along time: the counter sees a matrix product, and would not count avg_pool2d.
    assert counter.get_total_flops() / 2e9 == pytest.approx(60.266, abs=0.002)


def test_every_ablation_and_variant_is_a_different_network_that_learns():
    assert list(ABLATIONS) == [f"BL{row}" for row in range(1, 9)]
    features, outputs = torch.randn(2, 5, 16), []
    for options in [*ABLATIONS.values(), Options(variant="code"), Options(variant="transformer")]:
        torch.manual_seed(0)
        head = Head(5, 16, 3, options.model_copy(update={"width": 16, "blocks": 2})).eval()
        outputs.append(head(features))
        F.cross_entropy(outputs[-1], torch.tensor([0, 1])).backward()
        assert all(parameter.grad.any() for parameter in head.parameters())
    assert not any(torch.allclose(a, b, atol=1e-4) for a, b in itertools.combinations(outputs, 2))


@pytest.mark.parametrize(
    ("backbone", "channels", "features"),
    [("test_resnet", 1, 96), ("test_vit", 2, 64), ("mobilenetv3_small_050", 3, 1024)],
)
@pytest.mark.parametrize("embedding", [True, False])
def test_any_backbone(backbone, channels, features, embedding):
    shape = (*SHAPE[:3], channels)
    network = GestFormer(shape, 4, Options(backbone=backbone, embedding=embedding, blocks=1)).eval()
    assert network.encoder.features == features
    assert network(torch.rand(2, *shape)).shape == (2, 4)


def test_encoder_normalises_each_frame_as_imagenet_does():
    encoder = Backbone("resnet18.a1_in1k", SHAPE[1:]).eval()
    frames = torch.randint(256, SHAPE, dtype=torch.uint8)
    images = (frames / 255 - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])
    expected = encoder.model(images.permute(0, 3, 1, 2))
    torch.testing.assert_close(encoder(frames), expected)
    torch.testing.assert_close(encoder(frames[:1] / 255), expected[:1], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("dropout", [0.0, 0.5])
def test_backbone_dropout_drops_whole_channels(dropout):
    encoder, seen = Backbone("test_resnet", SHAPE[1:], dropout), []
    encoder.model.layer1[0].conv2.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    encoder(torch.rand(SHAPE))
    assert (seen[0] == 0).flatten(2).all(2).float().mean() == pytest.approx(dropout, abs=0.15)


@pytest.mark.parametrize(
    ("backbone", "frozen"),
    [
        ("test_resnet", ("conv1.", "bn1.", "layer1.", "layer2.")),
        ("test_vit", ("cls_token", "pos_embed", "patch_embed.", "blocks.0.", "blocks.1.")),
    ],
)
def test_freeze(backbone, frozen):
    encoder = Backbone(backbone, SHAPE[1:])
    encoder.freeze(2)
    encoder(torch.rand(SHAPE)).sum().backward()
    assert all((weight.grad is None) == name.startswith(frozen) for name, weight in encoder.model.named_parameters())
    encoder.freeze(0)
    assert all(weight.requires_grad for weight in encoder.parameters())


@pytest.mark.parametrize("channels", [1, 2, 3])
def test_weights_from_a_file(channels, tmp_path):
    state = publish("test_resnet", tmp_path / "weights")
    network = GestFormer((*SHAPE[:3], channels), 4, SMALL)
    network.load_pretrained(tmp_path / "weights")

    first = state["conv1.0.weight"]
    state["conv1.0.weight"] = {1: first.sum(1, keepdim=True), 2: first[:, :2] * 1.5, 3: first}[channels]
    del state["fc.weight"], state["fc.bias"]
    torch.testing.assert_close(dict(network.encoder.model.state_dict()), dict(state))


def test_weights_of_a_fixed_size_backbone_fit_other_frames(tmp_path):
    state = publish("test_vit", tmp_path / "weights")
    encoder = Backbone("test_vit", (32, 48, 1))
    encoder.load_pretrained(tmp_path / "weights")
    torch.testing.assert_close(encoder.model.blocks[0].attn.qkv.weight, state["blocks.0.attn.qkv.weight"])


def test_weights_in_the_hubs_cache_load_offline(tmp_path):
    repository, commit = tmp_path / "hub" / "models--timm--test_resnet.r160_in1k", "0" * 40
    (repository / "snapshots" / commit).mkdir(parents=True)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    state = publish("test_resnet", repository / "snapshots" / commit / "model.safetensors")
    network = GestFormer(SHAPE, 4, SMALL)
    network.load_pretrained()
    torch.testing.assert_close(network.encoder.model.conv1[0].weight, state["conv1.0.weight"])


def test_without_a_network_the_error_says_what_to_fetch():
    remedy = r"could not be downloaded.*/timm/test_resnet.r160_in1k/resolve/main/model.safetensors.*--weights FILE"
    with pytest.raises(ModelError, match=remedy):
        GestFormer(SHAPE, 4, SMALL).load_pretrained()


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: torch.save({"weight": torch.ones(1)}, path), "not a readable safetensors file"),
        (lambda path: save_file({}, path), "holds no weights"),
        (lambda path: save_file({"weight": torch.ones(1)}, path), "not the weights of test_resnet"),
        (lambda path: publish("test_vit", path), "not the weights of test_resnet"),
    ],
)
def test_bad_weights(write, cause, tmp_path):
    write(tmp_path / "bad.safetensors")
    with pytest.raises(ModelError, match=f"bad.safetensors: .*{cause}.*--weights FILE"):
        GestFormer(SHAPE, 4, SMALL).load_pretrained(tmp_path / "bad.safetensors")


@pytest.mark.parametrize(
    ("shape", "backbone", "cause"),
    [
        ((180, 60, 2), "test_resnet", "windows of images"),
        ((5, 32, 32, 4), "test_resnet", "1 to 3 channels"),
        (SHAPE, "resnet19", "no such backbone"),
        (SHAPE, "resnet18.nope", "no weights by this tag"),
        ((5, 8, 8, 3), "test_vit", "frames of 8 x 8"),
    ],
)
def test_what_cannot_be_built(shape, backbone, cause):
    with pytest.raises(ModelError, match=cause):
        GestFormer(shape, 4, Options(backbone=backbone))


@pytest.mark.parametrize("setting", [{"blocks": 0}, {"dropout": 1}, {"variant": "other"}, {"wavlet": False}])
def test_options_are_checked(setting):
    with pytest.raises(ValidationError):
        Options(**setting)


def in_onnx_runtime(module, example, inputs, **options):
    program = torch.onnx.export(module, (example,), dynamo=True, input_names=["x"], verbose=False, **options)
    session = onnxruntime.InferenceSession(program.model_proto.SerializeToString())
    return torch.tensor(session.run(None, {"x": inputs.numpy()})[0])


def test_encoder_exports_for_any_number_of_frames():
    encoder, frames = Backbone("test_resnet", SHAPE[1:], 0.1).eval(), torch.randint(256, SHAPE, dtype=torch.uint8)
    exported = in_onnx_runtime(encoder, frames[:2], frames, dynamic_shapes=({0: torch.export.Dim("frames")},))
    torch.testing.assert_close(exported, encoder(frames), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("variant", ["paper", "transformer"])
def test_head_exports(variant):
    head, features = Head(5, 16, 4, Options(variant=variant, width=24, blocks=1)).eval(), torch.randn(1, 5, 16)
    exported = in_onnx_runtime(head, torch.zeros_like(features), features)
    torch.testing.assert_close(exported, head(features), atol=1e-4, rtol=1e-4)
