"""A page that shows an alignment. It holds everything but the video, and opens from disk."""

import base64
import io
import os
from collections import Counter
from pathlib import Path
from urllib.parse import quote

import jinja2
from PIL import Image

from stepline._documents import link_name
from stepline._pipeline import Alignment
from stepline.export.clock import format_clock
from stepline.media.pictures import load_picture
from stepline.timeline import Status
from stepline.viewer import static_text

_PICTURE_PX = 560


def render_report(alignment: Alignment, folder: Path) -> str:
    """The HTML of a report that will be stored in `folder`."""
    timeline, video = alignment.timeline, alignment.video
    best_times = alignment.best_frame_times()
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

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("stepline.export", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["clock"] = format_clock
    return environment.get_template("report.html.jinja").render(
        title=video.path.name,
        video_url=_video_url(video.path, folder),
        duration=timeline.video.duration,
        counts=[(status, counts[status]) for status in Status if counts[status]],
        cards=cards,
        lanes={"duration": timeline.video.duration, "steps": steps},
        styles="\n".join(map(static_text, ["theme.css", "lanes.css", "report.css"])),
        scripts="\n".join(map(static_text, ["lanes.js", "report.js"])),
    )


def _video_url(video: Path, folder: Path) -> str:
    name = link_name(video, folder)
    return Path(name).as_uri() if Path(name).is_absolute() else quote(os.fsencode(name))


def _data_url(picture: Image.Image) -> str:
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=82)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
