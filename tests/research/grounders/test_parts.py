import math

import numpy as np
import pytest
import torch
from torch.nn.functional import conv2d, normalize

from stepline.research.grounders.batches import resample_rows, stack_inputs, stack_truth
from stepline.research.grounders.contrastive import Clips, FeatureAligner
from stepline.research.grounders.events import pseudo_events
from stepline.research.grounders.layers import position_code
from stepline.research.grounders.settings import CompositeSettings, TanSettings
from stepline.research.grounders.tan import Tan


@pytest.mark.parametrize(
    ("length", "count", "expected"),
    [(6, 3, [0.5, 2.5, 4.5]), (7, 3, [0.5, 3, 5.5]), (3, 5, [0, 1, 1, 2, 2]), (1, 3, [0, 0, 0])],
)
def test_rows_are_averaged_in_bins_and_never_interpolated(length, count, expected):
    assert resample_rows(np.arange(float(length))[:, None], count)[:, 0].tolist() == expected


def test_positions_are_relative_to_the_unpadded_length():
    code = position_code(torch.tensor([[True] * 4 + [False]]), 4)[0, 0]
    quarter = math.pi / 2
    expected = [1, 0, math.sin(quarter / 100), math.cos(quarter / 100)]
    assert code.tolist() == pytest.approx(expected, abs=1e-6)


def test_coverage_is_the_share_of_each_row():
    truth = stack_truth([[[(0.125, 0.5), (0.75, 0.875)], []]], torch.device("cpu"))
    coverage = truth.coverage(torch.tensor([[True] * 4 + [False]]))
    assert coverage[0].tolist() == [[0.5, 1, 0, 0.5, 0], [0] * 5]


def test_pseudo_events_follow_a_checkerboard_on_the_self_similarity_matrix():
    video = torch.randn(1, 40, 5, generator=torch.Generator().manual_seed(0))
    rows = normalize(video[0], dim=1)
    signs = torch.tensor([1.0, 1, 0, -1, -1])
    scores = conv2d((rows @ rows.T)[None], signs.outer(signs)[None, None], padding=2)[0].diagonal()
    peaks = [
        t / 40 for t in range(1, 39) if scores[t] >= max(*scores[t - 1 : t + 2], scores.mean())
    ]
    events = pseudo_events(video, torch.ones(1, 40) > 0)
    assert len(peaks) > 3
    assert events.spans[0, :, 0].tolist() == pytest.approx([0, *peaks])
    assert events.spans[0, :, 1].tolist() == pytest.approx([*peaks, 1])


def test_each_moment_of_the_2d_map_pools_the_rows_that_it_covers():
    tan = Tan(TanSettings(rows=64, width=2, layers=0), 2, 2)
    by_length = [torch.randn(1, 2, 64, generator=torch.Generator().manual_seed(0))]
    for lengthening in tan.lengthenings:
        by_length.append(lengthening(by_length[-1]))
    moments = list(zip(tan.firsts.tolist(), tan.lasts.tolist(), strict=True))
    expected = [by_length[0][..., first : last + 1].amax(dim=2) for first, last in moments]
    assert torch.equal(torch.cat(by_length, dim=2), torch.stack(expected, dim=2))
    assert {(5, 20), (2, 19), (0, 63), (4, 39)} <= set(moments)
    assert not {(5, 21), (3, 20), (2, 37)} & set(moments)


def test_contrastive_losses_ignore_padded_steps():
    torch.manual_seed(0)
    aligner = FeatureAligner(3, 4, 8)
    indices = torch.tensor([0, 0, 1])
    mask = torch.ones(2, 3) > 0
    clips = Clips(torch.randn(3, 3), torch.rand(3), indices, indices, torch.randn(2, 3, 4), mask)
    padded = clips._replace(
        manuals=torch.cat([clips.manuals, torch.randn(2, 2, 4)], dim=1),
        step_mask=torch.cat([mask, ~mask[:, :2]], dim=1),
    )
    for name, loss in aligner(clips).items():
        assert loss.item() > 0
        assert aligner(padded)[name].item() == pytest.approx(loss.item(), rel=1e-5)


def test_features_kept_as_tensors_make_the_same_batch_as_arrays():
    random, settings = np.random.default_rng(0), CompositeSettings(rows=8)
    videos, manuals = (
        [random.random((length, 3), np.float32) for length in lengths]
        for lengths in ((5, 21), (2, 4))
    )
    tensors = (list(map(torch.from_numpy, arrays)) for arrays in (videos, manuals))
    cpu = torch.device("cpu")
    torch.testing.assert_close(
        stack_inputs(*tensors, settings, cpu), stack_inputs(videos, manuals, settings, cpu)
    )
