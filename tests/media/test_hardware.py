"""No test machine has a hardware decoder, so the processor stands in for good and bad ones."""

from contextlib import contextmanager

import av
import pytest

from stepline._support.cache import Cache
from stepline.media import containers, hardware, opening
from stepline.media.sampler import Rate, Sampler
from stepline.media.scan import scan_video
from tests.support.making import SHOT_TIMES, SHOTS, SKIMMING, colour_video


@pytest.fixture
def film(tmp_path):
    return colour_video(tmp_path / "a.mp4", SHOTS, g="20")


@pytest.fixture
def card(monkeypatch):
    """Takes a function from each opening's number to the file that the card then decodes."""

    def install(file_of):
        openings = []

        @contextmanager
        def open_media(path, decoder=None):
            if decoder:
                openings.append(decoder)
                path = file_of(len(openings))
            with containers.open_media(path) as media:
                yield media

        monkeypatch.setattr(hardware, "hwdevices_available", lambda: ["cuda"])
        monkeypatch.setattr(opening, "open_media", open_media)
        return openings

    return install


def cuts(film, device):
    bins = Sampler(scan_video(film, Cache(None), SKIMMING), Cache(None), SKIMMING, device).bins(
        Rate(1)
    )
    return bins.edges[bins.cut_strengths > 1].tolist()


TRUE_CUTS = pytest.approx([start for start, _ in SHOT_TIMES[1:]])


def test_this_machine_gives_the_right_cuts_with_whatever_it_has(film):
    assert cuts(film, "auto") == TRUE_CUTS


def test_a_card_that_works_decodes_the_video_unless_the_processor_is_asked_for(film, card):
    openings = card(lambda number: film)
    assert (cuts(film, "cpu"), openings) == (TRUE_CUTS, [])
    assert cuts(film, "cuda:1") == TRUE_CUTS
    assert len(openings) > 1
    assert {decoder.device_id for decoder in openings} == {1}


def test_a_card_that_gives_other_pictures_is_not_used(film, card, tmp_path):
    other = colour_video(tmp_path / "b.mp4", [("green", 11)], g="20")
    openings = card(lambda number: other)
    assert cuts(film, "auto") == TRUE_CUTS
    assert len(openings) == 1


def test_the_processor_takes_over_from_a_card_that_fails(film, card, caplog):
    def failing(number):
        if number > 1:
            raise av.MemoryError(12, "Cannot allocate memory")
        return film

    openings = card(failing)
    assert cuts(film, "auto") == TRUE_CUTS
    assert len(openings) > 1
    assert not caplog.text
