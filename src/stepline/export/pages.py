"""What the HTML pages share. Each holds everything but its videos, and opens from disk."""

import base64
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import jinja2

from stepline._support.documents import link_name
from stepline._support.times import format_clock
from stepline.static import inline_text

_logger = logging.getLogger(__name__)


def render_page(template: str, static_files: Sequence[str], **values: object) -> str:
    """The template, with the styles and scripts of `static_files` inside it."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("stepline.export"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(clock=format_clock, data_url=data_url)
    styles, scripts = (
        "\n".join(inline_text(name) for name in static_files if name.endswith(suffix))
        for suffix in (".css", ".js")
    )
    return environment.get_template(template).render(styles=styles, scripts=scripts, **values)


def video_url(video: Path, folder: Path) -> str:
    """How a page in `folder` links to a video. Pages get passed on, so never by its full path."""
    name = link_name(video, folder)
    if Path(name).is_absolute():
        _logger.warning("%s: the page plays this only beside it, as it is on another drive", video)
        name = video.name
    return quote(os.fsencode(name))


def data_url(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
