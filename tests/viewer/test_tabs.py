"""Two tabs, or a tab and `align`, on one timeline."""

import pytest
from playwright.sync_api import expect

from stepline import Timeline
from tests.support.making import colour_video, intervals
from tests.viewer.driving import (
    VIDEO,
    choose,
    come_back,
    point,
    press,
    refused,
    saved,
    slow_server,
    type_over,
    until,
)

pytestmark = pytest.mark.browser

NAME = "The step's text"


@pytest.fixture
def tabs(editor, visit, aligned):
    first = editor(aligned)
    second = visit(first.url)
    expect(second.locator(".bar")).to_have_count(4)
    return first, second


def names(path):
    return [step.text.split()[0] for step in Timeline.load(path).steps]


def test_a_name_replaces_another_tabs_only_when_the_person_says_so(tabs, aligned):
    first, second = tabs
    type_over(first, NAME, "Mine")
    type_over(second, NAME, "Theirs")
    saved(second, aligned, "Enter")
    come_back(first)
    refused(first, "Enter", because="Theirs")
    assert names(aligned)[0] == "Theirs"
    expect(first.get_by_label(NAME)).to_have_value("Mine")
    first.get_by_role("button", name="Replace").click()
    assert saved(first, aligned).steps[0].text == "Mine"


def test_a_name_follows_its_step_when_another_tab_drops_one(tabs, aligned):
    first, second = tabs
    choose(first, 2)
    type_over(first, NAME, "Mine")
    press(second, "m")
    second.get_by_text("Drop this step").click()
    saved(second, aligned)
    come_back(first)
    saved(first, aligned, "Enter")
    assert names(aligned) == ["Mine", "3", "4", "5"]

    type_over(first, NAME, "Orphan")
    come_back(second)
    expect(second.locator("#box-step")).to_contain_text("Mine")
    second.get_by_text("Drop this step").click()
    saved(second, aligned)
    come_back(first)
    expect(first.locator("#all-steps .item")).to_have_count(3)
    # These letters are shortcuts too, and the button would mean the next step by now.
    first.keyboard.type(" ca")
    first.mouse.click(*point(first, 5.5, "[data-action=absent]"))
    refused(first, because="no longer")
    assert not any(step.edited for step in Timeline.load(aligned).steps)
    assert names(aligned) == ["3", "4", "5"]
    expect(first.locator("#unsaved q")).to_have_text(["Orphan ca"])


def test_undo_never_removes_another_tabs_edit(tabs, aligned):
    first, second = tabs
    saved(first, aligned, "a")
    come_back(second)
    expect(second.locator(".bar")).to_have_count(3)
    expect(second.get_by_label("Undo")).to_be_disabled()
    both = saved(second, aligned, "ArrowDown", "a")
    come_back(first)
    expect(first.locator(".bar")).to_have_count(2)
    press(first, "Control+z")
    expect(first.locator("#notices")).to_contain_text("another tab")
    assert Timeline.load(aligned) == both

    second.reload()
    expect(second.get_by_label("Undo")).to_be_enabled()
    assert intervals(saved(second, aligned, "Control+z"))[:2] == [[], [(2.3, 6.4)]]
    come_back(first)
    expect(first.get_by_label("Undo")).to_be_enabled()
    expect(first.get_by_label("Redo")).to_be_disabled()
    assert intervals(saved(first, aligned, "Control+z"))[:2] == [[(0, 2.3)], [(2.3, 6.4)]]


def test_every_edit_made_on_an_old_view_is_refused_and_none_is_called_saved(tabs, aligned):
    first, second = tabs
    theirs = saved(second, aligned, "ArrowRight", "o")
    with slow_server(first):
        press(first, "c", "a")
    refused(first, because="changed elsewhere")
    assert Timeline.load(aligned) == theirs

    # The click that brings a tab forward comes before the tab has seen the news.
    theirs = saved(second, aligned, "ArrowRight", "o")
    with slow_server(first):
        first.evaluate("dispatchEvent(new Event('focus'))")
        first.get_by_text("Not shown", exact=True).click()
    expect(first.get_by_label("End of span 1")).to_have_value("0:02.00")
    refused(first, because="changed elsewhere")
    assert Timeline.load(aligned) == theirs


def test_the_export_dialog_offers_no_outdated_file(tabs, aligned):
    first, second = tabs
    link = first.get_by_role("link", name="Download")

    def export():
        first.get_by_text("WebVTT chapters").click()
        expect(link).to_be_visible()

    press(first, "e")
    export()
    press(first, "Escape")
    type_over(first, NAME, "Mine")
    with slow_server(first):
        press(first, "Enter", "e")
        first.get_by_text("WebVTT chapters").click()
        expect(link).to_be_hidden()
    with first.expect_download() as download:
        link.click()
    assert "Mine" in download.value.path().read_text()

    come_back(second)
    expect(second.get_by_label(NAME)).to_have_value("Mine")
    saved(second, aligned, "a")
    expect(link).to_be_hidden()
    expect(first.locator("#export-result")).to_contain_text("has changed")


def test_the_page_plays_the_video_that_align_has_put_in(editor, aligned, align, manual, tmp_path):
    page = editor(aligned)
    align(colour_video(tmp_path / "b.webm", [("red", 2), ("lime", 3)], codec="libvpx-vp9"), manual)
    come_back(page)
    until(page, f"Math.abs({VIDEO}.duration - 5) < 0.2")
