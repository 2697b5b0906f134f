import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

from stepline import InputError, ModelError
from stepline._support.arrays import unit_rows
from stepline._support.cache import Cache
from stepline.features.encoders.pretrained import PretrainedEncoder

SIZES = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
PATCHES = SIZES | {"image_size": 32, "patch_size": 8}
TEXT = SIZES | {"vocab_size": 9, "max_position_embeddings": 8, "bos_token_id": 2, "eos_token_id": 3}
SQUARE = {"height": 32, "width": 32}
TEXTS = ["red lime", "blue"]


def noise(height, width):
    values = np.random.default_rng(0).integers(0, 255, (3, height, width, 3), np.uint8)
    return list(map(Image.fromarray, values))


def load(folder, reads="pictures", **options):
    return PretrainedEncoder(folder, "cpu", Cache(None), reads, **options)


def save(folder, model_class, config, *preprocessors):
    torch.manual_seed(0)
    model = model_class(config).eval()
    for part in (model, *preprocessors):
        part.save_pretrained(folder)
    return model.requires_grad_(False)


def class_token_and_mean_patch(tokens, first_patch=1):
    halves = tokens[:, 0], tokens[:, first_patch:].mean(dim=1)
    return np.hstack([unit_rows(half.numpy()) for half in halves])


@pytest.fixture
def tokenizer(tiny_bert):
    return transformers.AutoTokenizer.from_pretrained(
        tiny_bert, model_input_names=["input_ids", "attention_mask"]
    )


@pytest.fixture
def vit(tmp_path):
    """A classifier, whose checkpoint has no pooler, and its preprocessing."""
    processor = transformers.ViTImageProcessorPil(size=SQUARE)
    config = transformers.ViTConfig(**PATCHES)
    return save(tmp_path, transformers.ViTForImageClassification, config, processor).vit, processor


@pytest.mark.parametrize("family", ["clip", "siglip2"])
def test_a_dual_encoder_gives_the_vectors_of_transformers(tmp_path, tokenizer, family):
    if family == "clip":
        processor = transformers.CLIPImageProcessorPil(size={"shortest_edge": 32}, crop_size=SQUARE)
        # Square, so that the reference crops nothing.
        pictures, vision = noise(50, 50), PATCHES
    else:
        processor = transformers.Siglip2ImageProcessorPil(patch_size=8, max_num_patches=16)
        pictures, vision = noise(20, 70), SIZES | {"patch_size": 8, "num_patches": 16}
        pieces = {
            piece: at for at, piece in enumerate(["<pad>", "<unk>", "<bos>", "<eos>", *"redlb"])
        }
        tokenizer = transformers.Siglip2Tokenizer(pieces, mask_token="<unk>", padding_side="right")
    config = transformers.AutoConfig.for_model(family, text_config=TEXT, vision_config=vision)
    model = save(tmp_path, transformers.AutoModel.from_config, config, processor, tokenizer)
    expected = model(
        **processor(pictures, return_tensors="pt"),
        **tokenizer(
            TEXTS, padding="max_length", max_length=8, truncation=True, return_tensors="pt"
        ),
    )
    encoder = load(tmp_path)
    assert encoder.reads_text
    for vectors, reference in [
        (encoder.encode_pictures(pictures), expected.image_embeds),
        (encoder.encode_texts(TEXTS), expected.text_embeds),
    ]:
        np.testing.assert_allclose(unit_rows(vectors), reference, atol=1e-5)


@pytest.mark.parametrize("side", [32, 16])
def test_vit_gives_the_tokens_of_transformers_at_any_size(tmp_path, vit, side):
    (model, processor), pictures = vit, noise(20, 70)
    inputs = processor(pictures, size={"height": side, "width": side}, return_tensors="pt")
    tokens = model(**inputs, interpolate_pos_encoding=True).last_hidden_state
    encoder = load(tmp_path, size_px=side)
    assert not encoder.reads_text
    np.testing.assert_allclose(
        encoder.encode_pictures(pictures), class_token_and_mean_patch(tokens), atol=1e-5
    )


def test_registers_are_not_patches_and_nothing_is_cropped(tmp_path):
    processor = transformers.BitImageProcessorPil(size={"shortest_edge": 40}, crop_size=SQUARE)
    config = transformers.Dinov2WithRegistersConfig(num_register_tokens=4, **PATCHES)
    model = save(tmp_path, transformers.Dinov2WithRegistersModel, config, processor)
    pictures = noise(20, 70)
    tokens = model(**processor(pictures, size=SQUARE, return_tensors="pt")).last_hidden_state
    np.testing.assert_allclose(
        load(tmp_path).encode_pictures(pictures), class_token_and_mean_patch(tokens, 5), atol=1e-5
    )


def test_resnet_gives_the_pooled_vectors_of_transformers(tmp_path):
    processor = transformers.ConvNextImageProcessorPil(size={"shortest_edge": 32})
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1])
    model, pictures = save(tmp_path, transformers.ResNetModel, config, processor), noise(32, 32)
    expected = model(**processor(pictures, do_resize=False, return_tensors="pt")).pooler_output
    np.testing.assert_allclose(
        load(tmp_path).encode_pictures(pictures), expected.flatten(1), atol=1e-5
    )


def test_a_masked_autoencoder_sees_every_patch(tmp_path):
    processor = transformers.ViTImageProcessorPil(size=SQUARE)
    save(tmp_path, transformers.ViTMAEModel, transformers.ViTMAEConfig(**PATCHES), processor)
    pictures = noise(32, 32)[:1]
    first, second = (load(tmp_path).encode_pictures(pictures) for _ in range(2))
    np.testing.assert_allclose(first, second, atol=1e-5)


@pytest.mark.parametrize("family", ["electra", "modernbert"])
def test_any_model_like_bert_reads_text(tmp_path, tokenizer, family):
    config = transformers.AutoConfig.for_model(family, pad_token_id=0, **TEXT)
    model = save(tmp_path, transformers.AutoModel.from_config, config, tokenizer)
    expected = [model(**tokenizer(text, return_tensors="pt"))[0][0].mean(dim=0) for text in TEXTS]
    vectors = load(tmp_path, "text").encode_texts(TEXTS)
    np.testing.assert_allclose(vectors, torch.stack(expected), atol=1e-5)


@pytest.mark.parametrize(
    ("family", "reads", "message"),
    [
        ("resnet", "text", "text encoder such as BERT; got a model of type resnet"),
        ("roberta", "pictures", "picture backbone .* got a model of type roberta"),
        ("gpt2", "anything", "got a model of type gpt2"),
        ("bart", "text", "got a model of type bart"),
        ("detr", "pictures", "got a model of type detr"),
        ("timesformer", "video", "X-CLIP or VideoMAE; got a model of type timesformer"),
        ("wav2vec2", "speech", "expected Whisper; got a model of type wav2vec2"),
        ("home-made", "pictures", "no model of type home-made, and code .* is never run"),
        ("vit", "pictures", "no safetensors weights"),
    ],
)
def test_an_unsuitable_model_is_refused(tmp_path, family, reads, message):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": family}))
    with pytest.raises(InputError, match=message):
        load(tmp_path, reads)


def test_code_that_comes_with_a_model_is_not_run(tmp_path, vit):
    (tmp_path / "custom.py").write_text("raise SystemExit('it was run')")
    settings = {"image_processor_type": "Mine", "auto_map": {"AutoImageProcessor": "custom.Mine"}}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(settings))
    with pytest.raises(ModelError, match="cannot be loaded"):
        load(tmp_path).encode_pictures(noise(32, 32))


def test_a_model_without_its_tokenizer_is_refused(tiny_bert, tmp_path):
    ignored = shutil.ignore_patterns("tokenizer*", "vocab*")
    folder = shutil.copytree(tiny_bert, tmp_path / "model", ignore=ignored)
    with pytest.raises(ModelError, match="lacks its tokenizer's files"):
        load(folder, "text").encode_texts(TEXTS)


def test_a_family_that_was_seen_before_needs_no_pytorch(tmp_path, vit):
    PretrainedEncoder(tmp_path, "cpu", Cache.open())
    program = f"""
import sys
from stepline._support.cache import Cache
from stepline.features.encoders.pretrained import PretrainedEncoder
assert not PretrainedEncoder({str(tmp_path)!r}, "auto", Cache.open()).reads_text
assert not {{"torch", "transformers"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
