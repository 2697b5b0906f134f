"""stepline's own planner: ground every candidate, then read the plan off its likely timelines."""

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
from stepline.research.grounders.dense_decoder import Habits, joint_posterior
from stepline.research.grounders.layers import NEVER
from stepline.research.grounders.network import Losses
from stepline.research.grounders.settings import BestSettings
from stepline.research.planners.batches import Evidence, Question, Sizes
from stepline.research.planners.layers import step_losses
from stepline.research.planners.plan_decoding import Reading, Windows
from stepline.research.planners.planner import Knowledge
from stepline.research.planners.settings import TimelineSettings
from stepline.research.planners.viterbi import best_paths

# A video's rows count as this many independent witnesses of its task.
_TASK_WITNESSES = 20.0
# A candidate this many nats behind the best, on its task alone, cannot catch up.
_HOPELESS_NATS = 20.0
_MAX_MANUAL_STEPS = 48


class _Seen(NamedTuple):
    """One video's `log_probabilities` [1 + N, R], boundary `changes` [R] and `log_tasks` [C]."""

    log_probabilities: Floats
    changes: Floats
    log_tasks: Floats


class TimelinePlanner(nn.Module):
    """The grounder `best` with all training actions for a manual, and a reader of queries.

    Attributes:
        usual_places: [C, N] how far into a task's videos each action comes, from 0 to 1.
        usual_lengths: [N] its median length, as a share of its video's mean step.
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
        """The grounder's losses, and that of naming the actions `ends` [Q, 2] of `queries`."""
        losses = self.grounder(inputs, truth)
        return losses | {"query": step_losses(self._end_logits(queries), ends).mean()}

    def locate(self, question: Question) -> Evidence:
        """Every candidate is scored before any is chosen, so a likely task binds nothing yet."""
        counts = question.cell_mask.sum(dim=2).cpu().numpy()
        steps = np.zeros((*counts.shape, self._horizon, 3), np.int64)
        scores = np.zeros(counts.shape, np.float32)
        for place, score, reading in self._readings(question):
            scores[place] = score
            edges = reading.steps[:, 1:] * counts[place] / self.grounding.rows
            firsts = np.minimum(edges[:, 0].round(), counts[place] - 1)
            lasts = np.maximum(edges[:, 1].round() - 1, firsts)
            steps[place] = np.column_stack([reading.steps[:, 0], firsts, lasts])
        found, video_scores = (
            torch.from_numpy(own).to(question.query.device) for own in (steps, scores)
        )
        spans = torch.stack([found[:, :, 0, 1], found[:, :, -1, 2]], dim=2)
        cells = torch.arange(question.cell_mask.shape[2], device=spans.device)
        is_inside = (spans[..., :1] <= cells) & (cells <= spans[..., 1:])
        cell_scores = torch.where(is_inside, video_scores[..., None], NEVER)
        return Evidence(cell_scores, video_scores, spans, steps=found)

    def _end_logits(self, queries: Tensor) -> Tensor:
        """[B, 2, N] for the first and the last action."""
        return torch.stack([read(queries[:, at]) for at, read in enumerate(self.readers)], dim=1)

    def _readings(self, question: Question) -> Iterator[tuple[tuple[int, int], float, Reading]]:
        log_ends = self._end_logits(question.query).float().log_softmax(dim=2)
        inner = log_ends.new_zeros(len(log_ends), self._horizon - 2, log_ends.shape[2])
        emissions = torch.cat([log_ends[:, :1], inner, log_ends[:, 1:]], dim=1)
        usual_plans = best_paths(emissions, self.knowledge.transitions).cpu().numpy()
        end_probabilities = log_ends.exp().cpu().double().numpy()
        task_actions = self.knowledge.task_actions.cpu().numpy()
        asked_tasks = np.log(end_probabilities @ task_actions.T + 1e-30).sum(axis=1)
        edges = np.linspace(0, self.grounding.rows, self._horizon + 1).astype(int)
        names, seen = self._look(question)

        @cache
        def windows(name: bytes, task: int) -> Windows:
            return self._windows(seen[name], task)

        for episode, own in enumerate(names):
            fits = np.stack([seen[name].log_tasks for name in own]) + asked_tasks[episode]
            usual = usual_plans[episode]
            guess = Reading(1e-9, np.column_stack([usual, edges[:-1], edges[1:]]))
            for place, task in enumerate(fits.argmax(axis=1).tolist()):
                reading = None
                if fits[place, task] > fits.max() - _HOPELESS_NATS:
                    reading = windows(own[place], task).read(end_probabilities[episode], usual)
                reading = reading or guess
                yield (episode, place), fits[place, task] + np.log(reading.support), reading

    def _look(self, question: Question) -> tuple[list[list[bytes]], dict[bytes, _Seen]]:
        """A name for each candidate, and by name what it shows. A batch has few distinct ones."""
        task_actions = self.knowledge.task_actions.cpu().double().numpy()
        names: list[list[bytes]] = []
        seen = {}
        for videos, counts in zip(question.cells.cpu(), question.cell_mask.sum(dim=2), strict=True):
            names.append([])
            for cells, count in zip(videos.numpy(), counts.tolist(), strict=True):
                names[-1].append(name := hashlib.sha1(cells[:count].tobytes()).digest())
                if name not in seen:
                    [logs], [changes] = self.grounder.row_evidence(self.inputs([cells[:count]]))
                    shares = task_actions @ np.exp(logs[1:] - logsumexp(logs[1:], axis=0))
                    log_tasks = log_softmax(_TASK_WITNESSES * np.log(shares + 1e-9).mean(axis=1))
                    seen[name] = _Seen(logs, changes, log_tasks)
        return names, seen

    def _windows(self, seen: _Seen, task: int) -> Windows:
        """From timelines of the task's own actions, drawn the same way for every episode."""
        manual = self._manual(seen, task)
        counts = self.knowledge.transition_counts.cpu().double().numpy()[manual][:, manual] + 1e-3
        lengths = self.usual_lengths.cpu().double().numpy()[manual]
        habits = Habits(lengths, counts / counts.sum(axis=1, keepdims=True))
        log_probabilities = log_softmax(seen.log_probabilities[[0, *(manual + 1)]], axis=0)
        posterior = joint_posterior(log_probabilities, seen.changes, habits)
        paths = posterior.sample_paths(self._sample_count, np.random.default_rng(0))
        paths[..., 0] = np.where(paths[..., 0] >= 0, manual[paths[..., 0]], -1)
        return Windows(paths, self._horizon)

    def _manual(self, seen: _Seen, task: int) -> Integers:
        """The task's actions in their usual order; of very many, those that show most."""
        actions = self.knowledge.task_actions[task].nonzero()[:, 0].cpu().numpy()
        shown = actions[
            np.argsort(-seen.log_probabilities[actions + 1].max(axis=1))[:_MAX_MANUAL_STEPS]
        ]
        return shown[np.argsort(self.usual_places[task].cpu().numpy()[shown], kind="stable")]
