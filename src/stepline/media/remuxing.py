"""Copying a video's streams into a file with chapters, without encoding them again."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer, OutputContainer
from av.stream import Disposition, Stream

from stepline._progress import progress_bar
from stepline.errors import InputError
from stepline.media.containers import open_media, origin_seconds

_OTHER_FORMAT = {"mp4": "mkv", "matroska": "mp4"}


def copy_with_chapters(
    video: Path, path: Path, container: str, chapters: Sequence[tuple[int, int, str]]
) -> list[str]:
    """Chapters are in milliseconds. Returns notes on the streams that could not be kept."""
    notes: list[str] = []
    options = {"movflags": "+faststart"} if container == "mp4" else {}
    with (
        open_media(video) as source,
        av.open(str(path), "w", container, options, metadata_errors="replace") as copy,
    ):
        if source.format.name == "avi" and any(
            own.codec_context.has_b_frames for own in source.streams.video
        ):
            raise InputError(
                video, "this AVI does not store its frames' times, so it cannot be copied"
            )
        copy.metadata.update(source.metadata)
        if source.chapters():
            notes.append("The video's own chapters are replaced.")
        streams = {own.index: _copied(own, source, copy, video, notes) for own in source.streams}
        copy.set_chapters(
            [
                {
                    "id": at,
                    "start": start,
                    "end": end,
                    "time_base": Fraction(1, 1000),
                    "metadata": {"title": title},
                }
                for at, (start, end, title) in enumerate(chapters, 1)
            ]
        )
        try:
            _copy_packets(source, copy, streams, chapters[-1][1] / 1000)
        except av.FFmpegError as error:
            if isinstance(error, OSError):
                raise
            cause = f"its streams cannot be copied as they are ({error.strerror})"
            raise InputError(video, f"{cause}; try --to {_OTHER_FORMAT[container]}") from error
    return notes


def _copied(
    stream: Stream, source: InputContainer, copy: OutputContainer, video: Path, notes: list[str]
) -> Stream | None:
    container = copy.format.name
    if stream.type == "data" and source.chapters() and getattr(stream, "name", "") == "bin_data":
        return None  # An MP4 keeps its old chapters in this.
    if stream.disposition & Disposition.attached_pic and container == "matroska":
        notes.append("The cover picture is left out.")
        return None
    is_extra = stream.type in ("data", "attachment")
    if not is_extra or (stream.type == "attachment" and container == "matroska"):
        with suppress(ValueError):
            added = copy.add_stream_from_template(stream, opaque=True)
            added.metadata.update(stream.metadata)
            added.disposition = stream.disposition
            return added
    if is_extra:
        notes.append(
            f"The {stream.type} stream {stream.index} cannot go into this file, and is left out."
        )
        return None
    codec = stream.codec_context.name if stream.codec_context else "unknown"
    cause = f"its {codec} {stream.type} track does not fit into this kind of file"
    raise InputError(video, f"{cause}; try --to {_OTHER_FORMAT[container]}")


def _copy_packets(
    source: InputContainer, copy: OutputContainer, streams: dict[int, Stream | None], seconds: float
) -> None:
    origin = origin_seconds(source)
    with progress_bar("Copying the video", seconds) as report:
        for packet in source.demux():
            if not packet.size or (stream := streams.get(packet.stream.index)) is None:
                continue
            # Chapters are on the player's clock, so the copy starts at zero too.
            shift = round(origin / packet.time_base)
            if packet.dts is not None:
                packet.dts -= shift
                report(float(packet.dts * packet.time_base))
            packet.pts = packet.dts if packet.pts is None else packet.pts - shift
            packet.stream = stream
            copy.mux(packet)
