"""The same pictures, saved in the many ways that cameras, phones and editors save them."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import partial
from pathlib import Path

import av
import numpy as np
from av.stream import Disposition
from PIL import Image, ImageOps

from stepline.media.picture_tracks import X265_PARAMETERS

RATE = 10
# From BT.2087.
_TO_BT2020 = np.array(
    [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
)
_QUICK = {
    "libx264": {"preset": "veryfast", "g": "20"},
    "libx265": {"preset": "ultrafast", "crf": "22", "x265-params": X265_PARAMETERS},
    "libsvtav1": {"preset": "12", "crf": "28"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8", "crf": "24", "b": "0"},
}

Pictures = Sequence[Image.Image]


def write(
    path: Path | io.BytesIO,
    pictures: Iterable[Image.Image | av.VideoFrame],
    times: Iterable[float] | None = None,
    codec: str = "libx264",
    pixels: str = "yuv420p",
    rate: Fraction | int = RATE,
    prepare: Callable[[av.VideoStream], object] = lambda stream: None,
    **container: object,
) -> None:
    """At `rate`, unless `times` are given."""
    tick, times = Fraction(1, 1000) if times else 1 / Fraction(rate), iter(times or ())
    with av.open(path, "w", **container) as file:
        stream = file.add_stream(codec, rate, _QUICK.get(codec, {}), pix_fmt=pixels)
        stream.codec_context.time_base = tick
        for index, picture in enumerate(pictures):
            frame = (
                picture if isinstance(picture, av.VideoFrame) else av.VideoFrame.from_image(picture)
            )
            if not index:
                stream.width, stream.height = frame.width, frame.height
                prepare(stream)
            frame.pts, frame.time_base = round(next(times, index * tick) / tick), tick
            file.mux(stream.encode(frame))
        file.mux(stream.encode())


def _rotated(path: Path, pictures: Pictures) -> None:
    stored = (picture.rotate(90, expand=True) for picture in pictures)
    write(path, stored, prepare=lambda stream: stream.set_display_rotation(-90))


def _variable_rate(path: Path, pictures: Pictures) -> None:
    kept = [
        index
        for index in range(len(pictures))
        if index % 7 not in (2, 4) or index == len(pictures) - 1
    ]
    write(path, [pictures[index] for index in kept], [index / RATE for index in kept])


def _late_start(path: Path, pictures: Pictures) -> None:
    write(path, pictures, [1000 + index / RATE for index in range(len(pictures))])


def _edit_list(path: Path, pictures: Pictures) -> None:
    """As a phone trims a video: the cut frames stay in the file."""
    hidden = [ImageOps.invert(pictures[0])] * 13
    write(path, [*hidden, *pictures], [index / RATE for index in range(-13, len(pictures))])


def _film_rate(path: Path, pictures: Pictures) -> None:
    rate = Fraction(24000, 1001)
    count = int(len(pictures) / RATE * rate)
    write(path, (pictures[int(index / rate * RATE)] for index in range(count)), rate=rate)


def _av1(path: Path, pictures: Pictures) -> None:
    # As root, SVT-AV1 gives its caller's thread real-time priority for good. All that the thread
    # starts later would inherit that and starve the machine, so this one ends with the file.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(write, path, pictures, codec="libsvtav1").result()


def _hdr(path: Path, pictures: Pictures, transfer: int) -> None:
    def frames() -> Iterator[av.VideoFrame]:
        for picture in pictures:
            nits = (
                203
                * (np.asarray(picture, np.float32) / 255) ** 2.4
                @ _TO_BT2020.T.astype(np.float32)
            )
            signal = _pq(nits) if transfer == 16 else _hlg(nits)
            deep = av.VideoFrame.from_ndarray((65535 * signal).astype(np.uint16), "rgb48le")
            yield deep.reformat(format="yuv420p10le", dst_colorspace="BT2020")

    def tag(stream: av.VideoStream) -> None:
        context = stream.codec_context
        context.color_trc, context.color_primaries, context.colorspace = transfer, 9, 9

    write(path, frames(), codec="libx265", pixels="yuv420p10le", prepare=tag)


def _pq(nits: np.ndarray) -> np.ndarray:
    power = (nits / 10_000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def _hlg(nits: np.ndarray) -> np.ndarray:
    luma = (nits @ [0.2627, 0.6780, 0.0593] / 1000).clip(min=1e-9)[..., None]
    scene = nits / 1000 * luma ** (-0.2 / 1.2)
    bright = 0.17883277 * np.log((12 * scene - 0.28466892).clip(min=1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright).clip(0, 1)


def _narrow_pixels(path: Path, pictures: Pictures) -> None:
    width, height = pictures[0].size
    stored = width * 3 // 8 * 2
    write(
        path,
        (picture.resize((stored, height)) for picture in pictures),
        prepare=lambda stream: setattr(
            stream.codec_context, "sample_aspect_ratio", Fraction(width, stored)
        ),
    )


def _with_bars(path: Path, pictures: Pictures, across: float, down: float) -> None:
    bars = (round(across * pictures[0].width), round(down * pictures[0].height))
    write(path, (ImageOps.expand(picture, bars) for picture in pictures))


def _odd_size(path: Path, pictures: Pictures) -> None:
    size = (pictures[0].width - 1, pictures[0].height - 1)
    write(path, (picture.resize(size) for picture in pictures), pixels="yuv444p")


def _ultra_hd(path: Path, pictures: Pictures) -> None:
    height = 3840 * pictures[0].height // pictures[0].width // 2 * 2
    frames = (
        av.VideoFrame.from_image(picture).reformat(3840, height, "yuv420p") for picture in pictures
    )
    write(
        path, frames, prepare=lambda stream: stream.codec_context.options.update(preset="ultrafast")
    )


def _size_change(path: Path, pictures: Pictures) -> None:
    """Two recordings, joined byte by byte."""
    half, parts = len(pictures) // 2, [io.BytesIO(), io.BytesIO()]
    write(parts[0], pictures[:half], format="mpegts")
    larger = (
        picture.resize((2 * picture.width, 2 * picture.height)) for picture in pictures[half:]
    )
    write(parts[1], larger, format="mpegts")
    path.write_bytes(b"".join(part.getvalue() for part in parts))


def _cover_first(path: Path, pictures: Pictures) -> None:
    write(film := io.BytesIO(), pictures, format="mp4")
    film.seek(0)
    with av.open(film) as source, av.open(path, "w") as file:
        cover = file.add_stream("mjpeg", pix_fmt="yuvj420p", width=64, height=64)
        cover.disposition = Disposition.attached_pic
        stream = file.add_stream_from_template(source.streams.video[0])
        file.mux(
            [*cover.encode(av.VideoFrame.from_image(Image.new("RGB", (64, 64)))), *cover.encode()]
        )
        for packet in (packet for packet in source.demux() if packet.size):
            packet.stream = stream
            file.mux(packet)


def _gif(path: Path, pictures: Pictures) -> None:
    first, *rest = (picture.quantize(method=Image.Quantize.FASTOCTREE) for picture in pictures)
    first.save(path, save_all=True, append_images=rest, duration=1000 // RATE)


def _corrupt(path: Path, pictures: Pictures) -> None:
    write(path, pictures)
    with av.open(path) as file:
        packets = [
            (packet.pos, packet.size)
            for packet in file.demux()
            if packet.size and not packet.is_keyframe
        ]
    data = bytearray(path.read_bytes())
    for start, size in packets[len(packets) // 3 :][:2]:
        data[start : start + size] = b"\xff" * size
    path.write_bytes(data)


def _cut_off(path: Path, pictures: Pictures) -> None:
    """A download that stopped: the file promises as much again."""
    write(path, [*pictures, *pictures])
    with av.open(path) as file:
        end = min(
            packet.pos
            for packet in file.demux()
            if packet.size and packet.pts * packet.time_base * RATE >= len(pictures)
        )
    path.write_bytes(path.read_bytes()[: end + 9])


WRITERS: dict[str, Callable[[Path, Pictures], None]] = {
    "rotated.MOV": _rotated,
    "variable rate.mp4": _variable_rate,
    "late start.mkv": _late_start,
    "edit list.mp4": _edit_list,
    "no duration.webm": partial(write, codec="libvpx-vp9", options={"live": "1"}),
    "broadcast.ts": write,
    "23.976 a second.mp4": _film_rate,
    "10-bit HEVC.mp4": partial(write, codec="libx265", pixels="yuv420p10le"),
    "HDR, PQ.mp4": partial(_hdr, transfer=16),
    "HDR, HLG.mov": partial(_hdr, transfer=18),
    "AV1.mkv": _av1,
    "narrow pixels.mp4": _narrow_pixels,
    "letterboxed.mp4": partial(_with_bars, across=0, down=0.17),
    "portrait frame.mp4": partial(_with_bars, across=0, down=1.08),
    "pillarboxed.mp4": partial(_with_bars, across=0.3, down=0),
    "odd size.mkv": _odd_size,
    "4K.mp4": _ultra_hd,
    "size change.ts": _size_change,
    "cover first.mp4": _cover_first,
    "animation.gif": _gif,
    "corrupt packets.mp4": _corrupt,
    "cut off.mkv": _cut_off,
}
