"""The model as a stage of the training loop."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer

from stepline.alignment.model.inputs import Inputs, make_inputs
from stepline.alignment.model.network import AlignmentModel
from stepline.research.training.loop import Stage
from stepline.research.training.settings import StageSettings
from tools.default_model.losses import Targets, losses, make_targets
from tools.default_model.muon import Muon
from tools.default_model.samples import Material, Sample

# Shorter segments are quicker to train on, and most steps are far shorter than this.
_USUAL_LONGEST_BINS = 40


class Learner(nn.Module):
    """Gives the mean losses of some samples. They differ in shape, so each runs alone."""

    def __init__(self, model: AlignmentModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, *batch: tuple[Inputs, Targets]) -> dict[str, Tensor]:
        means: dict[str, Tensor] = defaultdict(lambda: torch.zeros(()))
        for inputs, targets in batch:
            for name, loss in losses(self.model(inputs), targets).items():
                means[name] = means[name] + loss / len(batch)
        return means


def model_stage(
    name: str,
    model: AlignmentModel,
    material: Material,
    held_back: Material,
    settings: StageSettings,
    validation_count: int,
) -> Stage:
    """Every sample is new. Validation is on the same few, from what is `held_back`."""
    learner, random = Learner(model), np.random.default_rng(0)
    validation = [_prepared(held_back.draw(random)) for _ in range(validation_count)]

    def make_batch(indices: Sequence[int]) -> tuple[tuple[Inputs, Targets], ...]:
        # The loop seeds PyTorch anew for each epoch, so a resumed run draws the same samples.
        random = np.random.default_rng(int(torch.randint(2**62, ())))
        return tuple(_prepared(material.draw(random)) for _ in indices)

    @torch.no_grad()
    def validate() -> dict[str, float]:
        terms = {name: float(loss) for name, loss in learner(*validation).items()}
        return terms | {"fit": -sum(terms.values())}

    count = settings.samples_per_epoch
    return Stage(name, learner, settings, count, make_batch, validate, "fit", True, optimisers)


def _prepared(sample: Sample) -> tuple[Inputs, Targets]:
    inputs, edges = make_inputs(sample.evidence, sample.pins), sample.evidence.bins.edges
    true = [span for spans in sample.truth.spans for span in spans]
    true_bins = np.diff(np.searchsorted(edges, true)).max()
    longest = min(inputs.longest_bins, max(_USUAL_LONGEST_BINS, round(1.3 * true_bins)))
    inputs = replace(inputs, longest_bins=longest)
    return inputs, make_targets(sample, inputs)


def optimisers(module: nn.Module, settings: StageSettings) -> list[Optimizer]:
    """Muon for the matrices, and AdamW for the rest."""
    matrices, others = list[Tensor](), list[Tensor]()
    for weight in module.parameters():
        (matrices if weight.ndim == 2 and min(weight.shape) > 3 else others).append(weight)
    rate, decay = settings.learning_rate, settings.weight_decay
    return [
        Muon(matrices, rate, decay),
        AdamW(others, rate, weight_decay=0, fused=True),
    ]
