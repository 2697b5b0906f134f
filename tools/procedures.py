"""Real videos with true times, laid out as SET/PROCEDURE/video.* beside a truth.json.

That file is also the manual: reading it as one takes each step's text and picture, and ignores its
spans.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from stepline import read_manual
from stepline._support.cache import Cache
from stepline._support.quality import Quality
from stepline.alignment.examples import Corrected
from stepline.alignment.models import Models
from stepline.alignment.zero_shot import ZeroShotAligner
from stepline.media.scan import scan_video
from stepline.timeline.scoring import read_true_spans


def procedures(folder: Path) -> Iterator[tuple[Path, bool]]:
    """Each procedure, and whether settings may be chosen on it: every second one of a set."""
    for set_folder in sorted(path for path in folder.iterdir() if path.is_dir()):
        for index, truth in enumerate(sorted(set_folder.glob("*/truth.json"))):
            yield truth.parent, index % 2 == 1


def washes_in(data: Path) -> list[Path]:
    """The folders of the hand washes."""
    return sorted(truth.parent for truth in data.glob("station/*/truth.json"))


def video_of(procedure: Path) -> Path:
    """Its file."""
    return next(procedure.glob("video.*")).resolve()


@cache
def aligner_of(
    manual: Path, quality: Quality = "balanced", example: Path | None = None
) -> ZeroShotAligner:
    """As `align` makes it, but all share their loaded models. The `example` is a procedure."""
    examples = []
    if example:
        seconds = scan_video(video_of(example), Cache.open()).changes.duration_seconds
        examples = [Corrected(video_of(example), seconds, read_true_spans(example / "truth.json"))]
    return ZeroShotAligner(read_manual(manual), shared_models(quality), examples)


@cache
def shared_models(quality: Quality) -> Models:
    """The default encoders, with the user's cache."""
    return Models(None, quality, "auto", Cache.open())
