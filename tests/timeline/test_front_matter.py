"""A timeline's title, tools and parts."""

from pathlib import Path

import av
import pytest

import stepline
from stepline import Aligner, Timeline
from stepline.manual.core import front_matter
from stepline.manual.file_titles import title_from_name
from tests.support import FORMATS
from tests.support.making import ColourEncoder, colour_video

SHOTS = [("red", 3), ("lime", 3), ("blue", 3)]
SHELF = {"title": "Shelf", "tools": ("Hammer", "Glue brush"), "parts": ("8 dowels",)}
STEPS = "1. red\n2. lime\n3. blue\n"
MANUAL = (
    f"# Shelf\n## Tools\n- Hammer\n- Glue brush\n## Parts\n- 8 dowels\n## Instructions\n{STEPS}"
)


def aligner(path, text):
    path.write_text(text)
    return Aligner(path, encoders=[ColourEncoder()])


def test_a_stored_timeline_opens_with_them_or_without():
    assert front_matter(Timeline.load(FORMATS / "timeline-1-titled.json")) == SHELF
    assert Timeline.load(FORMATS / "timeline-1.json").title is None


def test_they_come_from_the_manual_and_outlast_edits_and_aligning_again(tmp_path):
    video, out = colour_video(tmp_path / "video.mp4", SHOTS), tmp_path / "out"
    shelf = aligner(tmp_path / "manual.md", MANUAL)
    assert front_matter(shelf.align(video)) == SHELF
    edited = shelf.align(video, output=out).with_text(1, "maroon").without_step(2)
    edited.with_cycles([(0, 4), (4, 9)]).with_absent(1, cycle=2).with_cycles([(0, 9)]).save(out)
    assert front_matter(Timeline.load(out)) == SHELF
    assert front_matter(shelf.align(video, output=out)) == SHELF


def test_a_finished_folder_follows_a_manual_in_which_only_the_title_changed(tmp_path):
    (videos := tmp_path / "videos").mkdir()
    video = colour_video(videos / "a.mp4", SHOTS)
    for heading, title in [("", "Garden bench"), ("# Shelf\n", "Shelf")]:
        one = aligner(tmp_path / "garden-bench.md", heading + STEPS)
        assert one.align_folder(videos, output=tmp_path / "out").timelines[video].title == title


@pytest.mark.parametrize("to", ["vtt", "csv", "elan", "label-studio", "json"])
def test_they_are_read_back(timeline, tmp_path, to):
    paths, _ = stepline.export_timeline(timeline.model_copy(update=SHELF), to, tmp_path)
    assert front_matter(stepline.read_timeline(paths[0])) == SHELF


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("garden-bench.pdf", "Garden bench"),
        ("iPhone_battery_2024-03.docx", "iPhone battery 2024-03"),
        ("Flex-E Rex.pdf", "Flex-E Rex"),
        ("茶叶蛋.md", "茶叶蛋"),
        ("manual.pdf", None),
        ("Screen Recording 2026-01-02 at 10.15.mov", None),
        ("IMG_0042.MOV", None),
        ("3f9c1e7a-b42d-4c0e.mp4", None),
    ],
)
def test_a_files_name_is_a_title_only_if_it_says_something(name, title):
    assert title_from_name(Path(name)) == title


@pytest.mark.parametrize(("tag", "title"), [("A new tyre", "A new tyre"), ("Untitled", "Bike")])
def test_a_draft_and_its_manual_have_the_videos_title(tmp_path, tag, title):
    plain, video = colour_video(tmp_path / "plain.mp4", SHOTS), tmp_path / "bike.mkv"
    with av.open(plain) as source, av.open(video, "w") as file:
        file.metadata["title"] = tag
        stream = file.add_stream_from_template(source.streams.video[0])
        for packet in (packet for packet in source.demux() if packet.size):
            packet.stream = stream
            file.mux(packet)
    timeline = stepline.draft(video, chapters="0:00 Off\n0:04 On", output=tmp_path / "out")
    assert timeline.title == stepline.read_manual(tmp_path / "out").title == title
