"""Encoding a stretch of a video anew."""

import ctypes
import platform

import numpy as np
import pytest

from stepline._support.cache import Cache
from stepline.media.scan import scan_video
from stepline.media.transcoding import CLIP, PREVIEWS, WEB_CLIP, transcode
from tests.support.making import write_video

M_PERTURB = -6


def panning():
    blocks = np.random.default_rng(0).integers(0, 255, (6, 12, 3), dtype=np.uint8)
    scene = blocks.repeat(8, 0).repeat(8, 1)
    return [np.ascontiguousarray(scene[:, left : left + 64]) for left in range(30)]


@pytest.fixture
def outcomes_of():
    """The different files that a function writes as new memory is filled with different bytes."""
    if platform.libc_ver()[0] != "glibc":
        pytest.skip("only glibc can be told how to fill new memory")

    def outcomes_of(write, path):
        outcomes = set()
        for filling in (1, 7, 64, 128, 200, 255):
            ctypes.CDLL(None).mallopt(M_PERTURB, filling)
            write(path)
            outcomes.add(path.read_bytes())
        return outcomes

    yield outcomes_of
    ctypes.CDLL(None).mallopt(M_PERTURB, 0)


@pytest.mark.parametrize("encoding", [CLIP, WEB_CLIP, PREVIEWS["mp4"]])
def test_a_clip_does_not_depend_on_what_memory_held_before(tmp_path, outcomes_of, encoding):
    video = scan_video(write_video(tmp_path / "a.mp4", panning()), Cache(None))
    clips = outcomes_of(lambda path: transcode(video, path, (0, 3), encoding), tmp_path / "b.mp4")
    assert len(clips) == 1


def test_nor_do_the_videos_that_other_tests_rely_on(tmp_path, outcomes_of):
    assert len(outcomes_of(lambda path: write_video(path, panning()), tmp_path / "a.mp4")) == 1
