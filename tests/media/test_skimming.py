from types import SimpleNamespace

import numpy as np
import pytest
from scipy import ndimage

from stepline._support.cache import Cache
from stepline._support.quality import EFFORTS
from stepline.media import close_reading, prefetching
from stepline.media.held_pictures import SIDE_PX
from stepline.media.sampler import Rate, Sampler
from stepline.media.scan import scan_video
from stepline.media.video import VideoReader
from tests.support.making import SKIMMING, flat, with_tracks, write_video

CUTS = [3.3, 7.7, 12.5]
FORMS = {
    "plain": {"preset": "ultrafast"},
    "B-frames": {"bf": "3", "sc_threshold": "0"},
    "key frames at cuts": {"bf": "3"},
    "open groups": {"bf": "3", "x264-params": "open-gop=1"},
    "HEVC": {"codec": "libx265", "x265-params": "log-level=none:pools=none:scenecut=0"},
}


def panning_shots(cuts=CUTS):
    random, pictures = np.random.default_rng(0), []
    for seconds in np.diff([0, *cuts, 16]):
        scene = ndimage.gaussian_filter(random.normal(size=(96, 300, 3)), (3, 3, 0))
        scene = (128 + 50 * scene / scene.std()).clip(0, 255).astype(np.uint8)
        pictures += [scene[:, left : left + 128].copy() for left in range(round(10 * seconds))]
    return pictures


def sampled(path, gap_seconds, effort=SKIMMING):
    """The video and its bins, as an alignment gets them."""
    video = scan_video(path, Cache(None), effort, lambda seconds: gap_seconds)
    return video, Sampler(video, Cache(None), effort).bins(Rate(gap_seconds))


def cuts_of(bins):
    return bins.edges[bins.cut_strengths > 0.6]


@pytest.mark.parametrize("form", FORMS)
def test_skimming_finds_the_cuts_and_length_that_decoding_does(tmp_path, form):
    path = write_video(tmp_path / "a.mp4", panning_shots(), g="20", **FORMS[form])
    for effort in (EFFORTS["best"], SKIMMING):
        video, bins = sampled(path, 2, effort)
        assert video.is_skimmed == (effort is SKIMMING)
        assert bins.edges[-1] == pytest.approx(16)
        # Where sizes miss a cut, the skipped frames put it off until the next that is decoded.
        assert cuts_of(bins) == pytest.approx(CUTS, abs=0.101 if form == "HEVC" else 1e-6)


def test_a_cut_is_found_where_noise_decides_the_packets_sizes(tmp_path):
    random = np.random.default_rng(0)
    colours = [(60, 90, 120)] * 73 + [(120, 90, 60)] * 87
    noisy = [np.uint8(flat(colour) + random.normal(0, 9, (48, 64, 1))) for colour in colours]
    path = write_video(tmp_path / "a.mp4", noisy, g="40", bf="0", sc_threshold="0", qp="8")
    video, bins = sampled(path, 4)
    assert video.changes.cut_strengths().max() < 0.25
    assert cuts_of(bins) == pytest.approx([7.3])


@pytest.mark.parametrize("effort", [EFFORTS["best"], SKIMMING], ids=["decoded", "skimmed"])
@pytest.mark.parametrize("form", FORMS)
def test_every_sample_is_held_as_a_later_read_would_give_it(tmp_path, monkeypatch, form, effort):
    path = write_video(tmp_path / "a.mp4", panning_shots(), g="40", **FORMS[form])
    video, bins = sampled(path, 1, effort)
    times = bins.sample_times.tolist()
    with VideoReader(path) as reader:
        exact = list(reader.pictures_at(times, SIDE_PX))
    monkeypatch.setattr(VideoReader, "__init__", None)
    assert list(video.pictures_at(times, SIDE_PX)) == exact


def test_a_key_frame_that_the_scan_misses_is_not_held_as_the_one_before(tmp_path, monkeypatch):
    path, frames_at = (
        write_video(tmp_path / "a.mp4", panning_shots([]), g="10"),
        VideoReader.frames_at,
    )
    monkeypatch.setattr(
        VideoReader,
        "frames_at",
        lambda self, times: (one for one in frames_at(self, times) if one.start != 5),
    )
    video = scan_video(path, Cache(None), SKIMMING, lambda seconds: 1)
    assert video.is_skimmed
    assert [at in video.held for at in (4, 5, 6)] == [True, False, True]


def test_a_brief_shot_gets_a_sample_that_is_held(tmp_path):
    path = write_video(tmp_path / "a.mp4", panning_shots([4.3, 5.6]), g="80", **FORMS["B-frames"])
    video, bins = sampled(path, 4)
    [inside] = bins.sample_times[(bins.sample_times >= 4.3) & (bins.sample_times < 5.6)]
    assert inside in video.held


def test_a_group_is_decoded_no_further_than_its_last_sample(tmp_path, monkeypatch):
    path = write_video(tmp_path / "a.mp4", panning_shots([]), g="80", bf="0", crf="45")
    decoded, add = [], close_reading.Thumbnails.add
    video = scan_video(path, Cache(None), SKIMMING._replace(decoded_share=0))
    monkeypatch.setattr(
        close_reading.Thumbnails,
        "add",
        lambda self, *frame: decoded.append(frame[0]) or add(self, *frame),
    )
    bins = Sampler(video, Cache(None), SKIMMING._replace(decoded_share=0)).bins(Rate(4))
    assert bins.sample_times == pytest.approx([0, 4, 8, 12])
    assert sorted(decoded) == pytest.approx(np.r_[0:41, 80:121] / 10)


def test_a_closer_rate_adds_samples_in_its_stretch_alone(tmp_path):
    path = write_video(tmp_path / "a.mp4", panning_shots([]), g="80", bf="0")
    sampler = Sampler(scan_video(path, Cache(None), SKIMMING), Cache(None), SKIMMING)
    sampler.bins(Rate(4))
    assert sampler.bins(Rate(2, (7, 15))).sample_times == pytest.approx([0, 4, 8, 10, 12, 14])


def test_a_screen_that_stands_still_without_frames_keeps_its_time(tmp_path):
    times = np.r_[0:30, 300:330] / 10
    pictures = [flat((100, 100, 100 + 4 * (seconds > 10))) for seconds in times]
    video, bins = sampled(write_video(tmp_path / "a.mkv", pictures, times, g="20", bf="0"), 2)
    assert video.is_skimmed
    assert np.diff(bins.edges).max() < 3.5


@pytest.mark.parametrize("form", ["B-frames", "open groups"])
def test_the_cuts_do_not_depend_on_the_number_of_cores(tmp_path, monkeypatch, form):
    path, found = write_video(tmp_path / "a.mp4", panning_shots(), g="20", **FORMS[form]), []
    for count in (1, 16):
        monkeypatch.setattr(close_reading, "core_count", lambda count=count: count)
        found.append(sampled(path, 0.5)[1].cut_strengths.tolist())
    assert found[0] == found[1]


def test_cuts_come_from_the_cache_the_second_time(tmp_path, monkeypatch):
    path, cache = write_video(tmp_path / "a.mp4", panning_shots(), g="20"), Cache.open()
    video = scan_video(path, cache, SKIMMING)
    first = Sampler(video, cache, SKIMMING).bins(Rate(1))
    monkeypatch.setattr(VideoReader, "__init__", None)
    with Sampler(video, cache, SKIMMING) as sampler:
        sampler.read_ahead(Rate(1))
        assert sampler.bins(Rate(1)).edges.tolist() == first.edges.tolist()


@pytest.mark.parametrize("name", ["shutil.disk_usage", "tempfile.TemporaryFile"])
def test_pictures_that_cannot_be_held_are_decoded_again(tmp_path, monkeypatch, name):
    def full(*folder, **options):
        if folder:
            return SimpleNamespace(free=5e8)
        raise OSError("No space left on device")

    path = write_video(tmp_path / "a.mp4", panning_shots(), g="40")
    video, bins = sampled(path, 1)
    monkeypatch.setattr(name, full)
    unheld, _ = sampled(path, 1)
    assert not any(at in unheld.held for at in bins.sample_times)
    found, expected = (list(one.pictures_at(bins.sample_times, 64)) for one in (unheld, video))
    assert found == expected


@pytest.mark.parametrize("is_sound_first", [False, True])
def test_sound_changes_nothing_and_brings_no_warning(tmp_path, caplog, is_sound_first):
    silent = write_video(tmp_path / "a.mp4", panning_shots(), g="20", bf="3")
    path = with_tracks(tmp_path / "b.mp4", silent, is_sound_first=is_sound_first)
    for effort in (EFFORTS["best"], SKIMMING):
        plain, sounding = (scan_video(file, Cache(None), effort) for file in (silent, path))
        assert sounding.is_skimmed == plain.is_skimmed
        assert sounding.changes.differences == pytest.approx(plain.changes.differences)
    assert not caplog.text


@pytest.mark.parametrize(("name", "keys"), [("a.mp4", "1"), ("a.h264", "20")])
def test_a_file_whose_packets_tell_nothing_is_decoded(tmp_path, name, keys):
    path = write_video(tmp_path / name, panning_shots(), g=keys, sc_threshold="0")
    video = scan_video(path, Cache(None), SKIMMING)
    assert not video.is_skimmed
    assert video.changes.duration_seconds == pytest.approx(16)


def test_a_skimmed_video_is_seen_through_key_frames_that_are_near(tmp_path):
    path = write_video(tmp_path / "a.mp4", panning_shots(), g="45", preset="ultrafast")
    assert sampled(path, 5)[1].sample_times == pytest.approx([0, 4.5, 9, 13.5])


def test_many_decoders_give_the_pictures_of_one(tmp_path, monkeypatch):
    monkeypatch.setattr(prefetching, "core_count", lambda: 16)
    video = scan_video(write_video(tmp_path / "a.mp4", panning_shots(), g="20"), Cache(None))
    times = (np.arange(150) / 10).tolist()
    batches = list(prefetching.decoded_ahead(video, times, holds=False))
    assert max(map(len, batches)) > 8
    found = {time: picture for batch in batches for time, picture in batch.items()}
    assert found == dict(zip(times, video.pictures_at(times, SIDE_PX), strict=True))
