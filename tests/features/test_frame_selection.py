import numpy as np
import pytest
from PIL import Image, ImageDraw

import stepline
from stepline._support.arrays import unit_rows
from stepline._support.cache import Cache
from stepline._support.quality import EFFORTS
from stepline.features import inferring
from stepline.features.cached import Frames
from stepline.features.frame_selection import FrameSelection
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
    """The times of the frames that were given to encoders."""
    times, original = [], ScannedVideo.contents_at
    monkeypatch.setattr(
        ScannedVideo,
        "contents_at",
        lambda video, at, *more: times.extend(at) or original(video, at, *more),
    )
    return times


def rows_of(video, encoders, effort, times, cycle_count=1):
    selection = FrameSelection(Frames(video, Cache(None)), 8, encoders, EFFORTS[effort])
    return selection.rows(times, cycle_count, None)[0]


def test_the_large_encoder_sees_few_frames_and_its_other_rows_are_inferred(fade):
    video, rows, counts = scan_video(fade, Cache(None)), {}, {}
    for name in ("best", "balanced"):
        encoders = [ColourEncoder(), SmallEncoder("small/1")]
        rows[name] = rows_of(video, encoders, name, np.arange(76.0))
        counts[name] = [encoder.encoded for encoder in encoders]
    assert counts["best"] == [76, 76]
    assert counts["balanced"][0] <= 64 < counts["balanced"][1]
    assert (unit_rows(rows["best"]) * unit_rows(rows["balanced"])).sum(axis=1).min() > 0.995


def test_a_shifts_rows_are_inferred_block_by_block(fade, monkeypatch):
    monkeypatch.setattr(inferring, "_BLOCK_FRAMES", 100)
    video, rows = scan_video(fade, Cache(None)), {}
    for name in ("best", "balanced"):
        encoders = [ColourEncoder(), SmallEncoder("small/1")]
        rows[name] = rows_of(video, encoders, name, np.arange(304) / 4, cycle_count=4)
    assert encoders[0].encoded < 4 * 64 < encoders[1].encoded
    assert (unit_rows(rows["best"]) * unit_rows(rows["balanced"])).sum(axis=1).min() > 0.995


def test_the_next_frames_go_where_the_doubt_is_and_those_seen_are_kept():
    walk = np.random.default_rng(0).normal(size=(200, 64)).cumsum(axis=0) + 100
    is_seen, is_late = np.arange(200) % 50 == 7, np.arange(200) >= 100
    for is_doubtful in (is_late, ~is_late):
        chosen = inferring.chosen_frames(walk, 24, is_seen, np.where(is_doubtful, 1, 0.1))
        assert len(chosen) == 24
        assert is_seen[chosen].sum() == 4
        assert is_doubtful[chosen].sum() >= 15


def test_a_still_picture_is_encoded_once_but_one_typed_letter_is_a_change(tmp_path):
    random, pictures = np.random.default_rng(0), []
    for frame in range(160):
        ImageDraw.Draw(page := Image.new("RGB", (768, 432), "silver")).text(
            (90, 90), "ab"[: frame // 60], "black"
        )
        pictures.append(np.uint8(np.asarray(page) + random.integers(-2, 3, (432, 768, 1))))
    path = making.write_video(tmp_path / "a.mp4", pictures, g="20", preset="ultrafast")
    encoder = ColourEncoder()
    rows = rows_of(
        scan_video(path, Cache(None), making.SKIMMING), [encoder], "balanced", np.arange(16.0)
    )
    assert encoder.encoded == 3
    assert np.flatnonzero(np.diff(rows, axis=0).any(axis=1)).tolist() == [5, 11]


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
