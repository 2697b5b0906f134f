import pytest
from playwright.sync_api import expect

from stepline import Answer, Part, PlannedStep
from stepline.library.plan_page import write_plan
from tests.support.making import HOSTILE, SHOTS, colour_video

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
