"""How a trained grounder plugs into the aligner, which knows nothing else about it."""

import os
from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Protocol

from stepline._support.arrays import Floats
from stepline._support.cache import Cache
from stepline._support.files import StrPath
from stepline.alignment.evidence import Evidence
from stepline.errors import InputError
from stepline.features.encoders.protocol import Encoder
from stepline.manual import Manual
from stepline.media.scan import ScannedVideo

NOT_WITH_A_RUN = "a trained run takes no examples; leave out one or the other"
ONE_CYCLE_WITH_A_RUN = "a trained run places each step once in a video, so it finds one cycle"

# Named and not imported, so that the aligner works, and can be read, without the research code.
_IMPLEMENTATION = "stepline.research.inference.proposer:RunProposer"


class Proposer(Protocol):
    """A run from `stepline train`, whose proposals are evidence like any other."""

    def watch(self, path: Path, manual: Manual) -> tuple[ScannedVideo, Evidence]:
        """The evidence of a video file's pictures."""

    def watch_features(
        self, video_rows: Floats, step_rows: Floats, seconds_per_row: float
    ) -> Evidence:
        """For steps [M, E] in a video [T, D], given as the run's training data was."""


def open_run(
    run: StrPath, encoders: Sequence[Encoder | StrPath], device: str, cache: Cache
) -> Proposer:
    """The `encoders` can only say where the models that the run names are now."""
    if not all(isinstance(source, str | os.PathLike) for source in encoders):
        raise InputError("encoders", "with a model these must be names or folders")
    return resolve_name(_IMPLEMENTATION)(Path(run), encoders, device, cache)
