"""Dragging in the lanes, and the filmstrip and the transcript along them."""

import html

import pytest
from playwright.sync_api import expect

from stepline import Span, Status, Timeline
from stepline.timeline.edits import is_unchecked
from tests.support.making import intervals
from tests.support.shifts import with_fields
from tests.viewer.driving import VIDEO, choose, drag, in_lane, near, point, press, saved, until

pytestmark = pytest.mark.browser

FILMSTRIP_COLOURS = """[...document.querySelectorAll('.filmstrip canvas')].map((frame) => {
  const pen = new OffscreenCanvas(1, 1).getContext('2d');
  pen.drawImage(frame, 0, 0);
  return [...pen.getImageData(0, 0, 1, 1).data.slice(0, 3)].map((at) => +(at > 128)).join('');
})"""


def hold_and_move(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)


def shows(page, seconds):
    until(page, f"Math.abs({VIDEO}.currentTime - {seconds}) < 0.05")


def test_a_shared_edge_moves_both_steps_in_one_edit(editor, aligned):
    page, before = editor(aligned), Timeline.load(aligned)
    drag(page, in_lane(page, 2, 2.3), in_lane(page, 2, 4))
    first, second, *_ = saved(page, aligned)
    assert (first.start, first.end, second.end) == near(0, 4, 6.4)
    assert first.end == second.start
    assert saved(page, aligned, "z") == before


def test_with_alt_an_edge_moves_alone(editor, aligned):
    page = editor(aligned)
    page.keyboard.down("Alt")
    drag(page, in_lane(page, 2, 2.3), in_lane(page, 2, 4))
    page.keyboard.up("Alt")
    timeline = saved(page, aligned)
    assert (intervals(timeline)[:2], timeline[0].edited) == ([[(0, 2.3)], [near(4, 6.4)]], [])


def test_a_shared_edge_stops_short_of_swallowing_the_neighbour(editor, aligned):
    page = editor(aligned)
    drag(page, in_lane(page, 2, 6.4), in_lane(page, 2, 10))
    _, [(_, end)], [third], *_ = intervals(saved(page, aligned))
    assert (end, *third) == pytest.approx((7.55, 7.55, 7.6))


def test_a_guess_that_followed_a_shared_edge_is_still_to_check(editor, aligned):
    guess = {"status": Status.UNCERTAIN, "spans": [Span(start=2.3, end=6.4, confidence=0.3)]}
    with_fields(Timeline.load(aligned), 2, **guess).save(aligned)
    page = editor(aligned)
    drag(page, in_lane(page, 1, 2.3), in_lane(page, 1, 1))
    first, second, *_ = saved(page, aligned)
    assert (first.end, second.start) == near(1, 1)
    assert (is_unchecked(first), is_unchecked(second)) == (False, True)


def test_a_loop_goes_on_with_the_step_whose_end_was_dragged(editor, aligned):
    page = editor(aligned)
    choose(page, 2)
    press(page, "l", "Space")
    drag(page, in_lane(page, 2, 6.4), in_lane(page, 2, 4))
    saved(page, aligned)
    until(page, f"!{VIDEO}.paused && {VIDEO}.currentTime < 3.9")
    expect(page.locator("#step-title")).to_contain_text("Step 2")


def test_a_bar_moves_whole_and_stays_inside_the_video(editor, aligned):
    page = editor(aligned)
    drag(page, in_lane(page, 3, 7), in_lane(page, 3, 4.6))
    timeline = saved(page, aligned)
    assert intervals(timeline)[1:3] == [[(2.3, 6.4)], [near(4, 5.2)]]
    assert timeline[2].spans[0].duration == pytest.approx(1.2)
    drag(page, in_lane(page, 3, 4.6), in_lane(page, 3, 11))
    assert intervals(saved(page, aligned))[2] == [(9.8, 11)]


@pytest.mark.parametrize("track", [".ruler .lane-track", ".filmstrip .strip-track"])
def test_the_ruler_and_the_filmstrip_scrub(editor, aligned, track):
    page = editor(aligned)
    hold_and_move(page, point(page, 1, track), point(page, 5, track))
    shows(page, 5)
    page.mouse.move(*point(page, 8, track))
    shows(page, 8)
    page.mouse.up()
    assert page.evaluate(f"{VIDEO}.paused")


def test_the_video_and_the_preview_follow_an_edge_to_where_it_snaps(editor, aligned):
    page = editor(aligned)
    until(page, "document.querySelector('#peek video').readyState")
    x, y = in_lane(page, 2, 2.3)
    hold_and_move(page, (x, y), in_lane(page, 2, 5))
    shows(page, 5)
    page.mouse.move(x + 4, y)
    expect(page.locator("#peek span")).to_have_text("0:02.30")
    until(page, f"Math.abs({VIDEO}.currentTime - 2.3) < 0.005")
    page.mouse.up()
    assert intervals(saved(page, aligned))[1] == [(2.3, 6.4)]


def test_the_filmstrip_shows_the_frames_that_are_in_view(editor, aligned):
    def colours():
        until(page, "!document.querySelector('.filmstrip canvas:not(.taken)')")
        return list(dict.fromkeys(page.evaluate(FILMSTRIP_COLOURS)))

    page = editor(aligned)
    expect(page.locator(".filmstrip .taken").first).to_be_visible()
    assert colours() == ["100", "010", "001", "110"]
    press(page, "+")
    assert colours() == ["100", "010"]


def test_a_click_on_a_sentence_goes_there(editor, aligned):
    words = "Then <b>lime</b> & 橋."
    cues = "00:01.000 --> 00:02.000\nRed first.\n\n00:04.500 --> 00:08.000\n"
    subtitles = Timeline.load(aligned).video.path.with_suffix(".vtt")
    subtitles.write_text(f"WEBVTT\n\n{cues}{html.escape(words)}\n", encoding="utf-8")
    page = editor(aligned)
    expect(page.locator(".sentence")).to_have_text(["Red first.", words])
    page.locator(".sentence").last.click()
    shows(page, 4.5)
    expect(page.locator("#said")).to_have_text(words)
    expect(page.locator(".sentence.current")).to_have_text([words])


def test_a_silent_video_has_no_row_for_a_transcript(editor, aligned):
    page = editor(aligned)
    with page.expect_response("**/api/transcript"):
        page.reload()
    expect(page.locator(".lane")).to_have_count(5)
    expect(page.locator(".transcript")).to_be_hidden()
