"""A long video is seen from coarse to fine. Here a short one is skimmed as if it were long."""

import gc
import threading
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import psutil
import pytest

import stepline
from stepline._support.quality import EFFORTS
from stepline.alignment.first_look import doubts_of
from stepline.features.encoders import towers
from stepline.features.extraction import even_bins
from stepline.media.close_reading import CloseReading
from stepline.media.video import VideoReader
from tests.support.making import SHOTS, SKIMMING, ColourEncoder, colour_video, intervals

LONG_SHOTS = [(colour, 5 * seconds) for colour, seconds in SHOTS]
EDGES = np.cumsum([0, *(seconds for _, seconds in LONG_SHOTS)])
TRUE_TIMES = np.column_stack([EDGES[:-1], EDGES[1:]])


@pytest.fixture
def film(tmp_path, monkeypatch):
    monkeypatch.setitem(EFFORTS, "balanced", SKIMMING)
    return colour_video(tmp_path / "long.mp4", LONG_SHOTS, g="30", sc_threshold="0")


@pytest.fixture
def aligner(colours):
    return stepline.Aligner(colours[1], encoders=[ColourEncoder()])


def test_a_first_timeline_comes_before_the_cuts_are_waited_for(film, aligner, monkeypatch):
    events, wait = [], CloseReading.cut_strengths
    monkeypatch.setattr(
        CloseReading, "cut_strengths", lambda self: events.append("cuts") or wait(self)
    )
    final = aligner.align(film, preview=events.append)
    first, waited = events
    assert waited == "cuts"
    np.testing.assert_allclose(np.squeeze(intervals(first)), TRUE_TIMES, atol=3)
    np.testing.assert_allclose(np.squeeze(intervals(final)), TRUE_TIMES)
    assert aligner.align(film) == final


def test_a_short_video_or_a_shift_gets_no_first_timeline(film, aligner, colours, monkeypatch):
    aligner.align(film, cycles=2, preview=(shown := []).append)
    monkeypatch.undo()
    stepline.Aligner(colours[1], encoders=[ColourEncoder()], cache=False).align(
        colours[0], preview=shown.append
    )
    assert shown == []


@pytest.mark.parametrize("is_skimmed", [True, False])
def test_no_frame_is_decoded_again_for_the_encoders_or_the_report(
    film, colours, tmp_path, monkeypatch, is_skimmed
):
    monkeypatch.setattr(VideoReader, "pictures_at", None)
    quality, folder = "balanced" if is_skimmed else "best", tmp_path / "out"
    stepline.align(film, colours[1], encoders=[ColourEncoder()], quality=quality, output=folder)
    assert (folder / "report.html").read_text().count("<figure data-seconds") == len(SHOTS)


def test_a_videos_held_pictures_are_given_up_at_its_end(film, aligner, tmp_path):
    aligner.align(colour_video(tmp_path / "other.mp4", SHOTS))
    gc.collect()
    gc.disable()
    try:
        before = psutil.Process().num_fds()
        aligner.align(film, output=tmp_path / "out")
        assert psutil.Process().num_fds() == before
    finally:
        gc.enable()


def test_a_video_that_the_cache_holds_loads_no_model(film, colours, tiny_dinov2, monkeypatch):
    first = stepline.align(film, colours[1], encoders=[tiny_dinov2])
    monkeypatch.setattr(towers, "PictureTower", tower := Mock())
    assert stepline.align(film, colours[1], encoders=[tiny_dinov2]) == first
    assert not tower.called


def test_an_error_stops_the_decoders(film, aligner):
    def interrupt(timeline):
        raise KeyboardInterrupt

    before = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        aligner.align(film, preview=interrupt)
    assert set(threading.enumerate()) <= before


def test_doubt_lies_in_contested_bins_and_between_sure_ones_of_different_steps():
    probabilities = np.array([[1, 1, 0, 0, 0], [0, 0, 1, 1, 0.5]])
    evidence = SimpleNamespace(bins=even_bins(5, 1))
    doubts = doubts_of(evidence, SimpleNamespace(probabilities=probabilities))
    assert doubts(np.array([0.5, 1, 2, 3, 4.5])).tolist() == [0, 0, 1, 0, 0.5]
