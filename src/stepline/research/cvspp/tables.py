"""Episodes as tensors: the model's inputs and, separately, its targets."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from stepline.research.cvspp.episodes import Episode
from stepline.research.cvspp.features import Features
from stepline.research.planners.batches import Question, Targets
from stepline.research.planners.system import PlanningSystem

_MAX_BATCH_SIZE = 128
_BATCH_NUMBERS = 2**26


class QuestionTable:
    """The projected features of episodes, on the model's device. It holds no answers.

    Attributes:
        candidates: The cells of each episode's candidates, to convert predicted spans to seconds.
    """

    def __init__(
        self,
        episodes: Sequence[Episode],
        features: Features,
        system: PlanningSystem,
        cell_count: int,
    ) -> None:
        self.candidates = [
            [features.cells[candidate.clip] for candidate in episode.candidates]
            for episode in episodes
        ]
        device = system.device
        clips = {cells.clip: None for candidates in self.candidates for cells in candidates}
        clip_indices = {clip: index for index, clip in enumerate(clips)}
        self._cells = torch.zeros(len(clips), cell_count, system.sizes.video_width, device=device)
        self._cell_mask = torch.zeros(len(clips), cell_count, dtype=torch.bool, device=device)
        for clip, index in clip_indices.items():
            rows = torch.from_numpy(features.cells[clip].rows).to(device)
            self._cells[index, : len(rows)] = system.video_projection(rows)
            self._cell_mask[index, : len(rows)] = True
        self._clip_indices = torch.tensor(
            [[clip_indices[cells.clip] for cells in candidates] for candidates in self.candidates],
            device=device,
        )
        texts = sorted({half for episode in episodes for half in episode.query})
        numbers = {text: number for number, text in enumerate(texts)}
        self._texts = system.text_projection(torch.from_numpy(features.text_rows(texts)).to(device))
        self._text_indices = torch.tensor(
            [[numbers[half] for half in episode.query] for episode in episodes], device=device
        )

    def __len__(self) -> int:
        return len(self.candidates)

    def batches(self) -> Iterator[list[int]]:
        """All indices in order, as many at a time as fit comfortably into memory."""
        numbers = self._cells[0].numel() * len(self.candidates[0])
        size = min(max(_BATCH_NUMBERS // numbers, 1), _MAX_BATCH_SIZE)
        return (
            list(range(first, min(first + size, len(self)))) for first in range(0, len(self), size)
        )

    def question(self, indices: Sequence[int]) -> Question:
        """The model's inputs for the episodes at `indices`."""
        clips, texts = self._clip_indices[list(indices)], self._text_indices[list(indices)]
        return Question(self._texts[texts], self._cells[clips], self._cell_mask[clips])


def targets_of(
    episodes: Sequence[Episode],
    features: Features,
    actions: Sequence[str],
    tasks: Sequence[str],
    device: torch.device,
) -> Targets:
    """The targets of `episodes` as one batch. An unknown action or task gets the index -1."""
    action_numbers = {label: number for number, label in enumerate(actions)}
    task_numbers = {name: number for number, name in enumerate(tasks)}
    rows = [
        (
            episode.right,
            features.right_cells(episode).nearest_span(episode.window),
            features.right_cells(episode).cells_at(np.array(episode.spans)),
            [action_numbers.get(label, -1) for label in episode.plan],
            task_numbers.get(episode.task or "", -1),
        )
        for episode in episodes
    ]
    columns = (np.array(column, np.int64) for column in zip(*rows, strict=True))
    return Targets(*(torch.from_numpy(column).to(device) for column in columns))
