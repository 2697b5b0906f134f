"""ActionDiffusion (Shi et al., 2025): PDPP with action-aware noise, and attention across steps."""

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from stepline.research.planners.batches import Sizes
from stepline.research.planners.network import fixed_noise
from stepline.research.planners.published.pdpp import Pdpp
from stepline.research.planners.settings import ActionDiffusionSettings

_MOMENTUM = 0.05


class ActionDiffusion(Pdpp):
    """In training the noise carries the true actions' embeddings.

    Sampling cannot have those, so it starts from noise with their running mean and variance.
    """

    coordinates: Tensor
    mask_moments: Tensor

    def __init__(self, settings: ActionDiffusionSettings, sizes: Sizes) -> None:
        super().__init__(settings, sizes, attention=settings.attention)
        self._accumulates = settings.noise_mask == "multi-add"
        order = fixed_noise(max(sizes.actions, sizes.text_width)).argsort()
        self.register_buffer("coordinates", order[: sizes.actions].clone())
        self.register_buffer("mask_moments", torch.zeros(2, sizes.horizon, sizes.actions))

    def _noise_shift(self, plan: Tensor) -> Tensor:
        """[B, T, N] the noise mask. N of an embedding's coordinates fill the action columns."""
        names = pad(self.knowledge.names, (0, max(self.sizes.actions - self.sizes.text_width, 0)))
        mask = normalize(names[:, self.coordinates], dim=1)[plan]
        if self._accumulates:
            mask = mask.cumsum(dim=1)
        self.mask_moments.lerp_(torch.stack([mask, mask.square()]).mean(dim=1), _MOMENTUM)
        return mask

    def _start_noise(self, task: Tensor) -> Tensor:
        mean, mean_square = self.mask_moments
        return mean + (1 + mean_square - mean.square()).sqrt() * self.diffusion.start_noise
