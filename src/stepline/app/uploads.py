"""Taking in a video and its manual. The page first names the files, and then sends each."""

import os
import shutil
import time
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from stepline._support.files import write_text
from stepline.app.jobs import Job, Options
from stepline.app.manual_files import lay_out, suffix_for
from stepline.app.names import safe_name, safe_path
from stepline.errors import InputError
from stepline.media.subtitles import SUBTITLE_SUFFIXES

VIDEO_FOLDER, MANUAL_FOLDER = PurePosixPath("video"), PurePosixPath("manual")

_MAX_MANUAL_FILES, _MAX_PASTED_LETTERS = 5000, 1_000_000
# For the result, and so that an upload never fills the disk to its last byte.
_SPARE_BYTES = 200_000_000


class _File(BaseModel):
    name: str = Field(min_length=1, max_length=1000)
    size_bytes: int = Field(ge=0)


class Announcement(BaseModel):
    """The files that the page is about to send, and what to do with them.

    Attributes:
        manual: One document, with or without its pictures, or pictures alone.
        pasted: The steps as text, in place of a `manual`.
        example: The id of the result whose manual and times are to be used, in place of either.
        batch: The same for all videos that were given together with one manual.
    """

    video: _File
    subtitles: _File | None = None
    manual: list[_File] = Field(default_factory=list, max_length=_MAX_MANUAL_FILES)
    pasted: str = Field(default="", max_length=_MAX_PASTED_LETTERS)
    example: str | None = None
    batch: str | None = Field(default=None, max_length=100)
    options: Options = Options()


class Expected(NamedTuple):
    """A file that is still to come. `place` is relative to its job's folder."""

    place: PurePosixPath
    size_bytes: int


def plan_upload(told: Announcement, example: str | None, root: Path) -> tuple[Job, list[Expected]]:
    """The job, and its files in the order in which they are sent: manual, subtitles and video."""
    video = VIDEO_FOLDER / safe_name(told.video.name)
    if sum(map(bool, [told.manual, told.pasted.strip(), example])) > 1:
        raise InputError("Manual", "choose a file or paste the steps, but not both")
    manual, expected = _manual_places(told.manual)
    if told.pasted.strip():
        manual = MANUAL_FOLDER / (video.stem + suffix_for(told.pasted))
    if told.subtitles:
        if (suffix := PurePosixPath(told.subtitles.name).suffix.lower()) not in SUBTITLE_SUFFIXES:
            raise InputError(told.subtitles.name, "subtitles are an SRT, WebVTT, ASS or SBV file")
        # Under the video's name, they are found by every later run too.
        expected.append(Expected(video.with_name(video.stem + suffix), told.subtitles.size_bytes))
    expected.append(Expected(video, told.video.size_bytes))
    if len({str(file.place).casefold() for file in expected}) < len(expected):
        raise InputError("Manual", "two of the files have the same name")
    needed, free = sum(file.size_bytes for file in expected), shutil.disk_usage(root).free
    if needed + _SPARE_BYTES > free:
        sizes = f"{(needed + _SPARE_BYTES) / 1e9:.1f} GB, and only {free / 1e9:.1f} GB are free"
        raise InputError(video.name, f"its copy and its result need {sizes}")
    job = Job(
        task="align" if manual or example else "draft",
        name=video.name,
        created=time.time(),
        state="uploading",
        video=str(video),
        manual=str(manual) if manual else None,
        example=example,
        batch=told.batch,
        options=told.options,
    )
    return job, expected


def write_pasted_steps(told: Announcement, job: Job, folder: Path) -> None:
    """As a text file, which is then the manual like any other."""
    if told.pasted.strip() and job.manual:
        write_text(folder / job.manual, told.pasted)


async def receive(request: Request, expected: Expected, folder: Path) -> None:
    """Write the request's body to disk as it comes, and never more than was announced."""
    path, left_bytes = folder / expected.place, expected.size_bytes
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        async for part in request.stream():
            if (left_bytes := left_bytes - len(part)) < 0:
                break
            await run_in_threadpool(file.write, part)
        if left_bytes:
            raise InputError(path.name, "the file changed while it was being copied")
        file.flush()
        await run_in_threadpool(os.fsync, file.fileno())


def _manual_places(files: list[_File]) -> tuple[PurePosixPath | None, list[Expected]]:
    """The manual's file or folder, and where each of its `files` goes."""
    if not files:
        return None, []
    manual, places = lay_out([safe_path(file.name) for file in files])
    pairs = zip(places, files, strict=True)
    expected = [Expected(MANUAL_FOLDER / place, file.size_bytes) for place, file in pairs]
    return MANUAL_FOLDER / manual, expected
