"""The transition table, and Viterbi decoding over it: exact, k-best and differentiable."""

import torch
from torch import Tensor

NO_TRANSITION = 1e-10
_CHUNK_ENTRIES = 2**24


def transition_counts(plans: Tensor, action_count: int) -> Tensor:
    """[N, N] how often each action follows each, in `plans` [P, T]."""
    pairs = (plans[:, :-1] * action_count + plans[:, 1:]).flatten()
    return pairs.bincount(minlength=action_count**2).view(action_count, -1).float()


def transition_table(counts: Tensor) -> Tensor:
    """[N, N] `counts` normalised by row. An unseen transition gets a tiny probability."""
    return (counts / counts.sum(dim=1, keepdim=True).clamp(min=1)).clamp(min=NO_TRANSITION)


def best_paths(log_emissions: Tensor, transitions: Tensor) -> Tensor:
    """[B, T] the likeliest actions for `log_emissions` [B, T, N], with a uniform first step."""
    return ranked_paths(log_emissions, transitions, 1)[0][:, 0]


def ranked_paths(log_emissions: Tensor, transitions: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The `count` likeliest paths [B, R, T], and their log scores [B, R]."""
    chunk_size = max(_CHUNK_ENTRIES // (count * transitions.numel()), 1)
    chunks, log_transitions = log_emissions.float().split(chunk_size), transitions.log()
    paths, scores = zip(*(_ranked(chunk, log_transitions, count) for chunk in chunks), strict=True)
    return torch.cat(paths), torch.cat(scores)


def _ranked(log_emissions: Tensor, log_transitions: Tensor, count: int) -> tuple[Tensor, Tensor]:
    # scores[b, r, n] is that of the r-th best path that ends in action n.
    first, *later = log_emissions.unbind(dim=1)
    action_count = first.shape[1]
    scores = first.new_full((len(first), count, action_count), -torch.inf)
    scores[:, 0] = first
    pointers = []
    for emissions in later:
        earlier = scores.flatten(1)
        sources, goals = _possible(earlier, count), _possible(emissions, 1)
        moves = log_transitions[sources[:, None] % action_count, goals]
        best, choice = (earlier[:, sources, None] + moves).topk(count, dim=1)
        scores, pointer = torch.full_like(scores, -torch.inf), choice.new_zeros(scores.shape)
        scores[..., goals], pointer[..., goals] = best + emissions[:, None, goals], sources[choice]
        pointers.append(pointer.flatten(1))
    best, state = scores.flatten(1).topk(count, dim=1)
    states = [state]
    for pointer in reversed(pointers):
        states.insert(0, pointer.gather(1, states[0]))
    return torch.stack(states, dim=2) % action_count, best


def _possible(scores: Tensor, at_least: int) -> Tensor:
    """The columns of [B, X] with any finite score. With fixed ends, few of thousands have one."""
    is_possible = scores.isfinite().any(dim=0)
    is_possible[:at_least] = True
    return is_possible.nonzero()[:, 0]


def soft_plan(log_emissions: Tensor, transitions: Tensor) -> Tensor:
    """[B, T, N] the differentiable Viterbi layer: log-sum-exp for max, and softmax for argmax.

    The soft back-pointers [B, N, N] are never stored. The one from n to m is the earlier step's
    probability of m, times the transition from m to n, divided by `arriving`, their sum over m.
    """
    with torch.autocast(log_emissions.device.type, enabled=False):
        first, *later = log_emissions.float().unbind(dim=1)
        probabilities, arriving = [first.softmax(dim=1)], []
        for emissions in later:
            arriving.append(probabilities[-1] @ transitions)
            probabilities.append((emissions + arriving[-1].log()).softmax(dim=1))
        plan = [probabilities.pop()]
        for earlier, total in zip(reversed(probabilities), reversed(arriving), strict=True):
            plan.insert(0, earlier * ((plan[0] / total) @ transitions.T))
        return torch.stack(plan, dim=1)
