"""A drafted step's picture, which is the frame at its still."""

from collections.abc import Sequence

from stepline.manual.core import with_images
from stepline.manual.structure.assembly import scratch_picture
from stepline.media.pictures import jpeg_bytes
from stepline.media.scan import ScannedVideo
from stepline.timeline import AlignedStep
from stepline.timeline.core import still_seconds

_PICTURE_PX = 960


def with_still_pictures(steps: Sequence[AlignedStep], video: ScannedVideo) -> list[AlignedStep]:
    """For steps in the video's order. The pictures are temporary files, which saving copies."""
    frames = video.contents_at(map(still_seconds, steps), _PICTURE_PX)
    return [
        with_images(step, [scratch_picture(jpeg_bytes(frame), step.number, 1, ".jpg")])
        for step, frame in zip(steps, frames, strict=True)
    ]
