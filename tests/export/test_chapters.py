from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from stepline.export.chapters import Rule, make_chapters
from tests.support.planted import true_timeline

YOUTUBE = Rule(min_length_ms=10_000, grain_ms=1000)


def chapters(spans, rule, seconds=100):
    notes = []
    made = make_chapters(
        true_timeline(spans, seconds, texts=list("abcdefgh")[: len(spans)]), rule, notes
    )
    return [
        (chapter.start / 1000, chapter.end / 1000, chapter.title) for chapter in made
    ], " ".join(notes)


def test_gaps_overlaps_repeats_order_and_absence():
    spans = [[(5, 30), (80, 90)], [], [(50, 79.5)], [(20, 25)], [(28, 40)]]
    made, notes = chapters(spans, Rule())
    assert made == [
        (0, 5, "Introduction"),
        (5, 20, "1. a"),
        (20, 25, "4. d"),
        (25, 28, "1. a (again)"),
        (28, 40, "5. e"),
        (40, 50, "Pause"),
        (50, 80, "3. c"),
        (80, 90, "1. a (again)"),
        (90, 100, "Ending"),
    ]
    for part in [
        "Step 2 is absent",
        "Step 1 gives way to step 4",
        "several chapters",
        "not the manual's",
        "at 0:00.0, 0:40.0",
    ]:
        assert part in notes


def test_short_steps_share_a_chapter_for_youtube():
    made, notes = chapters([[(3, 40.7)], [(40.7, 44)], [(44, 60)], [(75, 78)]], YOUTUBE)
    assert made == [(0, 40, "1. a"), (40, 60, "2. b / 3. c"), (60, 78, "4. d"), (78, 100, "Ending")]
    assert "Steps 2 and 3 share a chapter" in notes


SPAN = st.tuples(st.floats(0, 99), st.floats(0.0001, 60)).map(lambda pair: (pair[0], sum(pair)))


@given(
    st.lists(st.lists(SPAN, max_size=3), min_size=1, max_size=8), st.sampled_from([Rule(), YOUTUBE])
)
def test_chapters_tile_the_video_and_no_step_goes_unmentioned(spans, rule):
    made, notes = chapters(spans, rule)
    assert (made[0][0], made[-1][1]) == (0, 100)
    assert all(early[1] == late[0] for early, late in pairwise(made))
    assert min(end - start for start, end, _ in made) > rule.min_length_ms / 1000 - 1e-6
    for number in range(1, len(spans) + 1):
        assert any(f"{number}. " in title for _, _, title in made) or str(number) in notes
