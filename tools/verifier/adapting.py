"""Adapting the cross-encoder to states."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch.nn.functional import cross_entropy

from stepline._support.progress import progress_bar
from stepline.library.verifying.claims import Reading
from stepline.library.verifying.cross_encoder import Adapter, CrossEncoder
from stepline.library.verifying.wording import State
from tools.verifier.claims import Sample, draw_general, draw_group, sentences_of
from tools.verifier.procedures import LABELS, Embed, Procedure, read_labels

_POOL_COUNT, _GROUPS_A_POOL, _REMARKS_A_POOL = 460, 40, 4
_BATCH, _LEARNING_RATE = 16, 2e-3
_HAS_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def quick_precision() -> torch.autocast:
    """A context of bfloat16, if this processor has it."""
    return torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16)


def fit_adapter(
    folder: Path, procedures: Sequence[Procedure], embed: Embed, pool_count: int = _POOL_COUNT
) -> Adapter:
    """For the pretrained model in `folder`."""
    torch.manual_seed(0)
    adapter, random = Adapter(), np.random.default_rng(0)
    encoder, general = CrossEncoder(folder, "cpu", adapter), read_labels(LABELS / "general.jsonl")
    states = _states_of(procedures, embed, encoder)
    optimiser = torch.optim.AdamW(adapter.parameters(), betas=(0.9, 0.98), fused=True)
    with progress_bar("Adapting the cross-encoder", pool_count) as report:
        for done in range(pool_count):
            share = (done + 0.5) / pool_count
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * min(share / 0.04, 1 - share)
            pool = [draw_general(general, random) for _ in range(_REMARKS_A_POOL)]
            for _ in range(_GROUPS_A_POOL):
                pool += draw_group(procedures, states, random)
            for batch in _batches(pool, random):
                with quick_precision():
                    loss = _loss(encoder, batch)
                loss.backward()
                torch.nn.utils.clip_grad_norm_(adapter.parameters(), 1)
                optimiser.step()
                optimiser.zero_grad()
            report(done + 1)
    return adapter


def _states_of(
    procedures: Sequence[Procedure], embed: Embed, encoder: CrossEncoder
) -> dict[str, State]:
    """All of theirs, by their text. They have no reading yet."""
    texts = sorted(
        {text for procedure in procedures for text in sentences_of(procedure)},
        key=lambda text: (len(text), text),
    )
    pairs = zip(texts, embed(texts), strict=True)
    return {text: State(text, row, encoder.weights(text), np.zeros(0)) for text, row in pairs}


def _batches(pool: list[Sample], random: Generator) -> list[list[Sample]]:
    """Each of about one length, and in a random order."""
    pool = sorted(pool, key=lambda sample: len(sample.claim.state) + len(sample.claim.quote))
    return [
        pool[first : first + _BATCH] for first in random.permutation(range(0, len(pool), _BATCH))
    ]


def _loss(encoder: CrossEncoder, batch: list[Sample]) -> torch.Tensor:
    judged, read = encoder.logits([sample.claim for sample in batch])
    labels = torch.tensor([sample.label for sample in batch])
    is_read = torch.tensor([isinstance(sample.label, Reading) for sample in batch])
    return cross_entropy(read[is_read], labels[is_read], reduction="sum") + cross_entropy(
        judged[~is_read], labels[~is_read], reduction="sum"
    )
