"""The title of a draft."""

from pathlib import Path

from stepline.manual.file_titles import names_a_subject, title_from_name
from stepline.media.containers import open_media
from stepline.timeline.step_words import one_line


def video_title(video: Path) -> str | None:
    """The title that its file holds, or else the file's name, if either says something."""
    with open_media(video) as media:
        tags = {name.lower(): value for name, value in media.metadata.items()}
    title = one_line(tags.get("title", ""))
    return title if names_a_subject(title) else title_from_name(video)
