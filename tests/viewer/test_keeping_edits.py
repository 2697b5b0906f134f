"""Edits in the viewer, and a later `align` into the same folder."""

import pytest
from pydantic import TypeAdapter

from stepline import InputError, Manual, Step, Timeline
from stepline.demo.booklet import write_booklet
from stepline.viewer.document import Document, Edit
from tests.support.making import SHOTS, colour_video, intervals


def edit(path, *edits):
    document = Document(path)
    for edit in edits:
        document.edit(TypeAdapter(Edit).validate_python(edit), document.revision)
    return Timeline.load(path)


def test_edits_outlast_align_and_a_revised_manual(aligned, align, manual, caplog):
    edited = edit(
        aligned,
        {"do": "spans", "step": 2, "spans": [[3, 5]]},
        {"do": "rename", "step": 2, "text": "Mine"},
        {"do": "still", "step": 3, "seconds": 7.25},
        {"do": "spans", "step": 5, "spans": []},
    )
    again = Timeline.load(align(edited.video.path, manual))
    assert [again.steps[at] for at in (1, 4)] == [
        edited.steps[at].model_copy(update={"still": again.steps[at].still}) for at in (1, 4)
    ]
    assert again.steps[2].still == 7.25

    changed = manual.steps[4].model_copy(update={"text": "Reworded"})
    revised = Timeline.load(
        align(
            edited.video.path,
            Manual(steps=[Step(number=1, text="New"), *manual.steps[:4], changed]),
        )
    )
    assert (revised.steps[2].text, intervals(revised)[2], revised.steps[2].edited) == (
        "Mine",
        [(3, 5)],
        ["times", "text"],
    )
    assert (revised.steps[5].status, revised.steps[5].edited) == ("found", [])
    assert "the edits of step 5 are not kept" in caplog.text


def test_a_new_pin_or_another_video_replaces_an_edit(aligned, align, manual, tmp_path):
    video = edit(aligned, {"do": "spans", "step": 2, "spans": [[3, 5]]}).video.path
    assert intervals(Timeline.load(align(colour_video(tmp_path / "b.mp4", SHOTS), manual)))[1] == [
        (2.3, 6.4)
    ]
    assert intervals(Timeline.load(aligned.with_stem("timeline-earlier-1")))[1] == [(3, 5)]
    edit(align(video, manual), {"do": "spans", "step": 2, "spans": [[3, 5]]})
    assert intervals(Timeline.load(align(video, manual, {2: (4, 6)})))[1] == [(4, 6)]


def test_a_mended_pdf_stays_mended(align, tmp_path):
    write_booklet(pdf := tmp_path / "house.pdf")
    path = align(video := colour_video(tmp_path / "a.mp4", SHOTS), pdf)
    texts = [step.text for step in Timeline.load(path).steps]
    mended = edit(
        path,
        {"do": "box", "step": 1, "page": 3, "box": [0.1, 0.1, 0.5, 0.3]},
        {"do": "merge", "step": 3},
        {"do": "drop", "step": 4},
        {"do": "add", "step": 3, "page": 5, "box": [0, 0, 0.5, 0.5]},
        {"do": "add", "step": 0, "page": 1, "box": [0, 0, 1, 0.5]},
    )
    assert [step.text for step in mended.steps] == [
        None,
        *texts[:2],
        f"{texts[2]} {texts[3]}",
        None,
        *texts[5:],
    ]
    for again in (Timeline.load(align(video, pdf)) for _ in range(2)):
        assert [(step.text, step.image.read_bytes(), step.box) for step in again.steps] == [
            (step.text, step.image.read_bytes(), step.box) for step in mended.steps
        ]


def test_without_evidence_a_pin_only_takes_its_room(aligned):
    aligned.with_name("evidence.npz").write_bytes(b"damaged")
    placed = intervals(
        edit(aligned, {"do": "spans", "step": 4, "spans": [[10, 11]]}, {"do": "realign"})
    )
    assert placed[3:] == [[(10, 11)], [(pytest.approx(7.6), 10)]]


@pytest.mark.browser
def test_a_guides_title_and_lists_are_typed_before_exporting_and_stay(
    editor, aligned, align, manual
):
    page = editor(aligned)
    page.get_by_role("button", name="Export").click()
    page.get_by_text("Tools and parts").click()
    page.get_by_label("Tools", exact=True).fill("Brush\n\n Rag ")
    page.get_by_label("Title of the guide").fill("My <shelf>")
    page.get_by_text("Guide in Markdown").click()
    page.get_by_role("link", name="Download").wait_for()
    [guide] = aligned.parent.glob("exports/*.md")
    assert all(word in guide.read_text() for word in ("shelf", "Brush", "Rag"))
    page.get_by_label("Parts and materials").fill("Paint")
    with page.expect_response(lambda response: response.request.method == "POST"):
        page.keyboard.press("Escape")
    again = Timeline.load(align(Timeline.load(aligned).video.path, manual))
    assert (again.title, again.tools, again.parts) == ("My <shelf>", ("Brush", "Rag"), ("Paint",))


def test_merged_steps_that_touched_have_one_span(aligned):
    merged = edit(
        aligned,
        {"do": "spans", "step": 1, "spans": [[0, 2]]},
        {"do": "spans", "step": 2, "spans": [[2, 5], [5.5, 6]]},
        {"do": "merge", "step": 1},
    )
    assert intervals(merged)[0] == [(0, 5), (5.5, 6)]


def test_an_edit_does_not_bring_back_a_folder_that_was_moved(aligned, tmp_path):
    document = Document(aligned)
    aligned.parent.rename(tmp_path / "moved")
    with pytest.raises(InputError, match="moved, renamed or deleted"):
        document.edit(TypeAdapter(Edit).validate_python({"do": "undo"}), document.revision)
    assert not aligned.parent.exists()
