"""What is typed in the editor goes where the typing began, and is not lost."""

import pytest
from playwright.sync_api import expect

from stepline import Timeline
from stepline.viewer import open_viewer
from tests.support.making import intervals
from tests.viewer.driving import (
    choose,
    drag,
    in_lane,
    no_server,
    press,
    refused,
    saved,
    slow_server,
    type_over,
)

pytestmark = pytest.mark.browser

NAME = "The step's text"


def test_a_typed_time_stays_with_its_step_when_another_bar_is_pressed(editor, aligned):
    page = editor(aligned)
    type_over(page, "End of span 1", "2")
    page.mouse.click(*in_lane(page, 3, 7.6))
    assert intervals(saved(page, aligned))[:3] == [[(0, 2)], [(2.3, 6.4)], [(6.4, 7.6)]]
    expect(page.get_by_label("End of span 1")).to_have_value("0:07.60")


def test_a_save_that_ends_in_the_middle_of_a_click_or_a_drag_does_not_swallow_it(editor, aligned):
    page = editor(aligned)

    def press_until_saved():
        with page.expect_response("**/api/timeline"):
            page.mouse.down()
        saved(page, aligned)

    type_over(page, NAME, "Mine")
    page.hover("#all-steps .item >> nth=1")
    press_until_saved()
    page.mouse.up()
    expect(page.locator("#step-title")).to_contain_text("Step 2")

    type_over(page, "Start of span 1", "3")
    page.mouse.move(*in_lane(page, 2, 6.4))
    press_until_saved()
    page.mouse.move(*in_lane(page, 2, 5), steps=4)
    page.mouse.up()
    timeline = saved(page, aligned)
    assert timeline.steps[0].text == "Mine"
    assert intervals(timeline)[1] == [(3, pytest.approx(5, abs=0.05))]


def test_edits_that_wait_for_the_server_build_on_each_other(editor, aligned):
    page = editor(aligned)
    choose(page, 2)
    with slow_server(page):
        # This start lies past the end, so the whole span moves before its end is set.
        type_over(page, "Start of span 1", "7")
        press(page, "Tab")
        page.keyboard.type("9")
        drag(page, in_lane(page, 2, 2.3), in_lane(page, 2, 4))
        for name in ["One", "Two"]:
            type_over(page, NAME, name)
            press(page, "Enter")
        expect(page.locator("#saved")).to_have_text("Saving…")
    timeline = saved(page, aligned)
    assert intervals(timeline)[1] == [(pytest.approx(4, abs=0.05), 9)]
    assert timeline.steps[1].text == "Two"


def test_escape_gives_up_what_was_typed(editor, aligned):
    page, before = editor(aligned), Timeline.load(aligned)
    for label, shown in [("End of span 1", "0:02.30"), (NAME, before.steps[0].text)]:
        type_over(page, label, "1")
        press(page, "Escape")
        expect(page.get_by_label(label)).to_have_value(shown)
    assert saved(page, aligned, "ArrowDown", "c").steps[0] == before.steps[0]


def test_saved_is_not_shown_over_a_time_that_is_unsaved_or_wrong(editor, aligned):
    page = editor(aligned)
    before = saved(page, aligned, "c")
    choose(page, 1)
    type_over(page, "Start of span 1", "soon")
    expect(page.locator("#saved")).to_have_text("Not saved yet")
    refused(page, "Enter", because="Type a time as")
    type_over(page, "Start of span 1", "1:00")
    refused(page, "Enter", because="The video ends at 0:11")
    assert Timeline.load(aligned) == before
    page.get_by_role("button", name="Discard").click()
    expect(page.get_by_label("Start of span 1")).to_have_value("0:00.00")


def test_typing_outlasts_a_failed_save_and_a_reload(editor, aligned):
    page = editor(aligned)
    choose(page, 2)
    with no_server(page):
        type_over(page, NAME, "A <b>long</b> name")
        refused(page, "Enter", because="does not answer")
    choose(page, 3)
    type_over(page, "End of span 1", "7")
    page.reload()
    expect(page.locator("#unsaved q")).to_have_text(["A <b>long</b> name", "7"])
    expect(page.get_by_label("End of span 1")).to_have_value("7")
    page.get_by_role("button", name="Save", exact=True).first.click()
    expect(page.locator("#unsaved q")).to_have_text(["7"])
    page.get_by_label("End of span 1").click()
    timeline = saved(page, aligned, "Enter")
    assert (timeline.steps[1].text, intervals(timeline)[2]) == ("A <b>long</b> name", [(6.4, 7)])
    expect(page.locator("#unsaved")).to_be_hidden()


def test_after_a_restart_the_new_address_works_and_the_typed_name_is_there(serve, visit, aligned):
    first = serve(open_viewer(aligned))
    page = visit(first.url)
    choose(page, 2)
    page.wait_for_load_state("networkidle")
    serve.stop(first)
    type_over(page, NAME, "Mine")
    refused(page, "Enter", because="does not answer")
    page.goto(serve(open_viewer(aligned, first.port)).url)
    expect(page.get_by_label(NAME)).to_have_value("Mine")
    page.get_by_label(NAME).click()
    assert saved(page, aligned, "Enter").steps[1].text == "Mine"


def test_merging_keeps_the_typed_time_and_the_chosen_still(editor, aligned):
    page = editor(aligned)
    choose(page, 2)
    type_over(page, "End of span 1", "5")
    choose(page, 3)
    still = saved(page, aligned, "f").steps[2].still
    choose(page, 2)
    press(page, "m")
    page.get_by_text("Merge with the next step").click()
    expect(page.locator("#all-steps .item")).to_have_count(4)
    merged = saved(page, aligned)
    assert intervals(merged)[1] == [(2.3, 5), (6.4, 7.6)]
    assert merged.steps[1].still == still == pytest.approx(6.4, abs=0.1)


@pytest.mark.parametrize("width_px", [950, 1200, 1400])
def test_a_time_field_shows_every_digit_in_a_narrow_window(editor, aligned, width_px):
    page = editor(aligned)
    page.set_viewport_size({"width": width_px, "height": 800})
    field = page.get_by_label("End of span 1")
    expect(field).to_have_value("0:02.30")
    for shown in (field, page.locator("#spans")):
        assert shown.evaluate("shown => shown.scrollWidth - shown.clientWidth") == 0
