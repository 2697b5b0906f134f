"""What the home page lists, and where it leads from there."""

import re
import shutil

import pytest
from openpyxl import load_workbook
from playwright.sync_api import expect

from stepline import Status, Timeline
from tests.app.running import STEPS, click, drop, expect_jobs
from tests.support import libraries
from tests.support.accessibility import serious_findings
from tests.support.making import HOSTILE, SHOTS, colour_video, intervals

pytestmark = pytest.mark.browser

SLOWER = [(colour, 2 * seconds) for colour, seconds in SHOTS]


def row(page, name):
    return page.locator(".result", has_text=name)


def test_results_are_listed_by_manual_with_what_is_left_to_check(app, visit, take, manual):
    take("whole")
    short = Timeline.load(file := take("short") / "timeline.json")
    short.steps[3] = short.steps[3].model_copy(update={"spans": [], "status": Status.ABSENT})
    short.save(file)
    other = take("other", manual=[f"{HOSTILE} red", "Paint it lime"])
    Timeline.load(other).model_copy(update={"title": HOSTILE}).save(other / "timeline.json")
    Timeline.load(other).video.path.unlink()
    (app.folder / "broken").mkdir()
    (app.folder / "broken/timeline.json").write_text("{")
    page = visit(app.url)
    expect(page.locator(".procedure h3")).to_have_text([HOSTILE, manual.stem])
    expect(row(page, "whole.webm")).to_contain_text("Nothing to check")
    expect(row(page, "short.webm")).to_contain_text("1 step to check")
    expect(row(page, "other.webm")).to_contain_text("the file has moved")
    expect(page.locator("#passed-over")).to_contain_text("broken/timeline.json: ")
    assert serious_findings(page) == []
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    row(page, "short.webm").get_by_role("link").click()
    page.locator("#check-steps .item").click()
    page.get_by_role("button", name="Not shown").click()
    expect(page.locator("#saved")).to_have_text("Saved")
    page.go_back()
    expect(row(page, "short.webm")).to_contain_text("Nothing to check")


def test_an_example_guides_results_and_new_videos_with_its_mended_steps(app, visit, take, tmp_path):
    first = take("first")
    Timeline.load(first).without_step(3).save(first / "timeline.json")
    take("second", SLOWER)
    page = visit(app.url)
    row(page, "first.webm").get_by_text("Use as the example").click()
    page.get_by_label("second.webm").check()
    drop(page, "dialog", "dropped.mp4")
    expect(page.get_by_label("New videos")).to_have_value(re.compile("dropped.mp4"))
    expect(page.locator("#video-chosen")).to_be_empty()
    page.get_by_label("New videos").set_input_files(colour_video(tmp_path / "third.mp4", SLOWER))
    assert serious_findings(page) == []
    click(page, "Place the steps")
    expect_jobs(page, "Done", "Done")
    for name in ("second", "third"):
        timeline = Timeline.load(app.folder / name)
        assert [step.text for step in timeline] == [*STEPS[:2], STEPS[3]]
        assert intervals(timeline)[0] == [pytest.approx((0, 4.6))]
        assert "example" in timeline.steps[0].cues
    expect(page.locator(".procedure")).to_have_count(1)


def test_an_example_that_lacks_an_edited_step_changes_nothing(app, visit, take):
    first, second = (take(name) / "timeline.json" for name in ("first", "second"))
    Timeline.load(first).without_step(3).save(first)
    Timeline.load(second).with_spans(3, [(6, 7)]).save(second)
    before, page = second.read_bytes(), visit(app.url)
    row(page, "first.webm").get_by_text("Use as the example").click()
    page.get_by_label("second.webm").check()
    click(page, "Place the steps")
    expect_jobs(page, "Failed")
    expect(page.locator(".job .bad")).to_contain_text("second.webm: you have edited steps that")
    assert second.read_bytes() == before


def test_the_audit_and_its_workbook(app, visit, take):
    take("whole")
    take("short", SHOTS[:3])
    page = visit(app.url)
    page.get_by_role("link", name="Audit").click()
    expect(page.locator("body")).to_contain_text("short.webm")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the workbook").click()
    with download.value.path().open("rb") as file:
        cells = [cell for sheet in load_workbook(file) for line in sheet.values for cell in line]
    assert STEPS[0] in cells
    page.get_by_role("link", name="All results").click()
    page.get_by_role("link", name="Review").click()
    expect(page.locator("#title")).to_have_text("Painting")
    expect(page.get_by_role("link", name="All results")).to_be_visible()


def test_adding_to_a_library(app, visit, take):
    take("whole")
    page = visit(app.url)
    row(page, "whole.webm").get_by_text("Add to a library").click()
    page.get_by_label("Name of the new library").fill("whole")
    click(page, "Add 1 video")
    expect(page.locator("dialog")).to_contain_text("whole: something else has this name")
    page.get_by_label("Name of the new library").fill("../shelf")
    assert serious_findings(page) == []
    click(page, "Add 1 video")
    expect_jobs(page, "Done")
    expect(page.locator("#libraries")).to_contain_text("1 video")
    [folder] = [path.parent for path in app.folder.parent.rglob("library.json")]
    assert folder.parent == app.folder
    assert [video.step_count for video in libraries.library(folder, "colours/1").videos()] == [4]
    expect(page.locator(".job .notes")).to_be_empty()
    page.get_by_role("link", name="Open the library").click()
    expect(page.locator("#covers .name")).to_contain_text(["whole"])


def test_a_result_that_has_gone_gets_a_page_with_the_way_back(app, visit, take):
    folder = take("whole")
    page = visit(app.url)
    expect(row(page, "whole.webm")).to_be_visible()
    page.wait_for_function("() => document.querySelector('.result img').complete")
    address = row(page, "whole.webm").get_by_role("link").get_attribute("href")
    shutil.rmtree(folder)
    page.goto(app.url + address)
    expect(page.locator("main")).to_contain_text("moved, renamed or deleted")
    expect(page.locator("h1")).to_have_text("This cannot be opened")
    page.get_by_role("link", name="All results").click()
    expect(page.locator("#no-results")).to_be_visible()
