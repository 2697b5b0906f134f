"""Corrections belong to a video's content, outlast `align`, and show on every page."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import stepline
from stepline import InputError, Timeline
from stepline.alignment.zero_shot import ZeroShotAligner
from stepline.export.summary import refresh_summary
from tests.support import FORMATS
from tests.support.making import SHOTS, ColourEncoder, colour_video, intervals

pytestmark = pytest.mark.usefixtures("one_thread")

FOUND, CORRECTED = [(2.3, 6.4)], [(3, 5)]
# As long as `SHOTS`, with its second step at another time.
OTHER_SHOTS, FOUND_IN_OTHER = [("red", 1), ("lime", 5.4), *SHOTS[2:]], [(1, 6.4)]


@pytest.fixture
def align(run, colours, tiny_dinov2):
    def align(video, *options):
        status, _, said = run(
            "align", video, "pictures", "-o", "out", "--encoder", tiny_dinov2, *options
        )
        assert status == 0, said
        return said

    return align


def second_step(folder="out"):
    return intervals(stepline.read_timeline(folder))[1]


def summary_starts(folder="out"):
    with Path(folder, "summary.csv").open(encoding="utf-8-sig") as file:
        return {row["video"]: row["start"] for row in csv.DictReader(file) if row["step"] == "2"}


def correct(folder="out"):
    """As the viewer saves a typed span."""
    document = json.loads((file := Path(folder, "timeline.json")).read_bytes())
    document["steps"][1] |= {"spans": [{"start": 3, "end": 5}], "edited": ["times"]}
    file.write_text(json.dumps(document))


def forget_hash():
    document = json.loads((file := Path("out/timeline.json")).read_bytes())
    del document["video"]["sha256"]
    file.write_text(json.dumps(document))


@pytest.mark.parametrize("has_hash", [True, False])
def test_edits_follow_a_copy_and_no_other_video_of_that_length(align, has_hash):
    align("colours.mp4")
    correct()
    has_hash or forget_hash()
    align(shutil.copy("colours.mp4", "copy.mp4"))
    assert second_step() == CORRECTED
    has_hash or forget_hash()
    Path("copy.mp4").unlink()
    said = align(colour_video("other.mp4", OTHER_SHOTS))
    assert second_step() == FOUND_IN_OTHER
    assert "its edits were made for another video" in said


def test_another_video_under_the_same_name_gets_no_edits(align, run):
    align("colours.mp4")
    correct()
    colour_video("colours.mp4", OTHER_SHOTS)
    for command in (
        "export out --to stills",
        "align colours.mp4 pictures -o new --example out",
        "data check --data .",
    ):
        status, _, said = run(*command.split())
        assert (status, "made for another video" in said) == (2, True), command
    align("colours.mp4")
    assert second_step() == FOUND_IN_OTHER
    assert second_step("out/timeline-earlier-1.json") == CORRECTED


@pytest.mark.parametrize("to", ["json", "csv", "vtt", "elan", "label-studio"])
def test_a_library_takes_a_timeline_only_with_its_own_video(align, to):
    align("colours.mp4")
    timeline = stepline.export_timeline("out", to).paths[0]
    Path("colours.mp4").rename("renamed.mp4")
    other = Path(colour_video("colours.mp4", OTHER_SHOTS))
    sentences = ColourEncoder()
    sentences.encode_texts = lambda texts: ColourEncoder().encode_texts(["red"] * len(texts))
    library = stepline.Library("shop", encoders=[ColourEncoder()], sentence_encoder=sentences)
    assert "made for another video" in library.add(other, timeline=timeline).failed[other].cause
    assert library.add("renamed.mp4", timeline=timeline).added == [Path("renamed.mp4")]


def test_a_folder_keeps_corrections_when_videos_are_added_or_renamed(align):
    Path("films").mkdir()
    shutil.copy("colours.mp4", "films/a.mp4")
    align("films")
    correct("out/a")
    colour_video("films/a.mov", OTHER_SHOTS)
    align("films")
    assert summary_starts() == {"a.mov": "1.0", "a.mp4": "3.0"}
    Path("films/a.mp4").rename("films/b.mp4")
    align("films")
    assert summary_starts() == {"a.mov": "1.0", "b.mp4": "3.0"}


def test_an_edit_saved_while_align_runs_is_kept(align, monkeypatch):
    align("colours.mp4")
    place, pending = ZeroShotAligner.align, [correct]

    def run_while_someone_edits(*arguments):
        alignment = place(*arguments)
        while pending:
            pending.pop()()
        return alignment

    monkeypatch.setattr(ZeroShotAligner, "align", run_while_someone_edits)
    align("colours.mp4")
    step = Timeline.load("out/timeline.json").steps[1]
    assert (second_step(), step.edited) == (CORRECTED, ["times"])


def test_a_pin_is_kept_until_it_is_taken_back(align, run):
    align("colours.mp4", "--pin=2=3-5", "--pin=3=absent", "--pin=4=9")
    pinned = Timeline.load("out/timeline.json")
    assert [step.pinned_at for step in pinned.steps] == [None, None, None, 9]
    assert "step 2, 3, 4 are kept" in align("colours.mp4")
    assert Timeline.load("out/timeline.json") == pinned
    align("colours.mp4", "--unpin=2", "--unpin=3")
    align("colours.mp4")
    released = Timeline.load("out/timeline.json")
    assert intervals(released)[1:3] == [FOUND, [(6.4, 7.6)]]
    assert [step.edited for step in released.steps] == [[], [], [], ["times"]]
    status, _, said = run("align", "colours.mp4", "pictures", "--unpin=9")
    assert (status, said) == (2, "error: step 9: the manual's steps are 1 to 4\n")


def test_a_pin_from_python_is_kept_too(align, colours):
    stepline.align(*colours, pins={2: (3, 5)}, encoders=[ColourEncoder()]).save("out/timeline.json")
    align("colours.mp4")
    assert second_step() == CORRECTED


def test_a_pin_with_a_thousands_comma_is_refused(colours):
    with pytest.raises(InputError, match=r'"1,020" is ambiguous; write either 1020 or 0:01\.020'):
        stepline.align(*colours, pins={2: "1,020"})


def test_a_summary_follows_a_pin_and_a_correction_from_elsewhere(align, run, tiny_dinov2):
    Path("films").mkdir()
    shutil.copy("colours.mp4", "films/a.mp4")
    align("films")
    run("align", "films/a.mp4", "pictures", "-o", "out/a", "--encoder", tiny_dinov2, "--pin=2=3-5")
    assert summary_starts() == {"a.mp4": "3.0"}
    [table] = stepline.export_timeline("out/a", "csv").paths
    table.write_bytes(table.read_bytes().replace(b",3.0,5.0,", b",3.5,5.0,"))
    run("export", table, "--to", "json", "-o", "out/a/timeline.json")
    assert summary_starts() == {"a.mp4": "3.5"}
    assert "0:03.5 – 0:05.0" in Path("out/a/report.html").read_text(encoding="utf-8")


def test_version_1_of_a_summary_is_made_again(tmp_path):
    folder = shutil.copytree(FORMATS / "summary-1", tmp_path / "out")
    refresh_summary(folder / "night shift")
    assert summary_starts(folder) == {"shelf.mp4": "41.5"}
    assert "broken.mp4: the file is empty" in (folder / "summary.html").read_text(encoding="utf-8")
