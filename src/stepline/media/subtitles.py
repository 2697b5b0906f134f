"""Subtitles from a file, from beside a video or from inside it."""

import io
import logging
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import AssSubtitle

from stepline._support.files import read_prose
from stepline.errors import InputError
from stepline.media.captions import Caption, Passage, as_passages, plain_lines
from stepline.media.containers import Packet, open_media, origin_seconds, text_tracks
from stepline.media.telemetry import is_telemetry

_logger = logging.getLogger(__name__)

SUBTITLE_SUFFIXES = (".srt", ".vtt", ".ass", ".ssa", ".sbv")

_LANGUAGE_TAG = r"(?:[._-][a-z]{2,3}(?:[-_]\w{2,8})?)?"
_ASS_EVENT = re.compile(r"^Dialogue: ?[^,\n]*, ?\d+:\d", re.M)
_ASS_FIELDS_BEFORE_TEXT = 8
_TIME = r"-?\d+(?:: ?\d+){1,3}(?:[.,;] ?\d+)?"
_TIME_PARTS = re.compile(r"(-?)(?:(\d{1,3}):)?(\d{1,4}):(\d{1,2})(?:([.,:;])(\d{1,9}))?")
# Word processors turn the arrow's hyphens into a dash. SBV has a comma in its place.
_TIMING = re.compile(
    rf"(?:\d+ +)?({_TIME})\s*[-\u2013\u2014 ]{{1,4}}>\s*({_TIME})(?:\s(.*))?|({_TIME}), ?({_TIME})"
)
_BROKEN_TIMING = re.compile(r"\S{0,3}:\S{2}[:.,]\S*\s*-->|\S+\s*-->\s*\d+:\d\d[:.,]")
_CUE_SETTING = re.compile(r"\b(?:align|line|position|region|size|vertical|[XY][12]):\S+")
_WEBVTT_REMARK = re.compile(r"\n\n(?:NOTE\b|STYLE$|REGION$).*(?:\n(?!.*-->).+)*", re.M)
# A time code does not give its frame rate. The error is below a fifth of a second up to 30.
_ASSUMED_FRAMES_PER_SECOND = 30


def read_subtitles(path: Path) -> list[Passage]:
    """Read a SubRip, WebVTT, ASS or SBV file, with its times unshifted.

    Raises `InputError` for any other file.
    """
    text = "\n".join(line.strip() for line in read_prose(path).split("\n"))
    captions = _ass_captions(text, path) if _ASS_EVENT.search(text) else _cues(text, path)
    if not (passages := as_passages(captions)):
        raise InputError(
            path,
            "the file holds no subtitle with a time and words; expected SRT, WebVTT, ASS or SBV",
        )
    return passages


def subtitles_beside(video: Path, passed_over: Collection[Path] = ()) -> Path | None:
    """`shelf.srt` or `shelf.en.srt`, or another such file, for `shelf.mp4`."""
    stems = "|".join(re.escape(stem) for stem in (video.name, video.stem))
    name = re.compile(f"(?:{stems}){_LANGUAGE_TAG}", re.IGNORECASE)
    files = list(video.parent.glob("[!.]*"))
    # `shelf-top.srt` belongs to `shelf-top.mp4`.
    taken = {file.stem for file in files if file.suffix == video.suffix and file.name != video.name}
    found = [
        file
        for file in files
        if file.suffix.lower() in SUBTITLE_SUFFIXES
        and name.fullmatch(file.stem)
        and file.stem not in taken
        and file not in passed_over
        and not _is_stepline_export(file)
    ]
    return min(found, key=lambda file: (len(file.stem), file.name), default=None)


def embedded_subtitles(video: Path) -> list[Passage]:
    """The passages of the first text track that has words and is not telemetry, if any.

    Forced tracks, which hold only part of the speech, are tried last.
    """
    with open_media(video) as media:
        tracks = text_tracks(media)
        tracks.sort(key=lambda track: bool(track.disposition & Disposition.forced))
        by_track = map(as_passages, _decoded(media, tracks, origin_seconds(media)))
        return next(
            (passages for passages in by_track if passages and not is_telemetry(passages)), []
        )


def _is_stepline_export(path: Path) -> bool:
    """Whether stepline wrote the file. Using it would only repeat the last alignment."""
    with suppress(OSError), path.open("rb") as file:
        return b"NOTE stepline" in file.read(64)
    return False


def _cues(text: str, path: Path) -> Iterator[Caption]:
    """Parse SubRip, WebVTT or SBV: a line with two times, then text up to the next such line.

    FFmpeg is not used, because it ends a cue at a blank line, and drops cues whose times lack
    milliseconds.
    """
    is_webvtt = text.lstrip().upper().startswith("WEBVTT")
    lines = (_WEBVTT_REMARK.sub("", text) if is_webvtt else text).split("\n")
    heads = [
        index
        for index, line in enumerate(lines)
        if _TIMING.fullmatch(line) or _BROKEN_TIMING.match(line)
    ]
    if not heads:
        return
    is_numbered = _ends_in_a_number(lines[: heads[0]])
    unreadable = []
    for head, following in zip(heads, [*heads[1:], None], strict=True):
        body = lines[head + 1 : following]
        if following is not None:
            body = _without_next_name(body, is_numbered, is_webvtt)
        timing = _TIMING.fullmatch(lines[head])
        start = timing and _seconds(timing[1] or timing[4])
        end = timing and _seconds(timing[2] or timing[5])
        if timing is None or start is None or end is None:
            unreadable.append(lines[head])
        else:
            on_timing_line = _CUE_SETTING.sub("", timing[3] or "")
            yield Caption(start, end, plain_lines("\n".join([on_timing_line, *body])))
    if unreadable:
        _logger.warning(
            "%s: left out %d of %d subtitles, whose times cannot be read, as in %.60r",
            *(path, len(unreadable), len(heads), unreadable[0]),
        )


def _ends_in_a_number(lines: list[str]) -> bool:
    return next(filter(None, reversed(lines)), "").removesuffix(".").isdigit()


def _without_next_name(body: list[str], is_numbered: bool, is_webvtt: bool) -> list[str]:
    """The line above a cue's times may be its number or, in WebVTT, any name."""
    stands_apart = len(body) > 1 and bool(body[-1]) and not body[-2]
    if (stands_apart and is_webvtt) or ((stands_apart or is_numbered) and _ends_in_a_number(body)):
        return [line for line in body if line][:-1]
    return body


def _seconds(time: str) -> float | None:
    """From `1:02:03,5`, `02:03.500`, `1:02:03`, `1:02:03:500`, or frames as in `01:02:03:12`."""
    if not (parts := _TIME_PARTS.fullmatch(time.replace(" ", ""))):
        return None
    sign, hours, minutes, seconds, mark, digits = parts.groups("0")
    fraction = float(f"0.{digits}")
    if mark in ":;" and len(digits) < 3:
        fraction = min(int(digits) / _ASSUMED_FRAMES_PER_SECOND, 1)
    total = round(3600 * int(hours) + 60 * int(minutes) + int(seconds) + fraction, 3)
    return -total if sign else total


def _ass_captions(text: str, path: Path) -> list[Caption]:
    options = {"protocol_whitelist": "none"}
    try:
        with av.open(io.BytesIO(f"{text}\n".encode()), "r", format="ass", options=options) as media:
            return _decoded(media, [media.streams.subtitles[0]], 0)[0]
    except av.FFmpegError as error:
        raise InputError(path, f"these ASS subtitles cannot be read ({error.strerror})") from error


def _decoded(
    media: InputContainer, tracks: list[SubtitleStream], origin: float
) -> list[list[Caption]]:
    """The captions of each track. Damage loses only the captions that it touches."""
    captions: dict[int, list[Caption]] = {track.index: [] for track in tracks}
    with suppress(av.FFmpegError):
        for packet in media.demux(tracks) if tracks else ():
            if packet.pts is None or not packet.size or packet.time_base is None:
                continue
            start = float(packet.pts * packet.time_base) - origin
            end = float((packet.pts + (packet.duration or 0)) * packet.time_base) - origin
            if lines := tuple(line for text in _texts(packet) for line in plain_lines(text)):
                captions[packet.stream.index].append(Caption(start, end, lines))
    return list(captions.values())


def _texts(packet: Packet) -> list[str]:
    """A packet's texts, with their markup. Empty if the packet is damaged."""
    # These packets are the text itself, which FFmpeg's decoder would end at a blank line.
    if packet.stream.codec_context.name in ("subrip", "srt"):
        return [bytes(packet).decode(errors="replace").rstrip("\0")]
    try:
        # FFmpeg turns every kind of text track into ASS events.
        return [
            event.ass.decode(errors="replace").split(",", _ASS_FIELDS_BEFORE_TEXT)[-1]
            for event in packet.decode()
            if isinstance(event, AssSubtitle)
        ]
    except av.FFmpegError:
        return []
