"""The editor on a laptop and on a phone, and for those who use assistive software."""

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import serious_findings
from tests.support.making import SHOTS, colour_video
from tests.support.planted import true_timeline
from tests.viewer.driving import choose, press, saved, seek

pytestmark = pytest.mark.browser

LAPTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 844}
NAME = "Screw the short rail to both of the legs"


@pytest.fixture
def eleven_steps(tmp_path):
    video = colour_video(tmp_path / "a.webm", SHOTS, codec="libvpx-vp9")
    video.with_suffix(".srt").write_text("1\n00:00:01,000 --> 00:00:04,000\nNow the rail.\n")
    spans = [[(start, start + 1)] for start in range(11)]
    true_timeline(spans, 11, video, texts=[NAME] * 11).save(path := tmp_path / "timeline.json")
    return path


def test_eleven_lanes_and_their_names_fit_on_a_laptop(editor, eleven_steps):
    page = editor(eleven_steps)
    page.set_viewport_size(LAPTOP)
    expect(page.locator(".sentence")).to_be_in_viewport(ratio=1)
    for lane in page.locator(".lane").all():
        expect(lane).to_be_in_viewport(ratio=0.99)
    assert page.locator("#video").bounding_box()["height"] > 250
    name = page.locator("#all-steps .name").first
    assert name.evaluate("n => n.scrollHeight <= n.clientHeight && n.scrollWidth <= n.clientWidth")
    label = page.locator(".lane .lane-label").first
    assert label.evaluate("label => getComputedStyle(label, '::after').content") == f'"{NAME}"'


def test_on_a_phone_the_video_stays_on_screen_when_a_step_is_tapped(editor, eleven_steps):
    page = editor(eleven_steps)
    page.set_viewport_size(PHONE)
    choose(page, 11)
    expect(page.locator("#clock")).to_have_text("0:10.0")
    assert page.evaluate("scrollY") > 300
    expect(page.locator("#video")).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


@pytest.mark.parametrize("size", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_axe_finds_nothing_serious(editor, guessed, size):
    guessed.parents[1].joinpath("a.srt").write_text("1\n00:00:00,000 --> 00:00:09,000\nGrey.\n")
    page = editor(guessed)
    page.set_viewport_size(size)
    expect(page.locator(".sentence")).to_be_visible()
    saved(page, guessed, "a")
    seek(page, 5)
    saved(page, guessed, "p")
    assert serious_findings(page) == []
    saved(page, guessed, "h")
    expect(page.locator("#next")).to_be_visible()
    assert serious_findings(page) == []
    for key in "m?":
        press(page, key)
        expect(page.locator("dialog[open]")).to_be_visible()
        assert serious_findings(page) == []
        press(page, "Escape")
