"""Placing a timeline's steps again around what a person has set. No encoder is loaded."""

import numpy as np

from stepline.alignment.decoding.pins import keep_pins
from stepline.alignment.edits import edited_pins
from stepline.alignment.evidence import Evidence
from stepline.alignment.inference import decode
from stepline.alignment.pinning import read_pins
from stepline.alignment.result import with_stills
from stepline.timeline import AlignedStep, Cue, Timeline, aligned_step

_PLACED = ("spans", "status", "cues", "still")


def align_again(timeline: Timeline, evidence: Evidence | None) -> Timeline:
    """Without `evidence`, the other steps only make room."""
    count, seconds = len(timeline.steps), timeline.video.duration
    given = edited_pins(timeline.steps)
    # A video that is its own example has that example's times as pins.
    for number, step in enumerate(timeline.steps, 1):
        if step.cues == [Cue.PIN]:
            given.setdefault(number, [(span.start, span.end) for span in step.spans])
    pins = read_pins(given, count, seconds)
    if evidence is None:
        spans = keep_pins(
            [step.spans for step in timeline.steps], pins, np.linspace(0, seconds, 2 * count + 1)
        )
        cues = [
            [Cue.PIN] if index in pins else step.cues for index, step in enumerate(timeline.steps)
        ]
        steps = [aligned_step(*parts) for parts in zip(timeline.steps, spans, cues, strict=True)]
        placed = Timeline(video=timeline.video, steps=steps)
    else:
        decoding = decode(evidence, pins, is_doubted=timeline.mismatch)
        placed = decoding.timeline(timeline.video, timeline.steps)
        placed = with_stills(placed, evidence, decoding.probabilities)
    steps = [_moved(*pair) for pair in zip(timeline.steps, placed.steps, strict=True)]
    return timeline.model_copy(
        update={"steps": steps, "suggested_pin": placed.suggested_pin, "mismatch": placed.mismatch}
    )


def _moved(step: AlignedStep, placed: AlignedStep) -> AlignedStep:
    if "times" in step.edited and step.pinned_at is None:
        return step
    names = [name for name in _PLACED if name != "still" or "still" not in step.edited]
    return step.model_copy(update={name: getattr(placed, name) for name in names})
