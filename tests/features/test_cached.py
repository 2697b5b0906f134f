import shutil

import numpy as np
import pytest

from stepline._support.cache import Cache
from stepline.features import cached
from stepline.media.scan import scan_video
from tests.support.making import ColourEncoder, colour_video


def frames_encoded(video, times, encoder=None):
    encoder, cache = encoder or ColourEncoder(), Cache.open()
    cached.Frames(scan_video(video, cache), cache).encode(np.array(times, float), [encoder])
    return encoder.encoded


def test_only_missing_frames_are_encoded(colours):
    video, _ = colours
    assert [frames_encoded(video, times) for times in ([0, 4], [0, 4], [0, 2, 4, 6])] == [2, 0, 2]


def test_the_key_is_content_and_encoder_not_the_name(colours, tmp_path):
    video, _ = colours
    frames_encoded(video, [0])
    assert frames_encoded(shutil.copy(video, tmp_path / "copy.mp4"), [0]) == 0
    assert frames_encoded(video, [0], ColourEncoder("colours/2")) == 1
    assert frames_encoded(colour_video(video, [("white", 1)]), [0]) == 1


def test_an_edited_manual_encodes_only_its_new_sentence():
    encoder, cache = ColourEncoder(), Cache.open()
    cached.encode_texts(["red", "blue"], encoder, cache)
    rows = cached.encode_texts(["blue", "lime", "red"], encoder, cache)
    assert encoder.encoded == 3
    np.testing.assert_array_equal(rows, encoder.encode_texts(["blue", "lime", "red"]))


def test_an_interrupted_run_keeps_its_frames(colours):
    class Interrupted(ColourEncoder):
        def encode_pictures(self, pictures):
            if self.encoded:
                raise KeyboardInterrupt
            return super().encode_pictures(pictures)

    with pytest.raises(KeyboardInterrupt):
        frames_encoded(colours[0], range(11), Interrupted())
    assert frames_encoded(colours[0], range(11)) == 3


@pytest.mark.parametrize("kept_bytes", [0, 100, -1])
def test_a_damaged_entry_is_computed_again(colours, private_cache, kept_bytes):
    frames_encoded(colours[0], [0, 4])
    for entry in private_cache.rglob("*.npz"):
        entry.write_bytes(entry.read_bytes()[:kept_bytes])
    assert frames_encoded(colours[0], [0, 4]) == 2


def test_a_cache_that_cannot_be_written_is_only_a_warning(colours, monkeypatch, caplog):
    monkeypatch.setenv("STEPLINE_CACHE", str(colours[0]))
    assert frames_encoded(colours[0], [0, 4]) == 2
    assert caplog.text.count("working without this cache") == 1
