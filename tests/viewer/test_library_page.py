"""The player and the list of videos on a library's page."""

import pytest
from playwright.sync_api import expect

from stepline.viewer.library_routes import LibraryRoutes
from stepline.viewer.serving import Server
from tests.support import libraries
from tests.support.making import HOSTILE, SHOTS, colour_video
from tests.support.planted import true_timeline
from tests.support.playback import next_stop, note_jumps, settle
from tests.viewer.driving import VIDEO, drag, point, press, slow_server, until

pytestmark = pytest.mark.browser

# With its accent stored apart, as on macOS.
NAME = "2026-03-14 cafe\u0301 table, second take GX010047.webm"
SPANS = [(1, 1.4), (3, 3.6), (3.3, 3.8), (6, 6.4)]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a folder with a name that is far too long for a cover")
    video = colour_video(folder / NAME, SHOTS, codec="libvpx-vp9")
    texts = libraries.manual(colour for colour, _ in SHOTS)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STEPLINE_CACHE", str(folder / "cache"))
        library = libraries.library(folder / "library")
        library.add(video, timeline=true_timeline([[span] for span in SPANS], 11, video, texts))
    return library


@pytest.fixture
def covers(library, serve, visit):
    return visit(serve(Server("library.html", LibraryRoutes(library).routes())).url)


@pytest.fixture
def page(covers):
    covers.click(".cover")
    settle(covers)
    return covers


def expect_lit(page, *numbers):
    expect(page.locator("#plan-steps [aria-current] b")).to_have_text(list(map(str, numbers)))


def play(page):
    return next_stop(page, page.locator("#video").click)


def seek(page, seconds):
    page.mouse.click(*point(page, seconds, ".seek-track"))
    settle(page)


def test_it_plays_each_step_stops_after_the_last_and_then_starts_again(page):
    for jumps in ([3, 3.3, 6], [1, 3, 3.3, 6]):
        jumped, stopped = play(page)
        assert jumped == jumps and 6.4 <= stopped < 10
        expect_lit(page, 4)


def test_after_a_pause_it_goes_on_to_the_next_step_or_loops_the_one_that_is_lit(page):
    page.get_by_label("Pause after each").check()
    for jumps, number in [([], 1), ([3], 2), ([3.3], 3)]:
        assert play(page)[0] == jumps
        expect_lit(page, number)
    page.get_by_label("Loop step").check()
    note_jumps(page)
    press(page, "Space")
    until(page, "jumps.length >= 2")
    assert page.evaluate("jumps.slice(0, 2)") == pytest.approx([3.3, 3.3], abs=0.01)


def test_the_seek_bar_moves_the_video_and_the_lit_card(page):
    expect(page.locator(".seek-track span")).to_have_count(4)
    drag(page, point(page, 1, ".seek-track"), point(page, 6.2, ".seek-track"))
    until(page, f"Math.abs({VIDEO}.currentTime - 6.2) < 0.1")
    expect_lit(page, 4)
    seek(page, 9)
    expect_lit(page)
    seek(page, 5.7)
    assert 6.4 <= next_stop(page, lambda: press(page, "Space"))[1] < 10
    expect_lit(page, 4)


@pytest.mark.parametrize(("key", "start"), [("ArrowLeft", 3.3), ("ArrowRight", 6)])
def test_between_steps_the_arrows_go_to_the_nearest_one(page, key, start):
    page.get_by_label("Pause after each").check()
    seek(page, 5)
    assert next_stop(page, lambda: press(page, key))[0] == [start]


def test_a_step_that_is_chosen_while_the_video_loads_starts_at_its_time(covers):
    covers.get_by_label("Pause after each").evaluate("box => box.checked = true")
    # An animation frame can come between the file being ready and the event that says so.
    covers.locator("#video").evaluate(
        "video => { video.ondurationchange = () => video.dispatchEvent(new Event('timeupdate')) }"
    )

    def choose():
        with slow_server(covers, "**/videos/*"):
            covers.click(".cover")
            covers.click("#plan-steps .item >> nth=3")

    assert next_stop(covers, choose)[0] == [6]


def test_a_cover_shows_the_whole_name_of_its_file(covers):
    name = covers.locator(".cover .file")
    expect(name).to_have_text(NAME)
    assert name.evaluate(
        """name => {
          const range = new Range();
          range.selectNodeContents(name);
          const text = range.getBoundingClientRect();
          const cover = name.closest(".cover").getBoundingClientRect();
          return text.right <= cover.right && text.bottom <= cover.bottom;
        }"""
    )


def test_a_search_by_name_says_when_nothing_matches(covers):
    expect(covers.locator(".cover")).to_have_count(1)
    covers.get_by_label("Find a video by name").fill(HOSTILE)
    expect(covers.locator("#more")).to_have_text(f"No video has “{HOSTILE}” in its name.")
    expect(covers.locator(".cover")).to_have_count(0)
    covers.get_by_label("Find a video by name").fill(" CAFÉ ")
    expect(covers.locator(".cover")).to_have_count(1)
    expect(covers.locator("#more")).to_be_empty()
