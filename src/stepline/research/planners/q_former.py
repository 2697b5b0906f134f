"""PlanLLM's Q-Former, with the three objectives that tie its queries to a caption."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, normalize

from stepline.research.grounders.layers import NEVER
from stepline.research.grounders.network import Losses
from stepline.research.planners.batches import Sizes
from stepline.research.planners.layers import encoder, learnt, step_losses, with_positions
from stepline.research.planners.settings import PlanLlmSettings

_TEMPERATURE = 0.07


class QFormer(nn.Module):
    """T + 1 queries and a caption share self-attention. Only the queries read the two states.

    A caption is a start token and then the names of a plan's T actions, a token each.
    """

    def __init__(self, settings: PlanLlmSettings, sizes: Sizes) -> None:
        super().__init__()
        width, count = settings.width, settings.former_layers
        self.queries, self.start_token = learnt(sizes.horizon + 1, width), learnt(1, width)
        self.caption_input = nn.Linear(sizes.text_width, width)
        self.layers = encoder(settings, count).layers
        self.readers = nn.ModuleList(
            nn.MultiheadAttention(width, settings.heads, batch_first=True) for _ in range(count)
        )
        self.output, self.match_head = nn.Linear(width, width), nn.Linear(width, 1)
        self.caption_head = nn.Linear(width, sizes.actions)

    def forward(self, ends: Tensor) -> Tensor:
        """[B, T + 1, W] for the encoded start and goal [B, 2, W]."""
        return self.output(self._run(ends, ends[:, :0], None)[0])

    def caption_losses(self, ends: Tensor, names: Tensor, plan: Tensor) -> Losses:
        """For the `names` [B, T, E] of `plan` [B, T]. Equal plans count as the same caption."""
        start = self.start_token.expand(len(ends), -1, -1)
        caption = with_positions(torch.cat([start, self.caption_input(names)], dim=1))
        positions = torch.arange(2 * len(self.queries), device=ends.device)
        is_text = positions >= len(self.queries)

        queries, text = self._run(ends, caption, is_text[:, None] != is_text)
        cosines = normalize(queries, dim=2) @ normalize(text[:, 0], dim=1).T
        logits = cosines.amax(dim=1).float() / _TEMPERATURE
        is_same = (plan[:, None] == plan).all(dim=2)
        shares = is_same / is_same.sum(dim=1, keepdim=True)
        both_ways = logits.log_softmax(dim=1) + logits.T.log_softmax(dim=1)

        hard_negatives = (
            logits.detach().masked_fill(is_same, NEVER).softmax(dim=1).multinomial(1)[:, 0]
        )
        paired, _ = self._run(
            ends.repeat(2, 1, 1), torch.cat([caption, caption[hard_negatives]]), None
        )
        is_match = torch.cat([is_same.diagonal(), is_same.gather(1, hard_negatives[:, None])[:, 0]])
        match_logits = self.match_head(paired).mean(dim=(1, 2)).float()

        _, decoded = self._run(ends, caption, is_text & (positions > positions[:, None]))
        return {
            "contrast": -(shares * both_ways).sum(dim=1).mean() / 2,
            "match": binary_cross_entropy_with_logits(match_logits, is_match.float()),
            "caption": step_losses(self.caption_head(decoded[:, :-1]), plan).mean(),
        }

    def _run(self, ends: Tensor, caption: Tensor, blocked: Tensor | None) -> tuple[Tensor, Tensor]:
        queries = self.queries.expand(len(ends), -1, -1)
        states = with_positions(ends)
        for layer, cross_attention in zip(self.layers, self.readers, strict=True):
            queries = queries + cross_attention(queries, states, states, need_weights=False)[0]
            tokens = layer(torch.cat([queries, caption], dim=1), blocked)
            queries, caption = tokens.split([queries.shape[1], caption.shape[1]], dim=1)
        return queries, caption
