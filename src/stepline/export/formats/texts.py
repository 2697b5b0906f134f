"""The formats that are one text file, and need no video."""

import re

from stepline._support.cache import Cache
from stepline.errors import InputError
from stepline.export.chapters import Rule, fitted_title, make_chapters, note_absent
from stepline.export.formats.target import Target
from stepline.timeline import TIMELINE_FILE_NAME
from stepline.timeline.core import timeline_json
from stepline.timeline.formats import elan, label_studio, table, webvtt
from stepline.timeline.formats.labels import Legend

_YOUTUBE = Rule(min_length_ms=10_000, grain_ms=1000)
_MIN_YOUTUBE_CHAPTERS, _MAX_YOUTUBE_TITLE, _MAX_YOUTUBE_BYTES = 3, 100, 5000


def write_vtt(target: Target) -> None:
    chapters = make_chapters(target.timeline, Rule(has_gaps=True), target.notes)
    legend = _legend(target)
    published = legend.without_far_paths(target.path.absolute().parent)
    if published.video != legend.video:
        target.notes.append(
            "The video's folder is left out. To read this file back, keep it beside the video "
            "or the timeline."
        )
    target.write(target.path, webvtt.text((chapter[:3] for chapter in chapters), published))


def write_youtube(target: Target) -> None:
    chapters, lines = make_chapters(target.timeline, _YOUTUBE, target.notes), []
    if len(chapters) < _MIN_YOUTUBE_CHAPTERS:
        cause = f"YouTube needs three chapters of 10 s or more, and this makes only {len(chapters)}"
        raise InputError(target.source or "timeline", cause)
    for chapter in chapters:
        minutes, seconds = divmod(chapter.start // 1000, 60)
        clock = f"{minutes // 60}:{minutes % 60:02d}" if minutes >= 60 else f"{minutes:02d}"
        # A description may hold no angle brackets.
        title = chapter.title.replace("<", "\u2039").replace(">", "\u203a")
        if len(title) > _MAX_YOUTUBE_TITLE:
            title = fitted_title(title, _MAX_YOUTUBE_TITLE)
            target.notes.append(f"The title at {clock}:{seconds:02d} was shortened.")
        lines.append(f"{clock}:{seconds:02d} {title}\n")
    if len("".join(lines).encode()) > _MAX_YOUTUBE_BYTES:
        target.notes.append("This is longer than a description may be; shorten the steps' texts.")
    target.write(target.path, "".join(lines))


def write_ffmetadata(target: Target) -> None:
    sections = [";FFMETADATA1\n"]
    for start, end, title, _ in make_chapters(target.timeline, Rule(), target.notes):
        # FFmpeg joins the next line to a value that ends in a backslash, even an escaped one.
        value = re.sub(r"[=;#\\]", r"\\\g<0>", title) + " " * title.endswith("\\")
        sections.append(f"[CHAPTER]\nTIMEBASE=1/1000\nSTART={start}\nEND={end}\ntitle={value}\n")
    target.write(target.path, "\n".join(sections))


def write_csv(target: Target) -> None:
    target.write(target.path, table.text(target.timeline, _legend(target)))


def write_elan(target: Target) -> None:
    note_absent(target.timeline, target.notes)
    target.write(target.path, elan.text(target.timeline, _legend(target)))


def write_label_studio(target: Target) -> None:
    from stepline.media.video import VideoReader

    note_absent(target.timeline, target.notes)
    rate, video = label_studio.DEFAULT_FRAME_RATE, target.timeline.video.path
    if video and video.is_file():
        with VideoReader(video) as reader:
            rate = round(float(reader.frame_rate), 3)
    target.write(target.path, label_studio.text(target.timeline, _legend(target), rate))
    config = target.path.with_name(f"{target.path.stem}-config.xml")
    target.write(config, label_studio.labelling_config(target.timeline))
    if video:
        target.notes.append(
            f"For Label Studio to find the video, set LOCAL_FILES_DOCUMENT_ROOT to "
            f"{video.absolute().parent.parent} and add {video.absolute().parent} as local storage."
        )


def write_json(target: Target) -> None:
    target.write(target.path, timeline_json(target.timeline, target.path.parent))
    if target.path.name == TIMELINE_FILE_NAME:
        from stepline.export.refreshing import add_missing_stills, refresh_pages

        refresh_pages(target.path)
        add_missing_stills(target.path, Cache.open())


def _legend(target: Target) -> Legend:
    return Legend.of(target.timeline, target.path.absolute().parent)
