import shutil

import numpy as np
import pytest
import torch
import transformers

from stepline import InputError
from stepline._support.cache import Cache
from stepline.features.extraction import extract, scan
from stepline.features.extractor import Extractor
from stepline.features.spec import FeatureSpec, Sampling
from tests.support import making

SIZES = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}
CLIPS = SIZES | {"image_size": 16, "patch_size": 8, "num_frames": 4}


def load(source, reads, **settings):
    return Extractor.load(source, FeatureSpec(**settings), reads, "cpu", Cache.open())


def tiny_clip_model(family):
    torch.manual_seed(0)
    if family == "videomae":
        config = transformers.VideoMAEConfig(**CLIPS)
        return transformers.VideoMAEForVideoClassification(config).eval()
    across_frames = {f"mit_{name}": size for name, size in SIZES.items()}
    config = transformers.XCLIPConfig(
        text_config=SIZES, vision_config=CLIPS | across_frames, projection_dim=16, prompt_layers=1
    )
    return transformers.XCLIPModel(config).eval()


@pytest.mark.parametrize("family", ["videomae", "xclip"])
def test_a_row_is_the_models_vector_for_its_clip(family, tiny_dinov2, tmp_path):
    model = tiny_clip_model(family)
    model.save_pretrained(tmp_path / family)
    shutil.copy(tiny_dinov2 / "preprocessor_config.json", tmp_path / family)
    shots = [("red", 1.5), ("blue", 1.0), ("red", 0.5)]
    extractor = load(tmp_path / family, "video", sampling=Sampling(stride_seconds=1))
    video = scan(making.colour_video(tmp_path / "video.mp4", shots, crf="0"), [extractor])
    [rows] = extract(video, [extractor], 0).rows

    red, blue = torch.tensor([[2.0, -2, -2], [-2, -2, 2]])
    pixels = torch.stack([red, red, blue, blue])[None, :, :, None, None].expand(1, 4, 3, 16, 16)
    with torch.no_grad():
        if family == "xclip":
            expected = model.get_video_features(pixels).pooler_output[0]
        else:
            expected = model.videomae(pixels).last_hidden_state[0].mean(dim=0)
    errors = np.abs(rows - expected.numpy()).max(axis=1)
    assert len(rows) == 3
    assert errors[1] < 0.02 * expected.abs().max()
    assert errors[1] < errors[0] / 10

    extractor.encoder.encode_clip = None
    assert (extract(video, [extractor], 0).rows[0] == rows).all()


def test_a_fixed_stride_samples_the_middle_of_each_row(colours):
    extractor = load(making.ColourEncoder(), "video", sampling=Sampling(stride_seconds=2))
    features = extract(scan(colours[0], [extractor]), [extractor], 0)
    assert features.bins.sample_times.tolist() == [1, 3, 5, 7, 9, 11]
    expected = extractor.encoder.encode_texts(["red", "lime", "lime", "blue", "yellow", "yellow"])
    np.testing.assert_allclose(features.at_stride(2), expected, atol=0.02)


def test_unit_rows_keep_their_direction():
    raw, unit = (
        load(making.ColourEncoder(), "text", normalisation=name).text_rows(["gray"])
        for name in ("none", "unit")
    )
    assert np.linalg.norm(raw) < 0.5
    np.testing.assert_allclose(unit, raw / np.linalg.norm(raw), atol=1e-3)


def test_a_spec_loads_the_same_features_again(tiny_dinov2, tmp_path):
    first = load(tiny_dinov2, "pictures", precision="reduced", normalisation="unit")
    stored = FeatureSpec.model_validate_json(first.spec.model_dump_json())
    moved = shutil.copytree(tiny_dinov2, tmp_path / "moved")
    again = Extractor.load(moved, stored, "pictures", "cpu", Cache(None))
    assert again.encoder.identity == first.encoder.identity
    assert again.spec.same_features_as(stored)
    assert not load(moved, "pictures", normalisation="unit").spec.same_features_as(stored)
    assert not load(moved, "pictures", precision="reduced").spec.same_features_as(stored)


def test_an_encoder_that_cannot_read_a_video_is_refused(tiny_bert):
    with pytest.raises(InputError, match="bert"):
        load(tiny_bert, "video")
