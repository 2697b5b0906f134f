"""Runs a planning model on episodes, for both validation and evaluation."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from stepline._support.arrays import Floats
from stepline._support.progress import progress_bar, progress_is_shown, showing_progress
from stepline.research.cvspp.metrics import Response
from stepline.research.cvspp.probes import Probes
from stepline.research.cvspp.tables import QuestionTable
from stepline.research.grounders.layers import NEVER
from stepline.research.planners.batches import Evidence, Question, Targets, of_candidate
from stepline.research.planners.lattice import window_mask
from stepline.research.planners.system import Planned, PlanningSystem

_NO_PROBES = Probes()


class Answers(NamedTuple):
    """For each episode: its response, and its `cell_scores` and `attention` [K, M], if any."""

    responses: list[Response]
    cell_scores: list[Floats]
    attention: list[Floats]


def answer(
    system: PlanningSystem,
    table: QuestionTable,
    actions: Sequence[str],
    probes: Probes = _NO_PROBES,
    given: Targets | None = None,
    progress: bool = False,
) -> Answers:
    """The model's response to every episode of `table`.

    `given` holds the true evidence of every episode, for the `evidence-given` probe.
    """
    answers = Answers([], [], [])
    with (
        showing_progress(progress and progress_is_shown()),
        progress_bar(f"Planning {len(table)} episodes", len(table)) as report,
    ):
        for indices in table.batches():
            question = _with_input_probes(table.question(indices), probes)
            evidence, visible = system.locate(question), question.cell_mask
            if given is not None:
                evidence, visible = _true_evidence(
                    evidence, Targets(*(target[indices] for target in given))
                )
            planned = _probed_plan(system, question, evidence, visible, probes, indices)
            rankings = evidence.video_scores.argsort(dim=1, descending=True, stable=True).tolist()
            spans = of_candidate(evidence.spans, evidence.video).tolist()
            for index, ranking, span, plan in zip(
                indices, rankings, spans, planned.plan.tolist(), strict=True
            ):
                window = table.candidates[index][ranking[0]].seconds(*span)
                labels = tuple(actions[number] for number in plan)
                answers.responses.append(Response(tuple(ranking), window, labels))
            answers.cell_scores.extend(evidence.cell_scores.cpu().numpy())
            if planned.attention is not None:
                answers.attention.extend(planned.attention.float().cpu().numpy())
            report(len(answers.responses))
    return answers


def _with_input_probes(question: Question, probes: Probes) -> Question:
    """Blank the query or the videos. Projected features are centred, so zero is their mean."""
    if probes.video_only:
        question = question._replace(query=torch.zeros_like(question.query))
    if probes.query_only:
        # Every candidate gets the shortest one's mask, so that lengths give nothing away.
        mask = question.cell_mask.all(dim=1, keepdim=True).expand_as(question.cell_mask)
        question = Question(question.query, torch.zeros_like(question.cells), mask)
    return question


def _true_evidence(evidence: Evidence, truth: Targets) -> tuple[Evidence, Tensor]:
    visible = window_mask(truth, evidence.cell_scores.shape)
    video_scores = evidence.video_scores.masked_fill(~visible.any(dim=2), NEVER)
    spans = truth.span[:, None].expand_as(evidence.spans)
    return evidence._replace(video_scores=video_scores, spans=spans), visible


def _probed_plan(
    system: PlanningSystem,
    question: Question,
    evidence: Evidence,
    visible: Tensor,
    probes: Probes,
    indices: list[int],
) -> Planned:
    """Plan with some cells hidden. The evidence is already scored, so retrieval is unchanged."""
    if probes.retain is not None:
        order = evidence.video_scores.argsort(dim=1, descending=True, stable=True)
        visible = visible & (order.argsort(dim=1) < probes.retain)[..., None]
    if probes.mask_attended:
        attention = system.plan(question, evidence, visible).attention
        assert attention is not None
        visible = _without_highest(visible, attention, probes.mask_attended)
    if probes.mask_random:
        generators = (torch.Generator().manual_seed(index) for index in indices)
        draws = torch.stack(
            [torch.rand(visible.shape[1:], generator=generator) for generator in generators]
        )
        visible = _without_highest(visible, draws.to(visible.device), probes.mask_random)
    return system.plan(question, evidence, visible)


def _without_highest(visible: Tensor, priorities: Tensor, count: int) -> Tensor:
    """`visible` [B, K, M] without its `count` cells of highest priority. One always stays."""
    ranks = (
        priorities.masked_fill(~visible, -1).flatten(1).argsort(dim=1, descending=True).argsort()
    )
    counts = (visible.sum(dim=(1, 2)) - 1).clamp(max=count)
    return visible & (ranks >= counts[:, None]).view_as(visible)
