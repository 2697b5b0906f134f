"""The shipped verifier with the real models, on work and sentences that it has not learnt from."""

import pytest

from stepline import Library
from tools.default_model.narration import Narration
from tools.verifier.libraries import Blind, blank_video

pytestmark = pytest.mark.pretrained

HOUSE = [
    "Lay the green base on the table",
    "Stand the brick wall on the base",
    "Fit the door into the wall",
    "Press the window in beside the door",
    "Put the roof on top",
]
WASH = [
    "Wet the hands and apply soap",
    "Rub the palms together",
    "Rub the back of each hand",
    "Rub between the fingers",
    "Rub each thumb",
    "Rinse and dry the hands",
]


def add(library, name, texts):
    spans = [[(10 * at, 10 * at + 10)] for at in range(len(texts))]
    video = Narration(name, 10 * len(texts), [], texts, spans, {})
    timeline = blank_video(video, library.path.with_name("videos"))
    library.add(timeline.video.path, timeline=timeline)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("verified")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("STEPLINE_VERIFIER_MODEL")
        patch.setenv("STEPLINE_CACHE", str(folder / "cache"))
        library = Library(folder / "library", encoders=[Blind()], progress=False)
        add(library, "house", HOUSE)
        add(library, "wash", WASH)
        yield library


@pytest.mark.parametrize(
    ("start", "goal", "numbers"),
    [
        ("The wall is standing", "The roof is on", [3, 4, 5]),
        ("An empty table", "The roof is on", [1, 2, 3, 4, 5]),
        ("nothing is built yet", "The wall is standing", [1, 2]),
        (None, "The door is in", [1, 2, 3]),
        ("The door still has to go in", "it is finished", [3, 4, 5]),
        (None, "The wall is standing", [1, 2]),
        ("The window is in place", None, [5]),
        ("The wall is standing", "The chimney is on the roof", None),
        ("The roof is on", "The wall is standing", None),
        ("The dough is mixed", "The bread is baked", None),
        ("The wall is standing", "My thumbs are clean", None),
    ],
)
def test_only_what_a_video_reaches_is_answered(library, start, goal, numbers):
    answers = library.plan(start, goal)
    assert (answers and [step.number for step in answers[0].steps]) == (numbers or [])


def test_a_search_tells_the_steps_of_one_work_apart(library):
    best, *others = library.search("washing thumbs")
    assert best.text == "Rub each thumb"
    assert all(other.confidence < best.confidence for other in others)


def test_a_search_is_sure_of_the_one_step_that_fits(library):
    assert library.search("washing thumbs")[0].confidence > 0.5


def test_more_takes_of_the_same_work_leave_the_confidence_alone(library):
    question = "My palms are rubbed", "The thumbs are done"
    [alone] = library.plan(*question)
    for number in range(9):
        add(library, f"wash-{number}", WASH)
    confidences = [answer.confidence for answer in library.plan(*question, limit=10)]
    assert confidences == [pytest.approx(alone.confidence, abs=0.01)] * 10
