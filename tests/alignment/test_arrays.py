"""The decoder on planted features, where the right answer is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import stepline
from stepline.research.grounders.baselines import even_split
from stepline.timeline.metrics import best_intervals, pairwise_ious, span_ious
from tests.support.making import intervals

IDLE = ""


def plant(script, step_count, noise=0.5, seed=0):
    """Rows for a script of (letters of the steps under way, rows), and each step's true spans."""
    random = np.random.default_rng(seed)
    steps, idle = random.normal(size=(step_count, 64)), random.normal(size=64)
    active = np.array(
        [
            [chr(ord("a") + step) in letters for step in range(step_count)]
            for letters, rows in script
            for _ in range(rows)
        ]
    )
    video = np.where(active.any(axis=1, keepdims=True), active @ steps, idle)
    truth = [
        np.flatnonzero(np.diff(on, prepend=False, append=False)).reshape(-1, 2) for on in active.T
    ]
    return video + noise * random.normal(size=video.shape), steps, truth


def in_turn(letters, rows=20):
    return [(letter.strip(), rows) for letter in letters]


SCRIPTS = {
    "in order": (in_turn("abcdef"), 6),
    "idle between": (in_turn(" ab c  de "), 5),
    "absent": (in_turn("abdef"), 6),
    "first and last absent": (in_turn("b cde"), 6),
    "swapped": (in_turn("acbdef"), 6),
    "reversed": (in_turn("fedcba"), 6),
    "repeated": (in_turn("abcbde"), 5),
    "resumed after a pause": (in_turn("ab bcd"), 4),
    "begins at step 8": (in_turn("hijkl"), 12),
    "overlapping": ([("a", 20), ("b", 15), ("bc", 12), ("c", 15), ("d", 20), ("e", 20)], 5),
    "one inside another": ([("a", 20), ("b", 14), ("bc", 12), ("b", 14), ("d", 20), ("e", 20)], 5),
    "a second to ten minutes": ([("a", 30), ("b", 600), ("c", 1), ("d", 45), ("e", 8)], 5),
    "mostly idle": ([(IDLE, 300), ("a", 15), ("b", 15), (IDLE, 200), ("c", 15), (IDLE, 99)], 3),
    "one step": ([(IDLE, 50), ("a", 20), (IDLE, 30)], 1),
    "two steps": ([("a", 70), ("b", 30)], 2),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", SCRIPTS)
def test_every_planted_span_is_found_and_no_other(name, seed):
    video, steps, truth = plant(*SCRIPTS[name], seed=seed)
    timeline = stepline.align_features(video, steps)
    assert [len(step.spans) for step in timeline.steps] == [len(spans) for spans in truth]
    for step, found, true in zip(timeline.steps, intervals(timeline), truth, strict=True):
        assert step.status == ("found" if len(true) else "absent")
        if len(true):
            assert pairwise_ious(np.array(found), true).diagonal().min() > 0.8


def test_only_order_tells_identical_steps_apart():
    video, steps, _ = plant(in_turn("abcbd"), 4)
    timeline = stepline.align_features(video, steps[[0, 1, 2, 1, 3]])
    assert intervals(timeline) == [[(20 * step, 20 * step + 20)] for step in range(5)]


def test_heavy_noise_still_leaves_a_swap_and_a_skip_visible():
    video, steps, truth = plant(in_turn("acb efgh", rows=30), 8, noise=3)
    timeline = stepline.align_features(video, steps)
    assert min(span_ious(best_intervals(timeline), [list(spans) for spans in truth])) > 0.5
    assert timeline.steps[3].status != "found"


@pytest.mark.parametrize(
    "video", [np.random.default_rng(1).normal(size=(240, 32)), np.ones((240, 32))]
)
def test_useless_evidence_falls_back_on_order_and_says_so(video):
    timeline = stepline.align_features(video, np.random.default_rng(2).normal(size=(8, 32)))
    even = [[interval] for interval in even_split(240, 8)]
    middles = np.mean(best_intervals(timeline), axis=1)
    assert np.corrcoef(middles, range(8))[0, 1] > 0.95
    assert np.mean(span_ious(best_intervals(timeline), even)) > 0.5
    assert {step.status for step in timeline.steps} == {"uncertain"}


def test_a_long_view_of_the_last_step_does_not_swallow_the_others():
    random = np.random.default_rng(0)
    video, steps = random.normal(size=(96, 32)), random.normal(size=(8, 32))
    video[36:] += 0.4 * steps[7]
    spans = intervals(stepline.align_features(video, steps))
    assert all(spans)
    assert spans[7][-1][1] > 90


def test_boundaries_in_a_long_video_snap_to_the_row():
    script = [("a", 1013), ("b", 777), ("c", 1201), ("d", 614)]
    video, steps, truth = plant(script, 4, noise=0.2)
    assert np.array_equal(intervals(stepline.align_features(video, steps)), truth)


def test_a_long_manual_with_a_long_pause_a_skip_and_a_swap():
    random, order = np.random.default_rng(0), [*range(20), -1, 21, 20, *range(23, 60)]
    embeddings, lengths = random.normal(size=(61, 256)), random.integers(4, 12, len(order))
    lengths[20] = 300
    video = np.repeat(embeddings[order], lengths, axis=0)
    placed = intervals(
        stepline.align_features(video + 0.3 * random.normal(size=video.shape), embeddings[:60])
    )
    ends = lengths.cumsum()
    true = {
        step: [(end - length, end)] for step, end, length in zip(order, ends, lengths, strict=True)
    }
    assert placed == [true.get(step, []) for step in range(60)]


def test_stride_and_scale_change_nothing_but_the_clock():
    video, steps, _ = plant(in_turn("abcd"), 4, noise=3)
    plain = stepline.align_features(video, steps)
    assert plain == stepline.align_features(video, steps)
    scaled = stepline.align_features(video * 2.0**-40, steps * 1024, seconds_per_row=0.25)
    assert scaled.video.duration == 20
    assert intervals(scaled) == [[(a / 4, b / 4) for a, b in spans] for spans in intervals(plain)]


@given(st.data(), st.integers(1, 40), st.integers(1, 9))
def test_any_arrays_give_a_valid_timeline(data, row_count, step_count):
    values = st.floats(-5, 5, width=16)
    video = data.draw(arrays(float, (row_count, 3), elements=values))
    timeline = stepline.align_features(
        video, data.draw(arrays(float, (step_count, 3), elements=values))
    )
    assert [step.number for step in timeline.steps] == list(range(1, step_count + 1))
    for spans in intervals(timeline):
        times = [0, *np.ravel(spans), row_count]
        assert times == sorted(times)


@pytest.mark.parametrize(
    ("video", "steps", "stride", "message"),
    [
        (np.ones((5, 3)), np.ones((2, 4)), 1, "step_rows: expected 3 columns"),
        (np.ones(5), np.ones((2, 5)), 1, "video_rows: expected rows and columns"),
        (np.ones((5, 3)), np.ones((0, 3)), 1, "step_rows: expected rows and columns"),
        ([[1, 2], [np.nan, 1]], np.ones((2, 2)), 1, "video_rows: row 1 holds"),
        (np.ones((5, 3)), np.ones((2, 3)), 0, "seconds_per_row: expected a positive"),
    ],
)
def test_bad_arrays_are_refused(video, steps, stride, message):
    with pytest.raises(stepline.InputError, match=message):
        stepline.align_features(video, steps, stride)
