"""Videos of shifts: how they are sampled, and what a later run keeps or passes over."""

import json

import pytest

import stepline
from stepline import Aligner, Timeline
from stepline.alignment.stored_evidence import load_evidence
from tests.support import FORMATS, libraries
from tests.support.making import ColourEncoder, intervals
from tests.support.shifts import COLOURS, colour_shift, in_order, shift

# With gaps of 3 s, they lie at 3 to 23, 26 to 43 and 46 to 67.
CYCLES = [in_order(4, 5, 3, 4, 4), in_order(5, 0, 4, 4, 4), in_order(3, 4, 5, 4, 5)]


def aligner(*examples, manual=COLOURS, **settings):
    return Aligner(manual, examples, encoders=[ColourEncoder()], **settings)


@pytest.fixture
def video(tmp_path):
    return colour_shift(tmp_path / "films/shift.mp4", CYCLES)


@pytest.fixture
def truth(video):
    return shift(*CYCLES, steps=COLOURS, video=video, gap=3)


def test_sampling_follows_the_steps_and_not_the_video(tmp_path):
    cycles = [in_order(3 + at % 2, 3, 4 - at % 3, 3, 4) for at in range(40)]
    video = colour_shift(tmp_path / "long.mp4", cycles, preset="ultrafast")
    timeline = aligner().align(video, output=tmp_path / "out")
    assert stepline.score(timeline, shift(*cycles, steps=COLOURS, gap=3)).miou > 95
    assert len(timeline.cycles) == len(cycles)
    assert len(load_evidence(tmp_path / "out").evidence.bins.edges) > 4 * 5 * len(cycles)


def test_corrections_of_single_cycles_are_kept(video, truth, tmp_path):
    timeline = aligner().align(video, output=tmp_path)
    assert intervals(timeline) == intervals(truth)
    timeline.with_absent(5, cycle=1).with_spans(3, [(31, 33)], cycle=2).save(tmp_path)
    again = aligner().align(video, output=tmp_path, pins={3: (54, 57)})
    assert intervals(again)[2::2] == [[(12, 15), (31, 33), (54, 57)], intervals(truth)[4][1:]]
    assert [step.edited_cycles for step in again] == [[], [], [2, 3], [], [1]]
    assert aligner().align(video, output=tmp_path, unpin=[3, 5])[4].spans[2:]


def test_a_persons_cycles_are_kept_until_a_count_is_given(video, tmp_path):
    aligner().align(video, output=tmp_path).with_cycles([(3, 23), (45, 68)]).save(tmp_path)
    again = aligner().align(video, output=tmp_path)
    assert [(cycle.start, cycle.end) for cycle in again.cycles] == [(3, 23), (45, 68)]
    assert len(aligner().align(video, output=tmp_path, cycles=3).cycles) == 3


def test_only_the_reviewed_cycles_of_a_shift_are_examples(video, truth, tmp_path):
    truth.with_spans(1, [(46, 49)], cycle=3).save(tmp_path / "known/shift/timeline.json")
    new = colour_shift(tmp_path / "new.mp4", [in_order(4, 4, 4, 4, 4)] * 2)
    for given in (tmp_path / "known", tmp_path / "known/shift"):
        timeline = aligner(given).align(new)
        assert [step.example_seconds for step in timeline] == [3, 4, 5, 4, 5]
        assert len(timeline.cycles) == 2
    itself = aligner(tmp_path / "known").align(video)
    assert (intervals(itself), itself[0].edited_cycles) == (intervals(truth), [3])
    truth.save(tmp_path / "known/shift/timeline.json")
    with pytest.raises(
        stepline.InputError, match="known: no cycle in this folder has been reviewed"
    ):
        aligner(tmp_path / "known")


def test_a_folder_is_aligned_again_only_where_something_changed(video, tmp_path, capsys):
    def aligned(*examples, **settings):
        result = aligner(*examples, **settings).align_folder(video.parent, output=tmp_path / "out")
        return len(result.timelines) - capsys.readouterr().err.count("aligned already")

    assert [aligned(), aligned()] == [1, 0]
    colour_shift(video.with_name("new.mp4"), CYCLES[:1])
    Timeline.load(tmp_path / "out/shift").with_absent(1, cycle=2).save(tmp_path / "out/shift")
    assert aligned() == 1
    assert "0:26.0" not in (tmp_path / "out/shift/report.html").read_text(encoding="utf-8")
    assert [aligned(quality="fast"), aligned(quality="fast")] == [2, 0]
    assert Timeline.load(tmp_path / "out/shift")[0].edited_cycles == [2]
    (tmp_path / "out/new/report.html").unlink()
    assert aligned(quality="fast") == 1
    stricter = [stepline.Step(number=1, text=text, min_seconds=2) for text in COLOURS]
    assert aligned(quality="fast", manual=stricter) == 2
    assert (tmp_path / "out/summary.csv").read_text().count("shift.mp4") == 3 * len(COLOURS)


def test_the_stored_record_of_an_alignment_is_still_written_so(video, tmp_path):
    aligner().align(video, output=tmp_path)
    new, old = (
        json.loads((folder / ".stepline-aligned.json").read_text())
        for folder in (tmp_path, FORMATS / "aligned-1")
    )
    assert (new["format"], new.keys()) == (old["format"], old.keys())


def test_clips_go_into_a_folder_for_each_cycle(truth, tmp_path):
    paths, _ = stepline.export_timeline(truth, "clips", tmp_path / "clips")
    assert [path.name[:2] for path in paths if path.parent.name == "cycle-2"] == [
        "01",
        "03",
        "04",
        "05",
    ]


def test_a_librarys_answer_stays_in_one_cycle(video, truth, tmp_path):
    library = libraries.library(tmp_path / "shop")
    library.add(video, timeline=truth)
    best, *_ = library.plan("red", "yellow")
    assert [step.text for step in best.steps][-1] == "yellow"
    assert best.end - best.start < 20
    assert best.confidence > 0.5
    for answer in library.plan("yellow", "lime"):
        assert any(cycle.start <= answer.start < answer.end <= cycle.end for cycle in truth.cycles)
