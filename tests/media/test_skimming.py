import numpy as np
import pytest
from scipy import ndimage

from stepline._support.cache import Cache
from stepline._support.quality import EFFORTS
from stepline.media.prefetching import decoded_ahead
from stepline.media.scan import scan_video
from tests.support.making import SKIMMING, with_tracks, write_video

CUTS = [3.3, 7.7, 12.5]


def panning_shots():
    random, pictures = np.random.default_rng(0), []
    for seconds in np.diff([0, *CUTS, 16]):
        scene = ndimage.gaussian_filter(random.normal(size=(96, 200, 3)), (3, 3, 0))
        scene = (128 + 50 * scene / scene.std()).clip(0, 255).astype(np.uint8)
        pictures += [scene[:, left : left + 128].copy() for left in range(round(10 * seconds))]
    return pictures


@pytest.mark.parametrize(
    "options",
    [
        {"preset": "ultrafast"},
        {"bf": "3", "sc_threshold": "0"},
        {"bf": "3"},
        {"bf": "3", "x264-params": "open-gop=1"},
    ],
    ids=["plain", "B-frames", "key frames at cuts", "open groups"],
)
def test_skimming_finds_the_cuts_and_length_that_decoding_does(tmp_path, options):
    path = write_video(tmp_path / "a.mp4", panning_shots(), g="20", **options)
    whole, skimmed = scan_video(path, Cache(None)), scan_video(path, Cache(None), SKIMMING)
    assert (whole.is_skimmed, skimmed.is_skimmed) == (False, True)
    assert skimmed.changes.duration_seconds == pytest.approx(whole.changes.duration_seconds)
    # B-frames can put off the large packet by as many frames as there are of them.
    for changes, frames_off in ((whole.changes, 0), (skimmed.changes, int(options.get("bf", 0)))):
        found = changes.times[changes.cut_strengths() > 0.6]
        assert found == pytest.approx(CUTS, abs=frames_off / 10 + 1e-6)


@pytest.mark.parametrize("is_sound_first", [False, True])
def test_sound_changes_nothing_and_brings_no_warning(tmp_path, caplog, is_sound_first):
    silent = write_video(tmp_path / "a.mp4", panning_shots(), g="20", bf="3")
    path = with_tracks(tmp_path / "b.mp4", silent, is_sound_first=is_sound_first)
    for effort in (EFFORTS["best"], SKIMMING):
        plain, sounding = (scan_video(file, Cache(None), effort) for file in (silent, path))
        assert sounding.is_skimmed == plain.is_skimmed
        assert sounding.changes.differences == pytest.approx(plain.changes.differences)
    assert not caplog.text


@pytest.mark.parametrize(("name", "keys"), [("a.mp4", "1"), ("a.mp4", "999"), ("a.h264", "20")])
def test_a_file_whose_packets_tell_nothing_is_decoded(tmp_path, name, keys):
    path = write_video(tmp_path / name, panning_shots(), g=keys, sc_threshold="0")
    video = scan_video(path, Cache(None), SKIMMING)
    assert not video.is_skimmed
    assert video.changes.duration_seconds == pytest.approx(16)


def test_a_skimmed_video_is_seen_through_key_frames_that_are_near(tmp_path):
    path = write_video(tmp_path / "a.mp4", panning_shots(), g="45", preset="ultrafast")
    assert scan_video(path, Cache(None), SKIMMING).bins(4).sample_times == pytest.approx(
        [0, 4.5, 9, 12]
    )


def test_many_decoders_give_the_pictures_of_one(tmp_path, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 16)
    video = scan_video(write_video(tmp_path / "a.mp4", panning_shots(), g="20"), Cache(None))
    times = (np.arange(150) / 10).tolist()
    batches = list(decoded_ahead(video, times, 64))
    assert max(map(len, batches)) > 8
    found = {time: picture for batch in batches for time, picture in batch.items()}
    assert found == dict(zip(times, video.pictures_at(times, 64), strict=True))
