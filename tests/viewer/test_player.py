"""The player that the editor, the review and the library share."""

import pytest
from playwright.sync_api import expect

from tests.support.making import intervals
from tests.viewer.driving import VIDEO, choose, press, saved, type_over, until

pytestmark = pytest.mark.browser


def next_jump(page, *keys):
    """Presses the keys. Returns where the video was before its next jump, and where it lands."""
    page.evaluate(
        """video => {
          window.jump = null;
          let from = video.currentTime;
          const watch = () => {
            if (!video.seeking && !window.jump) from = Math.max(from, video.currentTime);
            if (!window.jump) requestAnimationFrame(watch);
          };
          watch();
          const note = () => (window.jump = [from, video.currentTime]);
          video.addEventListener("seeking", note, { once: true });
        }""",
        page.evaluate_handle(VIDEO),
    )
    press(page, *keys)
    until(page, "window.jump")
    return page.evaluate("window.jump")


def settle_on(page, number):
    choose(page, number)
    until(page, f"!{VIDEO}.seeking")


def test_keyboard_seeks_store_the_time_that_the_clock_shows(editor, aligned):
    settle_on(page := editor(aligned), 2)
    press(page, "ArrowRight", "ArrowRight", "ArrowLeft", ".", ".", ",")
    expect(page.locator("#clock")).to_have_text("0:03.4")
    assert intervals(saved(page, aligned, "i"))[1] == [(3.4, 6.4)]


def test_scrubbing_moves_the_clock_at_once_and_the_video_one_seek_at_a_time(editor, aligned):
    page = editor(aligned)
    # The player is to be alone on the page.
    page.route("**/editor.js", lambda route: route.fulfill(content_type="text/javascript"))
    page.reload()
    bare = '<!doctype html><div id="player"></div>'
    page.route(page.url, lambda route: route.fulfill(body=bare, content_type="text/html"))
    page.reload()
    times, seeks = page.evaluate(
        """async () => {
          const { Player } = await import("./static/player.js");
          const player = new Player(() => null);
          const { video } = player;
          const event = (name) => new Promise((resume) => video.addEventListener(name, resume));
          player.open("videos/own", true);
          await event("seeked");
          const [times, seeks] = [[], []];
          player.addEventListener("time", () => times.push(player.seconds));
          video.addEventListener("seeking", () => seeks.push(video.currentTime));
          for (const seconds of [1, 2, 3, 7]) player.scrub(seconds);
          do await event("seeked");
          while (video.seeking);
          return [times, seeks];
        }"""
    )
    assert times == [1, 2, 3, 7]
    assert seeks == pytest.approx([1, 7], abs=0.01)


@pytest.mark.parametrize(("number", "start"), [(3, 6.4), (5, 7.6)], ids=["middle", "last"])
def test_loop_after_a_pause_loops_the_step_that_is_shown(editor, aligned, number, start):
    settle_on(page := editor(aligned), number)
    page.get_by_label("Speed").select_option("4")
    press(page, "w", "Space")
    until(page, f"{VIDEO}.paused && {VIDEO}.currentTime > {start + 1}")
    press(page, "l", "Space")
    until(page, f"{VIDEO}.currentTime >= {start} && {VIDEO}.currentTime < {start + 1}")
    expect(page.locator("#step-title")).to_contain_text(f"Step {number}")


def test_a_loop_goes_back_to_an_edited_start(editor, aligned):
    settle_on(page := editor(aligned), 3)
    press(page, "l")
    type_over(page, "Start of span 1", "7")
    saved(page, aligned, "Enter")
    assert next_jump(page, "Space")[1] == pytest.approx(7, abs=0.01)


def test_a_loop_runs_to_an_edited_end(editor, aligned):
    settle_on(page := editor(aligned), 3)
    press(page, "l")
    type_over(page, "End of span 1", "9")
    saved(page, aligned, "Enter")
    before, after = next_jump(page, "Space")
    assert before > 7.8 and after == pytest.approx(6.4, abs=0.01)


def test_every_shortcut_works_after_a_speed_is_clicked(editor, aligned):
    page = editor(aligned)
    page.get_by_label("Speed").click()
    press(page, "ArrowUp", "Enter")
    until(page, f"{VIDEO}.playbackRate === 0.5")
    press(page, "ArrowDown")
    expect(page.locator("#step-title")).to_contain_text("Step 2")
    press(page, "Space")
    until(page, f"!{VIDEO}.paused && {VIDEO}.playbackRate === 0.5")


def test_a_speed_that_is_reached_by_tab_keeps_only_its_own_keys(editor, aligned):
    page = editor(aligned)
    page.get_by_label("Speed").focus()
    press(page, "ArrowDown", "l")
    expect(page.get_by_label("Speed")).to_have_value("2")
    expect(page.get_by_label("Loop step")).to_be_checked()
    expect(page.locator("#step-title")).to_contain_text("Step 1")
