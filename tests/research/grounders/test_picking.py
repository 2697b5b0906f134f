import pytest
import torch

from stepline.research.grounders.batches import Inputs
from stepline.research.grounders.picking import Surroundings, pick_events, step_curves

# Ten rows and two steps, each padded.
ROWS = torch.arange(12)[None] < 10
INPUTS = Inputs(None, ROWS, None, torch.tensor([[True, True, False]]))
SALIENCY = torch.zeros(1, 3, 12)
SALIENCY[0, 0, 1:3] = SALIENCY[0, 1, 5:10] = 20
SALIENCY[..., 10:] = SALIENCY[:, 2] = 99


def test_each_step_picks_the_events_that_overlap_its_saliency():
    events = torch.tensor([[(0, 0.5), (0.5, 1), (0.5, 0.6), (0.1, 0.3), (0, 1)]])
    picks = pick_events(step_curves(SALIENCY, INPUTS), events, ROWS, 2)
    assert picks[0, :2].tolist() == [[3, 0], [1, 4]]


def test_a_step_yields_the_event_that_another_step_needs_more():
    saliency = SALIENCY.clone()
    saliency[0, 1] = 0
    saliency[0, 1, 1:3], saliency[0, 1, 7:9] = 20, 19.9
    picks = pick_events(
        step_curves(saliency, INPUTS), torch.tensor([[(0.1, 0.3), (0.7, 0.9)]]), ROWS, 1
    )
    assert picks[0, :2, 0].tolist() == [0, 1]


def test_the_surroundings_are_means_in_bins_around_each_steps_anchors():
    module = Surroundings(4)
    module.layers = torch.nn.Identity()
    anchors = torch.tensor([[(0.25, 0.5), (0.75, 0.5)] * 3])
    means = (module(step_curves(SALIENCY, INPUTS), ROWS, anchors)[0, :, :15] + 1) / 4
    # A bin is one row here, and five bins lie before the anchor.
    assert means[0].tolist() == pytest.approx([0] * 6 + [1] * 2 + [0] * 7, abs=1e-4)
    assert means[3].tolist() == pytest.approx([0] * 5 + [1] * 5 + [0] * 5, abs=1e-4)
