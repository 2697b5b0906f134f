import shutil

import numpy as np
import pytest
import torch
import transformers

from stepline import InputError, Step
from stepline._support.cache import Cache
from stepline.features import spec
from stepline.media.scan import scan_video
from tests.support import making

SIZES = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}
CLIPS = SIZES | {"image_size": 16, "patch_size": 8, "num_frames": 4}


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
def test_a_row_is_the_models_vector_for_its_own_clip(family, tiny_dinov2, tmp_path):
    model = tiny_clip_model(family)
    model.save_pretrained(tmp_path / family)
    shutil.copy(tiny_dinov2 / "preprocessor_config.json", tmp_path / family)
    cache = Cache.open()
    shots = [("red", 1.5), ("blue", 1.0), ("red", 0.5)]
    video = scan_video(making.colour_video(tmp_path / "video.mp4", shots, crf="0"), cache)
    encoder = spec.load_encoder("video", tmp_path / family, "cpu", cache)
    rows = spec.encode_video(video, encoder, 1.0, cache)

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

    encoder.encode_clip = None
    assert (spec.encode_video(video, encoder, 1.0, cache) == rows).all()


def test_a_sentence_is_the_mean_of_its_words_whatever_its_batch(tiny_bert):
    encoder = spec.load_encoder("text", tiny_bert, "cpu", Cache(None))
    steps = [Step(number=1, text="Red blue"), Step(number=2), Step(number=3, text="red " * 9)]
    rows = spec.encode_steps(steps, "text", encoder, Cache(None))
    with torch.no_grad():
        states = transformers.BertModel.from_pretrained(tiny_bert)(torch.tensor([[2, 5, 7, 3]]))
    np.testing.assert_allclose(rows[0], states.last_hidden_state[0, 1:3].mean(dim=0), atol=1e-5)
    assert not rows[1].any()


def test_an_encoder_of_the_wrong_family_is_refused(tiny_bert):
    with pytest.raises(InputError, match="siglip or dinov2 or xclip or videomae, got bert"):
        spec.load_encoder("video", tiny_bert, "cpu", Cache(None))


@pytest.mark.parametrize("family", ["deberta-v2", "roberta", "mpnet"])
def test_other_text_encoders_give_the_mean_of_their_words(family, tiny_bert, tmp_path):
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(family, vocab_size=9, num_hidden_layers=1, **sizes)
    model = transformers.AutoModel.from_config(config).eval()
    model.save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(tiny_bert).save_pretrained(tmp_path)
    rows = spec.load_encoder("text", tmp_path, "cpu", Cache(None)).encode_texts(["red blue", "red"])
    with torch.no_grad():
        expected = model(torch.tensor([[2, 5, 3]])).last_hidden_state[0, 1]
    np.testing.assert_allclose(rows[1], expected, atol=1e-5)
