"""A library reuses what `align` encoded, and aligns as `align` does."""

from collections import Counter

import pytest

import stepline
from stepline.alignment.cues.words import Words
from stepline.features.encoders.pretrained import PretrainedEncoder
from stepline.library.storage.store import Store
from tests.support import making


@pytest.fixture
def fade(tmp_path):
    """No two of its frames are alike."""
    frames = [making.flat((6 * (frame % 40), 20 * (frame // 40), 90)) for frame in range(400)]
    return making.write_video(tmp_path / "fade.mp4", frames, crf="0")


@pytest.fixture
def encoded(monkeypatch):
    """How often each model has encoded each picture, in whatever precision."""
    counts, encode = Counter(), PretrainedEncoder.encode_pictures

    def counting(encoder, pictures):
        counts.update((encoder.name, picture.tobytes()) for picture in pictures)
        return encode(encoder, pictures)

    monkeypatch.setattr(PretrainedEncoder, "encode_pictures", counting)
    return counts


@pytest.mark.parametrize(
    ("steps_from", "quality"),
    [("manual", None), ("timeline", None), ("draft", None), ("manual", "best")],
)
def test_no_frame_is_encoded_twice(
    steps_from, quality, fade, colours, encoded, tiny_siglip, tiny_dinov2, tmp_path
):
    options = {"encoders": [tiny_siglip, tiny_dinov2]} | ({"quality": quality} if quality else {})
    timeline = stepline.align(fade, colours[1], **options)
    assert len(encoded) > 50
    given = {"manual": {"manual": colours[1]}, "timeline": {"timeline": timeline}, "draft": {}}
    library = stepline.Library(tmp_path / "lib", sentence_encoder=making.ColourWords(), **options)
    assert library.add(fade, **given[steps_from]).added
    assert set(encoded.values()) == {1}
    if steps_from == "manual":
        [entry] = Store(library.path).entries([library.videos()[0].id])
        assert [step.spans for step in entry.steps] == [step.spans for step in timeline.steps]


def test_speech_runs_on_the_librarys_device(colours, tmp_path, monkeypatch):
    devices, start = [], Words.__init__
    monkeypatch.setattr(
        Words,
        "__init__",
        lambda words, device, *more: devices.append(device) or start(words, device, *more),
    )
    encoders = {"encoders": [making.ColourEncoder()], "sentence_encoder": making.ColourWords()}
    stepline.Library(tmp_path / "lib", device="cpu", **encoders).add(colours[0], manual=colours[1])
    assert devices == ["cpu"]


def test_a_librarys_quality_is_fixed_by_its_first_video(colours, tmp_path):
    def opened(**options):
        return stepline.Library(
            tmp_path / "lib",
            encoders=[making.SharpColours()],
            sentence_encoder=making.ColourWords(),
            **options,
        )

    opened(quality="fast").add(colours[0])
    assert opened().search("red")
    with pytest.raises(stepline.InputError, match="made at the quality fast"):
        opened(quality="best").search("red")
