"""Fitting the adapter's head again for what kind of sentence a state is.

Adapting shows it few states about a whole work, and here it gets as many as of the other kinds.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from stepline.library.verifying.claims import Claim, Judgement, Reading
from stepline.library.verifying.cross_encoder import Adapter, CrossEncoder
from tools.verifier.adapting import quick_precision
from tools.verifier.procedures import LABELS, Labels, read_labels

_BATCH, _STEP_STRIDE, _PRIOR = 64, 4, 0.5


def fit_readings(folder: Path, adapter: Adapter, labelled: Sequence[Labels]) -> None:
    """In place. The adapter must be frozen, and its judgements stay as they are."""
    texts, readings = zip(*_examples(labelled), strict=True)
    features, targets = _pooled(folder, adapter, texts), torch.tensor(readings)
    torch.manual_seed(0)
    head = nn.Linear(features.shape[1], len(Reading))
    optimiser = torch.optim.LBFGS(head.parameters(), max_iter=200, line_search_fn="strong_wolfe")

    def closure() -> Tensor:
        optimiser.zero_grad()
        loss = nn.functional.cross_entropy(head(features), targets, reduction="sum")
        (total := loss + _PRIOR * head.weight.square().sum()).backward()
        return total

    optimiser.step(closure)
    adapter.head.weight.data[len(Judgement) :] = head.weight.data
    adapter.head.bias.data[len(Judgement) :] = head.bias.data


def _examples(labelled: Sequence[Labels]) -> Iterator[tuple[str, Reading]]:
    for line in read_labels(LABELS / "general.jsonl"):
        yield line["text"], Reading[f"ANY_{line['means'].upper()}"]
    for at, labels in enumerate(labelled):
        yield labels["not_begun"], Reading.NOT_BEGUN
        yield labels["finished"], Reading.FINISHED
        for step in labels["steps"][at % _STEP_STRIDE :: _STEP_STRIDE]:
            yield from ((text, Reading.DONE) for text in step["done"])
            yield step["pending"], Reading.PENDING


def _pooled(folder: Path, adapter: Adapter, texts: Sequence[str]) -> Tensor:
    """[N, F] what the head is given for each text."""
    encoder, rows = CrossEncoder(folder, "cpu", adapter), []
    hook = adapter.head.register_forward_pre_hook(lambda _, given: rows.append(given[0].float()))
    with hook, torch.no_grad(), quick_precision():
        for first in range(0, len(texts), _BATCH):
            encoder.logits(list(map(Claim, texts[first : first + _BATCH])))
    return torch.cat(rows)
