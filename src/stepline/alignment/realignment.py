"""Placing a timeline's steps again around what a person has set. No encoder is loaded."""

from collections.abc import Callable

import numpy as np

from stepline.alignment.decoding.pins import keep_pins
from stepline.alignment.edits import edited_pins
from stepline.alignment.evidence import Evidence
from stepline.alignment.inference import decode
from stepline.alignment.pinning import read_pins
from stepline.alignment.result import with_stills
from stepline.timeline import AlignedStep, Cue, Span, Timeline, aligned_step
from stepline.timeline.cycles import join_cycles, split_cycles

_PLACED = ("spans", "status", "cues", "still", "unsure_cycles")


def align_again(
    timeline: Timeline, evidence: Evidence | None, only: Callable[[Timeline], bool] = bool
) -> Timeline:
    """In each cycle, or `only` in some. Without `evidence`, the other steps only make room."""
    parts = split_cycles(timeline)
    return join_cycles([_aligned_again(part, evidence) if only(part) else part for part in parts])


def _aligned_again(timeline: Timeline, evidence: Evidence | None) -> Timeline:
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
        steps = [
            aligned_step(step, kept, cues[index]).model_copy(
                update={"unsure_cycles": [1] * (index not in pins and _is_in_doubt(step, kept))}
            )
            for index, (step, kept) in enumerate(zip(timeline.steps, spans, strict=True))
        ]
        placed = Timeline(video=timeline.video, steps=steps)
    else:
        decoding = decode(evidence, pins, is_doubted=timeline.mismatch, cycles=timeline.cycles)
        placed = decoding.timeline(timeline.video, timeline.steps)
        placed = with_stills(placed, evidence, decoding.probabilities)
    steps = [_moved(*pair) for pair in zip(timeline.steps, placed.steps, strict=True)]
    return timeline.model_copy(
        update={"steps": steps, "suggested_pin": placed.suggested_pin, "mismatch": placed.mismatch}
    )


def _is_in_doubt(step: AlignedStep, kept: list[Span]) -> bool:
    """A step that only lost its time to a pin is not known to be skipped."""
    return bool(step.unsure_cycles or (step.spans and not kept))


def _moved(step: AlignedStep, placed: AlignedStep) -> AlignedStep:
    if "times" in step.edited and step.pinned_at is None:
        return step
    names = [name for name in _PLACED if name != "still" or "still" not in step.edited]
    return step.model_copy(update={name: getattr(placed, name) for name in names})
