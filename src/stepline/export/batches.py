"""A folder of videos against one manual: a subfolder for each, and a summary."""

import logging
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from stepline._pipeline import Job
from stepline._progress import announce
from stepline.aligning.edits import origins_of
from stepline.errors import InputError
from stepline.export.folders import TIMELINE_FILE_NAME, write_alignment
from stepline.export.summary import write_summary
from stepline.manual import Manual
from stepline.timeline import Timeline, aligned_step

_logger = logging.getLogger(__name__)


class Batch(NamedTuple):
    """The timelines by their subfolder, and the errors by video."""

    timelines: dict[Path, Timeline]
    failures: dict[Path, InputError]


def align_batch(job: Job, source: Path, videos: list[Path], folder: Path) -> Batch:
    """Of `videos` below `source`. A bad one is reported, and the rest go on."""
    batch, names = Batch({}, {}), [own.relative_to(source) for own in videos]
    stems = Counter(str(name.with_suffix("")).casefold() for name in names)
    for count, (video, name) in enumerate(zip(videos, names, strict=True), 1):
        announce(f"Video {count} of {len(videos)}: {name}")
        is_unique = stems[str(name.with_suffix("")).casefold()] == 1
        subfolder = name.with_suffix("") if is_unique else name
        try:
            alignment = job.run_again(video, folder / subfolder / TIMELINE_FILE_NAME, {})
        except InputError as error:
            if str(error.source) != str(video):
                raise
            _logger.warning("%s", error)
            batch.failures[video] = error
            continue
        batch.timelines[subfolder] = write_alignment(alignment, folder / subfolder)
    if batch.timelines:
        printed = {name: _as_printed(own, job.manual) for name, own in batch.timelines.items()}
        write_summary(printed, {path: own.cause for path, own in batch.failures.items()}, folder)
    return batch


def _as_printed(timeline: Timeline, manual: Manual) -> Timeline:
    """With the manual's own steps, which a person may have merged or dropped for this one video."""
    placed = {name: step for step in timeline.steps for name in step.origins}
    steps = [
        aligned_step(step, placed[name].spans, placed[name].cues)
        if name in placed
        else aligned_step(step, [])
        for step, name in zip(manual.steps, origins_of(manual.steps), strict=True)
    ]
    return timeline.model_copy(update={"steps": steps})
