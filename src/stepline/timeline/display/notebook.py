"""The HTML that a notebook shows for a timeline."""

import base64
import math
from typing import NamedTuple

import jinja2

from stepline._support.times import format_clock
from stepline.manual.shortening import shortened
from stepline.timeline import AlignedStep, Timeline
from stepline.timeline.core import status_counts, still_seconds
from stepline.timeline.display.lanes import COLOURS, tick_interval, tick_label
from stepline.timeline.display.thumbnails import picture_thumbnails, still_thumbnails
from stepline.timeline.step_words import one_line

# The view is stored in the notebook's file, so its size is limited.
_MAX_ILLUSTRATED_STEPS, _MAX_BARS, _MAX_TEXT_LETTERS = 50, 2000, 160
_MAX_TICKS = 7


class _Lane(NamedTuple):
    """`picture` and `still` are JPEG files in Base64, or empty."""

    step: AlignedStep
    text: str
    picture: str
    still: str


def notebook_html(timeline: Timeline) -> str:
    """A fragment with inline styles only, which takes its text colour from the notebook."""
    lanes, duration = _lanes(timeline), timeline.video.duration
    interval = tick_interval(duration, _MAX_TICKS)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("stepline.timeline.display", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        clock=format_clock,
        tick_label=tick_label,
        percent=lambda seconds: f"{round(100 * seconds / duration, 3):g}%",
    )
    return environment.get_template("notebook.html.jinja").render(
        title=one_line(timeline.video.path.name) if timeline.video.path else "Timeline",
        duration=duration,
        counts=status_counts(timeline),
        lanes=lanes,
        colours=COLOURS,
        interval=interval,
        # A label that starts just before the end would be cut off.
        ticks=[index * interval for index in range(math.ceil(0.93 * duration / interval))],
        bars_per_lane=max(_MAX_BARS // max(len(lanes), 1), 1),
        has_pictures=any(lane.picture for lane in lanes),
        has_stills=any(lane.still for lane in lanes),
        notes=_notes(timeline, lanes),
    )


def _lanes(timeline: Timeline) -> list[_Lane]:
    illustrated = timeline[:_MAX_ILLUSTRATED_STEPS]
    pictures = picture_thumbnails(step.image for step in illustrated if step.image)
    stills = still_thumbnails(
        timeline.video, (still_seconds(step) for step in illustrated if step.spans)
    )
    lanes = []
    for index, step in enumerate(timeline):
        is_illustrated = index < _MAX_ILLUSTRATED_STEPS
        picture = pictures.get(step.image) if is_illustrated and step.image else None
        still = stills.get(still_seconds(step)) if is_illustrated and step.spans else None
        text = shortened(one_line(step.text or ""), _MAX_TEXT_LETTERS)
        lanes.append(_Lane(step, text, _base64(picture), _base64(still)))
    return lanes


def _notes(timeline: Timeline, lanes: list[_Lane]) -> list[str]:
    notes, illustrated = [], lanes[:_MAX_ILLUSTRATED_STEPS]
    if timeline.mismatch:
        notes.append("The manual does not seem to match this video.")
    if len(lanes) > len(illustrated) and any(lane.picture or lane.still for lane in lanes):
        notes.append(f"Only the first {len(illustrated)} steps have thumbnails.")
    if any(lane.step.image and not lane.picture for lane in illustrated):
        notes.append("Pictures are left out where their files are missing or slow to read.")
    if timeline.video.path and any(lane.step.spans and not lane.still for lane in illustrated):
        notes.append("Stills are left out because the video is missing, changed or slow to read.")
    return notes


def _base64(jpeg: bytes | None) -> str:
    return base64.b64encode(jpeg or b"").decode()
