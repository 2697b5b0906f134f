"""A merged step keeps what a person had set on either part."""

import numpy as np
import pytest
from PIL import Image
from pydantic import TypeAdapter

from stepline import Timeline
from stepline.demo.booklet import write_booklet
from stepline.viewer.document import Document, Edit
from tests.support.making import SHOTS, colour_video, intervals


def edit(document, *edits):
    for fields in edits:
        document.edit(TypeAdapter(Edit).validate_python(fields), document.revision)
    return Timeline.load(document.path)


def spans(step, *times):
    return {"do": "spans", "step": step, "spans": times}


def test_typed_times_and_the_chosen_still_are_kept(aligned):
    # Left alone, step 2 lasts from 2.3 to 6.4, and step 3 from there to 7.6.
    document = Document(aligned)
    for edits, expected in [
        ([spans(2, (3, 5)), spans(3, (6.5, 7))], [(3, 5), (6.5, 7)]),
        ([spans(2, (3, 5))], [(3, 5), (6.4, 7.6)]),
        ([spans(3, (6, 7))], [(2.3, 7)]),
        ([spans(2), spans(3, (6.5, 7))], [(6.5, 7)]),
        ([spans(2), spans(3)], []),
    ]:
        for owner in (2, 3):
            still = {"do": "still", "step": owner, "seconds": 6.75}
            merged = edit(document, *edits, still, {"do": "merge", "step": 2})
            step = merged.steps[1]
            assert (intervals(merged)[1], step.still) == (expected, 6.75)
            assert {"times", "still"} < set(step.edited)
            edit(document, *[{"do": "undo"}] * len(document.undos))


def test_a_pinned_moment_is_kept_and_untouched_times_stay_steplines(aligned):
    pin = {"do": "pin", "step": 3, "seconds": 7}
    merged = edit(Document(aligned), pin, {"do": "merge", "step": 2}, {"do": "merge", "step": 3})
    assert [(step.pinned_at, "times" in step.edited) for step in merged.steps[1:]] == [
        (7, True),
        (None, False),
    ]


def test_a_step_keeps_its_key_through_renumbering(aligned):
    document = Document(aligned)
    keys = document.keys
    edit(document, {"do": "drop", "step": 1}, {"do": "merge", "step": 2})
    assert document.keys == Document(aligned).keys == [keys[1], keys[2], keys[4]]
    edit(document, {"do": "undo"})
    assert document.keys == keys[1:]


@pytest.mark.parametrize("aligns_again", [False, True])
def test_moving_a_box_merged_across_pages_keeps_the_second_picture(align, tmp_path, aligns_again):
    write_booklet(pdf := tmp_path / "house.pdf")
    path = align(video := colour_video(tmp_path / "a.mp4", SHOTS), pdf)
    steps = Timeline.load(path).steps
    first = next(step for step in steps if step.page != steps[step.number].page)
    merged = edit(Document(path), {"do": "merge", "step": first.number}).steps[first.number - 1]
    if aligns_again:
        align(video, pdf)
    box = {"do": "box", "step": first.number, "page": first.page, "box": [0, 0, 0.1, 0.1]}
    moved = edit(Document(path), box).steps[first.number - 1]
    second = steps[first.number]
    with Image.open(second.image) as alone:
        width, height = alone.width - 2, alone.height - 2
    before, after = (np.array(Image.open(step.image))[-height:, :width] for step in (merged, moved))
    assert np.array_equal(before, after) and after.std() > 0
    assert (moved.box, moved.further_boxes) == ((0, 0, 0.1, 0.1), {second.page: second.box})
