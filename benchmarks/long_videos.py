"""The long 720p files that `speed` times, made from short real videos."""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path

import av

from stepline._support.files import replacing
from stepline._support.progress import progress_bar
from stepline.media.video import VideoReader

FRAME_RATE, WIDTH, HEIGHT = 30, 1280, 720
PLAIN = {"preset": "ultrafast", "g": "60"}
# No key frames at cuts, which would make them easy to find.
WITH_B_FRAMES = {"preset": "superfast", "g": "300", "bf": "3", "sc_threshold": "0"}


def _frames(sources: Sequence[Path]) -> Iterator[av.VideoFrame]:
    for source in cycle(sources):
        with VideoReader(source) as reader:
            count = 0
            for _, end, frame in reader.frames():
                scaled = frame.reformat(WIDTH, HEIGHT, "yuv420p")
                while count < round(end * FRAME_RATE):
                    yield scaled
                    count += 1


def encode(sources: Sequence[Path], target: Path, seconds: int, options: dict[str, str]) -> None:
    """The sources one after another, and again if they are too short."""
    total = seconds * FRAME_RATE
    with (
        replacing(target) as temporary,
        av.open(temporary, "w", "mp4") as file,
        progress_bar(f"Making {target.name}", total) as report,
    ):
        stream = file.add_stream("libx264", FRAME_RATE, options)
        stream.width, stream.height = WIDTH, HEIGHT
        for index, frame in enumerate(islice(_frames(sources), total)):
            frame.pts, frame.time_base, frame.pict_type = index, 1 / stream.average_rate, 0
            file.mux(stream.encode(frame))
            report(index)
        file.mux(stream.encode())


def repeat(source: Path, cycle_seconds: float, target: Path, seconds: int) -> None:
    """The first `cycle_seconds` of a file without B-frames, over and over, by copying packets."""
    with (
        av.open(source) as part,
        replacing(target) as temporary,
        av.open(temporary, "w", "mp4") as file,
    ):
        stream = file.add_stream_from_template(part.streams.video[0])
        packets = list(islice(part.demux(), round(cycle_seconds * FRAME_RATE)))
        ticks = round(1 / FRAME_RATE / packets[0].time_base)
        for index, original in enumerate(islice(cycle(packets), seconds * FRAME_RATE)):
            packet = av.Packet(bytes(original))
            packet.pts = packet.dts = index * ticks
            packet.time_base, packet.is_keyframe = original.time_base, original.is_keyframe
            packet.stream, packet.duration = stream, ticks
            file.mux(packet)
