"""What a real trained run proposes. It is surer of its errors than the imitations are."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from stepline._support.cache import Cache
from stepline.alignment.evidence import Evidence
from stepline.alignment.trained import open_run
from stepline.research.training.grounding.evaluation import run_trial
from stepline.research.training.trials import Request
from stepline.timeline.metrics import Interval


class Proposed(NamedTuple):
    """A video of CaptainCook4D, with a run's proposals as its evidence, and the true spans."""

    id: str
    recipe: str
    evidence: Evidence
    spans: list[list[Interval]]


def read_proposed(run: Path, folder: Path, split: str) -> Iterator[Proposed]:
    """For a split of the CaptainCook4D in `folder`, on which the grounder `run` was trained."""
    proposer = open_run(run, (), "cpu", Cache.open())
    trial = run_trial(run, Request(folder, split, {}, "cpu"))
    stride = trial.run.record.features.seconds_per_row
    for example in trial.examples:
        video = example.video
        evidence = proposer.watch_features(example.video_rows, example.step_rows, stride)
        yield Proposed(video.id, video.manual_id, evidence, list(map(list, video.spans)))
