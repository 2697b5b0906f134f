import pytest
from playwright.sync_api import expect

from stepline import Step, align, write_report
from tests.support.making import HOSTILE, SHOTS, ColourEncoder, colour_pictures, colour_video
from tests.support.planted import true_timeline


@pytest.fixture
def report(tmp_path):
    video = colour_video(tmp_path / "my #1 50% <b>é.webm", SHOTS, codec="libvpx-vp9")
    folder = colour_pictures(tmp_path / "pictures", ["red", "lime", "blue", "magenta", "yellow"])
    steps = [Step(number=n, text=HOSTILE, image=folder / f"{n}.png") for n in range(1, 6)]
    encoder = ColourEncoder()
    encoder.reads_text = False
    align(video, steps, encoders=[encoder], output=tmp_path / "out")
    return (tmp_path / "out/report.html").as_uri()


@pytest.mark.browser
def test_the_report_plays_jumps_and_keeps_text_as_text(browser, report):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message))
    page.goto(report)
    page.wait_for_function("document.querySelector('video').duration > 10")
    expect(page.locator(".step p")).to_have_text([HOSTILE] * 5)
    expect(page.locator("img")).to_have_count(5 + 4)
    expect(page.locator(".lane.absent")).to_have_text("4not seen")

    for target, step, seconds in [(".bar >> nth=2", 3, 6.4), (".jump >> nth=1", 2, 2.3)]:
        page.click(target)
        assert page.evaluate("document.querySelector('video').currentTime") == pytest.approx(
            seconds, abs=0.01
        )
        expect(page.locator(".step.current h2")).to_have_text(f"Step {step}")
    assert page.evaluate("window.attacked") is None
    assert errors == []


@pytest.mark.browser
def test_the_report_says_when_the_video_has_gone(browser, report, tmp_path):
    next(tmp_path.glob("*.webm")).unlink()
    page = browser.new_page()
    page.goto(report)
    expect(page.locator(".no-video")).to_be_visible()
    expect(page.locator(".bar")).to_have_count(4)


@pytest.mark.browser
def test_the_report_is_headed_by_the_manuals_title(browser, tmp_path):
    video = colour_video(tmp_path / "a.mp4", SHOTS)
    timeline = true_timeline([[(0, 2)]], 11, video).model_copy(update={"title": HOSTILE})
    with browser.new_page() as page:
        page.goto(write_report(timeline, tmp_path).as_uri())
        expect(page.locator("h1")).to_have_text(HOSTILE)
        expect(page.locator("header p")).to_contain_text("a.mp4 · 0:11.0 long")
