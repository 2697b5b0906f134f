import pytest
from playwright.sync_api import expect

from stepline import Answer, Part, PlannedStep
from stepline.library.plan_page import write_plan
from tests.support.making import HOSTILE, SHOTS, colour_video
from tests.support.playback import drag_to, next_stop, resume, settle

TIME = "document.querySelector('video').currentTime"


def answer(video, *spans):
    steps = [PlannedStep(number=1, text=HOSTILE, start=start, end=end) for start, end in spans]
    return Answer(video=video, start=spans[0][0], end=spans[-1][1], confidence=0.5, steps=steps)


@pytest.mark.browser
def test_the_page_plays_step_by_step_and_keeps_text_as_text(browser, tmp_path):
    video = colour_video(tmp_path / 'my #1 "50%".webm', SHOTS, codec="libvpx-vp9")
    answers = [answer(video, (2, 2.5), (6, 6.5), (9, 9.5)), answer(tmp_path / "gone.webm", (1, 2))]
    write_plan(answers, HOSTILE, "done", tmp_path / "out")
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((tmp_path / "out/plan.html").as_uri())
    expect(page.locator(".question dd")).to_have_text([HOSTILE, "done"])
    expect(page.locator(".step p:visible")).to_have_text([HOSTILE] * 3)
    expect(page.get_by_text("Previous step")).to_be_disabled()

    page.get_by_text("Play this step").click()
    page.wait_for_function(f"{TIME} >= 2.5 && document.querySelector('video').paused")
    assert page.evaluate(TIME) < 6
    expect(page.locator(".step.current h2")).to_contain_text("1 of 3")
    page.get_by_label("Pause after each step").uncheck()
    page.get_by_text("Next step").click()
    page.wait_for_function(f"{TIME} >= 9.5 && document.querySelector('video').paused")
    expect(page.locator(".step.current h2")).to_contain_text("3 of 3")

    page.get_by_text("gone.webm").click()
    expect(page.locator(".no-video")).to_be_visible()
    expect(page.locator(".step:visible")).to_have_count(1)
    assert (errors, page.evaluate("window.attacked")) == ([], None)


@pytest.mark.browser
def test_joined_videos_play_as_one(browser, tmp_path):
    videos = [colour_video(tmp_path / f"{name}.webm", SHOTS, codec="libvpx-vp9") for name in "ab"]
    times = [
        {"video": videos[0], "start": 10.5, "end": 11},
        {"video": videos[1], "start": 3, "end": 3.5},
    ]
    joined = Answer(
        **times[0],
        confidence=0.5,
        steps=[PlannedStep(number=1, text=HOSTILE, **own) for own in times],
        parts=[Part(step_count=1, **own) for own in times],
    )
    page = browser.new_page()
    page.goto(write_plan([joined], None, "done", tmp_path / "out")[1].as_uri())
    expect(page.locator(".remark")).to_contain_text("of a.webm, go on in b.webm")
    page.get_by_label("Pause after each step").uncheck()
    page.get_by_text("Play this step").click()
    expect(page.locator(".step.current h2")).to_contain_text("of b.webm")
    page.wait_for_function(f"{TIME} >= 3.5 && {TIME} < 6 && document.querySelector('video').paused")
    assert page.evaluate("document.querySelector('video').src").endswith("b.webm")
    assert page.evaluate("window.attacked") is None


@pytest.fixture
def plan(browser, tmp_path):
    """Opens the page of an answer with these spans, in a video of 11 s."""
    video = colour_video(tmp_path / "a.webm", SHOTS, codec="libvpx-vp9")
    with browser.new_page() as page:

        def plan(*spans):
            page.goto(write_plan([answer(video, *spans)], None, "done", tmp_path)[1].as_uri())
            settle(page)
            return page

        yield plan


def expect_lit(page, *numbers):
    expect(page.locator(".step.current h2")).to_contain_text([f"{at} of" for at in numbers])
    expect(page.locator(".step.current")).to_have_count(len(numbers))


@pytest.mark.browser
@pytest.mark.parametrize("last", [(7, 7.3), (10.7, 11)], ids=["inside", "at the file's end"])
def test_the_videos_own_button_goes_on_to_the_next_step_and_then_starts_again(plan, last):
    page = plan((2, 2.3), last)
    for jumps, end, number in [([], 2.3, 1), ([last[0]], last[1], 2), ([2], 2.3, 1)]:
        jumped, stopped = resume(page)
        assert jumped == jumps and end - 0.01 <= stopped < end + 3
        expect_lit(page, number)


@pytest.mark.browser
def test_the_lit_card_follows_the_videos_own_seek_bar(plan):
    page = plan((1, 2), (4, 5), (6, 6.3))
    drag_to(page, 4.5)
    expect_lit(page, 2)
    drag_to(page, 9)
    expect_lit(page)
    expect(page.get_by_text("Next step")).to_be_disabled()
    drag_to(page, 3)
    expect_lit(page)
    assert next_stop(page, page.get_by_text("Next step").click)[0] == [4]
    drag_to(page, 5.8)
    assert 6.3 <= resume(page)[1] < 10
    expect_lit(page, 3)


@pytest.mark.browser
def test_it_jumps_over_gaps_and_back_into_overlaps_but_not_between_neighbours(plan):
    page = plan((1, 1.3), (3, 3.5), (3.2, 3.6), (3.6, 6))
    page.get_by_label("Pause after each step").uncheck()
    assert resume(page)[0] == [3, 3.2]
    expect_lit(page, 4)
