"""Whether a real video gives the same spans however it is saved.

python -m benchmarks.real_files VIDEO MANUAL -o WORK

The video is saved cleanly, at ten frames a second and 480 pixels wide, and in each awkward way.
"""

import argparse
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks import awkward_videos
from benchmarks.tables import print_table
from stepline._support.cache import Cache
from stepline.media.scan import scan_video
from stepline.timeline.metrics import best_intervals, span_ious
from tools.procedures import aligner_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("manual", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="WORK")
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    video, spans = scan_video(arguments.video, Cache.open()), {}
    times = np.arange(0, video.changes.duration_seconds, 1 / awkward_videos.RATE)
    pictures = [
        picture.resize((480, picture.height // 2 * 2)) for picture in video.pictures_at(times, 480)
    ]
    for name, write in {"clean.mp4": awkward_videos.write, **awkward_videos.WRITERS}.items():
        if not (path := arguments.output / name).exists():
            write(path, pictures)
        spans[name] = best_intervals(aligner_of(arguments.manual).align(path).timeline)
    clean = [[span] if span else [] for span in spans.pop("clean.mp4")]
    ious = {name: mean(span_ious(intervals, clean)) for name, intervals in spans.items()}
    rows = [[name, f"{iou:.2f}"] for name, iou in (ious | {"mean": mean(ious.values())}).items()]
    print_table(["file", "mean IoU with the clean file's spans"], rows)


if __name__ == "__main__":
    main()
