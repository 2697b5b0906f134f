import numpy as np
import pytest

import stepline
from stepline._support.arrays import unit_rows
from stepline._support.cache import Cache
from stepline._support.quality import EFFORTS
from stepline.features import frame_selection
from stepline.features.cached import Frames
from stepline.features.frame_selection import encode_selectively
from stepline.media.scan import ScannedVideo, scan_video
from tests.support import making
from tests.support.making import ColourEncoder


class SmallEncoder(ColourEncoder):
    reads_text = False


def faded(frame):
    return frame // 3, 200 - frame // 4, 90 * (frame // 300)


@pytest.fixture
def fade(tmp_path):
    pictures = [making.flat(faded(frame)) for frame in range(760)]
    return making.write_video(tmp_path / "fade.mp4", pictures, g="20")


@pytest.fixture
def decoded(monkeypatch):
    """The times of the frames that were decoded for encoders."""
    times, original = [], ScannedVideo.contents_at
    monkeypatch.setattr(
        ScannedVideo,
        "contents_at",
        lambda video, at, px: times.extend(at) or original(video, at, px),
    )
    return times


def test_the_large_encoder_sees_few_frames_and_its_other_rows_are_inferred(fade, decoded):
    video, rows, counts = scan_video(fade, Cache(None)), {}, {}
    for name in ("best", "balanced"):
        decoded.clear()
        encoders = [ColourEncoder(), SmallEncoder("small/1")]
        _, (rows[name], _) = encode_selectively(
            Frames(video, Cache(None)), 8, encoders, EFFORTS[name]
        )
        counts[name] = [encoder.encoded for encoder in encoders]
        assert len(decoded) == len(set(decoded)) == 76
    assert counts["best"] == [76, 76]
    assert counts["balanced"][0] <= 64 < counts["balanced"][1]
    assert (unit_rows(rows["best"]) * unit_rows(rows["balanced"])).sum(axis=1).min() > 0.995


def test_a_shifts_rows_are_inferred_block_by_block(fade, monkeypatch):
    monkeypatch.setattr(frame_selection, "_BLOCK_FRAMES", 100)
    video, focus, rows = scan_video(fade, Cache(None)), frame_selection.Focus(19), {}
    for name in ("best", "balanced"):
        encoders = [ColourEncoder(), SmallEncoder("small/1")]
        frames = Frames(video, Cache(None))
        _, (rows[name], _) = encode_selectively(frames, 8, encoders, EFFORTS[name], focus)
    assert encoders[0].encoded < 4 * 64 < encoders[1].encoded
    assert (unit_rows(rows["best"]) * unit_rows(rows["balanced"])).sum(axis=1).min() > 0.995


def test_an_edited_manual_decodes_only_the_frames_that_it_lacks(fade, decoded):
    def frames_for(step_count):
        decoded.clear()
        middles = (round(760 * (at + 0.5) / step_count) for at in range(step_count))
        steps = [f"#{bytes(faded(frame)).hex()}" for frame in middles]
        stepline.align(fade, steps, encoders=[ColourEncoder()])
        return sorted(decoded)

    assert frames_for(8) == list(np.arange(76.0))
    assert frames_for(7) == []
    assert frames_for(20) == list(np.arange(76) + 0.5)


@pytest.mark.parametrize("quality", EFFORTS)
def test_every_quality_finds_plain_shots(colours, quality):
    timeline = stepline.align(*colours, encoders=[ColourEncoder()], quality=quality)
    np.testing.assert_allclose(np.squeeze(making.intervals(timeline)), making.SHOT_TIMES)


def test_an_unknown_quality_is_refused(colours):
    with pytest.raises(stepline.InputError, match="quality: expected fast, balanced or best"):
        stepline.align(*colours, quality="high")
