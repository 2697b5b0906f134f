"""Narrated videos without their pictures: what is said in each, and its steps with their times."""

from pathlib import Path

from stepline.errors import InputError
from stepline.media.subtitles import SUBTITLE_SUFFIXES
from stepline.research.datasets.annotated import AnnotatedVideo
from stepline.research.datasets.folder import DataFolder
from stepline.research.datasets.labelling import narrated
from stepline.research.datasets.splits import named_split, split_by_video
from stepline.research.datasets.truth_files import read_truth_file


def read_narration(folder: DataFolder) -> list[AnnotatedVideo]:
    """A video for each folder with a `truth.json`. Splits that are not given are drawn."""
    paths = [path for path in folder.files if path.name == "truth.json"]
    if not paths:
        raise InputError(folder.path, "there is no truth.json in this folder or below it")
    firsts: dict[str, Path] = {}
    for video in (path.parent for path in paths):
        if (first := firsts.setdefault(video.name, video)) != video:
            raise InputError(video, f"a folder's name is its video's id, and {first} has it too")
    return split_by_video([_read(path, folder) for path in paths]).videos


def _read(path: Path, folder: DataFolder) -> AnnotatedVideo:
    (steps, spans, duration), name = read_truth_file(path), path.parent.name
    sentences = (
        (step.text or "", span) for step, some in zip(steps, spans, strict=True) for span in some
    )
    subtitles = [path.with_name(f"subtitles{suffix}") for suffix in SUBTITLE_SUFFIXES]
    return AnnotatedVideo(
        id=name,
        video_id=name,
        manual_id=name,
        split=named_split(path.relative_to(folder.path)) or "train",
        duration_seconds=duration,
        steps=steps,
        spans=spans,
        actions=narrated(sentences),
        subtitles=next(filter(Path.is_file, subtitles), subtitles[0]),
    )
