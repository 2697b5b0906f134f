"""A task that fills only a part of its video, or that is done several times."""

from copy import deepcopy

import numpy as np
import pytest
from scipy import ndimage

import stepline
from stepline import Cycle
from stepline.alignment.arrays import divided_rows
from stepline.alignment.cycles.search import CycleSearch
from stepline.alignment.model.network import AlignmentModel
from stepline.timeline.metrics import best_intervals, span_ious
from tests.support.making import ColourEncoder, colour_video, intervals
from tests.support.shifts import shift

STEP_COUNT, WIDTH = 6, 64


def manual(task):
    """Its steps share a room."""
    random = np.random.default_rng(100 + task)
    return random.normal(size=(STEP_COUNT, WIDTH)) + 2 * random.normal(size=WIDTH)


def take(task, seed):
    """Rows that drift, and that resemble their steps only in part; and each step's span."""
    random = np.random.default_rng(seed)
    lengths = random.integers(9, 20, STEP_COUNT)
    drift = ndimage.gaussian_filter1d(random.normal(size=(lengths.sum(), WIDTH)), 1.5, axis=0)
    spans = np.column_stack([lengths.cumsum() - lengths, lengths.cumsum()])
    return manual(task).repeat(lengths, axis=0) + 4 * drift, spans


def joined(parts):
    """Takes, and rows between them. Returns the video, and each take's spans in it."""
    rows = [part[0] if isinstance(part, tuple) else part for part in parts]
    starts = np.cumsum([0, *map(len, rows)])
    spans = [
        part[1] + start
        for part, start in zip(parts, starts, strict=False)
        if isinstance(part, tuple)
    ]
    return np.vstack(rows), spans


def example(seed=99):
    rows, spans = take(0, seed)
    return rows, shift(
        [(at, length) for at, [length] in enumerate(np.diff(spans), 1)], steps="abcdef", gap=0
    )


def assert_cycles(timeline, spans):
    assert len(timeline.cycles) == len(spans)
    for number, true in enumerate(spans, 1):
        assert (
            np.mean(span_ious(best_intervals(timeline.in_cycle(number)), true[:, None].tolist()))
            > 0.75
        )


@pytest.mark.parametrize("seed", range(3))
def test_a_single_take_is_one_cycle(seed):
    video, _ = take(0, seed)
    assert stepline.align_features(video, manual(0)).cycles == [Cycle(start=0, end=len(video))]


@pytest.mark.parametrize("examples", [[], [example()]], ids=["alone", "example"])
@pytest.mark.parametrize("first", [0, 2, 4])
def test_doing_two_steps_again_is_no_new_cycle(first, examples):
    (video, spans), (again, again_spans) = take(0, seed=0), take(0, seed=1)
    end, repeated = spans[first + 1, 1], again[again_spans[first, 0] : again_spans[first + 1, 1]]
    video = np.vstack([video[:end], repeated, video[end:]])
    assert len(stepline.align_features(video, manual(0), examples=examples).cycles) == 1


def test_scenes_in_which_hardly_a_step_is_found_are_no_cycles():
    video, _ = joined([take(0, seed) for seed in range(3)])
    doubting = deepcopy(AlignmentModel.shipped())
    doubting.confidence.bias -= 10
    counts = [
        len(divided_rows(video, manual(0), [], search=search)[1])
        for search in (CycleSearch(), CycleSearch(model=doubting))
    ]
    assert counts == [3, 0]


@pytest.mark.parametrize(("before", "after"), [(1, 1), (0, 2), (2, 0)])
def test_other_work_around_the_task_is_left_out(before, after):
    video, spans = take(0, seed=0)
    others = [take(task, seed=task)[0] for task in range(1, before + after + 1)]
    start = sum(map(len, others[:before]))
    timeline = stepline.align_features(
        np.vstack([*others[:before], video, *others[before:]]), manual(0)
    )
    assert min(span_ious(best_intervals(timeline), (spans + start)[:, None].tolist())) > 0.7
    assert [len(step.spans) for step in timeline] == [1] * STEP_COUNT


def test_other_work_in_the_middle_of_the_task_is_left_out():
    (video, spans), (other, _) = take(0, seed=0), take(1, seed=1)
    pause = spans[3, 0]
    spans[3:] += len(other)
    timeline = stepline.align_features(np.vstack([video[:pause], other, video[pause:]]), manual(0))
    assert min(span_ious(best_intervals(timeline), spans[:, None].tolist())) > 0.7


@pytest.mark.parametrize("examples", [[], [example()]], ids=["alone", "example"])
@pytest.mark.parametrize(
    ("count", "gap"), [(2, "none"), (3, "none"), (5, "idle"), (4, "work"), (30, "idle")]
)
def test_each_of_several_takes_is_a_cycle(count, gap, examples):
    parts = []
    for seed in range(count):
        idle = np.tile(manual(9)[0], (10 + seed % 4 * 15, 1))
        parts += [
            take(0, seed),
            {"none": idle[:0], "idle": idle, "work": take(1 + seed, seed)[0]}[gap],
        ]
    video, spans = joined(parts)
    assert_cycles(stepline.align_features(video, manual(0), examples=examples), spans)


def test_cycles_that_the_video_cuts_off_count_and_are_no_faults():
    video, spans = joined([take(0, seed) for seed in range(4)])
    timeline = stepline.align_features(video[spans[0][3, 0] : spans[3][2, 1]], manual(0))
    assert [cycle.result for cycle in stepline.audit(timeline).cycles][::3] == ["review"] * 2
    assert len(timeline.cycles) == 4
    assert [step.number for step in timeline.in_cycle(1) if step.spans] == [4, 5, 6]
    assert [step.number for step in timeline.in_cycle(4) if step.spans] == [1, 2, 3]


@pytest.mark.parametrize("count", [1, 2, 3, "4"])
def test_a_given_count_overrules_the_finder(count):
    video, spans = joined([take(0, seed) for seed in range(3)])
    timeline = stepline.align_features(video, manual(0), cycles=count)
    assert len(timeline.cycles) == int(count)
    if count == 3:
        assert_cycles(timeline, spans)


@pytest.mark.parametrize("count", [0, -1, 2.5, "many", True, 50])
def test_an_impossible_count_is_refused(count):
    with pytest.raises(stepline.InputError, match=r"cycles: (expected auto|.* too short)"):
        stepline.align_features(take(0, seed=0)[0], manual(0), cycles=count)


def test_a_shift_can_be_the_example():
    rows, spans = joined([take(0, seed) for seed in (7, 8)])
    cycles = [[(at, length) for at, [length] in enumerate(np.diff(some), 1)] for some in spans]
    video, true = joined([take(0, seed) for seed in range(3)])
    unrelated, known = manual(5), shift(*cycles, steps="abcdef", gap=0)
    timeline = stepline.align_features(video, unrelated, examples=[(rows, known)])
    assert_cycles(timeline, true)
    assert timeline[0].example_seconds == np.mean([np.diff(some[0]) for some in spans])


def test_a_skipped_step_is_skipped_only_in_its_cycle():
    rows, spans = take(0, seed=1)
    video, _ = joined([take(0, seed=0), np.delete(rows, slice(*spans[2]), axis=0), take(0, seed=2)])
    audit = stepline.audit(stepline.align_features(video, manual(0), examples=[example()]))
    assert [cycle.steps[2].verdict for cycle in audit.cycles] == ["done", "skipped", "done"]


def test_a_pinned_moment_in_a_later_cycle_holds():
    (first, _), (second, spans) = take(0, seed=0), take(0, seed=1)
    true = spans[2] + len(first)
    pinned = stepline.align_features(np.vstack([first, second]), manual(0), pins={3: true.mean()})
    assert span_ious(intervals(pinned)[2][1:], [[tuple(true)]])[0] > 0.7
    assert pinned[2].edited_cycles == [2]
    assert len(pinned[3].spans) == 2


def test_a_short_task_in_a_long_video_is_found_exactly(tmp_path):
    shots = [("black", 100), ("red", 4), ("lime", 6), ("blue", 5), ("black", 100)]
    video = colour_video(tmp_path / "a.mp4", shots, preset="ultrafast")
    timeline = stepline.align(video, ["red", "lime", "blue"], encoders=[ColourEncoder()])
    assert intervals(timeline) == [[(100, 104)], [(104, 110)], [(110, 115)]]
