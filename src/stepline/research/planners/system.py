"""All the weights of a planning run: projections, a front end that finds evidence, a planner."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from stepline.research.grounders.layers import NEVER
from stepline.research.planners.batches import Evidence, Question, Sizes, of_candidate, scene_chain
from stepline.research.planners.lattice import EvidenceLattice
from stepline.research.planners.network import PlanningNetwork, Scenes
from stepline.research.planners.osef import Osef
from stepline.research.planners.projection import Projection
from stepline.research.planners.settings import OsefSettings
from stepline.research.planners.timelines import TimelinePlanner
from stepline.research.registry import build_network
from stepline.research.settings import ModelSettings


class Planned(NamedTuple):
    """`plan` [B, T], and `attention` [B, K, M] if the model has OSEF's adapter."""

    plan: Tensor
    attention: Tensor | None


class PlanningSystem(nn.Module):
    """A network that finds its evidence, or a planner behind a frozen lattice or given evidence.

    Args:
        settings: The network's settings.
        front_end: The settings of the OSEF whose frozen lattice a planner uses, if any.
        sizes: The dimensions, with the widths after projection.
        source_widths: The widths of the video and text features before projection.
    """

    def __init__(
        self,
        settings: ModelSettings,
        front_end: OsefSettings | None,
        sizes: Sizes,
        source_widths: tuple[int, int],
    ) -> None:
        super().__init__()
        self.sizes = sizes
        self.video_projection = Projection(source_widths[0], sizes.video_width)
        self.text_projection = Projection(source_widths[1], sizes.text_width)
        self.frozen_lattice = EvidenceLattice(front_end, sizes) if front_end else None
        self.network: Osef | TimelinePlanner | PlanningNetwork = build_network(settings, sizes)

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return self.video_projection.mean.device

    @property
    def lattice(self) -> EvidenceLattice | None:
        """The module that localises the evidence, if there is one."""
        return self.network.lattice if isinstance(self.network, Osef) else self.frozen_lattice

    @torch.no_grad()
    def locate(self, question: Question) -> Evidence:
        """Where the query is shown. With no lattice, that is the whole of the one candidate."""
        if isinstance(self.network, TimelinePlanner):
            return self.network.eval().locate(question)
        if self.lattice is not None:
            return self.lattice.eval()(question)
        mask = question.cell_mask
        scores = torch.where(mask, 0.0, NEVER)
        lasts = mask.sum(dim=2) - 1
        spans = torch.stack([torch.zeros_like(lasts), lasts], dim=2)
        return Evidence(scores, scores.amax(dim=2), spans)

    @torch.no_grad()
    def plan(self, question: Question, evidence: Evidence, visible: Tensor) -> Planned:
        """`visible` [B, K, M] are the cells that OSEF may fuse. A planner takes only the span."""
        network = self.network.eval()
        if isinstance(network, Osef):
            logits, attention = network.plan(question, evidence, visible)
            return Planned(logits.argmax(dim=2), attention)
        if isinstance(network, TimelinePlanner):
            assert evidence.steps is not None
            return Planned(of_candidate(evidence.steps, evidence.video)[..., 0], None)
        chain = self.hard_chain(question, evidence)
        return Planned(network.plan(Scenes(chain, network.hints(chain))), None)

    def hard_chain(self, question: Question, evidence: Evidence) -> Tensor:
        """[B, T, 2, D] the scene chain of the best span in the best video."""
        cells, span = (
            of_candidate(tensor, evidence.video) for tensor in (question.cells, evidence.spans)
        )
        chain = scene_chain(cells, span, self.sizes.horizon)
        if self.lattice is None:
            # Classic procedure planning sees a start and a goal, and nothing of the steps between.
            chain.flatten(1, 2)[:, 1:-1] = 0
        return chain
