"""Which metadata an exported video keeps, besides its picture, sound and subtitles.

Cameras record the place, the time, the owner and the device under vendor-specific names. So only
what is listed here, and known to hold none of that, is kept.
"""

import io
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import av
from av.stream import Stream
from PIL import Image

from stepline.media.captions import Passage
from stepline.media.containers import cue_text, open_media, text_tracks
from stepline.media.pictures import decode_picture, jpeg_bytes, png_bytes
from stepline.media.telemetry import is_telemetry

# A player needs the last two to show the picture rightly.
_PUBLIC_TAGS = frozenset({"title", "language", "stereo_mode", "alpha_mode"})
# These describe the old file, so nobody misses them.
_BOOKKEEPING_TAG = re.compile(
    r"(major_brand|minor_version|compatible_brands|encoder|software|handler_name|vendor_id|duration|bps"
    r"|number_of_\w+|_statistics_\w+|filename|mimetype|variant_bitrate)(-\w+)?"
)
_FONT_TYPE = re.compile(r"font/.+|application/(x-)?(font.*|truetype-font|vnd\.ms-opentype)")
# A number after its label, or two numbers with the decimals of a latitude and a longitude.
_POSITION = re.compile(
    r"\b(gps|latitude|longitude)\W{1,4}\d+\.\d|\d\.\d{4,}\D{1,8}\d{1,5}\.\d{4}", re.IGNORECASE
)
_MAX_COVER_PX = 4096
# The UUID and name of the SEI message in which AVCHD camcorders store the date and GPS position.
_CAMCORDER_MESSAGE = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM"
# SEI messages come before the picture data in a packet.
_MAX_MESSAGE_OFFSET_BYTES = 4096
_START_CODE = b"\0\0\1"


def public_tags(tags: Mapping[str, str]) -> dict[str, str]:
    """The tags of a file or a stream that are kept."""
    return {name: text for name, text in tags.items() if name.lower() in _PUBLIC_TAGS}


def private_tag_names(tags: Mapping[str, str]) -> set[str]:
    """The names of the tags that are left out and that someone might miss."""
    names = {name.lower() for name in tags} - _PUBLIC_TAGS
    return {name for name in names if not _BOOKKEEPING_TAG.fullmatch(name)}


def is_font(attachment: Stream) -> bool:
    """Whether an attachment is a font. Subtitles need these; others could hold anything."""
    return _FONT_TYPE.fullmatch(attachment.metadata.get("mimetype", "").lower()) is not None


def telemetry_indices(video: Path) -> set[int]:
    """The indices of the subtitle tracks that hold a drone's or a dashcam's telemetry."""
    with open_media(video) as media:
        tracks = text_tracks(media)
        cues: dict[int, list[Passage]] = {track.index: [] for track in tracks}
        with suppress(av.FFmpegError):
            for packet in media.demux(tracks) if tracks else ():
                if text := cue_text(packet):
                    start = float((packet.pts or 0) * packet.time_base)
                    cues[packet.stream.index].append(Passage(start, start, text))
    return {index for index, found in cues.items() if is_telemetry(found) or _are_positions(found)}


def _are_positions(cues: list[Passage]) -> bool:
    """Whether most cues hold a GPS position. Even a single cue gives the place away."""
    return sum(_POSITION.search(cue.text) is not None for cue in cues) > len(cues) / 2


def bare_cover(cover: bytes, is_png: bool, video: Path) -> bytes:
    """A cover picture without EXIF data or comments. Raises `InputError` if it is damaged."""
    picture = decode_picture(io.BytesIO(cover), video, _MAX_COVER_PX)
    pixels = Image.frombytes(picture.mode, picture.size, picture.tobytes())
    return png_bytes(pixels) if is_png else jpeg_bytes(pixels)


def without_camcorder_data(packet: memoryview, length_bytes: int) -> bytes | None:
    """An H.264 packet without a camcorder's date and GPS units, or None if it has none.

    Each unit comes after its length in `length_bytes`, or if that is zero after a start code.
    """
    if _CAMCORDER_MESSAGE not in bytes(packet[:_MAX_MESSAGE_OFFSET_BYTES]):
        return None
    if not length_bytes:
        units = bytes(packet).split(_START_CODE)
        return _START_CODE.join(unit for unit in units if _CAMCORDER_MESSAGE not in unit)
    units, start = [], 0
    while start < len(packet):
        end = start + length_bytes + int.from_bytes(packet[start : start + length_bytes])
        units.append(bytes(packet[start:end]))
        start = end
    return b"".join(unit for unit in units if _CAMCORDER_MESSAGE not in unit)
