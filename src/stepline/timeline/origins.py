"""Names for steps' content, by which a step is known again after its manual has changed."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence

from stepline._support.files import file_digest
from stepline.manual import Step
from stepline.timeline.core import Timeline


def origins_of(steps: Sequence[Step]) -> list[str]:
    """A name for each step's content, which it keeps in a revised manual if it is unchanged."""
    names, seen = [], Counter[str]()
    for step in steps:
        picture = file_digest(step.image) if step.image and step.image.is_file() else None
        name = hashlib.sha256(json.dumps([step.text, picture]).encode()).hexdigest()[:12]
        seen[name] += 1
        names.append(f"{name}-{seen[name]}" if seen[name] > 1 else name)
    return names


def with_origins(timeline: Timeline) -> Timeline:
    """Unchanged if it has them already."""
    if any(step.origins for step in timeline.steps):
        return timeline
    pairs = zip(timeline.steps, origins_of(timeline.steps), strict=True)
    steps = [step.model_copy(update={"origins": [name]}) for step, name in pairs]
    return timeline.model_copy(update={"steps": steps})
