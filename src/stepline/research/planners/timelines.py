"""stepline's planner: grounds every candidate, then decodes the plan from sampled timelines."""

import hashlib
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import log_softmax, logsumexp
from torch import Tensor, nn

from stepline._support.arrays import Floats, Integers
from stepline.research.grounders.batches import Inputs, Truth, stack_inputs
from stepline.research.grounders.dense import DenseGrounder
from stepline.research.grounders.dense_decoder import StepPriors, joint_posterior
from stepline.research.grounders.layers import NEVER
from stepline.research.grounders.network import Losses
from stepline.research.grounders.settings import BestSettings
from stepline.research.planners.batches import Evidence, Question, Sizes
from stepline.research.planners.layers import step_losses
from stepline.research.planners.network import Knowledge
from stepline.research.planners.plan_decoding import DecodedPlan, Windows
from stepline.research.planners.settings import TimelineSettings
from stepline.research.planners.viterbi import best_paths

# When its task is classified, a video's rows count as this many independent observations.
_INDEPENDENT_ROWS = 20.0
# A candidate whose task score is this far behind the best cannot win, and is not decoded.
_PRUNING_NATS = 20.0
_MAX_MANUAL_STEPS = 48


class _VideoOutput(NamedTuple):
    """One video's `log_probabilities` [1 + N, R], `boundary_logits` [R] and `log_tasks` [C]."""

    log_probabilities: Floats
    boundary_logits: Floats
    log_tasks: Floats


class TimelinePlanner(nn.Module):
    """The grounder `best`, with all training actions as its manual, and two heads for the query.

    Attributes:
        readers: Linear heads that predict the first action from the start, and the last from the
            goal.
        usual_places: [C, N] each action's mean position in a task's videos, from 0 to 1.
        usual_lengths: [N] each action's median length, as a fraction of its video's mean step.
    """

    usual_places: Tensor
    usual_lengths: Tensor

    def __init__(self, settings: TimelineSettings, sizes: Sizes) -> None:
        super().__init__()
        self._horizon, self._sample_count = sizes.horizon, settings.samples
        shared = settings.model_dump(exclude={"name", "samples"})
        self.grounding = BestSettings(**shared, learn_habits=False)
        self.grounder = DenseGrounder(self.grounding, sizes.video_width, sizes.text_width)
        self.readers = nn.ModuleList(nn.Linear(sizes.text_width, sizes.actions) for _ in range(2))
        self.knowledge = Knowledge(sizes)
        self.register_buffer("usual_places", torch.zeros(sizes.tasks, sizes.actions))
        self.register_buffer("usual_lengths", torch.ones(sizes.actions))

    def inputs(self, videos: list[Floats]) -> Inputs:
        """A batch for the grounder, from each video's cells [M, D]."""
        names = self.knowledge.names
        manuals = [names.cpu().numpy()] * len(videos)
        return stack_inputs(videos, manuals, self.grounding, names.device)

    def forward(self, inputs: Inputs, truth: Truth, queries: Tensor, ends: Tensor) -> Losses:
        """The grounder's losses, and that of predicting the actions `ends` [Q, 2] of `queries`."""
        losses = self.grounder(inputs, truth)
        return losses | {"query": step_losses(self._end_logits(queries), ends).mean()}

    def locate(self, question: Question) -> Evidence:
        """Score every candidate by its task and its best plan together, before one is chosen."""
        counts = question.cell_mask.sum(dim=2).cpu().numpy()
        steps = np.zeros((*counts.shape, self._horizon, 3), np.int64)
        scores = np.zeros(counts.shape, np.float32)
        for position, score, decoded in self._decode_candidates(question):
            scores[position] = score
            edges = decoded.steps[:, 1:] * counts[position] / self.grounding.rows
            firsts = np.minimum(edges[:, 0].round(), counts[position] - 1)
            lasts = np.maximum(edges[:, 1].round() - 1, firsts)
            steps[position] = np.column_stack([decoded.steps[:, 0], firsts, lasts])
        found, video_scores = (
            torch.from_numpy(array).to(question.query.device) for array in (steps, scores)
        )
        spans = torch.stack([found[:, :, 0, 1], found[:, :, -1, 2]], dim=2)
        cells = torch.arange(question.cell_mask.shape[2], device=spans.device)
        is_inside = (spans[..., :1] <= cells) & (cells <= spans[..., 1:])
        cell_scores = torch.where(is_inside, video_scores[..., None], NEVER)
        return Evidence(cell_scores, video_scores, spans, steps=found)

    def _end_logits(self, queries: Tensor) -> Tensor:
        """[B, 2, N] for the first and the last action."""
        return torch.stack([head(queries[:, end]) for end, head in enumerate(self.readers)], dim=1)

    def _decode_candidates(
        self, question: Question
    ) -> Iterator[tuple[tuple[int, int], float, DecodedPlan]]:
        log_ends = self._end_logits(question.query).float().log_softmax(dim=2)
        inner = log_ends.new_zeros(len(log_ends), self._horizon - 2, log_ends.shape[2])
        emissions = torch.cat([log_ends[:, :1], inner, log_ends[:, 1:]], dim=1)
        prior_plans = best_paths(emissions, self.knowledge.transitions).cpu().numpy()
        end_probabilities = log_ends.exp().cpu().double().numpy()
        task_actions = self.knowledge.task_actions.cpu().numpy()
        query_log_tasks = np.log(end_probabilities @ task_actions.T + 1e-30).sum(axis=1)
        edges = np.linspace(0, self.grounding.rows, self._horizon + 1).astype(int)
        keys, outputs = self._ground_candidates(question)

        @cache
        def windows(key: bytes, task: int) -> Windows:
            return self._windows(outputs[key], task)

        for episode, candidate_keys in enumerate(keys):
            task_scores = (
                np.stack([outputs[key].log_tasks for key in candidate_keys])
                + query_log_tasks[episode]
            )
            prior_plan = prior_plans[episode]
            fallback = DecodedPlan(1e-9, np.column_stack([prior_plan, edges[:-1], edges[1:]]))
            for candidate, task in enumerate(task_scores.argmax(axis=1).tolist()):
                decoded = None
                if task_scores[candidate, task] > task_scores.max() - _PRUNING_NATS:
                    decoded = windows(candidate_keys[candidate], task).decode(
                        end_probabilities[episode], prior_plan
                    )
                decoded = decoded or fallback
                yield (
                    (episode, candidate),
                    task_scores[candidate, task] + np.log(decoded.support),
                    decoded,
                )

    def _ground_candidates(
        self, question: Question
    ) -> tuple[list[list[bytes]], dict[bytes, _VideoOutput]]:
        """A content hash for each candidate, and the grounder's output for each distinct hash."""
        task_actions = self.knowledge.task_actions.cpu().double().numpy()
        keys: list[list[bytes]] = []
        outputs = {}
        for videos, counts in zip(question.cells.cpu(), question.cell_mask.sum(dim=2), strict=True):
            keys.append([])
            for cells, count in zip(videos.numpy(), counts.tolist(), strict=True):
                keys[-1].append(key := hashlib.sha1(cells[:count].tobytes()).digest())
                if key not in outputs:
                    [logs], [boundary_logits] = self.grounder.row_evidence(
                        self.inputs([cells[:count]])
                    )
                    shares = task_actions @ np.exp(logs[1:] - logsumexp(logs[1:], axis=0))
                    log_tasks = log_softmax(_INDEPENDENT_ROWS * np.log(shares + 1e-9).mean(axis=1))
                    outputs[key] = _VideoOutput(logs, boundary_logits, log_tasks)
        return keys, outputs

    def _windows(self, output: _VideoOutput, task: int) -> Windows:
        """The windows of timelines sampled over the task's actions, with a fixed seed."""
        manual = self._manual(output, task)
        counts = self.knowledge.transition_counts.cpu().double().numpy()[manual][:, manual] + 1e-3
        lengths = self.usual_lengths.cpu().double().numpy()[manual]
        priors = StepPriors(lengths, counts / counts.sum(axis=1, keepdims=True))
        log_probabilities = log_softmax(output.log_probabilities[[0, *(manual + 1)]], axis=0)
        posterior = joint_posterior(log_probabilities, output.boundary_logits, priors)
        paths = posterior.sample_paths(self._sample_count, np.random.default_rng(0))
        paths[..., 0] = np.where(paths[..., 0] >= 0, manual[paths[..., 0]], -1)
        return Windows(paths, self._horizon)

    def _manual(self, output: _VideoOutput, task: int) -> Integers:
        """The task's actions in their usual order; the most probable ones, if there are many."""
        actions = self.knowledge.task_actions[task].nonzero()[:, 0].cpu().numpy()
        shown = actions[
            np.argsort(-output.log_probabilities[actions + 1].max(axis=1))[:_MAX_MANUAL_STEPS]
        ]
        return shown[np.argsort(self.usual_places[task].cpu().numpy()[shown], kind="stable")]
