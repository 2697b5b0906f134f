"""Working down the list of steps to check, and going from step to step."""

import pytest
from playwright.sync_api import expect

from stepline import Aligner, Timeline
from tests.support.making import ColourEncoder, intervals
from tests.support.shifts import COLOURS, colour_shift, in_order
from tests.viewer.driving import (
    VIDEO,
    choose,
    no_server,
    press,
    refused,
    saved,
    seek,
    slow_server,
)

pytestmark = pytest.mark.browser


def to_check(page):
    return page.locator("#check-steps .item b")


def is_on(page, number):
    expect(page.locator("#step-title")).to_have_text(f"Step {number} of 5")


def test_each_answer_goes_on_to_the_next_step_to_check(editor, guessed):
    page = editor(guessed)
    order = [int(number) for number in to_check(page).all_text_contents()]
    assert sorted(order) == [1, 2, 3, 4, 5] != order
    to_check(page).first.click()
    page.get_by_role("button", name="Looks right").click()
    is_on(page, order[1])
    # Faster than the server answers.
    with slow_server(page):
        press(page, "a", "c", "a")
        is_on(page, order[4])
    timeline = saved(page, guessed)
    assert [bool(timeline[number - 1].spans) for number in order[:4]] == [True, False, True, False]
    expect(to_check(page)).to_have_text([str(order[4])])
    press(page, "c")
    expect(page.locator("#notices")).to_have_text("Nothing is left to check.")


def test_a_pinned_step_keeps_its_place_until_its_edges_are_confirmed(editor, guessed):
    page = editor(guessed)
    order = to_check(page).all_text_contents()
    choose(page, 2)
    seek(page, 7.5)
    assert saved(page, guessed, "p")[1].pinned_at == pytest.approx(7.5, abs=0.05)
    expect(page.locator("#step-status")).to_have_text("pinned, check its edges")
    still_unsure = to_check(page).all_text_contents()
    assert "2" in still_unsure and len(still_unsure) > 2
    assert still_unsure == [number for number in order if number in still_unsure]
    saved(page, guessed, "c")
    expect(to_check(page)).to_have_text([number for number in still_unsure if number != "2"])


def test_an_answer_that_is_not_saved_comes_back_to_its_step(editor, guessed):
    page = editor(guessed)
    choose(page, 3)
    with no_server(page):
        refused(page, "c", because="does not answer")
    is_on(page, 3)


def test_the_last_answer_in_a_cycle_goes_on_to_another_cycle(editor, tmp_path):
    colour_shift(video := tmp_path / "a.webm", [in_order(4, 4, 4, 4, 4)] * 3, codec="libvpx-vp9")
    timeline = Aligner(COLOURS, encoders=[ColourEncoder()]).align(video)
    timeline.steps[3] = timeline[3].model_copy(update={"unsure_cycles": [1, 3]})
    timeline.save(path := tmp_path / "timeline.json")
    page = editor(path)
    saved(page, path, "j", "c")
    expect(page.locator("#cycle-title")).to_have_text("Cycle 3 of 3")
    is_on(page, 4)


def test_next_gets_past_an_absent_step_while_the_video_plays(editor, aligned):
    assert intervals(Timeline.load(aligned))[3] == []
    page = editor(aligned)
    choose(page, 3)
    press(page, "l", "Space")
    page.get_by_label("Next step").click()
    is_on(page, 5)
    page.get_by_label("Previous step").click()
    is_on(page, 3)
    page.evaluate(f"{VIDEO}.pause()")
    page.get_by_label("Next step").click()
    is_on(page, 4)
