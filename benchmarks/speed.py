"""Whole-process times of `align`, beside PySceneDetect and a plain loop. Needs Linux or macOS.

python -m benchmarks.speed FOLDER -o WORK

FOLDER is as for tools.procedures. The long files are made from it once, and kept in WORK.
Each first run starts with an empty cache; download the models beforehand with `stepline demo`.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import long_videos
from benchmarks.tables import print_table
from stepline import Timeline
from stepline.media.video import VideoReader
from stepline.timeline.metrics import Score, best_intervals, span_ious
from stepline.timeline.scoring import read_true_spans

STEPLINE = (sys.executable, "-m", "stepline")
LOOPED, B_FRAMES, DISTINCT, LONG = "looped", "B-frames", "never repeating", "100 minutes"


class Run(NamedTuple):
    seconds: float
    peak_gigabytes: float
    log: str


def run(*command: str | Path, work: Path) -> Run:
    print(*command, file=sys.stderr)
    with (log := work / "log.txt").open("w") as file:
        started = time.perf_counter()
        settings = os.environ | {"STEPLINE_CACHE": str(work / "cache")}
        process = subprocess.Popen(command, env=settings, stdout=file, stderr=file)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(log.read_text())
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(time.perf_counter() - started, peak_bytes / 1e9, log.read_text())


def make_files(folder: Path, source: Path, work: Path) -> tuple[dict[str, Path], float]:
    """By name, and the source's length."""
    with VideoReader(source) as reader:
        seconds = reader.header_duration_seconds
    files = {name: work / f"{name}.mp4" for name in (LOOPED, B_FRAMES, DISTINCT, LONG)}
    others = [
        video
        for video in sorted(folder.glob("*/*/video.*"), reverse=True)
        if "gabriel" not in video.parts
    ]
    recipes = {
        LOOPED: lambda path: long_videos.encode([source], path, 600, long_videos.PLAIN),
        B_FRAMES: lambda path: long_videos.encode([source], path, 600, long_videos.WITH_B_FRAMES),
        DISTINCT: lambda path: long_videos.encode([source, *others], path, 600, long_videos.PLAIN),
        LONG: lambda path: long_videos.repeat(files[LOOPED], seconds, path, 6000),
    }
    for name, make in recipes.items():
        if not files[name].exists():
            make(files[name])
    return files, seconds


def miou(timeline: Path, truth: Path, cycle_seconds: float) -> float:
    """Each step's best span is moved back by as many whole cycles as lie before its middle."""
    folded = [
        span and tuple(at - sum(span) / 2 // cycle_seconds * cycle_seconds for at in span)
        for span in best_intervals(Timeline.load(timeline))
    ]
    return Score.from_ious(span_ious(folded, read_true_spans(truth))).miou


def without_a_step(manual: Path, target: Path) -> Path:
    steps = json.loads(manual.read_bytes())["steps"][1:]
    steps[0]["text"] += " Take your time."
    for step in steps:
        step["image"] = step.get("image") and str(manual.parent / step["image"])
    target.write_text(json.dumps({"steps": steps}))
    return target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="WORK")
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    work, procedure = arguments.output, arguments.folder.resolve() / "gabriel" / "model-car"
    source, manual, rows = procedure / "video.mp4", procedure / "truth.json", []
    work.mkdir(parents=True, exist_ok=True)
    # In a process of its own: Linux counts a parent's peak memory towards its children's.
    with ProcessPoolExecutor(1) as pool:
        files, cycle_seconds = pool.submit(make_files, arguments.folder, source, work).result()
    files["source"], timeline = source, work / "out" / "timeline.json"

    def add(name: str, command: str, done: Run, *more: object) -> None:
        rows.append(
            [name, command, done.seconds, f"{done.peak_gigabytes:.2f}", *(more or ("", ""))]
        )
        print(*rows[-1], sep=", ", file=sys.stderr)

    def align(name: str, quality: str = "balanced", edited: Path | None = None) -> None:
        for stale in ["out"] if edited else ["out", "cache"]:
            shutil.rmtree(work / stale, ignore_errors=True)
        options = ["-o", work / "out", "--quality", quality, "--device", arguments.device]
        # A loop only makes a long file. Real cycles are timed by benchmarks.auditing.
        options += ["--cycles", "1"] * (name not in ("source", DISTINCT))
        done = run(*STEPLINE, "align", files[name], edited or manual, *options, work=work)
        counts = re.findall(r"^Encoding (\d+) frames? \(.*\)$", done.log, re.MULTILINE)
        score = "" if edited else miou(timeline, manual, 1e9 if name == DISTINCT else cycle_seconds)
        command = "again, with an edited manual" if edited else f"`--quality {quality}`"
        add(name, command, done, " + ".join(counts) or "0", score)

    align("source")
    for name in (LOOPED, B_FRAMES, DISTINCT):
        detect = (sys.executable, "-m", "scenedetect", "-i", files[name], "detect-adaptive")
        add(name, "`scenedetect detect-adaptive`", run(*detect, work=work))
        align(name)
        if name == LOOPED:
            align(name, edited=without_a_step(manual, work / "edited.json"))
            align(name, "fast")
            align(name, "best")
            plain = run(sys.executable, "-m", "benchmarks.plain_loop", files[name], work=work)
            add(name, "the plain loop", plain)
    align(LONG)
    print_table(["file", "command", "seconds", "peak GB", "frames encoded", "mIoU"], rows)

    export = ("export", timeline, "--to", "vtt", "-o", work / "steps.vtt")
    starts = [
        [
            f"`{words[0]}`",
            f"{median(run(*STEPLINE, *words, work=work).seconds for _ in range(5)):.2f}",
        ]
        for words in (("--help",), export, ("score", timeline, manual))
    ]
    print_table(["command", "seconds, median of 5"], starts)


if __name__ == "__main__":
    main()
