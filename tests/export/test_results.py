import csv

import numpy as np
import pytest

import stepline
from tests.support.making import ColourEncoder, colour_video


def aligned(path, red_seconds, manual=("red", "blue")):
    path.parent.mkdir(exist_ok=True)
    video = colour_video(path, [("red", red_seconds), ("blue", 2)])
    return stepline.align(video, manual, encoders=[ColourEncoder()])


def test_a_report_from_python_is_the_one_that_align_writes(colours, tmp_path):
    timeline = stepline.align(*colours, encoders=[ColourEncoder()], output=tmp_path / "out")
    expected = (tmp_path / "out/report.html").read_text()
    assert stepline.write_report(timeline, tmp_path / "a/page.html").read_text() == expected
    assert stepline.write_report(tmp_path / "out", tmp_path / "b") == tmp_path / "b/report.html"
    assert (tmp_path / "b/report.html").read_text() == expected


def test_a_report_never_shows_another_videos_frames_or_replaces_a_video(tmp_path, caplog):
    timeline = aligned(video := tmp_path / "a.mp4", 2)
    with pytest.raises(stepline.InputError, match="this is a file"):
        stepline.write_report(timeline, video)
    colour_video(video, [("white", 4)])
    with pytest.raises(stepline.InputError, match="made for another video"):
        stepline.write_report(timeline, tmp_path)
    video.unlink()
    assert "data:image/jpeg" not in stepline.write_report(timeline, tmp_path).read_text()
    assert "the video is missing" in caplog.text


def test_a_summary_compares_timelines_whose_videos_have_one_name(tmp_path):
    timelines = [aligned(tmp_path / f"{day}/take.mp4", day) for day in (1, 2, 6)]
    table, page = stepline.write_summary(timelines, tmp_path / "out")
    with table.open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["step"] == "1"]
    assert [(row["seconds"], row["slow"]) for row in rows] == [
        ("1.0", ""),
        ("2.0", ""),
        ("6.0", "yes"),
    ]
    assert rows[2]["link"] == "3-take/report.html#t=0.000"
    assert rows[2]["link"] in page.read_text()
    assert (tmp_path / "out/3-take/report.html").is_file()


def test_a_summary_of_aligned_arrays_needs_no_video(tmp_path):
    timeline = stepline.align_features(np.eye(2).repeat(20, axis=0), np.eye(2))
    table, _ = stepline.write_summary([timeline, timeline], tmp_path)
    assert len(table.read_text().splitlines()) == 1 + 2 * 2


def test_a_summary_is_of_one_manual(tmp_path):
    timelines = [aligned(tmp_path / "a.mp4", 1), aligned(tmp_path / "b.mp4", 2, ["red", "lime"])]
    with pytest.raises(stepline.InputError, match=r"b\.mp4: its steps are not those of .*a\.mp4"):
        stepline.write_summary(timelines, tmp_path / "out")
    with pytest.raises(stepline.InputError, match="at least one"):
        stepline.write_summary([], tmp_path / "out")
    assert not (tmp_path / "out").exists()
