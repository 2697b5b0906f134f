"""The time study's page, CSV files and workbook."""

import csv

import pytest
from openpyxl import load_workbook
from playwright.sync_api import expect

import stepline
from stepline.export.time_study import audit_page
from tests.support.making import HOSTILE
from tests.support.playback import VIDEO, drag_to, resume
from tests.support.shifts import colour_shift, in_order, shift

TEXTS = ("=1+1", "{=SUM(A1)}", f"<r>{HOSTILE}</r>", "007")
CYCLES = [in_order(1, 2, 1, 1), in_order(1, 0, 2, 1), [(1, 1), (2, 1, 0.3), (3, 1), (4, 1)]]


@pytest.fixture
def study(tmp_path):
    videos = {tmp_path / "day/=a #1.webm": CYCLES, tmp_path / "night <b>/b.webm": CYCLES[:1]}
    timelines = [
        shift(*cycles, steps=TEXTS, video=colour_shift(video, cycles, codec="libvpx-vp9"), gap=3)
        for video, cycles in videos.items()
    ]
    stepline.write_audit(stepline.audit(timelines), tmp_path / "study")
    return tmp_path / "study"


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_tables_hold_the_figures(study):
    groups = [
        (row["group"], row["pass_rate"], row["idle"]) for row in rows_of(study / "groups.csv")
    ]
    assert groups == [("(all)", "0.667", "6.0"), ("day", "0.5", "6.0"), ("night <b>", "1.0", "")]
    assert [row["seconds"] for row in rows_of(study / "cycles.csv")] == ["5.0", "4.0", "", "5.0"]
    second = rows_of(study / "steps.csv")[1]
    assert [second[key] for key in ("median", "done", "skipped", "unsure")] == [
        "2.0",
        "2",
        "1",
        "1",
    ]
    assert rows_of(study / "audit.csv")[0]["text"] == "'=1+1"


def test_the_workbook_keeps_text_as_text_and_numbers_as_numbers(study):
    sheet = load_workbook(study / "audit.xlsx")["audit"]
    columns = {cells[0].value: cells[1:5] for cells in sheet.columns}
    assert [(cell.value, cell.data_type) for cell in columns["text"]] == [
        (text, "s") for text in TEXTS
    ]
    assert [cell.value for cell in columns["seconds"]] == [1, 2, 1, 1]


def test_writing_again_keeps_no_copies_and_gives_no_path_away(study, tmp_path):
    names = sorted(study.iterdir())
    stepline.write_audit(stepline.audit(shift(*CYCLES, video=tmp_path / "a.mp4")), study)
    assert sorted(study.iterdir()) == names
    assert not any(tmp_path.name.encode() in file.read_bytes() for file in names)


@pytest.fixture
def page(study, browser):
    page, errors = browser.new_page(), []
    page.on("pageerror", errors.append)
    page.goto((study / "audit.html").as_uri())
    yield page
    assert (errors, page.evaluate("window.attacked")) == ([], None)
    page.close()


def stopped_at(page, *times):
    states = "[...document.querySelectorAll('figure:not([hidden]) video')]"
    near = f"(video, at) => video.paused && Math.abs(video.currentTime - {list(times)}[at]) < 0.6"
    page.wait_for_function(f"() => {states}.length === {len(times)} && {states}.every({near})")


@pytest.mark.browser
def test_a_part_and_a_mark_play_their_moments(page):
    expect(page.locator(".steps th span").nth(2)).to_have_text(TEXTS[2])
    page.locator(".cycle >> nth=1 >> .part[data-step='3']").click()
    stopped_at(page, 14)
    expect(page.locator("#playing")).to_have_text(f"Step 3: {TEXTS[2]}")
    page.get_by_text("2 unsure").click()
    stopped_at(page, 20)
    expect(page.locator("figcaption").first).to_have_text("day/=a #1.webm, cycle 3unsure")


@pytest.mark.browser
def test_two_cycles_play_side_by_side_to_their_ends(page):
    for index in (2, 3):
        page.locator(".cycle input").nth(index).check()
    expect(page.locator("#step-buttons [aria-current]")).to_have_text("4", timeout=20_000)
    stopped_at(page, 22, 8)


@pytest.mark.browser
def test_the_header_holds_the_links_that_are_given(browser):
    links = [("All results", "../../"), (HOSTILE, 'files/"a".csv')]
    with browser.new_page() as page:
        page.set_content(audit_page(stepline.audit(shift(*CYCLES)), str, links))
        shown = page.locator("header a").all()
        assert [(link.text_content(), link.get_attribute("href")) for link in shown] == links


@pytest.mark.browser
def test_the_videos_own_controls_repeat_the_step_or_leave_it(page):
    page.locator(".cycle >> nth=0 >> .part[data-step='3']").click()
    page.wait_for_function(f"{VIDEO}.paused && {VIDEO}.currentTime >= 7")
    jumps, stopped = resume(page)
    assert jumps == [6] and 7 <= stopped < 11
    expect(page.locator("#step-buttons [aria-current]")).to_have_text("3")
    drag_to(page, 15)
    expect(page.locator("#playing")).to_have_text("Elsewhere in the video")
    expect(page.locator("#step-buttons [aria-current]")).to_have_count(0)
    expect(page.locator("figcaption").first).to_have_text("day/=a #1.webm, cycle 1")


@pytest.mark.browser
def test_closing_the_player_stops_a_comparison(page):
    for index in (0, 1):
        page.locator(".cycle input").nth(index).check()
    page.get_by_label("Close the player").click()
    expect(page.locator("video:visible, .cycle input:checked")).to_have_count(0)
    assert page.evaluate("[...document.querySelectorAll('video')].every(video => video.paused)")


@pytest.mark.browser
def test_the_steps_have_a_column_for_each_kind_of_finding_that_occurs(page):
    heads = page.locator(".steps >> nth=0").locator("thead th")
    expect(heads).to_have_text(["Step", "Median", "Spread", "Done", "Skipped", "Unsure"])
