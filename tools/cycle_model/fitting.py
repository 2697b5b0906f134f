"""Training the finder on stored samples, with the loop that all models use."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.nn import functional

from stepline._support.progress import announce
from stepline.alignment.cycles.network import CycleFinder
from stepline.research.training.history import Epoch
from stepline.research.training.loop import Stage, Trainer
from stepline.research.training.settings import StageSettings
from tools.cycle_model.samples import Prepared, batched
from tools.default_model.fitting import optimisers

_BATCH_SIZE = 12
_BOUND_WEIGHT, _BRIEF_WEIGHT = 6.0, 0.5
_VALIDATION_EVERY = 40


class Learner(nn.Module):
    """Gives the losses of a batch."""

    def __init__(self, finder: CycleFinder) -> None:
        super().__init__()
        self.finder = finder

    def forward(self, batch: Prepared) -> dict[str, Tensor]:
        channels, look_alikes, phases, bounds, is_brief = map(torch.from_numpy, batch)
        output = self.finder(channels.float(), look_alikes.long())
        by_bound = functional.binary_cross_entropy_with_logits(
            output.bounds, bounds.float(), reduction="none"
        )
        by_phase = functional.cross_entropy(
            output.phases.mT, phases.long(), ignore_index=-1, reduction="none"
        )
        by_length = functional.binary_cross_entropy_with_logits(output.is_brief, is_brief.float())
        return {
            "phases": by_phase.mean(),
            "bounds": _BOUND_WEIGHT * (by_bound * (phases >= 0)[..., None]).mean(),
            "brief": _BRIEF_WEIGHT * by_length,
        }


def fit(finder: CycleFinder, samples: Sequence[Prepared], epochs: int, checkpoint: Path) -> None:
    """Carry on from the `checkpoint`, if it is there. Some batches only choose the epoch."""
    order = np.random.default_rng(0).permutation(len(samples))
    ranked = sorted((samples[index] for index in order), key=lambda sample: len(sample.phases))
    batches = [ranked[first : first + _BATCH_SIZE] for first in range(0, len(ranked), _BATCH_SIZE)]
    held_back, learner = batches[::_VALIDATION_EVERY], Learner(finder)
    learnt = [batch for index, batch in enumerate(batches) if index % _VALIDATION_EVERY]

    @torch.no_grad()
    def validate() -> dict[str, float]:
        losses = [float(sum(learner(batched(batch)).values())) for batch in held_back]
        return {"fit": -float(np.mean(losses))}

    def tell(history: list[Epoch]) -> None:
        announce(f"Epoch {len(history)}: validation loss {-history[-1]['val/fit']:.3f}")

    # The loop's batches are of one index each, which stands for samples of about one length.
    settings = StageSettings(
        epochs=epochs,
        batch_size=1,
        learning_rate=3e-3,
        weight_decay=0.05,
        schedule="cosine",
        warm_up_epochs=0.1,
        max_gradient_norm=2,
    )
    stage = Stage(
        "the cycle finder",
        learner,
        settings,
        len(learnt),
        lambda indices: (batched(learnt[indices[0]]),),
        validate,
        "fit",
        make_optimisers=optimisers,
    )
    Trainer(stage, Accelerator(cpu=True), checkpoint, seed=0).fit(tell)
