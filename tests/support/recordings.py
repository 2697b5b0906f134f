"""Videos whose every frame gives its number away, in the forms that cameras and editors leave."""

import io
import struct
from fractions import Fraction

import av
import numpy as np

from stepline.media.picture_tracks import X265_PARAMETERS
from stepline.media.transcoding import REPEATABLE_X264

RATE, SOUND_RATE = 10, 48_000
_CODEC_OPTIONS = {
    "libx264": REPEATABLE_X264,
    "libx265": {"x265-params": f"{X265_PARAMETERS}:keyint=20:min-keyint=20:scenecut=0"},
}


def numbered(number):
    """Eight stripes, which are the number's bits."""
    bits = np.unpackbits(np.uint8(number)).repeat(16)
    return np.broadcast_to((40 + 160 * bits)[None, :, None], (64, 128, 3)).astype(np.uint8, "C")


def number_of(picture):
    pixels = np.asarray(picture)
    stripes = pixels.reshape(len(pixels), 8, -1).mean(axis=(0, 2))
    assert np.minimum(abs(stripes - 40), abs(stripes - 200)).max() < 20, "the frame is garbled"
    return int(np.packbits(stripes > 120)[0])


def record(
    path,
    pictures,
    first_seconds=0,
    codec="libx264",
    options=None,
    sound="aac",
    beep_seconds=None,
    field_order=None,
    prepare=lambda file, stream: None,
    **container,
):
    """Frame numbers or RGB arrays, with a key frame every 2 s and a beep of 0.2 s."""
    settings = {"g": "20", "sc_threshold": "0"} | _CODEC_OPTIONS.get(codec, {}) | (options or {})
    with av.open(path, "w", **container) as file:
        arrays = [numbered(item) if isinstance(item, int) else item for item in pictures]
        stream = file.add_stream(
            codec, RATE, settings | {"flags": "+ildct+ilme"} if field_order else settings
        )
        stream.height, stream.width = arrays[0].shape[:2]
        voice = sound and file.add_stream(sound, SOUND_RATE, layout="mono")
        prepare(file, stream)
        for at, array in enumerate(arrays):
            frame = av.VideoFrame.from_ndarray(array, "rgb24")
            frame.pts, frame.time_base = round(first_seconds * RATE) + at, Fraction(1, RATE)
            if field_order:
                frame = _with_field_order(frame, field_order)
            file.mux(stream.encode(frame))
            if voice:
                is_loud = beep_seconds is not None and 0 <= at - round(beep_seconds * RATE) < 2
                tone = 0.5 * is_loud * np.sin(np.arange(SOUND_RATE // RATE) * np.pi / 24)
                block = av.AudioFrame.from_ndarray(tone.astype(np.float32)[None], "flt", "mono")
                block.sample_rate, block.time_base = SOUND_RATE, Fraction(1, SOUND_RATE)
                block.pts = (round(first_seconds * RATE) + at) * block.samples
                file.mux(voice.encode(block))
        file.mux([*stream.encode(), *(voice.encode() if voice else [])])
    return path


def _with_field_order(frame, order):
    frame, graph = frame.reformat(format="yuv420p"), av.filter.Graph()
    nodes = [graph.add_buffer(frame), graph.add("setfield", order), graph.add("buffersink")]
    graph.link_nodes(*nodes).configure()
    graph.push(frame)
    return graph.pull()


def joined(path, parts, first_seconds, container="mpegts", **settings):
    """Recordings, joined byte by byte. Each has its beep one second in."""
    files = [
        record(io.BytesIO(), part, first, beep_seconds=1, format=container, **settings)
        for part, first in zip(parts, first_seconds, strict=True)
    ]
    path.write_bytes(b"".join(file.getvalue() for file in files))
    return path


def trimmed(path, pictures, kept_spans, **settings):
    """An MP4 that holds all frames, and whose edit lists show the spans."""
    data = bytearray(record(path, pictures, **settings).read_bytes())
    # The header is at the end, so it can grow without moving the frames.
    movie = data.rindex(b"moov") - 4
    position = movie
    while (track := data.find(b"trak", position) - 4) > 0:
        edits, media = data.index(b"edts", track) - 4, data.index(b"mdhd", track)
        [old_size], [timescale] = (struct.unpack_from(">I", data, at) for at in (edits, media + 16))
        [delay] = struct.unpack_from(">i", data, edits + 28)
        rows = b"".join(
            struct.pack(
                ">III", round(1000 * (end - start)), delay + round(start * timescale), 65536
            )
            for start, end in kept_spans
        )
        size = 24 + len(rows)
        head = struct.pack(">I4sI4sII", size, b"edts", size - 8, b"elst", 0, len(kept_spans))
        data[edits : edits + old_size] = head + rows
        for box in (movie, track):
            struct.pack_into(
                ">I", data, box, struct.unpack_from(">I", data, box)[0] + size - old_size
            )
        position = track + struct.unpack_from(">I", data, track)[0]
    path.write_bytes(data)
    return path


def played_frames(path):
    """The time and the number of each frame, by FFmpeg alone."""
    with av.open(path) as file:
        frames = file.decode(video=0)
        return [(frame.time, number_of(frame.to_ndarray(format="rgb24"))) for frame in frames]


def beep_times(path):
    """When each beep begins, by FFmpeg alone."""
    with av.open(path) as file:
        resampler = av.AudioResampler("flt", "mono")
        loud = np.concatenate(
            [
                block.time + np.flatnonzero(abs(block.to_ndarray()[0]) > 0.2) / block.sample_rate
                for frame in file.decode(audio=0)
                for block in resampler.resample(frame)
            ]
        )
    return loud[np.diff(loud, prepend=-9) > 0.1].tolist()
