import io
import shutil

import pytest
from PIL import Image

from stepline import InputError
from tests.support import FORMATS, libraries, making

FIRST, SECOND = ["red", "lime", "blue", "yellow", "white"], ["red", "cyan", "magenta"]


@pytest.fixture
def library(tmp_path):
    library = libraries.library(tmp_path / "home/library")
    for name, colours in [("first", FIRST), ("second", SECOND)]:
        path = tmp_path / f"home/{name}.mp4"
        library.add(path, timeline=libraries.film(path, colours))
    return library


def picture(folder, colour):
    Image.fromarray(making.flat(colour)).save(folder / f"{colour}.jpg")
    return folder / f"{colour}.jpg"


def told(answer):
    return (
        answer.video.stem,
        answer.start,
        answer.end,
        [step.text.split()[-1] for step in answer.steps],
    )


def test_a_plan_leads_from_after_the_start_to_the_goal(reads_not_yet, library, tmp_path):
    [best, *_] = library.plan("It is red", "It is yellow")
    assert told(best) == ("first", 2, 8, ["lime", "blue", "yellow"])
    assert [(step.number, step.start) for step in best.steps] == [(2, 2), (3, 4), (4, 6)]
    assert Image.open(io.BytesIO(best.steps[1].picture)).getpixel((9, 9))[2] > 240
    # Both videos show the start, so only the goal can tell them apart.
    assert told(library.plan("It is red", "It is magenta")[0]) == (
        "second",
        2,
        6,
        ["cyan", "magenta"],
    )
    assert told(library.plan("It is not yet red", "It is lime")[0]) == (
        "first",
        0,
        4,
        ["red", "lime"],
    )
    mixed = library.plan(picture(tmp_path, "red"), "It is yellow", steps=3)
    assert told(mixed[0]) == told(best)


@pytest.mark.parametrize(
    ("start", "goal", "steps"),
    [
        ("white", "red", None),
        ("red", "black", None),
        ("lime", "magenta", None),
        ("red", "white", 1),
    ],
)
def test_what_no_video_shows_gets_no_answer(library, start, goal, steps):
    assert library.plan(f"It is {start}", f"It is {goal}", steps=steps) == []


def test_search_finds_moments_by_sentence_and_by_picture(library, tmp_path):
    for query in ("Something cyan", picture(tmp_path, "cyan")):
        [moment] = library.search(query)
        assert (moment.video.stem, moment.step, 2 <= moment.time < 4) == ("second", 2, True)
    assert {moment.video.stem for moment in library.search("red")} == {"first", "second"}
    assert library.search("black") == []
    with pytest.raises(InputError, match=r"lost\.png: the file does not exist"):
        library.search("lost.png")


def test_a_large_library_answers_through_its_index(library, monkeypatch):
    expected = library.plan("It is cyan", "It is magenta")
    monkeypatch.setattr("stepline.library.retrieval._CANDIDATE_COUNT", 1)
    assert told(library.plan("It is cyan", "It is magenta")[0]) == told(expected[0])


def test_steps_are_drafted_until_a_manual_and_then_a_timeline_replace_them(tmp_path, caplog):
    library, video = libraries.library(tmp_path / "library"), tmp_path / "a.mp4"
    timeline = libraries.film(video, FIRST)

    def add(**options):
        return bool(library.add(video, **options).added), library.videos()[0].steps_from

    assert add() == (True, "draft")
    [answer, *_] = library.plan(picture(tmp_path, "red"), picture(tmp_path, "blue"), steps=2)
    assert [(step.text, step.start, step.end) for step in answer.steps] == [
        (None, 2, 4),
        (None, 4, 6),
    ]
    assert all(step.picture for step in answer.steps)
    assert add(manual=libraries.manual(FIRST)) == (True, "manual")
    assert told(library.plan("red", "blue")[0]) == ("a", 2, 6, ["lime", "blue"])
    assert add(manual=libraries.manual(FIRST)) == add() == (False, "manual")
    assert add(manual=libraries.manual(FIRST[:4])) == (True, "manual")
    assert add(timeline=timeline) == (True, "timeline")
    assert add(manual=libraries.manual(FIRST)) == (False, "timeline")
    assert "kept its corrected timeline" in caplog.text
    assert len(library.videos()) == 1


def test_a_folder_is_added_once_by_content_and_a_bad_file_stops_nothing(tmp_path):
    videos, library = tmp_path / "videos", libraries.library(tmp_path / "library")
    libraries.film(videos / "b.MP4", FIRST)
    libraries.film(videos / "it's deep/c.mp4", SECOND)
    shutil.copy(videos / "b.MP4", videos / "copy.mp4")
    (videos / "a.mp4").write_text("<html>")
    result = library.add(videos)
    assert ([path.name for path in result.added], result.unchanged) == (
        ["b.MP4", "c.mp4"],
        [videos / "copy.mp4"],
    )
    assert "web page" in str(result.failed[videos / "a.mp4"])
    assert (len(library.add(videos).unchanged), len(library.videos())) == (3, 2)
    assert [video.path.name for video in library.remove("c.mp4")] == ["c.mp4"]
    assert [video.path.name for video in library.videos()] == ["b.MP4"]
    with pytest.raises(InputError, match="has no such video"):
        library.remove("x' OR '1'='1")


def test_a_library_and_its_videos_can_move(library, tmp_path, caplog):
    moved = libraries.library(shutil.move(tmp_path / "home", tmp_path / "away") / "library")
    assert [video.path for video in moved.videos()] == [
        tmp_path / f"away/{n}.mp4" for n in ("first", "second")
    ]
    (tmp_path / "far").mkdir()
    for name in ("first", "second"):
        (tmp_path / f"away/{name}.mp4").rename(tmp_path / f"far/new {name}.mp4")
    assert [video.missing for video in moved.videos()] == [True, True]
    assert moved.plan("red", "blue")[0].steps[0].picture
    assert "first.mp4: this video has moved" in caplog.text
    assert moved.add(tmp_path / "far/new first.mp4").relinked
    assert [video.path.name for video in moved.relink(tmp_path / "far")] == ["new second.mp4"]
    assert [(video.missing, video.steps_from) for video in moved.videos()] == [
        (False, "timeline")
    ] * 2


def test_what_cannot_go_together_is_refused(library, tmp_path):
    with pytest.raises(InputError, match=r"made with sharp/1 .* cannot use sharp/2"):
        libraries.library(library.path, "sharp/2").search("red")
    with pytest.raises(InputError, match="no library, and holds other files"):
        libraries.library(tmp_path / "home").add(tmp_path / "home/first.mp4")
    with pytest.raises(InputError, match="expected a library"):
        libraries.library(tmp_path / "nowhere").search("red")
    timeline = libraries.film(tmp_path / "short.mp4", ["red"])
    [error] = library.add(tmp_path / "home/first.mp4", timeline=timeline).failed.values()
    assert "lasts 10.0 s, but the timeline's video 2.0 s" in str(error)
    with pytest.raises(InputError, match="a timeline is of one video"):
        library.add(tmp_path, timeline=timeline)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_library_of_each_version_opens_whole(tmp_path, version):
    shutil.unpack_archive(FORMATS / f"library-{version}.zip", tmp_path)
    library = libraries.library(tmp_path)
    [answer, *_] = library.plan("It is red", "It is blue")
    assert told(answer) == ("first", 2, 6, ["lime", "blue"])
    assert Image.open(io.BytesIO(answer.steps[0].picture)).size == (64, 48)
    libraries.film(tmp_path / ".new.mp4", SECOND)
    library.add(tmp_path / ".new.mp4")
    assert len(library.videos()) == 2
    assert told(libraries.library(tmp_path).plan("It is red", "It is blue")[0]) == told(answer)
