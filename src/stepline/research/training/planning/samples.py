"""What the timeline planner trains on: each training video with all its episodes' steps."""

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


class _Lesson(NamedTuple):
    """A clip's projected `cells` [M, D], its steps as (action, span in fractions), its queries."""

    cells: Floats
    task: int
    steps: list[tuple[int, Interval]]
    queries: Tensor
    ends: Tensor


class Lessons:
    """Only what the training episodes hold, so that it knows no more than OSEF is taught."""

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
        self._lessons = []
        for clip, own in by_clip.items():
            spans = {step for one in own for step in zip(one.plan, one.spans, strict=True)}
            length = clip.end - clip.start
            steps = [
                (numbers[label], ((start - clip.start) / length, (end - clip.start) / length))
                for label, (start, end) in sorted(spans)
            ]
            rows = (
                features.cells[clip].rows,
                features.text_rows([half for one in own for half in one.query]),
            )
            cells, texts = (torch.from_numpy(one).to(self._device) for one in rows)
            ends = [[numbers[one.plan[0]], numbers[one.plan[-1]]] for one in own]
            self._lessons.append(
                _Lesson(
                    system.video_projection(cells).cpu().numpy(),
                    tasks.index(own[0].task or ""),
                    steps,
                    system.text_projection(texts).unflatten(0, (-1, 2)),
                    torch.tensor(ends, device=self._device),
                )
            )

    def __len__(self) -> int:
        return len(self._lessons)

    def teach_habits(self) -> None:
        """Tell the planner when each action usually comes, and how long it takes."""
        places, lengths = defaultdict(list), defaultdict(list)
        for lesson in self._lessons:
            for action, (start, end) in lesson.steps:
                places[lesson.task, action].append((start + end) / 2)
                lengths[action].append((end - start) * len(lesson.steps))
        for place, own in places.items():
            self._planner.usual_places[place] = mean(own)
        for action, own in lengths.items():
            self._planner.usual_lengths[action] = max(median(own), 0.01)

    def batch(self, indices: Sequence[int]) -> tuple[Inputs, Truth, Tensor, Tensor]:
        """A random stretch of each video, with all of its queries."""
        lessons = [self._lessons[index] for index in indices]
        videos, spans = zip(*map(self._cropped, lessons), strict=True)
        queries = torch.cat([own.queries for own in lessons])
        ends = torch.cat([own.ends for own in lessons])
        return self._planner.inputs(list(videos)), stack_truth(spans, self._device), queries, ends

    def _cropped(self, lesson: _Lesson) -> tuple[Floats, list[list[Interval]]]:
        count = len(lesson.cells)
        size_draw, place_draw = torch.rand(2).tolist()
        size = max(round(count * np.interp(size_draw, [0, 0.8], [_SHORTEST_CROP_SHARE, 1])), 1)
        first = round(place_draw * (count - size))
        spans: list[list[Interval]] = [[] for _ in range(self._action_count)]
        for action, span in lesson.steps:
            start, end = ((np.array(span) * count - first) / size).clip(0, 1).tolist()
            if start < end:
                spans[action].append((start, end))
        if not any(spans) and size < count:
            return self._cropped(lesson)
        return lesson.cells[first : first + size], spans
