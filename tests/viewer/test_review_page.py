"""The player on the review's page. `test_shifts` has the answers."""

import pytest
from playwright.sync_api import expect

from stepline.viewer import open_viewer
from tests.support.playback import note_jumps, settle
from tests.support.shifts import colour_shift, shift
from tests.viewer.driving import VIDEO, point, press, until

pytestmark = pytest.mark.browser

# The second step is unsure, and lies at 7 to 9 s.
CYCLE = [(1, 4), (2, 2, 0.3), (3, 4), (4, 4)]


@pytest.fixture
def page(tmp_path, serve, visit):
    video = colour_shift(tmp_path / "a.webm", [CYCLE], codec="libvpx-vp9")
    shift(CYCLE, video=video, gap=3).save(tmp_path / "timeline.json")
    page = visit(serve(open_viewer(tmp_path / "timeline.json", review=True)).url)
    until(page, f"{VIDEO}.currentTime >= 7 && !{VIDEO}.paused")
    press(page, "Space")
    return page


def test_the_loop_takes_an_end_that_is_set_beyond_the_old_one(page):
    page.mouse.click(*point(page, 0.6, ".seek-track", duration=1))
    settle(page)
    seconds = page.evaluate(f"{VIDEO}.currentTime")
    assert 10 < seconds < 14
    press(page, "o")
    expect(page.locator("#reason")).to_contain_text(f"0:07.0 to 0:{int(seconds)}.")
    # Setting the end seeks too.
    settle(page)
    note_jumps(page)
    press(page, "Space")
    until(page, "Math.abs(jumps[0] - 7) < 0.01")


def test_shortcuts_work_after_a_click_on_the_seek_bar_or_a_speed(page):
    page.get_by_label("Position in the video").click(position={"x": 1, "y": 10})
    start = float(page.get_by_label("Position in the video").get_attribute("min"))
    press(page, "ArrowRight")
    until(page, f"Math.abs({VIDEO}.currentTime - {start + 1}) < 0.01")
    page.get_by_label("Speed").click()
    press(page, "ArrowDown", "ArrowDown", "Enter", "s")
    expect(page.locator("#finished")).to_be_visible()
    assert page.evaluate(f"{VIDEO}.playbackRate") == 4
