"""A full-size frame of each step."""

from stepline.export.chapters import note_absent
from stepline.export.formats.target import Target
from stepline.export.guide.pictures import frames_at
from stepline.timeline.core import still_seconds

_FULL_SIZE_PX = 2**16


def write_stills(target: Target) -> None:
    shown = note_absent(target.timeline, target.notes)
    for seconds, frame in frames_at(target.video, map(still_seconds, shown), _FULL_SIZE_PX):
        for step in (step for step in shown if still_seconds(step) == seconds):
            with target.writing(target.path / f"{target.stem(step)}.png") as temporary:
                frame.save(temporary, compress_level=3)
    target.note_leftovers()
