"""Projected diffusion, the core of PDPP, ActionDiffusion, MTID and KEPP."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from stepline.research.planners.batches import Sizes
from stepline.research.planners.network import between_ends, fixed_noise
from stepline.research.planners.settings import DiffusionSettings
from stepline.research.planners.unet import UNet


class Conditions(NamedTuple):
    """The conditioning: `columns` [B, T, X], the observed `ends` [B, 2, D], and U-Net `guides`."""

    columns: Tensor
    ends: Tensor
    guides: Tensor | None = None


class Diffusion(nn.Module):
    """Denoises an array of T rows: conditions, actions and observations, side by side.

    Condition projection resets all but the action columns, before and after the network. So only
    those are ever noised or predicted here, which is the same thing. With `ends_only` the rows
    between the first and the last are held at zero too.
    """

    signal: Tensor
    start_noise: Tensor
    free_rows: Tensor

    def __init__(
        self,
        settings: DiffusionSettings,
        sizes: Sizes,
        condition_width: int,
        attention: bool = False,
        guide_width: int = 0,
        ends_only: bool = False,
    ) -> None:
        super().__init__()
        self._sampling_steps = settings.sampling_steps
        self.dropout = nn.Dropout(settings.input_dropout)
        widths = (condition_width + sizes.actions + sizes.video_width, sizes.actions)
        self.denoiser = UNet(settings, widths, attention, guide_width)
        self.register_buffer("signal", _cosine_schedule(settings.diffusion_steps), persistent=False)
        self.register_buffer("start_noise", fixed_noise(sizes.horizon, sizes.actions))
        free_rows = torch.ones(sizes.horizon, 1)
        free_rows[1:-1] = not ends_only
        self.register_buffer("free_rows", free_rows, persistent=False)

    def loss(
        self,
        clean: Tensor,
        conditions: Conditions,
        weights: Tensor,
        noise_shift: Tensor | float = 0.0,
    ) -> Tensor:
        """The squared error of the predicted `clean` [B, T, N], summed with row `weights` [T]."""
        times = torch.randint(len(self.signal), (len(clean),), device=clean.device)
        signal = self.signal[times, None, None]
        noisy = signal.sqrt() * clean + (1 - signal).sqrt() * (
            torch.randn_like(clean) + noise_shift
        )
        errors = (self._denoise(noisy, conditions, times) - clean).square()
        return (errors.sum(dim=2) * weights).sum(dim=1).mean()

    def sample(self, conditions: Conditions, start: Tensor) -> Tensor:
        """[B, T, N] by deterministic DDIM from `start`."""
        noisy = start.expand(len(conditions.ends), -1, -1)
        times = torch.linspace(len(self.signal) - 1, 0, self._sampling_steps, device=start.device)
        times = times.round().long().unique_consecutive()
        for time, next_time in pairwise(times):
            clean = self._denoise(noisy, conditions, time.expand(len(noisy)))
            noise = (noisy - self.signal[time].sqrt() * clean) / (1 - self.signal[time]).sqrt()
            noisy = (
                self.signal[next_time].sqrt() * clean + (1 - self.signal[next_time]).sqrt() * noise
            )
        return self._denoise(noisy, conditions, times[-1].expand(len(noisy)))

    def _denoise(self, noisy: Tensor, conditions: Conditions, times: Tensor) -> Tensor:
        observations = between_ends(self.dropout(conditions.ends), noisy.shape[1])
        rows = torch.cat([conditions.columns, noisy * self.free_rows, observations], dim=2)
        return self.denoiser(rows, times, conditions.guides).float() * self.free_rows


def end_weights(plan: Tensor, at_ends: float, between: float = 1.0) -> Tensor:
    """[T] row weights for `plan` [B, T]."""
    weights = torch.full(plan.shape[1:], between, device=plan.device)
    weights[[0, -1]] = at_ends
    return weights


def _cosine_schedule(steps: int) -> Tensor:
    """[steps] the share of the signal's variance that is left after each step."""
    levels = torch.cos((torch.linspace(0, 1, steps + 1) + 0.008) / 1.008 * torch.pi / 2) ** 2
    return (levels[1:] / levels[:-1]).clamp(min=0.001).cumprod(dim=0)
