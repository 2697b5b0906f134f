"""A trained run's evidence for aligning, from features made as its training data's were."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from stepline._support.arrays import Floats
from stepline._support.cache import Cache
from stepline._support.files import StrPath
from stepline._support.quality import EFFORTS
from stepline.alignment.arrays import binned_rows
from stepline.alignment.constants import BINS_PER_STEP, UNKNOWN_SKILL
from stepline.alignment.evidence import Evidence, Proposals, covered_shares
from stepline.errors import InputError
from stepline.features.encoders.pretrained import DEFAULT_ENCODERS
from stepline.features.extraction import extract, scan
from stepline.features.extractor import Extractor
from stepline.features.spec import FeatureSpec
from stepline.manual import Manual
from stepline.media.sampler import Rate, Sampler
from stepline.media.sampling import Bins, longest_gap_seconds
from stepline.media.scan import ScannedVideo
from stepline.research.datasets.feature_space import (
    Part,
    encode_steps,
    has_part,
    other_features,
)
from stepline.research.grounders.predictions import Prediction
from stepline.research.training.history import validation_miou
from stepline.research.training.runs import Run
from stepline.research.training.settings import GroundingConfig

if TYPE_CHECKING:
    from stepline.research.grounders.grounder import Grounder

_PROPOSALS_PER_STEP = 3


class RunProposer:
    """A `Proposer` from a grounder's run.

    The `replacements` say where encoders that the run names are now. They must be the same models.
    """

    def __init__(
        self, folder: Path, replacements: Sequence[StrPath], device: str, cache: Cache
    ) -> None:
        self._run, self._device, self._cache = Run.open(folder, GroundingConfig), device, cache
        self._space, self._replacements = self._run.record.features, replacements
        self._extractors: dict[Part, Extractor] = {}

    def watch(self, path: Path, manual: Manual) -> tuple[ScannedVideo, Evidence]:
        """The evidence of a video file's pictures."""
        video_extractors, stride = [self._extractor("video")], self._space.seconds_per_row
        parts = [part for part in self._space.steps if has_part(manual.steps, part)]
        if not parts:
            kinds = " or ".join(self._space.steps)
            cause = f"the model reads the steps' {kinds}, and this manual has none"
            raise InputError(self._run.folder, cause)
        step_extractors = {part: self._extractor(part) for part in parts}
        grounder, video = self._grounder, scan(path, video_extractors)
        step_rows = self._space.join_steps(
            {part: encode_steps(manual.steps, part, step_extractors[part]) for part in parts}
        )
        video_rows = extract(video, video_extractors, len(manual.steps)).at_stride(stride)
        duration = video.changes.duration_seconds
        predictions = grounder.predict(video_rows, step_rows, stride, duration)
        # The run's rows know nothing of cuts, so the bins are those of any other alignment.
        gap = longest_gap_seconds(duration, len(step_rows), BINS_PER_STEP)
        bins = Sampler(video, self._cache, EFFORTS["balanced"]).bins(Rate(gap))
        rows = video_rows[(bins.sample_times // stride).astype(int).clip(max=len(video_rows) - 1)]
        return video, self._evidence(predictions, bins, rows)

    def watch_features(
        self, video_rows: Floats, step_rows: Floats, seconds_per_row: float
    ) -> Evidence:
        """From features [T, D] and [M, E] that the caller made. Only their shape can be checked."""
        space = self._space
        for name, rows, width, origins in (
            ("video_rows", video_rows, space.video.width, [space.video]),
            ("step_rows", step_rows, space.step_width, list(space.steps.values())),
        ):
            if rows.shape[1] != width:
                needed = f"{self._run.folder} needs {' and '.join(map(str, origins))}"
                raise InputError(name, f"got {rows.shape[1]} columns, but {needed}")
        duration = len(video_rows) * seconds_per_row
        predictions = self._grounder.predict(video_rows, step_rows, seconds_per_row, duration)
        return self._evidence(
            predictions, *binned_rows(video_rows, len(step_rows), seconds_per_row)
        )

    def _evidence(self, predictions: Sequence[Prediction], bins: Bins, rows: Floats) -> Evidence:
        """Each step's best spans, weighed by their confidence divided by their rank."""
        shares = np.zeros((len(rows), len(predictions)))
        for step, prediction in enumerate(predictions):
            count = max(prediction.reported_count, _PROPOSALS_PER_STEP)
            covered = covered_shares(
                [[span] for span in prediction.intervals()[:count]], bins.edges
            )
            weights = prediction.confidences[:count] / np.arange(1, len(covered) + 1)
            shares[:, step] = (weights[:, None] * covered).max(axis=0, initial=0)
        skill = validation_miou(self._run.folder, self._run.config.training.chosen_by)
        proposals = Proposals(shares, UNKNOWN_SKILL if skill is None else skill / 100)
        return Evidence(len(predictions), bins, [rows], [], proposals=proposals)

    @cached_property
    def _grounder(self) -> "Grounder":
        return self._run.load_grounder(self._device)

    def _extractor(self, part: Part) -> Extractor:
        if part not in self._extractors:
            source = self._sources.get(self._space.origins[part].revision)
            self._extractors[part] = self._run.load_extractor(
                part, self._device, self._cache, source
            )
        return self._extractors[part]

    @cached_property
    def _sources(self) -> dict[str, StrPath]:
        """The replacements by their revision, after checking that the run can take raw files."""
        origins, sources = self._space.origins, {}
        for part, origin in origins.items():
            if origin.encoder is None:
                example = self._replacements[0] if self._replacements else DEFAULT_ENCODERS[0]
                raise InputError(
                    self._run.folder,
                    f"the model was trained on {part} features from {origin}, but raw files go "
                    f"through an encoder such as {example}. Train with data.video_encoder, or use "
                    "`stepline evaluate`",
                )
        for source in self._replacements:
            given = Extractor.load(
                source, FeatureSpec(), "anything", self._device, self._cache
            ).spec
            if all(given.revision != origin.revision for origin in origins.values()):
                raise other_features(self._run.folder, "video", str(origins["video"]), str(given))
            sources[given.revision] = source
        return sources
