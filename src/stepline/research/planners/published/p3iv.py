"""P3IV (Zhao et al., 2022): one decoder pass over a memory, with language as weak supervision."""

import math

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.functional import gumbel_softmax, one_hot, softplus

from stepline.research.grounders.layers import mlp
from stepline.research.grounders.network import Losses
from stepline.research.planners.batches import Sizes, Targets
from stepline.research.planners.layers import MemoryDecoder, learnt, step_losses, with_positions
from stepline.research.planners.network import PlanningNetwork, Scenes, between_ends, fixed_noise
from stepline.research.planners.settings import P3ivSettings
from stepline.research.planners.viterbi import best_paths

_CONTRAST_SCALE = math.exp(0.7)
_CONTRAST_WEIGHT = 0.5
_GENERATIVE_WEIGHT = 0.1
_DIVERSITY_DRAWS = 20


class P3iv(PlanningNetwork):
    """In the generative form a noise vector, the same for all steps, fills a quarter of a token."""

    sample_noise: Tensor

    def __init__(self, settings: P3ivSettings, sizes: Sizes) -> None:
        super().__init__(sizes)
        width, noise_width = settings.width, settings.width // 4 * settings.generative
        self.observation_encoder = nn.Sequential(
            nn.Dropout(settings.input_dropout),
            mlp(sizes.video_width, 2 * width, width - noise_width),
        )
        self.language_encoder = mlp(sizes.text_width, 2 * width, width)
        self.memory = learnt(settings.memory_size, width)
        self.decoder = MemoryDecoder(settings, widening=1)
        self.action_head = mlp(width, 2 * width, sizes.actions)
        self.state_head = mlp(width, 2 * width, width)
        self.critic = None
        if settings.generative:
            self.critic = mlp(sizes.horizon * (width + sizes.actions), 2 * width, 1)
        self.register_buffer("sample_noise", fixed_noise(1, noise_width))

    def forward(self, scenes: Scenes, targets: Targets) -> Losses:
        ends, plan = self.observation_encoder(scenes.ends), targets.plan
        outputs = self._decode(ends, self._noise(len(ends)))
        logits, states = self.action_head(outputs), self.state_head(outputs)
        language = self.language_encoder(self.knowledge.names)
        contrast = step_losses(_CONTRAST_SCALE * states @ language.T, plan).mean()
        losses = {"plan": step_losses(logits, plan).mean(), "contrast": _CONTRAST_WEIGHT * contrast}
        if self.critic is None:
            return losses
        fake = torch.cat([states, gumbel_softmax(logits, hard=True)], dim=2).flatten(1)
        real = torch.cat([language[plan], one_hot(plan, self.sizes.actions)], dim=2).flatten(1)
        # One optimiser serves generator and critic, as neither's loss reaches the other's weights.
        frozen = {name: weight.detach() for name, weight in self.critic.named_parameters()}
        generator_loss = softplus(-functional_call(self.critic, frozen, fake)).mean()
        critic_loss = softplus(-self.critic(real.detach())) + softplus(self.critic(fake.detach()))
        return losses | {
            "adversarial": _GENERATIVE_WEIGHT * generator_loss,
            "critic": critic_loss.mean(),
            "diversity": _GENERATIVE_WEIGHT * self._diversity_loss(ends[:1]),
        }

    def plan(self, scenes: Scenes) -> Tensor:
        ends = self.observation_encoder(scenes.ends)
        logits = self.action_head(self._decode(ends, self.sample_noise.expand(len(ends), -1)))
        smoothed = self.knowledge.transition_counts.log1p().softmax(dim=1)
        return best_paths(logits.log_softmax(dim=2), smoothed)

    def _decode(self, ends: Tensor, noise: Tensor) -> Tensor:
        """[B, T, W] from T + 1 queries: the start, placeholders and the goal."""
        length = self.sizes.horizon + 1
        tokens = torch.cat([between_ends(ends, length), noise[:, None].expand(-1, length, -1)], 2)
        return self.decoder(with_positions(tokens), self.memory)[:, :-1]

    def _noise(self, count: int) -> Tensor:
        return torch.randn_like(self.sample_noise.expand(count, -1))

    def _diversity_loss(self, ends: Tensor) -> Tensor:
        """Penalises plans of one episode that lie closer together than their noise vectors do."""
        noise = self._noise(_DIVERSITY_DRAWS)
        plans = self.action_head(self._decode(ends.expand(len(noise), -1, -1), noise)).softmax(2)
        noise_gaps, plan_gaps = (
            (draws[:, None] - draws).abs().flatten(2).sum(dim=2).float() for draws in (noise, plans)
        )
        shares = [
            gaps / gaps.sum(dim=1, keepdim=True).clamp(min=1e-6) for gaps in (noise_gaps, plan_gaps)
        ]
        return (shares[0] - shares[1]).relu().sum(dim=1).mean()
