"""The video with chapters, and a clip of each step."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from stepline._support.cache import Cache
from stepline._support.progress import counted, progress_bar
from stepline.export.chapters import Rule, make_chapters, note_absent
from stepline.export.formats.target import Target
from stepline.media.remuxing import copy_with_chapters
from stepline.media.scan import scan_video
from stepline.media.transcoding import CLIP, Encoding, transcode
from stepline.timeline import Span
from stepline.timeline.cycles import split_cycles

_MAX_MP4_CHAPTERS = 255


def write_mp4(target: Target) -> None:
    if _write_with_chapters(target, "mp4") > _MAX_MP4_CHAPTERS:
        target.notes.append(
            f"Some players show only the first {_MAX_MP4_CHAPTERS} chapters of an MP4."
        )


def write_mkv(target: Target) -> None:
    _write_with_chapters(target, "matroska")


def write_clips(target: Target) -> None:
    """Write a clip for each span. A step's later clips get `-2`, `-3` and so on.

    In a shift, each cycle's clips go into a folder of their own.
    """
    note_absent(target.timeline, target.notes)
    parts = split_cycles(target.timeline)
    folders = [
        f"cycle-{at:0{len(str(len(parts)))}d}" * bool(parts[1:]) for at in range(1, len(parts) + 1)
    ]
    clips = {
        target.path / folder / f"{target.stem(step)}{f'-{number}' * (number > 1)}.mp4": span
        for folder, part in zip(folders, parts, strict=True)
        for step in part
        for number, span in enumerate(sorted(step.spans, key=lambda span: span.start), 1)
    }
    cut_clips(target, clips, CLIP)
    target.note_leftovers()


def cut_clips(target: Target, clips: dict[Path, Span], encoding: Encoding) -> None:
    """Write each span of the video to its file."""
    video, done_seconds = scan_video(target.video, Cache.open()), 0.0
    total_seconds = sum(span.duration for span in clips.values())
    with progress_bar(f"Cutting {counted(len(clips), 'clip')}", total_seconds) as report:
        for path, span in clips.items():
            on_time = partial(_report_after, report, done_seconds - span.start)
            with target.writing(path) as temporary:
                transcode(video, temporary, (span.start, span.end), encoding, on_time)
            done_seconds += span.duration


def _report_after(report: Callable[[float], None], offset_seconds: float, seconds: float) -> None:
    report(offset_seconds + seconds)


def _write_with_chapters(target: Target, container: str) -> int:
    video, chapters = target.video, make_chapters(target.timeline, Rule(), target.notes)
    with target.writing(target.path) as temporary:
        target.notes += copy_with_chapters(
            video, temporary, container, [chapter[:3] for chapter in chapters]
        )
    return len(chapters)
