"""How well a model fits what the tools draw."""

import numpy as np
import torch

from stepline.alignment.model.inputs import make_inputs
from tools.default_model.losses import losses, make_targets


@torch.no_grad()
def mean_loss(model, material):
    random, totals = np.random.default_rng(77), []
    for sample in (material.draw(random) for _ in range(25)):
        inputs = make_inputs(sample.evidence, sample.pins)
        totals.append(sum(losses(model(inputs), make_targets(sample, inputs)).values()))
    return float(torch.stack(totals).mean())
