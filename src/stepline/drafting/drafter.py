"""The public way to draft a video's steps."""

import os
from collections.abc import Sequence
from pathlib import Path

from stepline._support.cache import Cache
from stepline._support.devices import require_device_name
from stepline._support.files import StrPath, require_output_folder
from stepline._support.progress import showing_progress
from stepline._support.quality import Quality, effort_of
from stepline.alignment.models import Models
from stepline.alignment.result import described_video
from stepline.drafting.chapters import Chapters, read_chapter_list
from stepline.drafting.outline import USUAL_STEP_COUNT, Outliner
from stepline.drafting.stills import with_still_pictures
from stepline.drafting.titles import video_title
from stepline.errors import InputError
from stepline.export import report
from stepline.export.refreshing import timeline_lock, write_drafted_manual
from stepline.export.results import write_result
from stepline.features.encoders.protocol import Encoder
from stepline.features.extraction import VideoFeatures, extract
from stepline.manual.readers.folder import MANUAL_FILE_NAME
from stepline.media.captions import as_sentences
from stepline.media.scan import ScannedVideo, scan_video
from stepline.media.subtitles import read_subtitles
from stepline.media.video import check_video
from stepline.timeline import TIMELINE_FILE_NAME, Timeline


def draft(
    video: StrPath,
    *,
    subtitles: StrPath | None = None,
    chapters: StrPath | None = None,
    output: StrPath | None = None,
    encoders: Sequence[Encoder | StrPath] | None = None,
    quality: Quality = "balanced",
    device: str = "auto",
    cache: bool = True,
    progress: bool = True,
) -> Timeline:
    """Find the steps of a video that has no manual, each with its times, a text and a still.

    A text is made of the video's own words. A step in which there are none has no text.

    Args:
        video: Any video file that FFmpeg reads.
        subtitles: A file to use in place of those beside or inside the video, and of its speech.
        chapters: A text file with lines such as `1:23 Fit the back`, or several such lines as a
            string. These are then the steps.
        output: A folder to write the timeline, its report and a `manual.json` into. Without it,
            the steps' pictures are temporary files, which `Timeline.save` copies.
        encoders: The models for pictures, as for `align`.
        quality: As for `align`.
        device: As for `align`.
        cache: Whether results are looked up and kept in the cache.
        progress: Whether progress is shown on standard error.

    Raises:
        InputError: The video or an argument cannot be used.
        ModelError: An encoder cannot be downloaded or loaded.
    """
    path, effort = Path(video), effort_of(quality)
    require_device_name(device)
    if output is not None:
        require_output_folder(Path(output))
    if path.is_dir():
        raise InputError(path, "this is a folder; `stepline library add` drafts the videos in one")
    check_video(path)
    listed = _read_chapters(chapters)
    given = None if subtitles is None else read_subtitles(Path(subtitles))
    encoders = [encoders] if isinstance(encoders, str | os.PathLike) else encoders
    models = Models(encoders, quality, device, Cache.open(cache))
    with showing_progress(progress):
        scanned = scan_video(path, models.cache, effort)

        def look() -> VideoFeatures:
            return extract(scanned, models.extractors(compares_pictures=True), USUAL_STEP_COUNT)

        is_named = listed and all(title for _, title in listed)
        said = [] if is_named else as_sentences(models.words.spoken(scanned, given))
        outliner = Outliner(models.words, effort.read_frames_per_step)
        steps = with_still_pictures(outliner.steps(scanned, said, look, listed), scanned)
        timeline = Timeline(
            video=described_video(scanned), steps=steps, drafted=True, title=video_title(path)
        )
        return timeline if output is None else _written(timeline, scanned, Path(output))


def _read_chapters(given: StrPath | None) -> Chapters | None:
    if given is None:
        return None
    return read_chapter_list(given if isinstance(given, str) and "\n" in given else Path(given))


def _written(timeline: Timeline, video: ScannedVideo, folder: Path) -> Timeline:
    timeline = timeline.model_copy(update={"manual": folder.resolve() / MANUAL_FILE_NAME})
    frames = report.take_frames(video, report.still_times(timeline))
    folder.mkdir(parents=True, exist_ok=True)
    with timeline_lock(folder / TIMELINE_FILE_NAME):
        write_result(timeline, frames, folder)
        write_drafted_manual(timeline, folder)
        return Timeline.load(folder)
