"""Hashes of steps' content, which identify a step after its manual has been revised."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar

from stepline._support.files import file_digest
from stepline.manual import Step

if TYPE_CHECKING:
    from stepline.timeline.core import Timeline
    from stepline.timeline.steps import AlignedStep

TimelineT = TypeVar("TimelineT", bound="Timeline")


def origins_of(steps: Sequence[Step]) -> list[str]:
    """A hash of each step's text and pictures. Identical steps get `-2`, `-3` and so on."""
    names, seen = [], Counter[str]()
    for step in steps:
        pictures = [file_digest(image) if image.is_file() else None for image in step.images]
        content = [step.text, *(pictures or [None])]
        name = hashlib.sha256(json.dumps(content).encode()).hexdigest()[:12]
        seen[name] += 1
        names.append(f"{name}-{seen[name]}" if seen[name] > 1 else name)
    return names


def step_identity(step: "AlignedStep") -> str:
    """Its first origin. A step that a person added has none, and is known by what it holds now."""
    return step.origins[0] if step.origins else f"added-{origins_of([step])[0]}"


def with_origins(timeline: TimelineT) -> TimelineT:
    """The timeline with its steps' `origins` filled in, unless it has them already."""
    if any(step.origins for step in timeline.steps):
        return timeline
    pairs = zip(timeline.steps, origins_of(timeline.steps), strict=True)
    steps = [step.model_copy(update={"origins": [name]}) for step, name in pairs]
    return timeline.model_copy(update={"steps": steps})
