import math

import numpy as np
import pytest
from pydantic import TypeAdapter

from stepline import Cue, InputError, Span, Timeline, align
from stepline.timeline.edits import is_unchecked
from stepline.timeline.origins import origins_of
from stepline.viewer.document import Document, Edit
from stepline.viewer.step_edits import PinAt
from tests.support.making import intervals
from tests.support.shifts import shift


def test_spans_are_joined_and_marked_as_a_persons(timeline):
    before = timeline.model_copy(deep=True)
    step = timeline.with_spans(2, [(60, 100.3), (35, 45), Span(start=30, end=40, confidence=0)])[1]
    assert step.spans == [Span(start=30, end=45), Span(start=60, end=100)]
    assert (step.status, step.cues, step.edited) == ("found", [Cue.PIN], ["times"])
    assert timeline == before


@pytest.mark.parametrize("cycle_count", [1, 2])
def test_a_step_is_unchecked_until_its_edges_are_a_persons(tmp_path, cycle_count):
    def unchecked(timeline):
        return [step.number for step in timeline.in_cycle(1) if is_unchecked(step)]

    shift(*[[(1, 5), (2, 5, 0.3), (4, 5)]] * cycle_count).save(path := tmp_path / "timeline.json")
    document = Document(path)
    assert unchecked(document.timeline) == [2, 3]
    document.edit(PinAt(do="pin", step=1, seconds=32), document.revision)
    assert unchecked(pinned := Timeline.load(path)) == [1, 2, 3]
    assert unchecked(pinned.with_spans(1, [(30, 35)], cycle=1).with_absent(3, cycle=1)) == [2]


def test_numpys_numbers_will_do(timeline):
    edited = timeline.with_spans(np.int64(3), np.array([[1, 2]], np.float32))
    assert intervals(edited) == [*intervals(timeline)[:2], [(1, 2)]]


def test_a_still_is_kept_if_a_person_chose_it_or_the_spans_still_hold_it(timeline):
    timeline.steps[1] = timeline[1].model_copy(update={"still": 40})
    assert timeline.with_spans(2, [(35, 45)])[1].still == 40
    assert timeline.with_spans(2, [(45, 55)])[1].still is None
    assert timeline.with_still(2, 5).with_spans(2, [(45, 55)])[1].still == 5


def test_origins_are_those_of_the_unedited_manual(timeline):
    sand, glue, paint = origins_of(timeline.steps)
    assert timeline.with_text(1, "Plane")[0].origins == [sand]
    shorter = timeline.without_step(2)
    assert [(step.number, step.origins) for step in shorter] == [(1, [sand]), (2, [paint])]
    assert shorter.dropped == [glue]


@pytest.mark.parametrize(
    ("method", "arguments", "request_"),
    [
        ("with_spans", (3, [(5, 9), (1, 6)]), {"do": "spans", "spans": [[5, 9], [1, 6]]}),
        ("with_absent", (1,), {"do": "spans", "spans": []}),
        ("with_text", (2, " Clamp "), {"do": "rename", "text": " Clamp "}),
        ("with_still", (2, 31), {"do": "still", "seconds": 31}),
    ],
)
def test_an_edit_is_the_one_that_the_viewer_makes(timeline, tmp_path, method, arguments, request_):
    timeline = timeline.model_copy(update={"mismatch": True})
    timeline.save(tmp_path)
    document = Document(tmp_path / "timeline.json")
    edit = TypeAdapter(Edit).validate_python(request_ | {"step": arguments[0]})
    document.edit(edit, document.revision)
    edited = getattr(timeline, method)(*arguments)
    assert edited == Timeline.load(tmp_path)
    assert edited.mismatch == (method != "with_spans")


def test_saved_edits_outlast_the_next_align(run, colours, tiny_dinov2, tmp_path):
    video, pictures = colours
    edited = (
        align(video, pictures, encoders=[str(tiny_dinov2)])
        .without_step(1)
        .with_spans(1, [(3, 5)])
        .with_text(1, "Paint it green")
        .with_still(2, 7.25)
        .with_absent(3)
    )
    edited.save(tmp_path / "out/timeline.json")
    assert run("align", video, pictures, "-o", "out", "--encoder", tiny_dinov2)[0] == 0
    first, second, third = Timeline.load(tmp_path / "out")
    assert (first.text, first.start, first.end) == ("Paint it green", 3, 5)
    assert (second.still, third.status) == (7.25, "absent")
    assert [first.edited, second.edited, third.edited] == [["times", "text"], ["still"], ["times"]]


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("with_absent", (0,), "step 0: the timeline has no such step; its steps are 1 to 3"),
        ("with_absent", (-1,), "no such step"),
        ("with_still", (4, 1), "step 4: .*no such step"),
        ("with_text", ("1", "Sand"), "step '1': .*no such step"),
        ("without_step", (1.5,), "no such step"),
        ("with_spans", (1, [(5, 3)]), r"step 1: the end \(3\) must come after the start \(5\)"),
        ("with_spans", (1, [(0, 9), (5, 5)]), "must come after"),
        ("with_spans", (1, [(1, math.nan)]), "expected a time in seconds, got nan"),
        ("with_spans", (1, [(None, None)]), "expected a time in seconds, got None"),
        ("with_spans", (1, [(-1, 3)]), "-1 s is outside the video, which lasts 100 s"),
        ("with_spans", (1, [(90, 110)]), "110 s is outside the video"),
        ("with_spans", (1, [(100.1, 100.2)]), "100.1 s is outside the video"),
        ("with_spans", (1, (3, 5)), r"expected a list of \(start, end\) pairs"),
        ("with_spans", (1, [(3, 5, 1)]), "expected a list of"),
        ("with_still", (1, math.inf), "got inf"),
        ("with_still", (1, 101), "101 s is outside the video"),
        ("with_text", (1, " "), "a step without a picture needs a text"),
        ("with_text", (1, None), "expected a text, got None"),
        ("with_text", (1, "\ud800"), "not valid Unicode"),
    ],
)
def test_a_wrong_edit_is_explained(timeline, method, arguments, message):
    with pytest.raises(InputError, match=message):
        getattr(timeline, method)(*arguments)


def test_the_only_step_cannot_be_removed(timeline):
    with pytest.raises(InputError, match="at least one step"):
        timeline.without_step(1).without_step(1).without_step(1)
