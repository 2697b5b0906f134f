"""Timelines with several cycles: their file, their edits, their score and their exports."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import stepline
from stepline import Cycle, InputError, Span, Timeline
from stepline.timeline.cycles import join_cycles, split_cycles
from tests.support import FORMATS
from tests.support.making import intervals
from tests.support.shifts import in_order, shift, with_fields


@pytest.fixture
def timeline():
    """Cycles at 30 to 70, 100 to 130 and 160 to 200. The second lacks step 2."""
    return shift(in_order(10, 10, 10, 10), in_order(10, 0, 10, 10), in_order(10, 10, 10, 10))


def times(timeline):
    return [(cycle.start, cycle.end) for cycle in timeline.cycles]


def verdicts(timeline, number):
    return [cycle.steps[number - 1].verdict for cycle in stepline.audit(timeline).cycles]


def test_the_stored_example_opens_whole():
    timeline = Timeline.load(FORMATS / "timeline-1-cycles.json")
    assert timeline.cycles == [Cycle(start=5, end=40), Cycle(start=60, end=90, edited=True)]
    rub, dry = timeline.steps
    assert rub.spans == [Span(start=60, end=90, cycle=2), Span(start=5, end=30, confidence=0.8)]
    assert (rub.min_seconds, rub.example_seconds, rub.edited_cycles) == (20, 24.5, [2])
    assert (dry.optional, dry.unsure_cycles) == (True, [2])
    assert [cycle.result for cycle in stepline.audit(timeline).cycles] == ["pass", "review"]


def test_a_file_names_cycles_only_if_there_are_several(timeline, tmp_path):
    timeline.save(path := tmp_path / "shift.json")
    stored = json.loads(path.read_text())
    assert stored["cycles"][1] == {"start": 100, "end": 130}
    assert [span["cycle"] for span in stored["steps"][1]["spans"]] == [1, 3]
    assert Timeline.load(path) == timeline
    shift(in_order(10, 10)).save(path)
    assert "cycle" not in path.read_text()


@pytest.mark.parametrize("key", ["cycle", "cycles"])
def test_either_key_follows_from_the_other(timeline, tmp_path, key):
    timeline.save(path := tmp_path / "shift.json")
    path.write_text(path.read_text().replace(f'"{key}"', '"ignored"'))
    assert Timeline.load(path) == timeline


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"cycle": 2', '"cycle": 3', "a span is in cycle 3"),
        ('{"start": 5, "end": 40}', '{"start": 70, "end": 80}', "order"),
    ],
)
def test_wrong_cycles_are_explained(tmp_path, old, new, message):
    (path := tmp_path / "a.json").write_text(
        (FORMATS / "timeline-1-cycles.json").read_text().replace(old, new)
    )
    with pytest.raises(InputError, match=f"a.json: .*{message}"):
        Timeline.load(path)


def test_one_cycle_is_a_timeline_of_its_own(timeline):
    second = timeline.in_cycle(2)
    assert [(step.status, step.start) for step in second[:2]] == [("found", 100), ("absent", None)]
    assert join_cycles(split_cycles(timeline)) == timeline
    assert [row["cycle"] for row in timeline.to_records() if row["status"] == "absent"] == [2]
    assert "4 steps in 3 cycles" in repr(timeline)
    with pytest.raises(InputError, match="its cycles are 1 to 3"):
        timeline.in_cycle(4)


def test_an_edit_of_one_cycle_leaves_the_others(timeline):
    edited = timeline.with_absent(3, cycle=1).with_spans(3, [(112, 118)], cycle=2)
    assert (edited[2].edited_cycles, intervals(edited)[2]) == ([1, 2], [(112, 118), (180, 190)])
    assert [edited.in_cycle(number)[2].edited for number in (1, 2, 3)] == [["times"], ["times"], []]


def test_a_span_beyond_its_cycle_moves_the_border(timeline):
    edited = timeline.with_spans(1, [(65, 110)], cycle=2)
    assert (times(edited)[:2], intervals(edited)[3][0]) == ([(30, 65), (65, 130)], (60, 65))
    with pytest.raises(InputError, match="would cover another cycle"):
        timeline.with_spans(1, [(0, 110)], cycle=2)


def test_splitting_a_cycle_accuses_nobody(timeline):
    split = timeline.with_absent(4, cycle=3).with_cycles([(30, 50), (50, 70), *times(timeline)[1:]])
    assert verdicts(split, 2) == ["done", "unsure", "skipped", "done"]
    assert split[3].edited_cycles == [4]
    assert all(cycle.edited for cycle in split.cycles)


def test_joining_cycles_keeps_a_persons_spans(timeline):
    joined = timeline.with_spans(1, [(100, 104)], cycle=2).with_cycles([(30, 130)])
    assert intervals(joined)[::2] == [[(100, 104)], [(50, 60), (110, 120)]]


@given(st.sets(st.integers(0, 230), min_size=2, max_size=9))
def test_any_division_keeps_every_span_inside_its_cycle(edges):
    edges, timeline = sorted(edges), shift(*[in_order(10, 10, 10, 10)] * 3)
    divided = timeline.with_cycles(list(zip(edges[::2], edges[1::2], strict=False)))
    for span in (span for step in divided for span in step.spans):
        cycle = divided.cycles[span.cycle - 1]
        assert cycle.start <= span.start < span.end <= cycle.end
    assert "skipped" not in {
        verdict for number in range(1, 5) for verdict in verdicts(divided, number)
    }


@pytest.mark.parametrize("cycles", [[], [(0, 50), (40, 90)], [(0, 999)], [5]])
def test_impossible_cycles_are_refused(timeline, cycles):
    with pytest.raises(InputError, match="cycles: "):
        timeline.with_cycles(cycles)


def test_each_true_span_is_scored_in_its_cycle(timeline, tmp_path):
    score = stepline.score(timeline, timeline)
    assert (score.miou, score.true_span_count, score.rightly_absent_count) == (100, 11, 1)
    (truth := tmp_path / "truth.json").write_text(
        json.dumps({"steps": [{"spans": some} for some in intervals(timeline)]})
    )
    assert stepline.score(timeline, truth).miou == 100
    # One cycle answers for only one of the true ones.
    truth.write_text(json.dumps(json.loads(truth.read_text()) | {"cycles": times(timeline)}))
    missed = stepline.score(timeline.with_cycles([(30, 70), (160, 200)]), truth).as_dict()
    assert (round(missed["miou"]), missed["cycles"], missed["true_cycles"]) == (73, 2, 3)


@pytest.mark.parametrize("to", ["csv", "vtt", "elan", "label-studio", "json"])
def test_cycles_and_the_standard_are_read_back(timeline, tmp_path, to):
    timeline = with_fields(timeline, 2, min_seconds=15, any_order=True)
    [path, *_], _ = stepline.export_timeline(timeline, to, tmp_path)
    back = stepline.read_timeline(path)
    assert (times(back), intervals(back)) == (times(timeline), intervals(timeline))
    assert [
        step.marks or step.verdict
        for step in (cycle.steps[1] for cycle in stepline.audit(back).cycles)
    ] == [["rushed"], "skipped", ["rushed"]]


@pytest.mark.parametrize("to", ["csv", "vtt", "elan", "label-studio", "json"])
def test_a_doubtful_absence_is_not_read_back_as_a_skip(timeline, tmp_path, to):
    [path, *_], _ = stepline.export_timeline(
        with_fields(timeline, 2, unsure_cycles=[2]), to, tmp_path
    )
    assert verdicts(stepline.read_timeline(path), 2) == ["done", "unsure", "done"]


def test_a_table_made_elsewhere_may_number_its_cycles(tmp_path):
    (path := tmp_path / "a.csv").write_text("Cycle;Step;Start;End\n1;1;0;5\n1;2;5;9\n2;1;20;26\n")
    assert times(stepline.read_timeline(path)) == [(0, 9), (20, 26)]


def test_column_names_may_be_typed_as_words(timeline, tmp_path):
    [path], _ = stepline.export_timeline(with_fields(timeline, 2, min_seconds=15), "csv", tmp_path)
    path.write_text(path.read_text(encoding="utf-8-sig").replace("min_seconds", "Min Seconds"))
    assert stepline.read_timeline(path)[1].min_seconds == 15


def test_chapters_name_their_cycle(timeline, tmp_path):
    [path], notes = stepline.export_timeline(timeline, "youtube", tmp_path)
    assert "01:40 Cycle 2: 1. Wet\n01:50 Cycle 2: 3. Rinse\n" in path.read_text()
    assert "again" not in path.read_text() + " ".join(notes)
