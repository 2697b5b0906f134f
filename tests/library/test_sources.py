"""Where a video's steps come from if it has no manual, and bringing a library up to date."""

import shutil
from dataclasses import replace

import pytest

from stepline.alignment.cues.words import Words
from stepline.library.storage.store import Store
from stepline.media.captions import Passage
from tests.support import FORMATS, libraries, making

COLOURS = ["red", "lime", "blue", "yellow"]


def test_a_video_borrows_the_manual_that_fits_it_and_no_other(tmp_path):
    library = libraries.library(tmp_path / "library")
    pictures = making.colour_pictures(tmp_path / "pictures", COLOURS)
    library.add(libraries.film(tmp_path / "a.mp4", COLOURS).video.path, manual=pictures)
    shutil.rmtree(pictures)
    library.add(making.colour_video(tmp_path / "b.mp4", [(name, 3) for name in COLOURS]))
    library.add(libraries.film(tmp_path / "c.mp4", ["cyan", "magenta", "white"]).video.path)
    assert [video.steps_from for video in library.videos()] == ["manual", "borrowed", "draft"]
    store = Store(library.path)
    lender, borrower = store.entries([video.id for video in library.videos()[:2]])
    assert [step.start for step in borrower.steps] == pytest.approx([0, 3, 6, 9])
    assert borrower.manual_id == lender.manual_id
    assert all(store.pictures(borrower.listing.id).manual)


@pytest.fixture
def says_black(monkeypatch):
    said = [Passage(2.1, 2.9, "Now it needs some black")]
    monkeypatch.setattr(Words, "spoken", lambda *_: said)
    monkeypatch.setattr(Words, "has_default_encoder", False)


def test_what_is_said_is_found(says_black, tmp_path):
    library = libraries.library(tmp_path / "library")
    library.add(tmp_path / "a.mp4", timeline=libraries.film(tmp_path / "a.mp4", COLOURS))
    assert [moment.step for moment in library.search("black")] == [3]
    assert Store(library.path).mentioning("needed", 5) == [library.videos()[0].id]


@pytest.mark.parametrize("version", [1, 2])
def test_an_earlier_library_says_what_updating_it_needs(version, tmp_path, caplog):
    shutil.unpack_archive(FORMATS / f"library-{version}.zip", tmp_path)
    library = libraries.library(tmp_path)
    assert library.search("red")
    assert "`stepline library update`" in caplog.text
    [error] = library.update().failed.values()
    assert "has moved" in str(error)


def test_updating_indexes_speech_drafts_cut_videos_and_keeps_other_steps(tmp_path, request):
    library = libraries.library(tmp_path / "library")
    library.add(libraries.film(tmp_path / "a.mp4", ["cyan", "white"]).video.path)
    library.add(tmp_path / "b.mp4", timeline=libraries.film(tmp_path / "b.mp4", COLOURS))
    store, ids = Store(library.path), [video.id for video in library.videos()]
    cut, corrected = store.entries(ids)
    cut = replace(cut, listing=cut.listing._replace(steps_from="cuts"))
    store.put([(cut, store.pictures(ids[0]))])
    pictures = store.pictures(ids[1])
    shutil.rmtree(library.path / "words.lance")

    request.getfixturevalue("says_black")
    library = libraries.library(library.path)
    assert library.search("black") == []
    assert (len(library.update().added), len(library.update().unchanged)) == (2, 2)
    assert [video.steps_from for video in library.videos()] == ["draft", "timeline"]
    assert {moment.video.stem for moment in library.search("black")} == {"a", "b"}
    store = Store(library.path)
    assert (store.entries(ids)[1].steps, store.pictures(ids[1])) == (corrected.steps, pictures)
