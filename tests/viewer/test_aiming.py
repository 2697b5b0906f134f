"""An edit changes the step and the span that the person means, once."""

import pytest
from playwright.sync_api import expect

from stepline import Timeline
from tests.support.making import intervals
from tests.viewer.driving import (
    VIDEO,
    choose,
    in_lane,
    near,
    press,
    saved,
    seek,
    slow_server,
    type_over,
    until,
)

pytestmark = pytest.mark.browser


def test_a_new_span_is_the_one_that_is_ended_or_deleted(editor, aligned):
    page = editor(aligned)
    seek(page, 5)
    saved(page, aligned, "n")
    page.mouse.click(*in_lane(page, 1, 9))
    assert intervals(saved(page, aligned, "o"))[0] == [(0, 2.3), near(5, 9)]
    assert intervals(saved(page, aligned, "Delete"))[0] == [(0, 2.3)]

    # Before the old span, which it must not run into, and faster than the server answers.
    choose(page, 3)
    seek(page, 6)
    with slow_server(page):
        press(page, "n", "Delete", "Delete")
    assert intervals(saved(page, aligned))[2] == [(6.4, 7.6)]


def test_after_a_split_the_later_part_is_ended_or_deleted(editor, aligned):
    page = editor(aligned)
    with slow_server(page):
        press(page, "ArrowDown", "ArrowRight", "s", "ArrowRight", "o")
    assert intervals(saved(page, aligned))[1] == [(2.3, 3.3), (3.3, 4.3)]
    seek(page, 3)
    assert intervals(saved(page, aligned, "o"))[1] == [near(2.3, 3), (3.3, 4.3)]
    seek(page, 4)
    assert intervals(saved(page, aligned, "s", "Delete"))[1] == [near(2.3, 3), near(3.3, 4)]


def test_a_double_click_or_a_held_key_edits_once(editor, aligned):
    page = editor(aligned)

    def double_click_slower_than_the_server(name):
        page.get_by_role("button", name=name).click()
        saved(page, aligned)
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)

    double_click_slower_than_the_server("Looks right")
    assert [step.number for step in saved(page, aligned) if step.edited] == [1]

    choose(page, 2)
    saved(page, aligned, "ArrowRight", "s", "ArrowRight", "s", "ArrowRight", "s")
    for _ in range(2):
        page.keyboard.down("Delete")
        assert len(saved(page, aligned).steps[1].spans) == 3
    page.keyboard.up("Delete")

    press(page, "m")
    double_click_slower_than_the_server("Drop this step")
    assert [step.text[0] for step in saved(page, aligned).steps] == list("1345")
    with slow_server(page):
        for _ in range(2):
            page.get_by_role("button", name="Drop this step").click()
    assert [step.text[0] for step in saved(page, aligned).steps] == list("145")


def test_a_pin_inside_a_typed_span_keeps_its_edges(editor, aligned):
    page = editor(aligned)
    choose(page, 2)
    type_over(page, "Start of span 1", "3")
    press(page, "Tab")
    page.keyboard.type("5")
    saved(page, aligned, "Enter")
    seek(page, 4)
    page.get_by_role("button", name="This step is here").click()
    step = saved(page, aligned).steps[1]
    assert ([(span.start, span.end) for span in step.spans], step.pinned_at) == ([(3, 5)], None)


def test_the_playhead_edits_the_chosen_step_while_the_page_follows_playback(editor, aligned):
    page = editor(aligned)

    def play_into_the_last_step():
        seek(page, 8)
        press(page, "Space")
        expect(page.locator("#step-title")).to_contain_text("Step 5")
        page.evaluate(f"{VIDEO}.pause()")

    choose(page, 3)
    play_into_the_last_step()
    _, _, [(start, end)], _, last = intervals(saved(page, aligned, "o"))
    assert (start, end >= 7.9, last) == (6.4, True, [(7.6, 11)])
    choose(page, 4)
    play_into_the_last_step()
    expect(page.get_by_role("button", name="Step 4 is here")).to_be_visible()
    steps = saved(page, aligned, "p").steps
    assert (steps[3].pinned_at >= 7.9, steps[4].edited) == (True, [])
    expect(page.locator("#step-title")).to_contain_text("Step 4")


def test_a_video_that_loads_late_leaves_the_playhead_where_it_is(editor, aligned):
    page = editor(aligned)
    with slow_server(page, "**/videos/own*"):
        page.reload()
        choose(page, 2)
        press(page, "ArrowRight")
    until(page, "document.querySelector('#peek video').src")
    assert intervals(saved(page, aligned, "o"))[1] == [(2.3, 3.3)]


def test_the_mismatch_banner_goes_when_a_step_is_set_by_hand(editor, aligned):
    Timeline.load(aligned).model_copy(update={"mismatch": True}).save(aligned)
    page = editor(aligned)
    expect(page.locator("#mismatch")).to_be_visible()
    assert not saved(page, aligned, "c").mismatch
    expect(page.locator("#mismatch")).to_be_hidden()
    assert saved(page, aligned, "z").mismatch
    expect(page.locator("#mismatch")).to_be_visible()
