"""Answering with a trained planner, on the candidates that a library's index found."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from stepline._support.arrays import Floats
from stepline._support.cache import Cache
from stepline._support.progress import announce
from stepline.errors import InputError
from stepline.features.extraction import extract, scan
from stepline.library.results import Answer, PlannedStep
from stepline.library.storage.entry import Entry
from stepline.library.storage.header import Header
from stepline.research.cvspp.cells import cut_cells
from stepline.research.cvspp.episodes import Clip
from stepline.research.datasets.feature_space import other_features
from stepline.research.training.runs import Run
from stepline.research.training.settings import PlanningConfig


class RunPlanner:
    """A `TrainedPlanner` from a run whose video encoder is one of a library's picture encoders."""

    def __init__(self, folder: Path, header: Header, step_count: int | None, device: str) -> None:
        self._run, self._device = Run.open(folder, PlanningConfig), device
        episodes, trained_on = self._run.config.episodes, self._run.record.features.video
        if episodes.evidence_given:
            raise InputError(folder, "this run is given its evidence, and cannot search a library")
        if step_count not in (None, episodes.horizon):
            raise InputError("--steps", f"{folder} makes plans of {episodes.horizon} steps only")
        stored = header.picture_encoders
        revisions = [origin.revision for origin in stored]
        if trained_on.revision not in revisions:
            raise other_features(folder, "video", str(trained_on), " and ".join(map(str, stored)))
        self._encoder_index, self._cache = revisions.index(trained_on.revision), Cache.open()
        self._has_stored_rows = trained_on.same_features_as(stored[self._encoder_index])

    def answers(
        self, entries: Sequence[Entry], start: str, goal: str
    ) -> Iterator[tuple[Entry, Answer]]:
        """One for each candidate, the best first. Its steps have no pictures yet."""
        import torch
        from torch.nn.functional import one_hot

        from stepline.research.grounders.batches import pad_rows
        from stepline.research.planners.batches import Question

        system = self._run.load_planner(self._device)
        text_extractor = self._run.load_extractor("text", self._device, self._cache)
        stride, count = self._run.record.features.seconds_per_row, self._run.config.episodes.cells
        cells = [
            cut_cells(video_rows, stride, Clip("", 0, entry.listing.duration), count)
            for entry, video_rows in zip(entries, self._video_rows(entries), strict=True)
        ]
        rows, mask = pad_rows([video_cells.rows for video_cells in cells], system.device)
        query, _ = pad_rows([text_extractor.text_rows([start, goal])], system.device)
        question = Question(
            system.text_projection(query), system.video_projection(rows)[None], mask[None]
        )
        evidence = system.locate(question)
        probabilities = evidence.video_scores[0].softmax(dim=0).tolist()

        for place in np.argsort(probabilities)[::-1].tolist():
            chosen = one_hot(torch.tensor([place], device=system.device), len(entries)).float()
            plan = system.plan(
                question, evidence._replace(video_scores=chosen), question.cell_mask
            ).plan
            first, last = cells[place].seconds(*evidence.spans[0, place].tolist())
            spans = list(pairwise(np.linspace(first, last, plan.shape[1] + 1).tolist()))
            if evidence.steps is not None:
                spans = [
                    cells[place].seconds(*span) for span in evidence.steps[0, place, :, 1:].tolist()
                ]
            steps = [
                PlannedStep(
                    number=None, text=self._run.planning.actions[action], start=start, end=end
                )
                for action, (start, end) in zip(plan[0].tolist(), spans, strict=True)
            ]
            path = entries[place].listing.path
            yield (
                entries[place],
                Answer(
                    video=path, start=first, end=last, confidence=probabilities[place], steps=steps
                ),
            )

    def _video_rows(self, entries: Sequence[Entry]) -> Iterator[Floats]:
        """[T, D] of each video, made exactly as the run's training data was."""
        stride = self._run.record.features.seconds_per_row
        if self._has_stored_rows:
            yield from (entry.rows_at_stride(self._encoder_index, stride) for entry in entries)
            return
        for entry in entries:
            if entry.listing.is_missing:
                raise InputError(
                    entry.listing.path,
                    f"this video has moved, and {self._run.folder} needs other features of it "
                    "than the library holds; `stepline library relink` finds it",
                )
        announce(f"{self._run.folder} needs other features than the library holds")
        extractors = [self._run.load_extractor("video", self._device, self._cache)]
        for number, entry in enumerate(entries, 1):
            announce(f"Video {number} of {len(entries)}: {entry.listing.path}")
            step_count = 0 if entry.listing.steps_from == "cuts" else len(entry.steps)
            video = scan(entry.listing.path, extractors)
            yield extract(video, extractors, step_count).at_stride(stride)
