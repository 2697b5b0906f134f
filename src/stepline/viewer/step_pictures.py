"""Serving a step's picture."""

from starlette.exceptions import HTTPException
from starlette.responses import Response

from stepline.media.pictures import jpeg_bytes, load_picture
from stepline.timeline import Timeline
from stepline.viewer.serving import jpeg

_PICTURE_PX, _THUMBNAIL_PX = 1100, 160


def step_picture(timeline: Timeline, number: int, size: str) -> Response:
    """At the size "small", or else large."""
    image = timeline.steps[number - 1].image if 1 <= number <= len(timeline) else None
    if image is None:
        raise HTTPException(404)
    # Decoded and encoded again, so that a file that is not a picture is never served.
    return jpeg(jpeg_bytes(load_picture(image, _THUMBNAIL_PX if size == "small" else _PICTURE_PX)))
