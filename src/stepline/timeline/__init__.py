"""Timelines: the `Timeline` type, other programs' formats for it, and its metrics."""

from stepline.timeline.core import (
    TIMELINE_FILE_NAME,
    AlignedStep,
    Cue,
    Span,
    Status,
    Timeline,
    Video,
    aligned_step,
)

__all__ = [
    "TIMELINE_FILE_NAME",
    "AlignedStep",
    "Cue",
    "Span",
    "Status",
    "Timeline",
    "Video",
    "aligned_step",
]
