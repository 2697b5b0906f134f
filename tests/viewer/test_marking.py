"""Marking the steps one after the other while the video plays."""

import numpy as np
import pytest
from playwright.sync_api import expect

import stepline
from benchmarks.correcting import errors_seconds
from stepline import Aligner, InputError, Timeline
from stepline.timeline.edits import is_unchecked
from stepline.viewer.document import Document
from tests.support.making import SHOTS, ColourEncoder, colour_video, intervals
from tests.support.planted import true_timeline
from tests.support.shifts import COLOURS, colour_shift, in_order
from tests.viewer.driving import (
    VIDEO,
    choose,
    near,
    press,
    refused,
    saved,
    seek,
    slow_server,
    until,
)
from tests.viewer.test_merging import edit

browser_test = pytest.mark.browser


def mark(step, seconds, do="mark", name="a pass"):
    return {"do": do, "step": step, "seconds": seconds, "marking": name}


def unchecked(timeline):
    return [step.number for step in timeline if is_unchecked(step)]


def begin(page):
    """The first mark starts the video, which is paused again so that later times are exact."""
    press(page, "t")
    until(page, f"{VIDEO}.played.length")
    page.evaluate(f"{VIDEO}.pause()")


def mark_at(page, seconds, key="t"):
    seek(page, seconds)
    press(page, key)


@pytest.fixture
def long_take(tmp_path):
    """So long that it does not end during a test, even at four times its speed."""
    times = np.arange(110) * 10.0
    video = colour_video(tmp_path / "a.webm", SHOTS, times=times, codec="libvpx-vp9")
    true_timeline([[], [], []], 1090, video, texts="ABC").save(path := tmp_path / "timeline.json")
    return path


@browser_test
def test_one_key_a_step_sets_every_time(editor, guessed):
    page = editor(guessed)
    saved(page, guessed, "h")
    assert page.evaluate(f"{VIDEO}.paused")
    begin(page)
    expect(page.locator("#next-title")).to_have_text("Next: step 3 of 5")
    expect(page.locator("#next-picture")).to_have_attribute("alt", "Step 3 in the manual")
    # Faster than the server answers.
    with slow_server(page):
        mark_at(page, 4)
        press(page, "h")
        expect(page.locator("#mark-label")).to_have_text("Step 5 starts here")
        mark_at(page, 9)
    timeline = saved(page, guessed)
    assert intervals(timeline) == [[], [near(0, 4)], [near(4, 9)], [], [near(9, 11)]]
    assert unchecked(timeline) == [5]
    expect(page.locator("#next-title")).to_have_text("Every step is marked")
    press(page, "Space")
    expect(page.locator("#next")).to_be_hidden()
    assert page.evaluate(f"{VIDEO}.ended")
    assert unchecked(saved(page, guessed)) == []


@browser_test
def test_at_four_times_the_speed_a_mark_lies_where_its_key_went_down(editor, long_take):
    page = editor(long_take)
    press(page, "4", "t")
    until(page, f"{VIDEO}.playbackRate === 4 && {VIDEO}.currentTime > 3")
    # The page hears of the key half a second late, in which the video has played two.
    heard_at = page.evaluate(
        f"""() => {{
          const event = new KeyboardEvent("keydown", {{ key: "t", bubbles: true }});
          Object.defineProperty(event, "timeStamp", {{ value: 0 }});
          Object.defineProperties({VIDEO}, {{ readyState: {{ value: 4 }} }});
          performance.now = () => 500;
          const seconds = {VIDEO}.currentTime;
          document.body.dispatchEvent(event);
          delete performance.now;
          return seconds;
        }}"""
    )
    first, second, _ = saved(page, long_take)
    assert first.end == second.start == pytest.approx(heard_at - 2, abs=0.02)
    assert not page.evaluate(f"{VIDEO}.paused")


@browser_test
def test_undo_takes_a_mark_back_and_plays_its_moment_again(editor, long_take):
    page = editor(long_take)
    begin(page)
    press(page, *["Shift+ArrowRight"] * 50)
    marked = saved(page, long_take, "t")[1].start
    page.evaluate(f"{VIDEO}.addEventListener('seeking', e => (window.at = e.target.currentTime))")
    assert intervals(saved(page, long_take, "Space", "z"))[1] == []
    expect(page.locator("#mark-label")).to_have_text("Step 2 starts here")
    until(page, f"Math.abs(window.at - {marked - 2}) < 0.1")


@browser_test
def test_a_gap_another_order_and_a_step_done_twice(editor, guessed):
    page = editor(guessed)
    begin(page)
    mark_at(page, 2, "o")
    choose(page, 3)
    mark_at(page, 3)
    press(page, "ArrowUp", "ArrowUp")
    mark_at(page, 5)
    choose(page, 1)
    mark_at(page, 7)
    mark_at(page, 8, "o")
    assert intervals(saved(page, guessed))[:3] == [
        [near(0, 2), near(7, 8)],
        [near(5, 7)],
        [near(3, 5)],
    ]
    expect(page.locator("#mark-label")).to_have_text("Step 4 starts here")
    press(page, "Escape")
    expect(page.locator("#step")).to_be_visible()


@browser_test
def test_marks_behind_one_that_failed_are_not_given_to_other_steps(editor, guessed):
    page = editor(guessed)
    begin(page)
    before = saved(page, guessed)
    held = []
    page.route("**/api/timeline", lambda route: held.append(route), times=1)
    mark_at(page, 3)
    mark_at(page, 6)
    while not held:
        expect(page.locator("#mark-label")).to_have_text("Step 4 starts here")
    held[0].abort("connectionrefused")
    refused(page, because="does not answer")
    assert Timeline.load(guessed) == before
    expect(page.locator("#mark-label")).to_have_text("Step 2 starts here")
    until(page, f"Math.abs({VIDEO}.currentTime - 3) < 0.05")


@browser_test
def test_marking_goes_on_into_the_next_cycle(editor, tmp_path):
    cycles = [in_order(4, 4, 4, 4, 4)] * 2
    colour_shift(video := tmp_path / "a.webm", cycles, codec="libvpx-vp9")
    Aligner(COLOURS, encoders=[ColourEncoder()]).align(video, output=tmp_path / "out")
    page = editor(path := tmp_path / "out/timeline.json")
    choose(page, 5)
    with slow_server(page):
        press(page, "t")
        expect(page.locator("#mark-label")).to_have_text("Cycle 2 starts here")
    page.evaluate(f"{VIDEO}.pause()")
    page.locator(".lane >> nth=4").locator(".bar").click()
    timeline = saved(page, path, *["ArrowRight"] * 8, "t")
    assert (timeline[0].edited_cycles, timeline[4].edited_cycles) == ([2], [1])
    assert intervals(timeline)[0][1] == near(27, 30)
    expect(page.locator("#cycle-title")).to_have_text("Cycle 2 of 2")
    expect(page.locator("#mark-label")).to_have_text("Step 2 starts here")


@browser_test
def test_in_a_draft_a_mark_after_the_last_step_adds_one(editor, tmp_path):
    video = colour_video(tmp_path / "a.webm", SHOTS, codec="libvpx-vp9")
    stepline.draft(video, chapters="0:00 Red\n0:02 Lime\n0:06.4 Blue", output=tmp_path)
    page = editor(path := tmp_path / "timeline.json")
    choose(page, 3)
    begin(page)
    expect(page.locator("#mark-label")).to_have_text("A new step starts here")
    mark_at(page, 7.6)
    assert intervals(saved(page, path))[2:] == [[near(6.4, 7.6)], [near(7.6, 11)]]
    assert len(stepline.read_manual(tmp_path / "manual.json")) == 4


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        # As aligned, steps 1 to 3 end at 2.3, 6.4 and 7.6, and step 4 is absent.
        pytest.param([mark(2, 3)], [[(0, 3)], [(3, 6.4)], [(6.4, 7.6)]], id="a later start"),
        pytest.param([mark(2, 1)], [[(0, 1)], [(1, 6.4)], [(6.4, 7.6)]], id="an earlier start"),
        pytest.param(
            [mark(2, 2.3), mark(3, 4, "skip")],
            [[(0, 2.3)], [(2.3, 7.6)], []],
            id="the running step takes a skipped one's time",
        ),
        pytest.param(
            [mark(1, 0), mark(1, 1, "finish"), mark(2, 3)],
            [[(0, 1)], [(3, 6.4)], [(6.4, 7.6)]],
            id="a gap",
        ),
        pytest.param(
            [mark(1, 0), mark(1, 1, name="another pass")],
            [[(1, 2.3)], [(2.3, 6.4)], [(6.4, 7.6)]],
            id="another pass replaces the span",
        ),
    ],
)
def test_what_a_mark_does_to_the_steps_around_it(aligned, edits, expected):
    assert intervals(edit(Document(aligned), *edits))[:3] == expected


def test_the_first_mark_leaves_a_guess_before_it_to_check(guessed):
    before = Timeline.load(guessed)[0]
    assert edit(Document(guessed), mark(2, before.end - 0.5))[0] == before


@pytest.mark.parametrize(
    ("edits", "because"),
    [
        ([mark(2, 11)], "no step can start at the video's end"),
        ([mark(2, 5), mark(3, 4)], "step 2: it starts at 0:05"),
        ([mark(9, 1)], "9"),
    ],
)
def test_a_mark_that_cannot_hold_is_refused(aligned, edits, because):
    with pytest.raises(InputError, match=because):
        edit(Document(aligned), *edits)


def test_the_benchmark_counts_a_wrong_number_of_spans_as_an_infinite_error():
    timeline = true_timeline([[(1, 4)], [], [(5, 6)], []], 11)
    truth = [[(0, 6.5)], [], [], [(7, 8)]]
    assert errors_seconds(timeline, truth) == [2.5, 0, float("inf"), float("inf")]
