"""The website with clips, and the web page that shares its template."""

import shutil

import av
import lxml.html
import pytest
from PIL import Image
from playwright.sync_api import expect

import stepline
from tests.support.accessibility import serious_findings
from tests.support.guides import bench_timeline
from tests.support.shifts import with_fields

PHONE, DESKTOP = {"width": 390, "height": 844}, {"width": 1280, "height": 800}


@pytest.fixture
def timeline(tmp_path):
    return bench_timeline(tmp_path)


def linked_files(site):
    page = lxml.html.parse(site / "index.html")
    return {site / link for link in page.xpath("//@src|//@poster")}


def published_files(site):
    return {file for file in site.rglob("[!.]*") if file.is_file()}


def test_each_span_has_a_clip_and_a_poster_of_its_own(timeline, tmp_path):
    site, shown = tmp_path / "site", []
    page = lxml.html.parse(stepline.export_timeline(timeline, "site", site).paths[0])
    for video in page.iter("video"):
        with av.open(site / video.get("src")) as clip:
            frames = [frame.to_ndarray(format="rgb24") for frame in clip.decode(video=0)]
        poster = Image.open(site / video.get("poster")).getpixel((0, 0))
        channels = {frame[0, 0].argmax() for frame in frames} | {poster.index(max(poster))}
        shown.append((*video.xpath("ancestor::section/@id"), len(frames), *channels))
    assert shown == [("step-1", 20, 0), ("step-2", 20, 1), ("step-4", 10, 2), ("step-4", 10, 0)]


def test_any_host_can_serve_the_files(timeline, tmp_path):
    timeline = with_fields(with_fields(timeline, 1, title="Côté #1 50%?"), 2, text="加水")
    paths = stepline.export_timeline(timeline, "site", site := tmp_path / "site").paths
    assert set(paths) == published_files(site) == {site / "index.html", *linked_files(site)}
    clips = [path for path in paths if path.suffix == ".mp4"]
    assert [clip.name for clip in clips[:2]] == ["01-cote-1-50-clip.mp4", "02-clip.mp4"]
    # With its index first, a clip starts before all of it has come.
    assert clips[0].read_bytes().index(b"moov") < clips[0].read_bytes().index(b"mdat")


def test_clips_that_are_no_longer_used_go_unless_a_person_changed_them(timeline, tmp_path):
    stepline.export_timeline(timeline, "site", site := tmp_path / "site")
    (changed := site / "guide-media/04-lay-the-slats-clip.jpg").write_text("retouched")
    (added := site / "guide-media/logo.png").write_text("mine")
    notes = stepline.export_timeline(timeline.with_absent(4), "site", site).notes
    assert published_files(site) - linked_files(site) == {site / "index.html", changed, added}
    assert notes[-1].endswith(f": {changed.name}.")


@pytest.mark.browser
def test_a_moved_site_plays_one_clip_at_a_time_on_a_phone(timeline, tmp_path, browser):
    stepline.export_timeline(timeline, "site", tmp_path / "site")
    timeline.video.path.unlink()
    site = shutil.move(tmp_path / "site", tmp_path / "elsewhere #1")
    with browser.new_context(viewport=PHONE, is_mobile=True, has_touch=True) as context:
        page = context.new_page()
        page.goto((site / "index.html").as_uri())
        link = page.get_by_role("link", name="Step 4 Lay the slats")
        expect(link).to_be_hidden()
        page.get_by_text("Contents").tap()
        link.tap()
        first, second = page.locator("#step-4 video").all()
        expect(first).to_be_in_viewport(ratio=1)
        for video in (first, second):
            video.evaluate("video => Object.assign(video, { loop: true, muted: true }).play()")
        expect(first).to_have_js_property("paused", True)
        assert second.evaluate("video => [video.paused, video.videoWidth]") == [False, 64]


@pytest.mark.browser
@pytest.mark.parametrize("viewport", [PHONE, DESKTOP], ids=["phone", "desktop"])
@pytest.mark.parametrize("to", ["html", "site"])
def test_the_page_fits_the_screen_and_is_accessible(timeline, tmp_path, browser, to, viewport):
    timeline = with_fields(timeline, 2, title="W" * 70, text="W" * 300)
    path = stepline.export_timeline(timeline, to, tmp_path / f"guide.{to}").paths[0]
    with browser.new_context(viewport=viewport) as context:
        page = context.new_page()
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == viewport["width"]
        assert serious_findings(page) == []
