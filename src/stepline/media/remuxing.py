"""Copying a video into a file with chapters. Only what cannot be copied is encoded again."""

import errno
import io
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import Any, cast

import av
from av.container import Flags, InputContainer, OutputContainer
from av.stream import Stream
from av.video.stream import VideoStream

from stepline._support.progress import progress_bar
from stepline.errors import InputError
from stepline.media.clock import ContinuousClock, joined_seconds, may_be_joined, shift_packet
from stepline.media.containers import (
    Packet,
    is_cover,
    open_media,
    origin_seconds,
    picture_stream,
    stores_frame_times,
)
from stepline.media.edit_lists import Trim, end_edit_lists, read_trim
from stepline.media.picture_tracks import (
    CopiedPictures,
    EncodedPictures,
    SplicedPictures,
    can_keep_pixel_aspect,
    can_splice,
)
from stepline.media.privacy import is_font, private_tag_names, public_tags, telemetry_indices
from stepline.media.tracks import (
    ConvertedSound,
    ConvertedSubtitles,
    CopiedSound,
    CopiedSubtitles,
    Cover,
    Track,
)
from stepline.media.video import VideoReader

_MUXER_OPTIONS = {
    # Only "unofficial" boxes hold the setup of Dolby Vision, and of 3D and 360-degree video.
    "mp4": {"movflags": "+faststart", "strict": "unofficial"},
    # Or else a sound's priming would delay all tracks, but not the chapters.
    "matroska": {"avoid_negative_ts": "disabled"},
}
_TRIAL_PACKETS = 200
_KINDS = {"video": "picture", "audio": "sound"}

Chapter = tuple[int, int, str]


def copy_with_chapters(
    video: Path, path: Path, container: str, chapters: Sequence[Chapter]
) -> list[str]:
    """Copy `video` to `path`, and return notes on what was converted or left out.

    Each chapter is a start and an end in milliseconds, and a title.
    """
    try:
        return _write(video, path, container, chapters, may_copy=True)
    except av.FFmpegError as error:
        if _is_disk_error(error):
            raise
    # A muxer can refuse a packet anywhere in the file, and does not say whose it was.
    try:
        return _write(video, path, container, chapters, may_copy=False)
    except av.FFmpegError as error:
        if _is_disk_error(error):
            raise
        raise InputError(
            video, f"it can be neither copied nor converted ({error.strerror})"
        ) from error


def _write(
    video: Path, path: Path, container: str, chapters: Sequence[Chapter], may_copy: bool
) -> list[str]:
    with ExitStack() as files:
        source = files.enter_context(open_media(video))
        # Program streams leave out the times of some frames. FFmpeg finds them by reading ahead,
        # but past a join it would hold the rest of the file in memory.
        if source.format.name == "mpeg" and not joined_seconds(video):
            source.flags |= cast(int, Flags.gen_pts.value)
        file = files.enter_context(_open_output(str(path), container))
        copy = _Copy(video, source, file, files, may_copy)
        file.set_chapters(
            [
                {
                    "id": number,
                    "start": start,
                    "end": end,
                    "time_base": Fraction(1, 1000),
                    "metadata": {"title": title},
                }
                for number, (start, end, title) in enumerate(chapters, 1)
            ]
        )
        copy.write(chapters[-1][1] / 1000)
    if copy.end_seconds is not None:
        end_edit_lists(path, copy.end_seconds)
    return copy.notes


class _Copy:
    """Decides what becomes of each of the old file's streams, and writes them.

    Attributes:
        end_seconds: Where the new file's edit list must end, if it has to hide its last frames.
    """

    def __init__(
        self,
        video: Path,
        source: InputContainer,
        file: OutputContainer,
        files: ExitStack,
        may_copy: bool,
    ) -> None:
        self._video, self._source, self._file, self._files = video, source, file, files
        self._may_copy, self._is_mp4 = may_copy, file.format.name == "mp4"
        self._telemetry_indices = telemetry_indices(video)
        self.notes = ["The video's own chapters are replaced."] if source.chapters() else []
        self.end_seconds: float | None = None
        self._tracks: dict[int, Track] = {}
        file.metadata.update(public_tags(source.metadata))
        private = private_tag_names(source.metadata)
        for stream in source.streams:
            if track := self._track(stream):
                self._tracks[stream.index] = track
                track.stream.metadata.update(public_tags(stream.metadata))
                track.stream.disposition = stream.disposition
                private |= private_tag_names(stream.metadata)
        if private:
            self.notes.append(
                "Tags that may give away a place, a time or a person are left out: "
                f"{', '.join(sorted(private))}."
            )

    def write(self, seconds: float) -> None:
        """Write all tracks. `seconds` is the length that the progress bar shows."""
        # Chapters are on the player's clock, so the copy starts at zero too.
        origin = origin_seconds(self._source)
        with progress_bar("Copying the video", seconds) as report:
            for packet in self._packets():
                if packet.size and (track := self._tracks.get(packet.stream.index)):
                    if origin:
                        shift_packet(packet, -round(origin / packet.time_base))
                    if packet.dts is not None:
                        report(float(packet.dts * packet.time_base))
                    track.write(packet)
        for track in self._tracks.values():
            track.finish()
            self.notes += track.notes

    def _packets(self) -> Iterator[Packet]:
        try:
            yield from ContinuousClock(self._source).packets()
        except av.FFmpegError:
            self.notes.append("The video is damaged, and is copied as far as it can be read.")

    def _track(self, stream: Stream) -> Track | None:
        codec = stream.codec_context.name if stream.codec_context else "unknown"
        name = f"The {codec} {_KINDS.get(stream.type, stream.type)} track {stream.index}"
        if is_cover(stream):
            if self._is_mp4 and codec in ("mjpeg", "png"):
                return Cover(self._file, _add_copy(self._file, stream, None), self._video)
            self.notes.append("The cover picture is left out.")
        elif stream.type == "attachment":
            if not self._is_mp4 and is_font(stream):
                return Track(self._file, self._add_font(stream))
            self.notes.append(f"The attachment {stream.metadata.get('filename', '')} is left out.")
        elif stream.type not in ("video", "audio", "subtitle"):
            # An MP4 keeps its old chapters in such a stream.
            if not (self._source.chapters() and getattr(stream, "name", "") == "bin_data"):
                self.notes.append(
                    f"The data track {stream.index} is left out; it may hold a position."
                )
        elif stream.index in self._telemetry_indices:
            self.notes.append(f"{name} holds a camera's readings or position, and is left out.")
        elif track := self._copied(stream) or self._converted(stream, name):
            return track
        else:
            self.notes.append(f"{name} cannot go into this file, and is left out.")
        return None

    def _add_font(self, font: Any) -> Stream:
        name = font.metadata.get("filename", "font")
        return self._file.add_attachment(name, font.metadata["mimetype"], font.data)

    def _copied(self, stream: Stream) -> Track | None:
        if not self._may_copy or stream.codec_context is None:
            return None
        tags = _codec_tags(stream, self._source) if self._is_mp4 else []
        container = self._file.format.name
        for tag in (*tags, None):
            if _can_copy(self._video, stream.index, container, tag):
                if isinstance(stream, VideoStream):
                    return self._copied_pictures(stream, tag)
                kind = CopiedSound if stream.type == "audio" else CopiedSubtitles
                return kind(self._file, _add_copy(self._file, stream, tag))
        return None

    def _copied_pictures(self, stream: VideoStream, tag: str | None) -> Track | None:
        if not stores_frame_times(self._source, stream):
            return None
        if not self._is_mp4 and not can_keep_pixel_aspect(stream):
            return None
        trim = read_trim(self._video, stream)
        if trim is not None and any(frame.is_hidden for frame in trim.frames[: trim.needed_count]):
            return self._trimmed_pictures(stream, tag, trim)
        return CopiedPictures(self._file, _add_copy(self._file, stream, tag), stream, trim)

    def _trimmed_pictures(self, stream: VideoStream, tag: str | None, trim: Trim) -> Track | None:
        """Matroska has no edit lists, and FFmpeg writes only one edit into an MP4."""
        if self._is_mp4 and not trim.has_inner_cut:
            if max(trim.frames).is_hidden:
                self.end_seconds = trim.end_seconds
            self.notes.append(
                "Some of the frames that were trimmed off stay hidden in the file, as in the "
                "original. An export to mkv or clips holds none of them."
            )
            return CopiedPictures(self._file, _add_copy(self._file, stream, tag), stream, trim)
        if not self._is_mp4 and self._is_main(stream) and can_splice(stream):
            self.notes.append(
                "The video was trimmed, so the frames next to a cut are encoded again."
            )
            added = _add_copy(self._file, stream, None)
            return SplicedPictures(self._file, added, stream, trim, self._video)
        return None

    def _converted(self, stream: Stream, name: str) -> Track | None:
        track: Track
        if self._is_main(stream):
            reader = self._files.enter_context(VideoReader(self._video))
            track, form = EncodedPictures(self._file, reader), "H.264"
        elif stream.codec_context is None:
            return None
        elif isinstance(stream, av.AudioStream) and stream.codec_context.channels:
            track, form = ConvertedSound(self._file, stream), "AAC"
        elif stream.type == "subtitle" and stream.codec_context.codec.text_sub:
            track, form = ConvertedSubtitles(self._file, stream), "plain text"
        else:
            return None
        self.notes.append(f"{name} cannot be copied into this file, and is converted to {form}.")
        return track

    def _is_main(self, stream: Stream) -> bool:
        return stream is picture_stream(self._source)


def _is_disk_error(error: av.FFmpegError) -> bool:
    # Muxers refuse a packet with a plain -1, which reads as EPERM.
    return isinstance(error, OSError) and error.errno != errno.EPERM


def _open_output(target: str | io.BytesIO, container: str) -> OutputContainer:
    options = dict(_MUXER_OPTIONS[container])
    if not isinstance(target, str):
        # This opens the file a second time, by its name.
        options.pop("movflags", None)
    return av.open(target, "w", container, container_options=options, metadata_errors="replace")


def _add_copy(file: OutputContainer, stream: Stream, tag: str | None) -> Any:
    """Add a stream like `stream`, with its display matrix, colours and HDR side data.

    The template does not carry the codec tag, so that is given as `tag`.
    """
    added: Any = file.add_stream_from_template(stream, opaque=True)
    if tag is not None:
        added.codec_context.codec_tag = tag
    if isinstance(stream, VideoStream) and stream.sample_aspect_ratio:
        # The container's pixel aspect overrides the codec's.
        added.codec_context.sample_aspect_ratio = stream.sample_aspect_ratio
    return added


def _codec_tags(stream: Stream, source: InputContainer) -> list[str]:
    """Codec tags to prefer to FFmpeg's choice for an MP4. Apple's players refuse its `hev1`."""
    context = stream.codec_context
    if "mp4" in source.format.name.split(","):
        return [context.codec_tag] if stream.type == "video" else []
    # `hvc1` has its parameter sets in the header alone, and a broadcast may change them.
    return ["hvc1"] if context.name == "hevc" and not may_be_joined(source) else []


def _can_copy(video: Path, index: int, container: str, tag: str | None) -> bool:
    """Test by muxing a first packet: muxers refuse more than their lists of codecs say."""
    with suppress(ValueError, av.FFmpegError), open_media(video) as source:
        with _open_output(io.BytesIO(), container) as trial:
            track = Track(trial, _add_copy(trial, source.streams[index], tag))
            packets = islice(source.demux(), _TRIAL_PACKETS)
            mine = (packet for packet in packets if packet.size and packet.stream.index == index)
            for packet in islice(mine, 1):
                track.write(packet)
            trial.start_encoding()
        return True
    return False
