"""From files on the home page to a result, and whatever may come in between."""

import re
import shutil
import signal
from pathlib import Path

import pytest
from playwright.sync_api import expect
from reportlab.lib.pdfencrypt import StandardEncryption

from stepline import Timeline
from stepline.demo.booklet import write_booklet
from stepline.demo.film import write_film
from stepline.demo.house import DURATION_SECONDS, TAKES
from tests.app.running import (
    JOB_MILLISECONDS,
    STEPS,
    App,
    align,
    click,
    drop,
    expect_jobs,
    has_ended,
    wait_for,
)
from tests.manual.test_pdf_layouts import lists
from tests.support.accessibility import serious_findings
from tests.support.making import HOSTILE, SHOT_TIMES, SHOTS, colour_video, intervals

pytestmark = pytest.mark.browser

FORMATS = Path(__file__).parents[1] / "formats"
TRUE_TIMES = [[pytest.approx(times)] for times in SHOT_TIMES]


def download_an_export(page, label):
    page.get_by_role("link", name="Open the editor").click()
    page.get_by_role("button", name="Export").click()
    page.locator("#formats").get_by_text(label).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    return download.value.path().read_text()


def test_two_files_become_a_downloaded_export(app, visit, video, manual):
    page = visit(app.url)
    align(page, video, manual)
    expect_jobs(page, "Done")
    assert app.visible_names() == ["colours"]
    timeline = Timeline.load(app.folder / "colours")
    assert intervals(timeline) == TRUE_TIMES
    assert timeline.video.path.read_bytes() == video.read_bytes()
    assert "00:00:02.300 --> 00:00:06.400" in (chapters := download_an_export(page, "WebVTT"))
    assert all(text in chapters for text in STEPS)
    page.keyboard.press("Escape")
    page.get_by_role("link", name="All results").click()
    expect(page.locator(".procedure h3")).to_have_text("Painting")
    page.wait_for_function("() => document.querySelector('.result img').naturalWidth > 0")


@pytest.mark.pretrained
def test_the_same_with_the_real_encoders(visit, tmp_path):
    write_film(video := tmp_path / "house.mp4", TAKES, DURATION_SECONDS)
    write_booklet(manual := tmp_path / "house.pdf")
    app = App(tmp_path / "work", is_real=True)
    try:
        page = visit(app.url)
        align(page, video, manual)
        expect_jobs(page, "Done")
        chapters = download_an_export(page, "WebVTT")
    finally:
        app.stop()
    found = [step for step in Timeline.load(app.folder / "house") if step.status == "found"]
    assert chapters.count("-->") >= len(found) >= 5


def test_pasted_steps_are_mended_while_the_video_is_read(app, visit, video):
    page = visit(app.url)
    app.hold()
    lines = [" ".join(STEPS[:2]), "Take the blue", STEPS[2], "Paint it white", STEPS[3]]
    align(page, video, pasted="\n".join(lines))
    app.held_worker()
    fields, steps = page.locator(".cut-steps textarea"), page.locator(".cut-steps li")
    expect(fields).to_have_count(5)
    expect(page.locator(".job")).to_contain_text("left")
    fields.nth(4).fill(f"{HOSTILE} yellow")
    steps.nth(3).get_by_text("Drop").click()
    expect(fields).to_have_count(4)
    steps.nth(0).get_by_text("Drop").click()
    expect(fields).to_have_count(3)
    click(page, "Undo")
    expect(fields).to_have_count(4)
    steps.nth(1).get_by_text("Merge with next").click()
    expect(fields).to_have_count(3)
    fields.first.focus()
    fields.first.evaluate("field => field.setSelectionRange(12, 12)")
    page.keyboard.press("Enter")
    expect(fields).to_have_count(4)
    assert serious_findings(page) == []
    app.release()
    expect_jobs(page, "Done")
    timeline = Timeline.load(app.folder / "colours")
    assert [step.text for step in timeline] == [
        *STEPS[:2],
        f"Take the blue {STEPS[2]}",
        f"{HOSTILE} yellow",
    ]
    assert intervals(timeline) == TRUE_TIMES
    assert not list(app.folder.glob("colours/timeline-*"))


def test_a_long_video_shows_a_first_timeline_while_it_is_refined(app, visit, tmp_path):
    shots = [(colour, 5 * seconds) for colour, seconds in SHOTS]
    video = colour_video(tmp_path / "long.mp4", shots, g="30", sc_threshold="0")
    (hold := app.folder.with_name("hold-late")).touch()
    page = visit(app.url)
    align(page, video, pasted="\n".join([*STEPS[:3], f"{HOSTILE} yellow"]))
    bars = page.locator(".preview .bar")
    expect(bars).to_have_count(4, timeout=JOB_MILLISECONDS)
    expect(page.locator(".job")).to_contain_text("Taking a first look")
    bars.last.click()
    expect(page.locator(".preview .caption")).to_contain_text(f"to 0:55: {HOSTILE} yellow")
    assert serious_findings(page) == []
    hold.unlink()
    expect_jobs(page, "Done")
    expect(page.locator(".preview")).to_be_hidden()
    assert intervals(Timeline.load(app.folder / "long"))[1] == [pytest.approx((11.5, 32))]


def test_videos_that_come_together_share_their_mends(app, visit, video, manual, tmp_path):
    page = visit(app.url)
    page.set_viewport_size({"width": 360, "height": 740})
    app.hold()
    align(page, [video, colour_video(tmp_path / f"{'橋' * 50}.mp4", SHOTS)], manual)
    page.locator(".cut-steps li").nth(2).get_by_text("Drop").click()
    expect(page.locator(".cut-steps li")).to_have_count(3)
    expect(page.locator(".job")).to_have_count(2)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    app.release()
    expect_jobs(page, "Done", "Done")
    for name in app.visible_names():
        assert [step.text for step in Timeline.load(app.folder / name)] == [*STEPS[:2], STEPS[3]]
    page.get_by_role("link", name="Audit").click()
    expect(page.get_by_role("button", name=video.name, exact=True)).to_be_visible()


def test_without_a_manual_each_video_gets_a_draft(app, visit, video, tmp_path):
    page = visit(app.url)
    other = colour_video(tmp_path / "colours.mp4", SHOTS[:3])
    align(page, [video, other])
    expect_jobs(page, "Done", "Done")
    drafts = [Timeline.load(app.folder / name) for name in ("colours", "colours-2")]
    assert [(draft.drafted, draft.video.path.name) for draft in drafts] == [
        (True, video.name),
        (True, other.name),
    ]


def test_a_cancelled_job_ends_at_once_and_can_be_resumed(app, visit, video, manual):
    page = visit(app.url)
    app.hold()
    align(page, video, manual)
    worker = app.held_worker()
    align(page, video, manual)
    expect(page.locator(".job").last).to_contain_text("Waiting for its turn")
    for count in (1, 2):
        page.locator(".job:not(:has(.badge))").last.get_by_text("Cancel").click()
        expect(page.locator(".job .badge")).to_have_count(count)
    expect_jobs(page, "Cancelled", "Cancelled")
    assert (has_ended(worker), app.visible_names()) == (True, [])
    app.release()
    page.locator(".job").last.get_by_text("Remove").click()
    expect_jobs(page, "Cancelled")
    click(page, "Resume")
    expect(page.locator(".badge.absent")).to_be_hidden()
    expect_jobs(page, "Done")
    assert (app.visible_names(), app.job_folders()) == (["colours"], [])


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["killed", "Ctrl-C"])
def test_a_job_goes_on_after_a_restart_with_its_mends(app, visit, video, manual, how):
    page = visit(app.url)
    app.hold()
    align(page, video, manual)
    worker = app.held_worker()
    page.locator(".cut-steps li").last.get_by_text("Drop").click()
    expect(page.locator(".cut-steps li")).to_have_count(3)
    assert app.stop(how) == (0 if how == signal.SIGINT else -how)
    expect(page.locator("#trouble")).to_contain_text("Is it still running?")
    wait_for(lambda: has_ended(worker))
    assert app.visible_names() == []
    app.release()
    app.start()
    expect_jobs(visit(app.url), "Done")
    assert [step.text for step in Timeline.load(app.folder / "colours")] == STEPS[:3]


def test_a_killed_worker_fails_its_job_alone(app, visit, video, manual):
    page = visit(app.url)
    app.hold()
    align(page, video, manual)
    worker = app.held_worker()
    align(page, video, manual)
    worker.kill()
    app.release()
    expect_jobs(page, "Failed", "Done")
    expect(page.locator(".job").first).to_contain_text("may have run out of memory")


def test_bad_files_are_named_with_the_cause(app, visit, video, manual, tmp_path):
    page = visit(app.url)
    click(page, "Align")
    expect(page.locator("#refusal")).to_have_text("Choose a video first.")
    (broken := tmp_path / "<b>cut short.mp4").write_bytes(b"no video")
    align(page, broken, manual)
    expect(page.locator("#refusal")).to_contain_text("cut short.mp4: ")
    expect(page.locator("#manual-chosen")).to_have_text(manual.name)
    (old := tmp_path / "old.doc").write_bytes(b"\xd0\xcf")
    align(page, video, old)
    expect(page.locator("#refusal")).to_have_text(re.compile(r"^old\.doc: .* or LibreOffice$"))
    (stray := tmp_path / "other.srt").write_text("1")
    align(page, [video, broken, stray])
    expect(page.locator("#refusal")).to_contain_text("other.srt: give these subtitles the name")
    assert app.job_folders() == []

    locked = lists(tmp_path / "locked.pdf", STEPS, encrypt=StandardEncryption("sesame"))
    align(page, video, locked)
    expect_jobs(page, "Failed")
    expect(page.locator(".job .bad")).to_contain_text("locked.pdf: ")
    expect(page.locator(".job .bad")).to_contain_text("give it as the option “Password”")
    assert str(app.folder) not in page.locator("main").inner_text()
    assert serious_findings(page) == []
    page.reload()
    click(page, "Change the options…")
    page.get_by_role("dialog").get_by_label("Password").fill("sesame")
    page.keyboard.press("Enter")
    expect(page.locator(".badge.failed")).to_be_hidden()
    expect_jobs(page, "Done")
    stored = [path.read_bytes() for path in app.folder.rglob("*") if path.is_file()]
    assert not any(b"sesame" in content for content in stored)


def test_a_drop_is_sorted_by_the_kinds_of_its_files(app, visit):
    page = visit(app.url)
    expect(page.locator("#no-results")).to_be_visible()
    drop(page, "header", "1.png", "a.SRT")
    drop(page, "main", "<i>2.png", "a.MTS", "1.png")
    expect(page.locator("#video-chosen .name")).to_have_text(["a.SRT", "a.MTS"])
    expect(page.locator("#manual-chosen .name")).to_have_text(["<i>2.png", "1.png"])
    drop(page, "main", "b.pdf")
    expect(page.locator("#manual-chosen")).to_have_text("b.pdf")


def test_version_1_of_a_stored_job_is_done(app, visit, manual):
    app.stop()
    folder = shutil.copytree(FORMATS / "job-1", app.folder / ".stepline-job-stored")
    for name in ("video", "manual"):
        (folder / name).mkdir()
    colour_video(folder / "video/colours.mp4", SHOTS)
    shutil.copy(manual, folder / "manual/colours.txt")
    app.start()
    expect_jobs(visit(app.url), "Done")
    assert [step.text for step in Timeline.load(app.folder / "colours")] == STEPS
