"""Answering with a trained planner, on the candidates that the index found."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from stepline._support.cache import Cache
from stepline.errors import InputError
from stepline.features.cached import encode_texts
from stepline.features.spec import describe_encoder, load_encoder, other_features
from stepline.library.results import Answer, PlannedStep
from stepline.library.storage.entry import Entry
from stepline.library.storage.header import Header
from stepline.research.cvspp.cells import cut_cells
from stepline.research.cvspp.episodes import Clip
from stepline.research.training.runs import Run
from stepline.research.training.settings import PlanningConfig


class TrainedPlanner:
    """A run that was trained on the features of one of a library's encoders."""

    def __init__(self, folder: Path, header: Header, step_count: int | None, device: str) -> None:
        self._run, self._device = Run.open(folder, PlanningConfig), device
        episodes, space = self._run.config.episodes, self._run.record.features
        if episodes.evidence_given:
            raise InputError(folder, "this run is given its evidence, and cannot search a library")
        if step_count not in (None, episodes.horizon):
            raise InputError("--steps", f"{folder} makes plans of {episodes.horizon} steps only")
        identities = [own.identity for own in header.picture_encoders]
        if space.video.identity not in identities:
            given = " and ".join(map(str, header.picture_encoders))
            raise other_features(folder, "video", str(space.video), given)
        self._encoder = identities.index(space.video.identity)

    def answers(
        self, entries: Sequence[Entry], start: str, goal: str
    ) -> Iterator[tuple[Entry, Answer]]:
        """One for each candidate, the best first. Its steps have no pictures yet."""
        import torch
        from torch.nn.functional import one_hot

        from stepline.research.grounders.batches import pad_rows
        from stepline.research.planners.batches import Question

        system = self._run.load_planner(self._device)
        space = self._run.record.features
        cache = Cache.open()
        origin = space.steps["text"]
        reader = load_encoder("text", str(origin.encoder), self._device, cache)
        if reader.identity != origin.identity:
            given = describe_encoder(reader.source, reader.identity)
            raise other_features(self._run.folder, "text", str(origin), given)
        stride, count = space.seconds_per_row, self._run.config.episodes.cells
        cells = [
            cut_cells(
                own.rows_at_stride(self._encoder, stride),
                stride,
                Clip("", 0, own.listing.duration),
                count,
            )
            for own in entries
        ]
        rows, mask = pad_rows([own.rows for own in cells], system.device)
        query, _ = pad_rows([encode_texts([start, goal], reader, cache)], system.device)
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
                    cells[place].seconds(*own) for own in evidence.steps[0, place, :, 1:].tolist()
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
