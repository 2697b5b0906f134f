"""A marked step whose end nobody has set stays to be checked."""

import pytest
from playwright.sync_api import expect
from pydantic import TypeAdapter

import stepline
from stepline import Aligner, InputError, Timeline
from stepline.timeline.edits import has_unconfirmed_edges
from stepline.viewer.document import Document, Edit
from tests.support.making import SHOTS, ColourEncoder, colour_video, intervals
from tests.support.shifts import COLOURS, colour_shift, in_order, shift
from tests.viewer.driving import VIDEO, choose, near, press, saved, seek, until
from tests.viewer.test_marking import begin, mark, mark_at, unchecked
from tests.viewer.test_merging import edit, spans

UNDO = {"do": "undo"}


def unconfirmed(timeline):
    return [step.number for step in timeline if has_unconfirmed_edges(step)]


def edit_in(document, cycle, *edits):
    for fields in edits:
        document.edit(TypeAdapter(Edit).validate_python(fields), document.revision, cycle=cycle)
    return Timeline.load(document.path)


@pytest.fixture
def unsure(tmp_path):
    """Four guesses of ten seconds each, which fill the video."""
    shift([(number, 10, 0.3) for number in range(1, 5)], gap=0).save(tmp_path / "timeline.json")
    return tmp_path / "timeline.json"


@pytest.fixture
def align_shift(tmp_path):
    """Its cycles lie at 3 to 23 s, and at 26 to 46 s."""
    video = colour_shift(tmp_path / "a.webm", [in_order(4, 4, 4, 4, 4)] * 2, codec="libvpx-vp9")

    def align_shift():
        Aligner(COLOURS, encoders=[ColourEncoder()]).align(video, output=tmp_path / "out")
        return tmp_path / "out/timeline.json"

    return align_shift


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        pytest.param([], [2], id="the pass breaks off"),
        pytest.param([mark(3, 18)], [3], id="the next mark"),
        pytest.param([mark(3, 18, name="another pass")], [3], id="the next pass's first mark"),
        pytest.param([mark(3, 18), UNDO], [2], id="the next mark is undone"),
        pytest.param([mark(2, 18, "finish")], [], id="it is ended"),
        pytest.param([mark(2, 15)], [2], id="it is marked again"),
        pytest.param([mark(3, 15, "skip")], [2], id="a skip"),
        pytest.param([mark(2, 40, "play out")], [2], id="the video plays past unmarked steps"),
        pytest.param(
            [mark(3, 40, "skip"), mark(4, 40, "skip")], [], id="those are skipped at the end"
        ),
        pytest.param([mark(4, 30), mark(4, 40, "play out")], [], id="the video ends"),
        pytest.param([mark(4, 30), mark(4, 40, "play out"), UNDO], [2], id="one undo for both"),
        pytest.param([spans(2, (12, 20))], [], id="it is confirmed"),
        pytest.param([spans(2, (12, 19))], [], id="its end is dragged"),
        pytest.param([spans(2, (13, 20))], [2], id="its start is dragged"),
        pytest.param(
            [spans(1, (0, 11)) | {"neighbours": {2: [(11, 20)]}}], [2], id="a neighbour is dragged"
        ),
        pytest.param([{"do": "merge", "step": 1}], [1], id="a merge"),
        pytest.param([{"do": "realign"}], [2], id="a new alignment"),
    ],
)
def test_what_sets_the_end(unsure, edits, expected):
    assert unconfirmed(edit(Document(unsure), mark(1, 0), mark(2, 12), *edits)) == expected


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        pytest.param([mark(2, 3)], [], id="only its start is corrected"),
        pytest.param([mark(2, 3), mark(3, 4, "skip")], [2], id="it takes a skipped one's time"),
        pytest.param([mark(1, 0), mark(3, 0.5, "skip"), mark(2, 8)], [2], id="past its old end"),
    ],
)
def test_a_step_that_was_surely_found(aligned, edits, expected):
    assert unconfirmed(edit(Document(aligned), *edits)) == expected


def test_start_and_doubt_outlast_a_new_alignment(guessed, align, manual):
    marked = edit(Document(guessed), mark(1, 0), mark(2, 1.5))
    again = edit(Document(guessed), {"do": "realign"})
    for timeline in (again, Timeline.load(align(marked.video.path, manual))):
        assert (timeline[1].spans, unconfirmed(timeline)) == (marked[1].spans, [2])


def test_in_a_shift_it_stays_open_until_the_next_cycle_is_marked(align_shift):
    edit_in(Document(align_shift()), 2, mark(5, 43))
    document = Document(align_shift())
    timeline = edit_in(document, 1, mark(5, 20))
    assert [unchecked(timeline.in_cycle(number)) for number in (1, 2)] == [[5], [5]]
    timeline = edit_in(document, 2, mark(1, 26))
    assert [unchecked(timeline.in_cycle(number)) for number in (1, 2)] == [[], [5]]
    assert sorted(intervals(timeline)[4]) == [near(20, 23), near(43, 46)]


def test_an_end_that_a_late_mark_gave_the_cycle_confirms_nothing(tmp_path):
    shift(*[in_order(10, 10, 10, 10)] * 2).save(path := tmp_path / "timeline.json")
    timeline = edit(Document(path), mark(4, 75), mark(4, 77, "play out"))
    assert unchecked(timeline.in_cycle(1)) == [4]


def test_in_a_draft_the_open_end_goes_to_whichever_step_has_it(tmp_path):
    video = colour_video(tmp_path / "a.mp4", SHOTS)
    stepline.draft(video, chapters="0:00 Red\n0:02 Lime\n0:06.4 Blue", output=tmp_path)
    document = Document(tmp_path / "timeline.json")
    for fields, expected in [
        (mark(3, 6), [3]),
        (mark(3, 7.6, "mark new"), [4]),
        (mark(4, 11, "play out"), []),
        (mark(4, 8, "mark new"), [5]),
        ({"do": "divide", "step": 5, "seconds": 9}, [6]),
        ({"do": "join", "step": 5}, [5]),
    ]:
        assert unconfirmed(edit(document, fields)) == expected


def test_an_audit_does_not_judge_its_time(aligned):
    [cycle] = stepline.audit(edit(Document(aligned), spans(4), mark(5, 8))).cycles
    assert (cycle.steps[4].verdict, cycle.steps[4].seconds) == ("unsure", None)


def test_it_is_not_silently_taken_as_an_example(aligned, manual, tmp_path, caplog):
    timeline = edit(Document(aligned), spans(4), mark(5, 8))
    timeline.save(tmp_path / "results/a/timeline.json")
    with pytest.raises(InputError, match="no cycle in this folder has been reviewed"):
        Aligner(manual, [tmp_path / "results"], encoders=[ColourEncoder()])
    Aligner(manual, [timeline], encoders=[ColourEncoder()])
    assert "nobody has set the end of step 5" in caplog.text


@pytest.mark.browser
def test_a_pass_that_was_stopped_is_listed_and_goes_on_where_it_was(editor, guessed):
    page = editor(guessed)
    begin(page)
    mark_at(page, 1)
    assert unconfirmed(saved(page, guessed, "Escape")) == [2]
    expect(page.locator("#check-steps")).to_contain_text("no end yet")
    seek(page, 3)
    expect(page.locator("#mark-label")).to_have_text("Step 3 starts here")
    timeline = saved(page, guessed, "t")
    assert (intervals(timeline)[1], unconfirmed(timeline)) == ([near(1, 3)], [3])


@pytest.mark.browser
def test_a_cycle_that_plays_to_its_end_ends_its_last_step(editor, align_shift):
    page = editor(path := align_shift())
    choose(page, 5)
    with page.expect_response(lambda reply: "play out" in (reply.request.post_data or "")):
        press(page, "4", "t")
        until(page, f"{VIDEO}.currentTime > 23")
    last = saved(page, path, "Escape").in_cycle(1)[4]
    assert (last.edited, last.end, has_unconfirmed_edges(last)) == (["times"], 23, False)
