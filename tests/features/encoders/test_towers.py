import numpy as np
import pytest
import torch
import transformers
from PIL import Image

from stepline._support.arrays import unit_rows
from stepline._support.cache import Cache
from stepline.features.encoders.kernels import Arithmetic
from stepline.features.encoders.pretrained import PretrainedEncoder
from stepline.features.encoders.towers import Dinov2Pictures, Pixels, SiglipPictures, SiglipTexts

CPU = torch.device("cpu")
PICTURES = list(
    map(Image.fromarray, np.random.default_rng(0).integers(0, 255, (3, 20, 30, 3), np.uint8))
)


@pytest.mark.parametrize("is_gated", [False, True])
def test_dinov2_gives_the_vectors_of_transformers(tmp_path, tiny_dinov2, is_gated):
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "image_size": 280}
    model = transformers.Dinov2Model(
        transformers.Dinov2Config(use_swiglu_ffn=is_gated, **sizes)
    ).eval()
    torch.manual_seed(0)
    for weight in model.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    model.save_pretrained(tmp_path, max_shard_size="100KB")
    (tmp_path / "preprocessor_config.json").write_text(
        (tiny_dinov2 / "preprocessor_config.json").read_text()
    )
    tokens = model(Pixels(tmp_path, 224, CPU)(PICTURES)).last_hidden_state.detach().numpy()
    expected = np.hstack([unit_rows(tokens[:, 0]), unit_rows(tokens[:, 1:].mean(axis=1))])
    np.testing.assert_allclose(
        Dinov2Pictures(tmp_path, "cpu", False)(PICTURES), expected, atol=1e-5
    )


def test_siglip_gives_the_vectors_of_transformers(tiny_siglip):
    ids = torch.tensor([[3, 1, 2, 0, 0, 0], [4, 4, 4, 4, 4, 2]])
    output = transformers.SiglipModel.from_pretrained(tiny_siglip)(
        ids, Pixels(tiny_siglip, 32, CPU)(PICTURES)
    )
    pictures = SiglipPictures(tiny_siglip, "cpu", False)(PICTURES)
    texts = SiglipTexts(tiny_siglip, "cpu", False)(["Red sky", "lime " * 9])
    np.testing.assert_allclose(unit_rows(pictures), output.image_embeds.detach(), atol=1e-5)
    np.testing.assert_allclose(unit_rows(texts), output.text_embeds.detach(), atol=1e-5)


@pytest.mark.skipif(
    not torch.backends.cpu.get_cpu_capability().startswith("AVX"), reason="x86 only"
)
def test_eight_bits_bear_an_outlier_and_do_not_depend_on_the_batch():
    torch.manual_seed(0)
    weight, bias = 0.5 + torch.randn(48, 512), torch.randn(48)
    # As after a GELU: nearly all are zero, and one is huge but has little weight.
    values = (torch.randn(2, 9, 512) - 1).relu()
    values[..., 0], values[..., 1], weight[:, 0] = 60, -0.17, 0.001
    linear, exact = Arithmetic(CPU, weight_levels=63).linear(weight, bias), values @ weight.T + bias
    assert (linear(values) - exact).norm() < 0.02 * exact.norm()
    torch.testing.assert_close(linear(values[:1]), linear(values)[:1])


def test_siglip_sees_smaller_pictures_as_transformers_does(tiny_siglip):
    model = transformers.SiglipModel.from_pretrained(tiny_siglip)
    pixels = Pixels(tiny_siglip, 16, CPU)(PICTURES)
    expected = model.get_image_features(pixels, interpolate_pos_encoding=True).pooler_output
    encoder = PretrainedEncoder(tiny_siglip, "cpu", Cache(None), size_px=16)
    np.testing.assert_allclose(encoder.encode_pictures(PICTURES), expected.detach(), atol=1e-4)
