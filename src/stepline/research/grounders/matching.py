"""Bipartite matching of predicted spans to true spans."""

import math
from functools import cache
from itertools import permutations

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn.functional import pad

_MAX_TRIED_PAIRINGS = 1000


def match(costs: Tensor, span_mask: Tensor) -> Tensor:
    """[G, Q, S] marks the cheapest one-to-one pairs of queries and spans within each of G groups.

    `costs` is [G, Q, S] and `span_mask` [G, S]. Spans beyond Q stay unmatched.
    """
    # A run that diverges is stopped by its loss, with a better message than SciPy's.
    costs = costs.detach().float().nan_to_num()
    if math.perm(max(costs.shape[1:]), costs.shape[1]) <= _MAX_TRIED_PAIRINGS:
        return _best_of_all(costs, span_mask)
    values, pairs = costs.cpu().numpy(), np.zeros(costs.shape, bool)
    for group, mask in enumerate(span_mask.cpu().numpy()):
        queries, chosen = linear_sum_assignment(values[group][:, mask])
        pairs[group, queries, np.flatnonzero(mask)[chosen]] = True
    return torch.from_numpy(pairs).to(costs.device)


def _best_of_all(costs: Tensor, span_mask: Tensor) -> Tensor:
    """With few queries, every pairing is tried at once, and a GPU need not wait for the host."""
    _, query_count, span_count = costs.shape
    # Every unpadded pair has a positive gain, so as many as possible are matched.
    gains = (costs.amax(dim=(1, 2), keepdim=True) + 1 - costs) * span_mask[:, None]
    gains = pad(gains, (0, max(query_count - span_count, 0)))
    pairings = _pairings(query_count, gains.shape[2], costs.device)
    totals = gains.gather(2, pairings.T.expand(len(gains), -1, -1)).sum(dim=1)
    chosen = pairings[totals.argmax(dim=1)]
    return (chosen[..., None] == torch.arange(span_count, device=costs.device)) & span_mask[:, None]


@cache
def _pairings(query_count: int, span_count: int, device: torch.device) -> Tensor:
    """[P, Q] all P one-to-one assignments of a span to each query."""
    return torch.tensor(list(permutations(range(span_count), query_count)), device=device)
