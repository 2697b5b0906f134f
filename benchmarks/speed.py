"""Whole-process times of `align`, beside PySceneDetect and decoding alone. Needs Linux or macOS.

python -m benchmarks.speed DATA -o WORK [--sounds ROOT] [--only NAME...]

DATA is as in docs/benchmarks.md. The long files are made from it once, and kept in WORK. ROOT is as
for benchmarks.voices; with it and `espeak-ng`, a file with speech is timed too. Each run starts
with an empty cache. The median leaves out the first download of a model.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import long_videos
from benchmarks.tables import print_table
from stepline import Timeline, read_manual
from stepline.timeline.metrics import Score, best_intervals, span_ious
from stepline.timeline.scoring import read_true_spans

STEPLINE = (sys.executable, "-m", "stepline")
DECODE = """
import av, sys
with av.open(sys.argv[1]) as file:
    file.streams.video[0].thread_type = "AUTO"
    for frame in file.decode(video=0): pass
"""
SECONDS = 600
# The task comes first. Other work follows it, and a screen recording is among that.
SOURCES = [
    "videos/gabriel/model-car",
    "videos/open-ephys/miniscope-assembly",
    "videos/slimevr/firmware-environment",
    "videos/robo-dopamine/clean-table-2",
    "station/wash-001",
]
ENCODINGS = {
    "clean": long_videos.CLEAN_720P,
    "grainy": long_videos.GRAINY_720P,
    "phone": long_videos.PHONE_1080P,
}
PARTS = [*ENCODINGS, "speech", "long", "library", "start"]


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_gigabytes: float


def run(*command: str | Path, work: Path) -> Run:
    with (log := work / "log.txt").open("w") as file:
        started = time.perf_counter()
        settings = os.environ | {"STEPLINE_CACHE": str(work / "cache")}
        process = subprocess.Popen(command, env=settings, stdout=file, stderr=file)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(log.read_text())
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak_bytes / 1e9)


class Bench:
    """Runs commands in `work`, and gathers the rows of one table."""

    def __init__(self, work: Path, manual: Path, device: str, repeats: int) -> None:
        self.work, self.manual, self._device, self._repeats = work, manual, device, repeats
        self.rows: list[list[object]] = []

    def align(self, video: Path, *options: str, manual: Path | None = None) -> list[str | Path]:
        out = ["-o", self.work / "out", "--device", self._device]
        return [*STEPLINE, "align", video, manual or self.manual, *out, *options]

    def add(self, video: Path, manual: Path) -> list[str | Path]:
        options = ["--manual", manual, "--device", self._device]
        return [*STEPLINE, "library", "add", self.work / "out", video, *options]

    def compare(self, name: str, commands: dict[str, list[str | Path]]) -> None:
        """Each command's median. They take turns, and the first is the baseline."""
        runs, scores = {label: list[Run]() for label in commands}, {}
        for _ in range(self._repeats):
            for label, command in commands.items():
                for stale in ("out", "cache"):
                    shutil.rmtree(self.work / stale, ignore_errors=True)
                runs[label].append(run(*command, work=self.work))
                print(name, label, runs[label][-1], file=sys.stderr)
                is_aligned = (timeline := self.work / "out" / "timeline.json").exists()
                truth = Path(command[len(STEPLINE) + 2]) if is_aligned else None
                scores[label] = miou(timeline, truth) if truth else ""
        medians = {
            label: Run(*map(median, zip(*some, strict=True))) for label, some in runs.items()
        }
        baseline = next(iter(medians.values())).seconds
        for label, (seconds, cpu_seconds, gigabytes) in medians.items():
            figures = [seconds, f"{seconds / baseline:.2f}", cpu_seconds, f"{gigabytes:.2f}"]
            self.rows.append([name, label, *figures, scores[label]])


def make_files(data: Path, work: Path, sounds: Path | None, wanted: list[str]) -> None:
    sources, task = [data / name / "video.mp4" for name in SOURCES], data / SOURCES[0]
    recipes: dict[str, Callable[[Path], None]] = {
        name: lambda path, way=way: long_videos.encode(sources, path, SECONDS, way)
        for name, way in ENCODINGS.items()
    }
    recipes["long"] = lambda path: long_videos.repeat(work / "clean.mp4", 10, path)
    recipes["speech"] = lambda path: narrate(work / "clean.mp4", task / "truth.json", sounds, path)
    for name, make in recipes.items():
        if name in ("clean", *wanted) and not (path := work / f"{name}.mp4").exists():
            make(path)


def narrate(video: Path, truth: Path, sounds: Path, target: Path) -> None:
    """A synthetic voice reads each step as it begins, and a recorded one talks in between."""
    from benchmarks.added_cues import RATE, synthetic_voice
    from benchmarks.voices import continuous_speech

    steps = zip(read_manual(truth), read_true_spans(truth), strict=True)
    lines = [(start, synthetic_voice(step.text, "en"), step.text) for step, [(start, _)] in steps]
    long_videos.with_sound(video, continuous_speech(sounds, lines)[0], RATE, target)


def miou(timeline: Path, truth: Path) -> float:
    """In a repeated file, each step's best span is moved back into the first round."""
    folded = [
        span and tuple(at - sum(span) / 2 // SECONDS * SECONDS for at in span)
        for span in best_intervals(Timeline.load(timeline))
    ]
    return Score.from_ious(span_ious(folded, read_true_spans(truth))).miou


def print_start_times(bench: Bench) -> None:
    run(*bench.align(bench.work / "clean.mp4"), work=bench.work)
    timeline = bench.work / "out" / "timeline.json"
    export = ("export", timeline, "--to", "vtt", "-o", bench.work / "steps.vtt")
    starts = [
        [
            f"`{words[0]}`",
            f"{median(run(*STEPLINE, *words, work=bench.work).seconds for _ in range(5)):.2f}",
        ]
        for words in (("--help",), export, ("score", timeline, bench.manual))
    ]
    print_table(["command", "seconds, median of 5"], starts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="WORK")
    parser.add_argument("--sounds", type=Path, metavar="ROOT")
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    data, work = arguments.data.resolve(), arguments.output
    wanted = [part for part in arguments.only if arguments.sounds or part != "speech"]
    work.mkdir(parents=True, exist_ok=True)
    # In a process of its own: Linux counts a parent's peak memory towards its children's.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(make_files, data, work, arguments.sounds, wanted).result()
    bench = Bench(work, data / SOURCES[0] / "truth.json", arguments.device, arguments.repeats)
    clean = work / "clean.mp4"

    for name in filter(wanted.__contains__, [*ENCODINGS, "speech"]):
        video = work / f"{name}.mp4"
        commands = {
            "PySceneDetect": [sys.executable, "-m", "scenedetect", "-i", video, "detect-adaptive"],
            "`align`": bench.align(video),
        }
        if name != "speech":
            commands["`--quality fast`"] = bench.align(video, "--quality", "fast")
            commands["decoding alone"] = [sys.executable, "-c", DECODE, video]
        if name == "clean":
            commands["`--quality best`"] = bench.align(video, "--quality", "best")
        bench.compare(name, commands)
    if "long" in wanted:
        long = work / "long.mp4"
        commands = {
            "as one take": bench.align(long, "--cycles", "1"),
            "as a shift": bench.align(long),
        }
        bench.compare("long", {"`align` of `clean`": bench.align(clean), **commands})
    if "library" in wanted:
        kanji = data / "videos/kanji/thread"
        pairs = {
            "clean": (clean, bench.manual),
            "9 s of handwriting": (kanji / "video.mp4", kanji / "truth.json"),
        }
        for name, (video, manual) in pairs.items():
            commands = {
                "`align`": bench.align(video, manual=manual),
                "`library add`": bench.add(video, manual),
            }
            bench.compare(name, commands)
    header = ["file", "command", "seconds", "ratio", "CPU seconds", "peak GB", "mIoU"]
    print_table(header, bench.rows)
    if "start" in wanted:
        print_start_times(bench)


if __name__ == "__main__":
    main()
