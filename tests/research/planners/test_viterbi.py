from itertools import product

import pytest
import torch

from stepline.research.planners.batches import Sizes
from stepline.research.planners.network import Knowledge
from stepline.research.planners.published.kepp import recommend
from stepline.research.planners.viterbi import (
    best_paths,
    ranked_paths,
    soft_plan,
    transition_counts,
    transition_table,
)


def problem(horizon, seed):
    torch.manual_seed(seed)
    return 2 * torch.randn(3, horizon, 4), transition_table(torch.randint(0, 4, (4, 4)).float())


def enumerated(log_emissions, transitions):
    """Every path [P, T], and its log score for each problem [B, P]."""
    horizon, count = log_emissions.shape[1:]
    paths = torch.tensor(list(product(range(count), repeat=horizon)))
    emitted = log_emissions[:, torch.arange(horizon), paths].sum(dim=2)
    return paths, emitted + transitions.log()[paths[:, :-1], paths[:, 1:]].sum(dim=1)


@pytest.mark.parametrize(("horizon", "seed"), list(product([3, 4, 5], range(3))))
def test_the_soft_plan_and_its_gradient_are_those_of_the_enumerated_marginals(horizon, seed):
    log_emissions, transitions = problem(horizon, seed)
    log_emissions.requires_grad_()
    paths, scores = enumerated(log_emissions, transitions)
    marginals = torch.einsum("bp,ptn->btn", scores.softmax(dim=1), torch.eye(4)[paths])
    found = soft_plan(log_emissions, transitions)
    torch.testing.assert_close(found, marginals)
    weights = torch.randn_like(found)
    gradients = [
        torch.autograd.grad((plan * weights).sum(), log_emissions) for plan in (found, marginals)
    ]
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize(("horizon", "seed"), list(product([3, 4, 5], range(3))))
def test_the_ranked_paths_are_the_best_enumerated_ones(horizon, seed):
    log_emissions, transitions = problem(horizon, seed)
    paths, scores = enumerated(log_emissions, transitions)
    best, places = scores.topk(3)
    found, found_scores = ranked_paths(log_emissions, transitions, 3)
    assert torch.equal(found, paths[places])
    torch.testing.assert_close(found_scores, best)
    assert torch.equal(best_paths(log_emissions, transitions), paths[places[:, 0]])


def test_the_transition_table_of_a_worked_case():
    table = transition_table(transition_counts(torch.tensor([[0, 1, 1], [0, 1, 2], [1, 2, 2]]), 4))
    expected = [[0, 1, 0, 0], [0, 1 / 3, 2 / 3, 0], [0, 0, 1, 0], [0, 0, 0, 0]]
    torch.testing.assert_close(table, torch.tensor(expected))
    assert table.log().isfinite().all()


def test_kepp_recommends_two_walks_or_one_or_the_ends():
    knowledge = Knowledge(Sizes(3, 4, 1, 1, 1, 1))
    plans = torch.tensor([[0, 1, 3], [0, 1, 3], [0, 2, 3], [1, 3, 3]])
    knowledge.transition_counts.copy_(transition_counts(plans, 4))
    two, one, none = recommend(torch.tensor([[0, 0, 3], [2, 0, 3], [3, 1, 0]]), knowledge, 2)
    torch.testing.assert_close(two[1], torch.tensor([0, 2 / 3, 1 / 3, 0]))
    assert torch.equal(one, torch.eye(4)[[2, 3, 3]])
    assert torch.equal(none, torch.eye(4)[[3, 3, 0]])
