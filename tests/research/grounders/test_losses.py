import math
from itertools import combinations, permutations

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from stepline.research.grounders.batches import stack_truth
from stepline.research.grounders.losses import ScoredQueries, iou_and_giou, saliency_loss
from stepline.research.grounders.matching import match
from stepline.research.grounders.settings import CompositeSettings

CPU = torch.device("cpu")


@given(st.integers(0, 1000), st.sampled_from([1, 2, 3, 4, 7]), st.integers(1, 4))
def test_matching_is_as_cheap_as_brute_force(seed, query_count, span_count):
    random = torch.Generator().manual_seed(seed)
    costs = torch.randn(6, query_count, span_count, generator=random)
    mask = torch.rand(6, span_count, generator=random) < 0.6
    matches = match(costs, mask)
    for group in range(6):
        real = mask[group].nonzero()[:, 0].tolist()
        pair_count = min(len(real), query_count)
        cheapest = min(
            sum(
                float(costs[group, query, span]) for query, span in zip(queries, spans, strict=True)
            )
            for queries in permutations(range(query_count), pair_count)
            for spans in combinations(real, pair_count)
        )
        queries, spans = matches[group].nonzero().T.tolist()
        assert len(set(queries)) == len(set(spans) & set(real)) == len(spans) == pair_count
        assert float(costs[group][matches[group]].sum()) == pytest.approx(cheapest, abs=1e-5)


@pytest.mark.parametrize(
    ("other", "iou", "giou"),
    [((0.2, 0.4), 1, 1), ((0.3, 0.6), 0.25, 0.25), ((0.8, 1.0), 0, -0.5), ((0.0, 1.0), 0.2, 0.2)],
)
def test_iou_and_giou(other, iou, giou):
    found = iou_and_giou(torch.tensor([0.2, 0.4]), torch.tensor(other))
    assert [float(value) for value in found] == pytest.approx([iou, giou], abs=1e-6)


# An absent step, one with a span, and one with two. Each has two queries.
TRUTH = stack_truth([[[], [(0.0, 0.4)], [(0.4, 0.6), (0.8, 1.0)]]], CPU).of(torch.ones(1, 3) > 0)
SPANS = torch.tensor([[[0, 0.4], [0, 0.4]], [[0.7, 0.9], [0, 0.2]], [[0.8, 1], [0.5, 0.6]]])
LOGITS = torch.tensor([[1.0, 1.0], [0.0, 2.0], [0.0, 0.0]])


def losses(layers=1, **settings):
    scored = ScoredQueries(CompositeSettings(**settings), sees_absent_steps=True)
    found = scored(SPANS.expand(layers, -1, -1, -1), LOGITS.expand(layers, -1, -1), TRUTH)
    return {name: loss.item() for name, loss in found.items()}


def softplus(value):
    return math.log1p(math.exp(value))


def test_span_losses_are_averaged_within_a_step_and_then_over_shown_steps():
    assert losses()["l1"] == pytest.approx((0.1 + (0 + 0.05) / 2) / 2)
    assert losses()["giou"] == pytest.approx((0.5 + (0 + 0.5) / 2) / 2)


def test_the_binary_score_loss_also_pushes_an_absent_step_down():
    expected = (2 * softplus(1) + softplus(0) + softplus(-2) + 2 * softplus(0)) / 6
    assert losses()["score"] == pytest.approx(expected)


def test_the_softmax_score_loss_scales_its_logits_and_leaves_an_absent_step_out():
    expected = (softplus(-2 * 0.07) + math.log(2)) / 2
    assert losses(score_loss="softmax")["score"] == pytest.approx(expected)


def test_auxiliary_losses_add_the_layers():
    assert losses(3)["l1"] == pytest.approx(3 * losses(3, auxiliary_losses=False)["l1"])


def test_saliency_wants_a_margin_between_inside_and_outside_and_ignores_padding():
    coverage, mask = torch.tensor([[1.0, 0, 0]]), torch.tensor([[True, True, False]])
    assert saliency_loss(torch.tensor([[0.5, 0.4, 9]]), coverage, mask) == pytest.approx(0.1)
    assert saliency_loss(torch.tensor([[0.5, 0.2, 9]]), coverage, mask) == 0
