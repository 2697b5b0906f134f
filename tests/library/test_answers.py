"""Open questions, what is nearest, missing steps and joins, with colours for work."""

import json

import pytest

from stepline import InputError, write_plan
from tests.support import libraries

WHOLE = ["red", "lime", "blue", "yellow", "cyan", "magenta", "white"]


@pytest.fixture
def library_of(tmp_path):
    def library_of(of=None, **films):
        library = libraries.library(tmp_path / "library")
        for name, colours in films.items():
            path = tmp_path / f"{name}.mp4"
            library.add(path, timeline=libraries.film(path, colours, of))
        return library

    return library_of


def shown(answer):
    return [(step.video.stem, step.text.split()[-1]) for step in answer.steps]


def test_a_half_that_is_left_out_is_the_beginning_or_the_end(library_of):
    library = library_of(a=WHOLE[:4], b=WHOLE[4:])
    assert [shown(one) for one in library.plan(goal="lime")] == [[("a", "red"), ("a", "lime")]]
    assert [shown(one) for one in library.plan("magenta")] == [[("b", "white")]]
    assert library.plan("yellow") == []
    with pytest.raises(InputError, match="a start, a goal, or both"):
        library.plan()


@pytest.mark.parametrize(
    ("start", "goal", "lacks"),
    [("red", "black", "goal"), ("black", "blue", "start"), ("blue", "red", "order")],
)
def test_without_an_answer_the_nearest_says_what_it_lacks(library_of, start, goal, lacks, tmp_path):
    answers = library_of(a=WHOLE[:4]).plan(start, goal)
    assert (answers, answers.nearest[0].lacks) == ([], lacks)
    assert answers.nearest[0].confidence < 0.3
    stored = json.loads(write_plan(answers, start, goal, tmp_path / "out")[0].read_text())
    assert (stored["answers"], stored["nearest"][0]["lacks"]) == ([], lacks)
    assert "This is no answer" in (tmp_path / "out/plan.html").read_text()


def test_takes_of_the_same_work_do_not_share_their_confidence(library_of):
    [alone] = library_of(a=WHOLE[:4]).plan("red", "blue")
    takes = {f"take{at}": [*WHOLE[:4], *["white"] * at] for at in range(1, 4)}
    confidences = [one.confidence for one in library_of(**takes).plan("red", "blue")]
    assert confidences == [pytest.approx(alone.confidence, abs=0.01)] * 4


def test_a_step_that_no_video_shows_is_named_as_missing(library_of):
    library = library_of(WHOLE[:4], a=["red", "lime", "yellow"])
    [answer] = library.plan("red", "yellow")
    assert shown(answer) == [("a", "lime"), ("a", "yellow")]
    assert [(step.number, step.text) for step in answer.missing] == [(3, "Paint it blue")]
    for start in ("red", "lime"):
        unreached = library.plan(start, "blue")
        assert (unreached, unreached.nearest[0].lacks) == ([], "step")
        assert 'step 3 ("Paint it blue")' in unreached.nearest[0].remarks[1]
    best = library_of(WHOLE[:4], b=WHOLE[:4]).plan("red", "yellow")[0]
    assert (best.video.stem, best.missing) == ("b", [])


@pytest.mark.parametrize("manual", [None, WHOLE])
def test_two_videos_are_joined_at_a_step_that_they_share(library_of, manual):
    library = library_of(manual, a=WHOLE[:3], b=WHOLE[2:5])
    best = library.plan("red", "cyan")[0]
    assert shown(best) == [("a", "lime"), ("a", "blue"), ("b", "yellow"), ("b", "cyan")]
    assert [(part.video.stem, part.start, part.end) for part in best.parts] == [
        ("a", 2, 6),
        ("b", 2, 6),
    ]
    assert best.remarks == [
        'After step 3 ("Paint it blue") of a.mp4, go on in b.mp4, which has it too.'
    ]
    assert library.plan("cyan", "red") == library.plan("red", "cyan", steps=2) == []


def test_three_takes_of_a_manual_are_joined_and_unrelated_videos_are_not(library_of):
    library = library_of(WHOLE, a=WHOLE[:3], c=WHOLE[4:])
    assert library.plan("red", "white") == []
    best = library_of(WHOLE, b=WHOLE[2:5]).plan("red", "white")[0]
    assert shown(best) == list(zip("aabbcc", WHOLE[1:], strict=True))
