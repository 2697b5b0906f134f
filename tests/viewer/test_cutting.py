"""Making two steps of one step's words."""

import pytest
from playwright.sync_api import expect

from stepline import Aligner, InputError, Manual, Step, Timeline
from stepline.viewer.document import Document
from tests.support.illustrated import illustrated_manual
from tests.support.making import SHOT_TIMES, SHOTS, ColourEncoder, colour_video, intervals
from tests.support.planted import true_timeline
from tests.viewer.driving import press, saved
from tests.viewer.test_merging import edit, spans


def cut(step, text, rest):
    return {"do": "cut", "step": step, "text": text, "rest": rest}


def test_each_part_gets_its_own_title_and_cautions(align, tmp_path):
    video, manual = colour_video(tmp_path / "a.mp4", SHOTS), illustrated_manual(tmp_path / "p")
    document = Document(align(video, manual))
    edited = edit(document, spans(1, (0, 1)), cut(1, "Prime it. ", " Caution: it drips."))
    for timeline in (edited, Timeline.load(align(video, manual))):
        assert [
            (step.text, step.title, step.section, step.cautions, len(step.images))
            for step in timeline[:2]
        ] == [
            ("Prime it.", "Prime", "Painting", (), 3),
            ("Caution: it drips.", None, "Painting", ("Caution: it drips.",), 0),
        ]
        assert [step.text for step in timeline[2:]] == [step.text for step in manual[1:]]
        assert intervals(timeline)[0] == [(0, 1)]


def test_the_rest_is_found_by_its_words_and_stays_there_after_a_pin(tmp_path):
    video = colour_video(tmp_path / "a.mp4", SHOTS)
    manual = Manual(steps=[Step(number=1, text="white"), Step(number=2, text="black")])
    aligner, path = Aligner(manual, encoders=[ColourEncoder()]), tmp_path / "out/timeline.json"
    aligner.align(video, output=path.parent)
    edit(Document(path), cut(2, "blue", "yellow"), cut(1, "red", "lime"))
    aligner.align(video, output=path.parent)
    pinned = edit(Document(path), {"do": "pin", "step": 1, "seconds": 1})
    assert intervals(pinned) == [[times] for times in SHOT_TIMES]
    assert all("text" in step.cues for step in pinned[1:])


def test_a_step_is_cut_before_it_has_been_aligned(tmp_path):
    true_timeline([[], []], 11, texts=["Sand. Wipe.", "Paint."]).save(tmp_path / "timeline.json")
    timeline = edit(Document(tmp_path / "timeline.json"), cut(1, "Sand.", "Wipe."))
    assert [step.text for step in timeline] == ["Sand.", "Wipe.", "Paint."]
    assert intervals(timeline) == [[], [], []]


def test_the_new_steps_keep_their_keys_when_the_file_is_read_again(aligned):
    document = Document(aligned)
    keys = document.keys
    edit(document, cut(4, "Sand", "Wipe"), cut(1, "Open", "Stir"))
    assert Document(aligned).keys == document.keys
    assert [document.keys[index] for index in (0, 2, 3, 4, 6)] == keys
    edit(document, {"do": "undo"}, {"do": "undo"})
    assert document.keys == keys


@pytest.mark.parametrize(("text", "rest"), [("Sand", " "), ("", "Wipe")])
def test_a_cut_at_either_end_is_refused(aligned, text, rest):
    with pytest.raises(InputError, match="words on both of its sides"):
        edit(Document(aligned), cut(1, text, rest))


@pytest.mark.browser
def test_the_editor_cuts_at_the_cursor(editor, aligned):
    Timeline.load(aligned).with_text(1, "Sand it. Wipe <b>it</b>.").save(aligned)
    press(page := editor(aligned), "m")
    page.get_by_text("Cut in two at the cursor").click()
    expect(page.locator("#notices")).to_contain_text("Click in the words")
    page.get_by_label("The words to cut").click()
    press(page, "Control+Home", *["ArrowRight"] * 8, "x")
    page.get_by_text("Cut in two at the cursor").click()
    assert [step.text for step in saved(page, aligned)[:2]] == ["Sand it.", "Wipe <b>it</b>."]
