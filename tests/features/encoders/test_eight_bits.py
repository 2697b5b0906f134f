import copy

import pytest
import torch
import transformers

from stepline.features.encoders.arithmetic import Arithmetic
from stepline.features.encoders.eight_bits import EightBitLinear, round_block

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def seeded_and_without_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def relative_error(found, exact):
    return (found - exact).norm() / exact.norm()


def test_one_huge_token_does_not_spoil_the_others():
    layer, values = torch.nn.Linear(512, 48), torch.randn(2, 9, 512)
    values[1, 0] *= 1000
    rounded = EightBitLinear(layer.weight, layer.bias, torch.ones(512), 63)
    assert relative_error(rounded(values)[0], layer(values)[0]) < 0.02
    torch.testing.assert_close(rounded(values[:1]), rounded(values)[:1])


def test_the_largest_products_do_not_overflow_on_this_processor():
    levels = Arithmetic.fastest(CPU).weight_levels or 63
    layer, values = torch.nn.Linear(512, 48), torch.ones(4, 512)
    layer.weight.fill_(1)
    values[:, 0] = 0
    rounded = EightBitLinear(layer.weight, layer.bias, torch.ones(512), levels)
    assert relative_error(rounded(values), layer(values)) < 1e-4


@pytest.fixture
def block():
    sizes = {"hidden_size": 64, "intermediate_size": 512, "num_attention_heads": 2}
    config = transformers.SiglipVisionConfig(num_hidden_layers=1, image_size=16, **sizes)
    return transformers.SiglipVisionModel(config).encoder.layers[0]


def rounded_copy(block):
    round_block(rounded := copy.deepcopy(block), 63)
    assert sum(isinstance(module, EightBitLinear) for module in rounded.modules()) == 6
    return rounded


def test_a_huge_input_with_little_weight_is_borne(block):
    # As after a GELU, where nearly all are zero.
    values, weight = (torch.randn(2, 9, 512) - 1).relu(), block.mlp.fc2.weight
    weight.normal_(0.5)
    values[..., 0], values[..., 1], weight[:, 0] = 60, -0.17, 0.001
    assert relative_error(rounded_copy(block).mlp.fc2(values), block.mlp.fc2(values)) < 0.02


def test_a_norm_with_huge_zero_and_negative_scales_is_borne(block):
    norm = block.layer_norm2
    norm.weight[:3], norm.bias[3] = torch.tensor([300, 0, -1]), 300
    block.mlp.fc1.weight[:, [0, 3]] /= 300
    values = torch.randn(2, 9, 64)
    found, exact = (each.mlp.fc1(each.layer_norm2(values)) for each in (rounded_copy(block), block))
    assert relative_error(found, exact) < 0.02
