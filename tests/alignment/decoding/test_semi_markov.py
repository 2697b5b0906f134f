"""The decoder against a list of all paths, for videos that are short enough to have one."""

import pytest
import torch

from stepline.alignment.decoding.semi_markov import IMPOSSIBLE, Scores, posterior
from stepline.alignment.decoding.states import IDLE, OTHER_WORK, Kind, states_of


def random_scores(bin_count, longest, step_count, seed, size=1):
    generator, states = torch.Generator().manual_seed(seed), states_of(step_count)

    def draw(*shape):
        return size * torch.randn(shape, generator=generator, dtype=torch.float64)

    return Scores(
        draw(bin_count, len(states.kinds) - 1).requires_grad_(),
        draw(bin_count, longest, step_count).requires_grad_(),
        states.transition_scores(draw(step_count + 1, step_count + 1), draw(9, 9)).requires_grad_(),
    )


def path_scores(scores, first=0, last_state=-1):
    (bin_count, longest, step_count), is_possible = (
        scores.segments.shape,
        scores.transitions > IMPOSSIBLE,
    )
    if first == bin_count:
        return scores.transitions[last_state, -1:][is_possible[last_state, -1:]]
    totals = []
    for state in is_possible[last_state, :-1].nonzero().ravel().tolist():
        for length in range(1, min(longest if state < step_count else 1, bin_count - first) + 1):
            score = scores.transitions[last_state, state]
            score = score + scores.bins[first : first + length, state].sum()
            if state < step_count:
                score = score + scores.segments[first, length - 1, state]
            totals.append(score + path_scores(scores, first + length, state))
    return torch.cat(totals)


@pytest.mark.parametrize(("bin_count", "longest", "step_count"), [(1, 1, 1), (4, 3, 2), (4, 4, 1)])
def test_probabilities_and_their_gradients_are_those_of_all_paths(bin_count, longest, step_count):
    scores = random_scores(bin_count, longest, step_count, seed=0)
    weights = [
        part.detach().clamp(min=-3) for part in random_scores(bin_count, longest, step_count, 1)
    ]
    exact = torch.autograd.grad(path_scores(scores).logsumexp(0), scores, create_graph=True)
    ours = posterior(scores)
    torch.testing.assert_close(list(ours), list(exact))

    def gradients(parts):
        total = sum((part * weight).sum() for part, weight in zip(parts, weights, strict=True))
        return torch.autograd.grad(total, scores)

    torch.testing.assert_close(gradients(ours), gradients(exact), atol=1e-3, rtol=0)


def test_extreme_scores_over_a_long_video_still_give_probabilities():
    bins = posterior(random_scores(1500, 40, 5, seed=2, size=12)).bins
    torch.testing.assert_close(bins.sum(dim=1), torch.ones(1500, dtype=torch.float64))


def test_a_gap_between_steps_leads_on_as_its_step_does():
    states, order = states_of(3), torch.arange(16.0).reshape(4, 4)
    scores = states.transition_scores(order, torch.zeros(9, 9))
    for kind in (Kind.IDLE_BETWEEN, Kind.OTHER_WORK_BETWEEN):
        assert torch.equal(scores[states.kinds == kind][:, :3], order[:3, :3])
    assert torch.equal(scores[states.kinds == Kind.NEW_CYCLE][0, :3], order[3, :3])
    assert {Kind.STEP, *IDLE, *OTHER_WORK, Kind.EDGE} == set(Kind)
