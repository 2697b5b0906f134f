"""A task that fills only a part of its video, or that is done several times."""

import numpy as np
import pytest
from scipy import ndimage

import stepline
from stepline.alignment.arrays import array_evidence
from stepline.alignment.inference import decode
from stepline.timeline.metrics import best_intervals, pairwise_ious, span_ious
from tests.support.making import ColourEncoder, colour_video, intervals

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


@pytest.mark.parametrize("seed", range(3))
def test_a_single_take_is_one_cycle(seed):
    video, _ = take(0, seed)
    assert decode(array_evidence(video, manual(0)), {}).cycles == [(0, len(video))]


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


@pytest.mark.parametrize("count", [2, 3])
def test_each_of_several_takes_gets_its_spans(count):
    videos, spans = zip(*(take(0, seed) for seed in range(count)), strict=True)
    starts = np.cumsum([0, *map(len, videos)])
    decoding = decode(array_evidence(np.vstack(videos), manual(0)), {})
    np.testing.assert_allclose(decoding.cycles, np.column_stack([starts[:-1], starts[1:]]), atol=3)
    for step, found in enumerate(decoding.spans):
        true = np.array([some[step] + start for some, start in zip(spans, starts, strict=False)])
        ious = pairwise_ious(np.array([(span.start, span.end) for span in found]), true)
        assert ious.shape == (count, count)
        assert ious.diagonal().min() > 0.6


def test_a_pinned_moment_in_a_later_cycle_holds():
    (first, _), (second, spans) = take(0, seed=0), take(0, seed=1)
    true = spans[2] + len(first)
    pinned = stepline.align_features(np.vstack([first, second]), manual(0), pins={3: true.mean()})
    assert span_ious(intervals(pinned)[2], [[tuple(true)]])[0] > 0.7
    assert len(pinned[3].spans) == 2


def test_a_short_task_in_a_long_video_is_found_exactly(tmp_path):
    shots = [("black", 100), ("red", 4), ("lime", 6), ("blue", 5), ("black", 100)]
    video = colour_video(tmp_path / "a.mp4", shots, preset="ultrafast")
    timeline = stepline.align(video, ["red", "lime", "blue"], encoders=[ColourEncoder()])
    assert intervals(timeline) == [[(100, 104)], [(104, 110)], [(110, 115)]]
