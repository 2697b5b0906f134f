import shutil

import huggingface_hub
import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoProcessor

from stepline import InputError, ModelError
from stepline._support.cache import Cache
from stepline.features.encoders.pretrained import DEFAULT_ENCODERS, PretrainedEncoder

PICTURES = [Image.new("RGB", (30, 20), "red")]


def load(source, device="cpu"):
    return PretrainedEncoder(source, device, Cache(None))


def test_a_frame_that_does_not_change_is_encoded_once(tiny_dinov2):
    red, blue = (Image.new("RGB", (30, 20), colour) for colour in ("red", "blue"))
    encoder, seen = load(tiny_dinov2), []
    tower = encoder._picture_tower
    encoder._picture_tower = lambda pictures: (seen.extend(pictures), tower(pictures))[1]
    batches = [[red, red.copy()], [red, blue, red]]
    rows = np.vstack([encoder.encode_pictures(batch) for batch in batches])
    assert seen == [red, blue]
    np.testing.assert_allclose(rows, tower([red, blue])[[0, 0, 0, 1, 0]], atol=1e-5)


@pytest.mark.pretrained
def test_siglip_gives_the_vectors_of_the_reference_pipeline():
    picture = Image.new("RGB", (320, 200), "white")
    ImageDraw.Draw(picture).ellipse((80, 20, 240, 180), fill="red")
    encoder = load(DEFAULT_ENCODERS[0])
    ours = np.vstack([encoder.encode_pictures([picture]), encoder.encode_texts(["A red circle"])])

    inputs = AutoProcessor.from_pretrained(DEFAULT_ENCODERS[0])(
        text=["a red circle"],
        images=[picture],
        padding="max_length",
        max_length=64,
        return_tensors="pt",
    )
    with torch.inference_mode():
        output = AutoModel.from_pretrained(DEFAULT_ENCODERS[0])(**inputs)
    reference = torch.cat([output.image_embeds, output.text_embeds]).numpy()
    np.testing.assert_allclose(ours / np.linalg.norm(ours, axis=1)[:, None], reference, atol=1e-4)


def test_a_model_by_name_is_found_again_at_its_revision(tiny_dinov2, tmp_path, monkeypatch):
    def snapshot(name, revision, **options):
        return shutil.copytree(tiny_dinov2, tmp_path / (revision or latest), dirs_exist_ok=True)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", snapshot)
    latest = "first"
    earlier = load("some/model")
    latest = "second"
    assert load(earlier.source).identity == earlier.identity != load("some/model").identity


def test_a_folder_is_identified_by_its_weights(tiny_dinov2, tmp_path):
    copy = shutil.copytree(tiny_dinov2, tmp_path / "copy")
    assert load(copy).identity == load(tiny_dinov2).identity
    weights = load_file(copy / "model.safetensors")
    del weights["layernorm.weight"]
    save_file(weights, copy / "model.safetensors")
    assert load(copy).identity != load(tiny_dinov2).identity
    with pytest.raises(ModelError, match="lacks weights, such as layernorm"):
        load(copy).encode_pictures(PICTURES)


@pytest.mark.parametrize(("device", "message"), [("gpu", "expected auto"), ("cuda:99", "finds no")])
def test_a_wrong_device_is_bad_input(tiny_dinov2, device, message):
    with pytest.raises(InputError, match=message):
        load(tiny_dinov2, device).encode_pictures(PICTURES)


def test_a_failed_download_says_how_to_work_offline(monkeypatch):
    def unreachable(*arguments, **options):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "snapshot_download", unreachable)
    with pytest.raises(ModelError, match=r"some/model: .* To work offline"):
        load("some/model")
