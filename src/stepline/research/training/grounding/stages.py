"""The two stages of training a grounder: contrastive alignment, then the network."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import torch

from stepline._support.arrays import Floats
from stepline.errors import InputError
from stepline.research.datasets.examples import Example
from stepline.research.grounders.batches import (
    Inputs,
    Truth,
    keep_on,
    pad_rows,
    stack_inputs,
    stack_truth,
)
from stepline.research.grounders.contrastive import Clips, FeatureAligner
from stepline.research.grounders.grounder import Grounder
from stepline.research.grounders.windows import sliding_windows
from stepline.research.statistics import THRESHOLDS
from stepline.research.training.grounding.predictions import predict, summarise, true_spans
from stepline.research.training.loop import Stage, adamw
from stepline.research.training.settings import GroundingConfig

_VALIDATION_METRICS = (*(f"r1@{threshold}" for threshold in THRESHOLDS), "miou")


@dataclass(frozen=True)
class TrainingData:
    """The training and validation examples of a run."""

    train: list[Example]
    val: list[Example]
    seconds_per_row: float


class _Clip(NamedTuple):
    example: Example
    row: Floats
    progress: float
    step: int


def grounder_stages(
    grounder: Grounder, data: TrainingData, config: GroundingConfig
) -> Iterator[Stage]:
    """The stages for which the grounder has weights to train."""
    if grounder.aligner is not None:
        yield _alignment_stage(grounder, grounder.aligner, data, config)
    if list(grounder.network.parameters()):
        yield _grounding_stage(grounder, data, config)


def _alignment_stage(
    grounder: Grounder, aligner: FeatureAligner, data: TrainingData, config: GroundingConfig
) -> Stage:
    """The contrastive stage, validated by how many clips are nearest to their true step."""
    settings, device = config.alignment, grounder.device
    train, val = (
        [clip for example in examples for clip in _clips(example, data, config)]
        for examples in (data.train, data.val)
    )

    def stack(clips: Sequence[_Clip]) -> Clips:
        manuals = {clip.example.video.manual_id: clip.example.step_rows for clip in clips}
        manual_indices = {name: index for index, name in enumerate(manuals)}
        steps, step_mask = pad_rows(list(manuals.values()), device)
        rows = torch.from_numpy(np.stack([clip.row for clip in clips])).to(device)
        return Clips(
            rows=grounder.video_standardiser(rows),
            progress=rows.new_tensor([clip.progress for clip in clips]),
            manual_indices=torch.tensor(
                [manual_indices[clip.example.video.manual_id] for clip in clips]
            ).to(device),
            step_indices=torch.tensor([clip.step for clip in clips]).to(device),
            manuals=grounder.step_standardiser(steps),
            step_mask=step_mask,
        )

    @torch.no_grad()
    def validate() -> dict[str, float]:
        batches = (
            val[first : first + settings.batch_size]
            for first in range(0, len(val), settings.batch_size)
        )
        is_right = torch.cat([aligner.retrieves_right_step(stack(batch)) for batch in batches])
        return {"accuracy": 100 * float(is_right.float().mean())}

    def make_batch(indices: Sequence[int]) -> tuple[Clips]:
        return (stack([train[index] for index in indices]),)

    return Stage(
        "alignment", aligner, settings, len(train), make_batch, validate, "accuracy", is_last=False
    )


def _grounding_stage(grounder: Grounder, data: TrainingData, config: GroundingConfig) -> Stage:
    """Trained on sliding windows, and validated on whole videos with whole manuals."""
    samples = []
    prepared = [grounder.prepare(example.video_rows, example.step_rows) for example in data.train]
    kept = keep_on(grounder.device, [rows for pair in prepared for rows in pair])
    for example, *features in zip(data.train, kept[::2], kept[1::2], strict=True):
        spans = true_spans(example.video, config)
        for window in sliding_windows(
            len(features[0]), data.seconds_per_row, spans, config.sampler
        ):
            pieces = window.one_step_each() if grounder.network.one_step_at_a_time else [window]
            samples += [(features[0], features[1], piece) for piece in pieces]
    if not samples:
        raise InputError("sampler.min_piece_seconds", "no span in the training features is longer")

    def make_batch(indices: Sequence[int]) -> tuple[Inputs, Truth]:
        chosen = [samples[index] for index in indices]
        videos = [rows[window.rows.start : window.rows.stop] for rows, _, window in chosen]
        manuals = [steps[window.steps.start : window.steps.stop] for _, steps, window in chosen]
        return (
            stack_inputs(videos, manuals, config.model, grounder.device),
            stack_truth([window.spans for _, _, window in chosen], grounder.device),
        )

    def validate() -> dict[str, float]:
        predictions = [predict(grounder, example, data.seconds_per_row) for example in data.val]
        figures = summarise(data.val, predictions, config)
        return {name: figures[name].value for name in _VALIDATION_METRICS}

    settings = config.training
    return Stage(
        "grounding",
        grounder.network,
        settings,
        len(samples),
        make_batch,
        validate,
        settings.chosen_by,
        make_optimisers=partial(adamw, rate_factors=grounder.network.rate_factors()),
    )


def _clips(example: Example, data: TrainingData, config: GroundingConfig) -> list[_Clip]:
    """Each true span, cut into equal clips of about `clip_seconds`."""
    rows, clips = example.video_rows, []
    for step, spans in enumerate(true_spans(example.video, config)):
        for start, end in spans:
            count = max(round((end - start) / config.alignment.clip_seconds), 1)
            edges = np.round(np.linspace(start, end, count + 1) / data.seconds_per_row)
            for first, stop in zip(np.clip(edges[:-1], 0, len(rows) - 1), edges[1:], strict=True):
                clip_rows = rows[int(first) : int(max(stop, first + 1))]
                progress = (first + len(clip_rows) / 2) / len(rows)
                clips.append(
                    _Clip(example, clip_rows.mean(axis=0, dtype=np.float32), progress, step)
                )
    return clips
