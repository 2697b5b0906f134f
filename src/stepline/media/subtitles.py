"""Subtitles from a file or from inside a video, as FFmpeg reads them."""

import html
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer
from av.stream import Disposition
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import AssSubtitle

from stepline._files import read_prose
from stepline.errors import InputError
from stepline.media.containers import open_media, origin_seconds

SUBTITLE_SUFFIXES = (".srt", ".vtt", ".ass", ".ssa", ".sbv")

_FORMATS = "srt,webvtt,ass,subviewer"
_LANGUAGE_TAG = r"(?:[._-][a-z]{2,3}(?:[-_]\w{2,8})?)?"
_NOT_WORDS = re.compile(r"\[[^\]]*\]|\{[^}]*\}|</?[a-zA-Z][^<>]*>|[♪♫]|^\s*>>")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b\d\.)\s+|(?<=[。！？])")  # noqa: RUF001
_MAX_JOINED_LETTERS, _MAX_JOINED_GAP_SECONDS = 120, 0.6


class Passage(NamedTuple):
    """Words that are said or shown between two times."""

    start: float
    end: float
    text: str


def read_subtitles(path: Path) -> list[Passage]:
    """Raises `InputError` unless it is SubRip, WebVTT, ASS or SubViewer."""
    # Editors leave spaces on lines that should be empty, which FFmpeg takes for text.
    text = re.sub(r"(?m)[ \t]+$", "", read_prose(path)).strip() + "\n\n"
    options = {"format_whitelist": _FORMATS, "protocol_whitelist": "none"}
    # Its guess needs a first cue with a number, which many files lack.
    kind = "srt" if "-->" in text and not text.startswith(("WEBVTT", "[")) else None
    try:
        with av.open(io.BytesIO(text.encode()), "r", format=kind, options=options) as media:
            passages = list(_passages(media, media.streams.subtitles[0], 0))
    except (av.FFmpegError, IndexError) as error:
        raise InputError(
            path, "these are no subtitles; expected SRT, WebVTT, ASS or SBV"
        ) from error
    if not passages:
        raise InputError(path, "the file holds no subtitle with a time and words")
    return passages


def subtitles_beside(video: Path) -> Path | None:
    """`shelf.srt` or `shelf.en.srt`, or another such file, for `shelf.mp4`."""
    stems = "|".join(re.escape(own) for own in (video.name, video.stem))
    name = re.compile(f"(?:{stems}){_LANGUAGE_TAG}", re.IGNORECASE)
    files = list(video.parent.glob("[!.]*"))
    # `shelf-top.srt` belongs to `shelf-top.mp4`.
    taken = {own.stem for own in files if own.suffix == video.suffix and own.name != video.name}
    found = [
        own
        for own in files
        if own.suffix.lower() in SUBTITLE_SUFFIXES
        and name.fullmatch(own.stem)
        and own.stem not in taken
        and not _is_own_export(own)
    ]
    return min(found, key=lambda own: (len(own.stem), own.name), default=None)


def embedded_subtitles(video: Path) -> list[Passage]:
    """Of the video's first full text track. Empty if it has none."""
    with open_media(video) as media:
        tracks = [own for own in media.streams.subtitles if own.codec_context is not None]
        tracks = [own for own in tracks if own.codec_context.codec.text_sub]
        track = min(
            tracks, key=lambda own: bool(own.disposition & Disposition.forced), default=None
        )
        try:
            return list(_passages(media, track, origin_seconds(media))) if track else []
        except av.FFmpegError:
            return []


def as_sentences(passages: list[Passage]) -> list[Passage]:
    """Captions are cut to fit a screen. This joins and splits them where sentences end."""
    sentences: list[Passage] = []
    for start, end, text in passages:
        parts = [own for own in _SENTENCE_END.split(text) if own.strip()]
        for part in parts:
            finish = start + (end - start) * len(part) / sum(map(len, parts[parts.index(part) :]))
            last = sentences[-1] if sentences else None
            if (
                last
                and last.text[-1] not in ".!?。！？"  # noqa: RUF001
                and not part[0].isupper()
                and start - last.end < _MAX_JOINED_GAP_SECONDS
                and len(last.text) + len(part) < _MAX_JOINED_LETTERS
            ):
                sentences[-1] = Passage(last.start, finish, f"{last.text} {part}")
            else:
                sentences.append(Passage(start, finish, part))
            start = finish
    return sentences


def _is_own_export(path: Path) -> bool:
    """Chapters that stepline wrote would only repeat its last answer."""
    with suppress(OSError), path.open("rb") as file:
        return b"NOTE stepline" in file.read(64)
    return False


def _passages(media: InputContainer, track: SubtitleStream, origin: float) -> Iterator[Passage]:
    shown: list[str] = []
    for packet in media.demux(track):
        if packet.pts is None or not packet.size or packet.time_base is None:
            continue
        texts = [
            own.dialogue.decode(errors="replace")
            for own in track.decode(packet)
            if isinstance(own, AssSubtitle)
        ]
        lines = [
            " ".join(_NOT_WORDS.sub("", html.unescape(line)).split())
            for text in texts
            for line in text.splitlines()
        ]
        # Automatic captions scroll: each repeats the line before it.
        words, shown = " ".join(own for own in lines if own and own not in shown), lines
        start = float(packet.pts * packet.time_base) - origin
        if any(letter.isalnum() for letter in words):
            yield Passage(
                start, start + max(float((packet.duration or 0) * packet.time_base), 0.1), words
            )
