"""One-Step Evidence Fusion (Ye et al.), and the other interfaces of its table 4."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, mse_loss, one_hot

from stepline.research.grounders.layers import NEVER
from stepline.research.grounders.network import Losses
from stepline.research.planners.adapter import TokenGlobalAdapter
from stepline.research.planners.batches import (
    Evidence,
    Question,
    Sizes,
    Targets,
    cells_at,
    of_candidate,
    scene_chain,
)
from stepline.research.planners.lattice import EvidenceLattice, location_loss, span_loss
from stepline.research.planners.layers import encoder, step_losses, with_positions
from stepline.research.planners.settings import OsefSettings


class GoalConditionedPlanner(nn.Module):
    """Predicts each step's action from a scene chain, with the query as FiLM and as a token."""

    def __init__(self, settings: OsefSettings, sizes: Sizes) -> None:
        super().__init__()
        width, query_width = settings.width, 2 * sizes.text_width
        self.dropout = nn.Dropout(settings.input_dropout)
        self.state_input = nn.Linear(2 * sizes.video_width, width)
        self.film = nn.Linear(query_width, 2 * width) if settings.film else None
        self.query_token = nn.Linear(query_width, width) if settings.query_token else None
        self.transformer = encoder(settings, settings.layers, norm_first=True)
        self.head = nn.Linear(width, sizes.actions)

    def forward(self, chain: Tensor, query: Tensor) -> Tensor:
        """[B, T, N] from `chain` [B, T, 2, D] and `query` [B, 2, E]."""
        pooled = self.dropout(query.flatten(1))[:, None]
        tokens = with_positions(self.state_input(self.dropout(chain.flatten(2))))
        if self.film is not None:
            scale, shift = self.film(pooled).chunk(2, dim=-1)
            tokens = (1 + scale) * tokens + shift
        if self.query_token is not None:
            tokens = torch.cat([self.query_token(pooled), tokens], dim=1)
        return self.head(self.transformer(tokens)[:, -chain.shape[1] :])


class Osef(nn.Module):
    """The evidence lattice, an interface that turns it into a scene chain, and the planner."""

    def __init__(self, settings: OsefSettings, sizes: Sizes) -> None:
        super().__init__()
        self._settings, self._horizon = settings, sizes.horizon
        self.lattice = EvidenceLattice(settings, sizes)
        has_adapter = settings.interface in ("token-global", "hard-video")
        self.adapter = TokenGlobalAdapter(settings, sizes) if has_adapter else None
        self.planner = GoalConditionedPlanner(settings, sizes)

    def forward(self, question: Question, targets: Targets) -> Losses:
        """The weighted terms of the paper's objective. "plan" and "cascade" are equation 3."""
        settings, evidence = self._settings, self.lattice(question)
        chain, _ = self._chain(question, evidence, question.cell_mask)
        retrieval = cross_entropy(evidence.video_scores, targets.video)
        losses = {
            "retrieval": settings.retrieval_weight * retrieval,
            "location": settings.location_weight * location_loss(evidence, targets),
            "plan": step_losses(self.planner(chain, question.query), targets.plan).mean(),
        }
        if self.adapter is not None:
            true_chain = cells_at(of_candidate(question.cells, targets.video), targets.boundaries)
            losses["state"] = settings.state_weight * mse_loss(chain.float(), true_chain)
        if settings.span_loss:
            losses["span"] = settings.span_weight * span_loss(evidence, targets)
        if settings.joint_cascade:
            losses["cascade"] = self._cascade(question, evidence, targets.plan)
        return losses

    def plan(
        self, question: Question, evidence: Evidence, visible: Tensor
    ) -> tuple[Tensor, Tensor | None]:
        """Logits [B, T, N] from the cells that `visible` marks, and the adapter's attention."""
        chain, attention = self._chain(question, evidence, visible)
        return self.planner(chain, question.query), attention

    def _chain(
        self, question: Question, evidence: Evidence, visible: Tensor
    ) -> tuple[Tensor, Tensor | None]:
        interface, video = self._settings.interface, evidence.video
        if self.adapter is not None:
            if interface == "hard-video":
                visible = visible & one_hot(video, visible.shape[1]).bool()[..., None]
            return self.adapter(question, evidence.cell_scores, visible)
        if interface == "hard":
            cells, span = of_candidate(question.cells, video), of_candidate(evidence.spans, video)
            return scene_chain(cells, span, self._horizon), None
        if interface == "soft-video":
            probabilities = evidence.video_scores.masked_fill(~visible.any(dim=2), NEVER).softmax(
                dim=1
            )
            weights = (probabilities / visible.sum(dim=2).clamp(min=1))[..., None] * visible
        else:
            weights = evidence.cell_scores.masked_fill(~visible, NEVER).flatten(1).softmax(dim=1)
        cells = question.cells.masked_fill(~visible[..., None], 0).flatten(1, 2)
        pooled = weights.flatten(1)[:, None] @ cells
        return pooled[:, None].expand(-1, self._horizon, 2, -1), None

    def _cascade(self, question: Question, evidence: Evidence, plan: Tensor) -> Tensor:
        """The plan loss of each candidate, weighted by the probability of retrieving it."""
        count = question.cells.shape[1]
        cells, spans = question.cells.flatten(0, 1), evidence.spans.flatten(0, 1)
        chains = scene_chain(cells, spans, self._horizon)
        logits = self.planner(chains, question.query.repeat_interleave(count, dim=0))
        losses = step_losses(logits, plan.repeat_interleave(count, dim=0)).mean(dim=1)
        return (evidence.video_scores.softmax(dim=1) * losses.view(-1, count)).sum(dim=1).mean()
