"""Whole-process time and peak memory, with an empty cache and the models already downloaded.

python -m benchmarks.resources VIDEO MANUAL

Runs the demo, then aligns VIDEO, as 720p at 30 frames a second and looped to an hour, twice.
Needs Linux or macOS.
"""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np

from benchmarks.tables import print_table
from stepline._cache import Cache
from stepline._progress import progress_bar
from stepline.media.scan import scan_video

FRAMES_PER_SECOND = 30
HOUR_SECONDS = 3600


def write_hour(source: Path, target: Path) -> None:
    """Encode the source once, then copy its packets over and over."""
    video, once = scan_video(source, Cache(None)), target.with_stem("once")
    times = np.arange(0, video.changes.duration_seconds, 1 / FRAMES_PER_SECOND)
    with av.open(once, "w") as file, progress_bar("Making 720p", len(times)) as report:
        stream = file.add_stream("libx264", FRAMES_PER_SECOND, {"preset": "ultrafast", "g": "60"})
        stream.width, stream.height = 1280, 720
        for done, picture in enumerate(video.pictures_at(times, 1280), 1):
            file.mux(stream.encode(av.VideoFrame.from_image(picture)))
            report(done)
        file.mux(stream.encode())
    with av.open(once) as part, av.open(target, "w") as file:
        stream = file.add_stream_from_template(part.streams.video[0])
        packets = [packet for packet in part.demux() if packet.size]
        ticks = round(1 / FRAMES_PER_SECOND / packets[0].time_base)
        for index in range(HOUR_SECONDS * FRAMES_PER_SECOND):
            original = packets[index % len(packets)]
            packet = av.Packet(bytes(original))
            packet.pts = packet.dts = index * ticks
            packet.time_base, packet.is_keyframe = original.time_base, original.is_keyframe
            packet.stream = stream
            file.mux(packet)


def measure(folder: Path, *arguments: str | Path) -> tuple[float, str]:
    """The seconds and the peak resident gigabytes of one stepline command."""
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "stepline", *arguments, "-o", folder / "out"],
        env=os.environ | {"STEPLINE_CACHE": str(folder / "cache")},
        stdout=sys.stderr,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"stepline {arguments[0]} failed")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - started, f"{peak_bytes / 1e9:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("manual", type=Path)
    arguments = parser.parse_args()
    with TemporaryDirectory() as name:
        folder, hour = Path(name), Path(name) / "hour.mp4"
        # In a process of its own: Linux counts a parent's peak memory towards its children's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_hour, arguments.video, hour).result()
        rows = [
            ["demo", *measure(folder, "demo")],
            ["align, one hour", *measure(folder, "align", hour, arguments.manual)],
            ["the same again", *measure(folder, "align", hour, arguments.manual)],
        ]
    print_table(["command", "seconds", "peak memory, GB"], rows)


if __name__ == "__main__":
    main()
