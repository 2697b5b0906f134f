"""Shifts and faulty takes, made from the real hand washes. Each file is made only once."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from benchmarks.awkward_videos import write
from stepline._support.files import replacing
from stepline.timeline.metrics import Interval
from stepline.timeline.scoring import read_true_spans
from tools.procedures import video_of

RATE = 15
IDLE_VIEWS = ("held", "sink", "dark")

Spans = list[list[Interval]]


class Film(NamedTuple):
    """A video, with its true cycles and each one's spans."""

    path: Path
    seconds: float
    cycles: list[Interval]
    spans: list[Spans]


def take(path: Path, wash: Path, left_out: Interval = (0, 0)) -> Film:
    """A wash, without the time that is `left_out`."""
    first, end = (round(RATE * seconds) for seconds in left_out)
    frames = (frame for index, frame in enumerate(_decoded(wash)) if not first <= index < end)
    seconds, spans = _written(path, frames), []
    for step_spans in read_true_spans(wash / "truth.json"):
        times = np.array(step_spans).reshape(-1, 2)
        times -= (times - first / RATE).clip(0, (end - first) / RATE)
        spans.append([(start, stop) for start, stop in times.tolist() if stop - start > 2 / RATE])
    return Film(path, seconds, [(0, seconds)], [spans])


def idle(path: Path, wash: Path, view: str, seconds: int) -> Film:
    """The time after a wash: its last frame held, its median frame, or darkness; all with noise."""

    def frames() -> Iterator[av.VideoFrame]:
        seen = np.stack([frame.to_ndarray(format="rgb24") for frame in list(_decoded(wash))[::-50]])
        picture = {"held": seen[0], "sink": np.median(seen, axis=0), "dark": 0 * seen[0] + 8}[view]
        noisy = picture + np.random.default_rng(0).normal(0, 1.5, (7, *picture.shape))
        for index in range(seconds * RATE):
            yield av.VideoFrame.from_ndarray(noisy[index % 7].clip(0, 255).astype(np.uint8))

    return Film(path, _written(path, frames()), [], [])


def joined(path: Path, films: Sequence[Film]) -> Film:
    """Films one after another, without encoding them again."""
    starts = np.cumsum([0, *(film.seconds for film in films)]).tolist()
    cycles, spans = list[Interval](), list[Spans]()
    for film, start in zip(films, starts, strict=False):
        cycles += _later(film.cycles, start)
        spans += [[_later(some, start) for some in cycle] for cycle in film.spans]
    if not path.exists():
        with replacing(path) as temporary, av.open(temporary, "w", "mp4") as file:
            for film, start in zip(films, starts, strict=False):
                with av.open(film.path) as source:
                    [video] = source.streams.video
                    stream = file.streams[0] if start else file.add_stream_from_template(video)
                    ticks = round(start / video.time_base)
                    for packet in (packet for packet in source.demux() if packet.size):
                        packet.pts, packet.dts = packet.pts + ticks, packet.dts + ticks
                        packet.stream = stream
                        file.mux(packet)
    return Film(path, starts[-1], cycles, spans)


def _later(spans: Iterable[Interval], seconds: float) -> list[Interval]:
    return [(start + seconds, end + seconds) for start, end in spans]


def _decoded(wash: Path) -> Iterator[av.VideoFrame]:
    with av.open(video_of(wash)) as file:
        for frame in file.decode(video=0):
            # A join must not become a key frame only because its source had one there.
            frame.pict_type = 0
            yield frame


def _written(path: Path, frames: Iterable[av.VideoFrame]) -> float:
    """Write the file unless it is there. Returns its length in seconds."""
    if not path.exists():
        with replacing(path) as temporary:
            write(temporary, frames, rate=RATE, format="mp4")
    with av.open(path) as file:
        return file.streams.video[0].frames / RATE
