"""A page that shows an alignment."""

from collections import Counter
from pathlib import Path

from PIL import Image

from stepline.export.pages import data_url, render_page, video_url
from stepline.media.pictures import jpeg_bytes, load_picture
from stepline.media.scan import ScannedVideo
from stepline.timeline import Status, Timeline

_PICTURE_PX = 560


def render_report(timeline: Timeline, video: ScannedVideo, folder: Path) -> str:
    """The HTML of a report that will be stored in `folder`."""
    best_times = [step.still if step.spans else None for step in timeline.steps]
    times = sorted({time for time in best_times if time is not None})
    frames: dict[float | None, str] = dict(
        zip(times, map(_data_url, video.pictures_at(times, _PICTURE_PX)), strict=True)
    )
    cards = [
        (step, step.image and _data_url(load_picture(step.image, _PICTURE_PX)), frames.get(at), at)
        for step, at in zip(timeline.steps, best_times, strict=True)
    ]
    counts = Counter(step.status for step in timeline.steps)
    steps = [
        step.model_dump(include={"number", "text", "status", "spans"}) for step in timeline.steps
    ]

    return render_page(
        "report.html.jinja",
        ["theme.css", "lanes.css", "report.css", "dom.js", "lanes.js", "report.js"],
        title=video.path.name,
        video_url=video_url(video.path, folder),
        duration=timeline.video.duration,
        counts=[(status, counts[status]) for status in Status if counts[status]],
        cards=cards,
        timeline=timeline,
        lanes={"duration": timeline.video.duration, "steps": steps},
    )


def _data_url(picture: Image.Image) -> str:
    return data_url(jpeg_bytes(picture))
