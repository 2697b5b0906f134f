"""The long files that `speed` times, made from short real videos."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.filter import Graph

from stepline._support.files import replacing
from stepline._support.progress import progress_bar
from stepline.media.video import VideoReader

FRAME_RATE = 30


class Encoding(NamedTuple):
    """How a file is saved. `grain` is the strength of a sensor's noise, from 0 to 100."""

    size: tuple[int, int]
    codec: str
    options: dict[str, str]
    grain: int = 0


# As in a camera, no key frame is put at a cut, which would make it easy to find.
_X264 = {"preset": "veryfast", "g": "300", "bf": "3", "sc_threshold": "0"}
_X265 = "log-level=none:keyint=250:scenecut=0:bframes=3"
CLEAN_720P = Encoding((1280, 720), "libx264", _X264)
GRAINY_720P = Encoding((1280, 720), "libx264", _X264 | {"b": "5M"}, grain=6)
PHONE_1080P = Encoding(
    (1920, 1080), "libx265", {"preset": "ultrafast", "b": "8M", "x265-params": _X265}, grain=6
)


def encode(sources: Sequence[Path], target: Path, seconds: int, encoding: Encoding) -> None:
    """The first `seconds` of the sources, one after another."""
    total = seconds * FRAME_RATE
    with (
        replacing(target) as temporary,
        av.open(temporary, "w", "mp4") as file,
        progress_bar(f"Making {target.name}", total) as report,
    ):
        stream = file.add_stream(encoding.codec, FRAME_RATE, encoding.options)
        stream.width, stream.height = encoding.size
        frames = (frame for source in sources for frame in _frames(source, encoding))
        for index, frame in enumerate(islice(frames, total)):
            frame.pts, frame.time_base, frame.pict_type = index, Fraction(1, FRAME_RATE), 0
            file.mux(stream.encode(frame))
            report(index)
        file.mux(stream.encode())
        if index + 1 < total:
            raise ValueError(f"the sources last under {seconds} s")


def with_sound(video: Path, samples: np.ndarray, rate: int, target: Path) -> None:
    """A copy of the pictures, with `samples` [N] from -1 to 1 as AAC."""
    with (
        av.open(video) as source,
        replacing(target) as temporary,
        av.open(temporary, "w", "mp4") as file,
    ):
        pictures = file.add_stream_from_template(source.streams.video[0])
        sound = file.add_stream("aac", 48_000, layout="stereo")
        written = 0
        for packet in source.demux(video=0):
            if packet.dts is None:
                continue
            if (
                due := min(int((packet.dts * packet.time_base + 1) * rate), len(samples))
            ) > written:
                part = av.AudioFrame.from_ndarray(
                    np.float32(samples[None, written:due]), "flt", "mono"
                )
                part.sample_rate, part.pts, written = rate, written, due
                file.mux(sound.encode(part))
            packet.stream = pictures
            file.mux(packet)
        file.mux(sound.encode())


def repeat(video: Path, count: int, target: Path) -> None:
    """The whole video so many times, by copying its packets."""
    with replacing(target) as temporary, av.open(temporary, "w", "mp4") as file:
        for done in range(count):
            with av.open(video) as source:
                old = source.streams.video[0]
                new = file.streams[0] if done else file.add_stream_from_template(old)
                for packet in (packet for packet in source.demux(old) if packet.size):
                    packet.pts += done * old.duration
                    packet.dts += done * old.duration
                    packet.stream = new
                    file.mux(packet)


def _frames(source: Path, encoding: Encoding) -> Iterator[av.VideoFrame]:
    """At the full rate. Frames in between are blended, since a repeated one is free to decode."""
    with VideoReader(source) as reader:
        graph = None
        for _, _, frame in reader.frames():
            graph = graph or _filters(frame, encoding)
            graph.vpush(frame)
            yield from _pulled(graph)
        if graph:
            graph.vpush(None)
            yield from _pulled(graph)


def _filters(first: av.VideoFrame, encoding: Encoding) -> Graph:
    graph = Graph()
    graph.link_nodes(
        graph.add_buffer(None, first.width, first.height, first.format, time_base=first.time_base),
        graph.add("framerate", f"fps={FRAME_RATE}"),
        graph.add("scale", "{}:{}".format(*encoding.size)),
        graph.add("format", "yuv420p"),
        graph.add("noise", f"c0_strength={encoding.grain}:c0_flags=t"),
        graph.add("buffersink"),
    ).configure()
    return graph


def _pulled(graph: Graph) -> Iterator[av.VideoFrame]:
    try:
        while True:
            yield graph.vpull()
    except (av.BlockingIOError, av.EOFError):
        return
