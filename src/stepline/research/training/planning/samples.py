"""The timeline planner's training samples: each video with the steps of all its episodes."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import mean, median
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from stepline._support.arrays import Floats
from stepline.research.cvspp.episodes import Episode
from stepline.research.cvspp.features import Features
from stepline.research.grounders.batches import Inputs, Truth, stack_truth
from stepline.research.planners.system import PlanningSystem
from stepline.research.planners.timelines import TimelinePlanner
from stepline.timeline.metrics import Interval

_SHORTEST_CROP_SHARE = 0.4


class _Sample(NamedTuple):
    """A clip's projected `cells` [M, D], its steps as (action, span in fractions), its queries."""

    cells: Floats
    task: int
    steps: list[tuple[int, Interval]]
    queries: Tensor
    ends: Tensor


class TimelineSamples:
    """Built from the training episodes alone, so the planner has the same supervision as OSEF."""

    def __init__(
        self,
        episodes: Sequence[Episode],
        features: Features,
        system: PlanningSystem,
        actions: Sequence[str],
        tasks: Sequence[str],
    ) -> None:
        assert isinstance(system.network, TimelinePlanner)
        self._planner = system.network
        self._device = system.device
        self._action_count = len(actions)
        numbers = {label: number for number, label in enumerate(actions)}
        by_clip = defaultdict(list)
        for episode in episodes:
            by_clip[episode.candidates[episode.right].clip].append(episode)
        self._samples = []
        for clip, clip_episodes in by_clip.items():
            spans = {
                step
                for episode in clip_episodes
                for step in zip(episode.plan, episode.spans, strict=True)
            }
            length = clip.end - clip.start
            steps = [
                (numbers[label], ((start - clip.start) / length, (end - clip.start) / length))
                for label, (start, end) in sorted(spans)
            ]
            rows = (
                features.cells[clip].rows,
                features.text_rows([half for episode in clip_episodes for half in episode.query]),
            )
            cells, texts = (torch.from_numpy(array).to(self._device) for array in rows)
            ends = [
                [numbers[episode.plan[0]], numbers[episode.plan[-1]]] for episode in clip_episodes
            ]
            self._samples.append(
                _Sample(
                    system.video_projection(cells).cpu().numpy(),
                    tasks.index(clip_episodes[0].task or ""),
                    steps,
                    system.text_projection(texts).unflatten(0, (-1, 2)),
                    torch.tensor(ends, device=self._device),
                )
            )

    def __len__(self) -> int:
        return len(self._samples)

    def fit_priors(self) -> None:
        """Store each action's mean position and median length in the planner."""
        positions, lengths = defaultdict(list), defaultdict(list)
        for sample in self._samples:
            for action, (start, end) in sample.steps:
                positions[sample.task, action].append((start + end) / 2)
                lengths[action].append((end - start) * len(sample.steps))
        for task_and_action, middles in positions.items():
            self._planner.usual_places[task_and_action] = mean(middles)
        for action, action_lengths in lengths.items():
            self._planner.usual_lengths[action] = max(median(action_lengths), 0.01)

    def batch(self, indices: Sequence[int]) -> tuple[Inputs, Truth, Tensor, Tensor]:
        """A random crop of each video, with all of its queries."""
        samples = [self._samples[index] for index in indices]
        videos, spans = zip(*map(self._cropped, samples), strict=True)
        queries = torch.cat([sample.queries for sample in samples])
        ends = torch.cat([sample.ends for sample in samples])
        return self._planner.inputs(list(videos)), stack_truth(spans, self._device), queries, ends

    def _cropped(self, sample: _Sample) -> tuple[Floats, list[list[Interval]]]:
        count = len(sample.cells)
        size_draw, start_draw = torch.rand(2).tolist()
        size = max(round(count * np.interp(size_draw, [0, 0.8], [_SHORTEST_CROP_SHARE, 1])), 1)
        first = round(start_draw * (count - size))
        spans: list[list[Interval]] = [[] for _ in range(self._action_count)]
        for action, span in sample.steps:
            start, end = ((np.array(span) * count - first) / size).clip(0, 1).tolist()
            if start < end:
                spans[action].append((start, end))
        if not any(spans) and size < count:
            return self._cropped(sample)
        return sample.cells[first : first + size], spans
