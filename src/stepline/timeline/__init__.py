"""Timelines: the `Timeline` type, other programs' formats for it, and its metrics."""

from stepline.timeline.core import TIMELINE_FILE_NAME, Timeline, Video, aligned_step
from stepline.timeline.steps import AlignedStep, Cue, Cycle, Span, Status

__all__ = [
    "TIMELINE_FILE_NAME",
    "AlignedStep",
    "Cue",
    "Cycle",
    "Span",
    "Status",
    "Timeline",
    "Video",
    "aligned_step",
]
