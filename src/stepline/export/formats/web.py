"""The guide as one web page, and as a folder for a web host in which each step plays its clip."""

import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from stepline._support.outputs import is_as_written, recorded_files
from stepline.export.formats.target import Target
from stepline.export.formats.videos import cut_clips
from stepline.export.guide.content import Guide, GuideStep, make_guide
from stepline.export.guide.pictures import Picture, video_pictures
from stepline.export.pages import data_url, render_page
from stepline.media.transcoding import WEB_CLIP
from stepline.timeline import Span
from stepline.timeline.core import still_seconds

# No other export writes here, so all that stepline wrote here is the site's.
_MEDIA_FOLDER = "guide-media"


class _Clip(NamedTuple):
    """Its `stem` is the path of its two files inside the site, without their suffixes."""

    stem: str
    span: Span
    poster: Picture


def write_html(target: Target) -> None:
    guide = make_guide(target.timeline, target.video, target.notes)
    target.write(target.path, _page(guide, lambda _, picture: data_url(picture.jpeg), {}))


def write_site(target: Target) -> None:
    guide, folder = make_guide(target.timeline, target.video, target.notes), target.path
    clips = _clips(guide, target)
    every_clip = [clip for some in clips.values() for clip in some]
    cut_clips(target, {folder / f"{clip.stem}.mp4": clip.span for clip in every_clip}, WEB_CLIP)
    for clip in every_clip:
        target.write(folder / f"{clip.stem}.jpg", clip.poster.jpeg)
    for step in guide.steps:
        for picture in step.manual_pictures:
            target.write(folder / _picture_path(step, picture), picture.jpeg)
    # Until the page is replaced, an earlier one still finds its files.
    target.write(folder / "index.html", _page(guide, _picture_path, clips))
    target.written.insert(0, target.written.pop())
    _remove_stale_files(target, folder / _MEDIA_FOLDER)


def _page(
    guide: Guide, picture_url: Callable[[GuideStep, Picture], str], clips: dict[int, list[_Clip]]
) -> str:
    files = ["theme.css", "guide.css", "guide.js"]
    return render_page("guide.html.jinja", files, guide=guide, picture_url=picture_url, clips=clips)


def _picture_path(step: GuideStep, picture: Picture) -> str:
    return f"{_MEDIA_FOLDER}/{picture.file_name(step.source.number)}"


def _clips(guide: Guide, target: Target) -> dict[int, list[_Clip]]:
    """By step number, a clip for each span. A step's still is the poster of the nearest."""
    poster_times = {step.source.number: _poster_times(step) for step in guide.steps if step.still}
    posters = {still_seconds(step.source): step.still for step in guide.steps if step.still}
    wanted = {seconds for times in poster_times.values() for seconds in times}
    posters |= video_pictures(target.video, wanted - posters.keys())
    clips = {}
    for step in (step for step in guide.steps if step.still):
        number, stem = step.source.number, f"{_MEDIA_FOLDER}/{_ascii(target.stem(step.source))}"
        clips[number] = [
            _Clip(f"{stem}-clip{f'-{place}' * (place > 1)}", span, posters[seconds])
            for place, (span, seconds) in enumerate(
                zip(step.spans, poster_times[number], strict=True), 1
            )
        ]
    return clips


def _poster_times(step: GuideStep) -> list[float]:
    still = still_seconds(step.source)
    nearest = min(step.spans, key=lambda span: max(span.start - still, still - span.end))
    return [still if span is nearest else (span.start + span.end) / 2 for span in step.spans]


def _ascii(stem: str) -> str:
    """Without accents, and without words in other scripts, which hosts and zip tools may garble."""
    letters = unicodedata.normalize("NFKD", stem.casefold())
    words = "".join(letter for letter in letters if not unicodedata.combining(letter)).split("-")
    return "-".join(word.lower() for word in words if word.isascii() and word.isalnum())


def _remove_stale_files(target: Target, folder: Path) -> None:
    """Those of an earlier export would be published too. One that a person has changed stays."""
    stale = sorted(set(recorded_files(folder)) - set(target.written))
    for file in stale:
        if is_as_written(file) and not target.is_input(file):
            file.unlink()
    if kept := [file.name for file in stale if file.exists()]:
        target.notes.append(f"The page no longer uses these files in {folder}: {', '.join(kept)}.")
