"""The one matcher: which prediction answers for which true span."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor


class Matches(NamedTuple):
    """Three index tensors [P]: in a group, a query is paired with a true span."""

    groups: Tensor
    queries: Tensor
    spans: Tensor


def match(costs: Tensor, span_mask: Tensor) -> Matches:
    """The cheapest one-to-one pairs within each of G groups, by the Hungarian method.

    `costs` is [G, Q, S] and `span_mask` [G, S]. Spans beyond Q stay unmatched.
    """
    mask = span_mask.cpu().numpy()
    # A run that diverges is stopped by its loss, with a better message than SciPy's.
    values = np.nan_to_num(costs.detach().float().cpu().numpy())
    counts = mask.sum(axis=1)
    # Most steps have one span, and need no search.
    groups, spans = np.nonzero(mask & (counts == 1)[:, None])
    pairs = [np.stack([groups, values[groups, :, spans].argmin(axis=1), spans])]
    for group in np.flatnonzero(counts > 1):
        real = np.flatnonzero(mask[group])
        queries, chosen = linear_sum_assignment(values[group][:, real])
        pairs.append(np.stack([np.full_like(queries, group), queries, real[chosen]]))
    return Matches(*torch.from_numpy(np.concatenate(pairs, axis=1)).to(costs.device))
