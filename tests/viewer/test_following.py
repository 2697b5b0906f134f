"""The report and the summary show a timeline as it is after each correction."""

import base64
import csv
import io
import json
import os
import shutil

import pytest
from PIL import Image
from playwright.sync_api import expect

from stepline import Aligner, InputError, Timeline
from stepline.export.report import frames_in_report
from stepline.viewer.document import Document
from stepline.viewer.step_edits import SetSpans
from tests.support.making import SHOTS, ColourEncoder, colour_video
from tests.viewer.driving import choose, saved, type_over


def set_second_step(path, start, end):
    document = Document(path)
    document.edit(SetSpans(do="spans", step=2, spans=[(start, end)]), document.revision)
    document._background.shutdown()


def report_beside(path):
    return path.with_name("report.html").read_text(encoding="utf-8")


@pytest.mark.browser
def test_a_typed_time_reaches_the_report_and_the_summary(manual, tmp_path, editor, browser):
    (tmp_path / "films").mkdir()
    video = colour_video(tmp_path / "films/a.webm", SHOTS, codec="libvpx-vp9")
    encoder, path = ColourEncoder(), tmp_path / "out/a/timeline.json"
    encoder.reads_text = False
    Aligner(manual, encoders=[encoder]).align_folder(video.parent, output=tmp_path / "out")
    choose(page := editor(path), 2)
    type_over(page, "End of span 1", "5")
    saved(page, path, "Enter")

    with (tmp_path / "out/summary.csv").open(encoding="utf-8-sig") as file:
        assert list(csv.DictReader(file))[1]["end"] == "5.0"
    reader = browser.new_page()
    reader.goto((tmp_path / "out/summary.html").as_uri())
    reader.get_by_text("0:02.7", exact=True).first.click()
    expect(reader.locator(".step.current .jump")).to_contain_text("0:02.3 – 0:05.0")
    assert not list(tmp_path.rglob("*-earlier-*"))


def test_a_step_that_has_moved_gets_a_new_still(aligned):
    set_second_step(aligned, 6.5, 7.5)
    frames = frames_in_report(Timeline.load(aligned), aligned.parent)
    still = Image.open(io.BytesIO(base64.b64decode(frames[7.0].partition(",")[2])))
    assert still.getpixel((0, 0)) == pytest.approx((0, 0, 255), abs=8)


def test_the_report_follows_without_its_video_and_pictures(aligned):
    Timeline.load(aligned).video.path.unlink()
    shutil.rmtree(aligned.with_name("steps"))
    set_second_step(aligned, 6.5, 7.5)
    assert "0:06.5 – 0:07.5" in report_beside(aligned)
    assert report_beside(aligned).count("in the video") == 3


def test_a_persons_own_report_is_left_alone(aligned):
    aligned.with_name("report.html").write_text("Mine")
    set_second_step(aligned, 3, 5)
    assert report_beside(aligned) == "Mine"


def test_a_timeline_edited_by_hand_reaches_the_report_when_it_is_viewed(aligned):
    document = json.loads(aligned.read_bytes())
    document["steps"][0]["text"] = "In other words"
    aligned.write_text(json.dumps(document))
    os.utime(aligned.with_name("report.html"), (0, 0))
    Document(aligned)._background.shutdown()
    assert "In other words" in report_beside(aligned)


def test_the_viewer_refuses_a_video_that_was_replaced(aligned):
    colour_video(Timeline.load(aligned).video.path, SHOTS[::-1], codec="libvpx-vp9")
    with pytest.raises(InputError, match="made for another video"):
        Document(aligned)
