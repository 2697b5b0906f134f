"""The manual or the timeline that videos are added to a library with."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from stepline._support.cache import Cache
from stepline.errors import InputError
from stepline.library.storage.entry import StepSource
from stepline.manual import Manual, Step
from stepline.manual.readers import check_pictures, read_manual
from stepline.timeline import Timeline
from stepline.timeline.formats import read_timeline


class StepFiles(NamedTuple):
    """A manual, a timeline, or neither, which may still have to be read."""

    manual: Manual | Path | None = None
    timeline: Timeline | Path | None = None


class GivenSteps(NamedTuple):
    """`StepFiles`, read and checked. The `digest` tells whether a video was added with the same."""

    source: StepSource
    given: Manual | Timeline | None
    digest: str

    @classmethod
    def read(cls, files: StepFiles, cache: Cache) -> Self:
        manual, timeline = files
        if manual is not None and timeline is not None:
            raise InputError("--timeline", "a timeline holds its steps, so it takes no --manual")
        if timeline is not None:
            name = timeline if isinstance(timeline, Path) else "the timeline"
            timeline = read_timeline(timeline) if isinstance(timeline, Path) else timeline
            if not any(step.spans for step in timeline.steps):
                raise InputError(name, "every step of this timeline is absent")
            return cls("timeline", timeline, _digest(timeline.steps, cache))
        if manual is not None:
            manual = read_manual(manual) if isinstance(manual, Path) else manual
            return cls("manual", manual, _digest(manual.steps, cache))
        return cls("draft", None, "")


def _digest(steps: Sequence[Step], cache: Cache) -> str:
    check_pictures(Manual(steps=list(steps)), "the steps")
    content = [
        step.model_dump(mode="json", exclude={"further_boxes"})
        | {"image": step.image and cache.digest(step.image)}
        | ({"more_images": list(map(cache.digest, step.more_images))} if step.more_images else {})
        for step in steps
    ]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]
