"""A grounder's training data, checked and loaded."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from stepline.research.datasets.check import check_annotations, check_rows, warn_of
from stepline.research.datasets.loading import DataSet
from stepline.research.training.runs import Run, RunRecord
from stepline.research.training.settings import GroundingConfig

if TYPE_CHECKING:
    import torch

    from stepline.research.training.loop import Stage


class GroundingRecipe:
    """A `Recipe` that trains a grounder on videos and their manuals."""

    unit = "video"

    def __init__(self, config: GroundingConfig, data_set: DataSet) -> None:
        self._config, data = config, data_set.path
        features = data_set.load(["train", "val"])
        warn_of([*check_rows(features.survey()), *check_annotations(data_set.videos)], data)
        features.require_spans("train", config.data.min_span_seconds, data, "to learn from")
        features.require_spans(
            "val", config.data.min_span_seconds, data, "to choose a checkpoint on"
        )
        self._train, self._val = features.of_split("train"), features.of_split("val")
        self.counts = (len(self._train), len(self._val))
        content = [
            (example.video.id, example.video.split, example.video.spans)
            for example in features.examples
        ]
        self.record = RunRecord(
            finished=False,
            features=features.space,
            data_digest=hashlib.sha256(json.dumps(content).encode()).hexdigest(),
            training_videos=sorted({example.video.video_id for example in self._train}),
        )

    def begin(
        self, folder: Path, device: "torch.device"
    ) -> "tuple[torch.nn.Module, Iterator[Stage]]":
        from stepline.research.training.grounding.stages import TrainingData, grounder_stages

        grounder = Run(folder, self._config, self.record).new_grounder().to(device)
        if self._config.training.standardise:
            grounder.video_standardiser.fit([example.video_rows for example in self._train])
            grounder.step_standardiser.fit([example.step_rows for example in self._train])
        data = TrainingData(self._train, self._val, self.record.features.seconds_per_row)
        return grounder, grounder_stages(grounder, data, self._config)
