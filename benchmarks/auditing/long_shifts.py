"""The time and the memory that `stepline align` takes for a long shift, with an empty cache."""

import shutil
from pathlib import Path

import stepline
from benchmarks.auditing.cycles import true_timeline
from benchmarks.auditing.washes import long_shift
from benchmarks.speed import STEPLINE, run
from benchmarks.tables import print_table
from stepline import Timeline, Video
from stepline.timeline.scoring import read_truth
from tools.procedures import video_of

_MINUTES = (48, 480)


def print_long_shifts(data: Path, work: Path) -> None:
    rows = []
    for minutes in _MINUTES:
        example, film = long_shift(data, work, minutes)
        truth, result = read_truth(example / "truth.json"), work / f"result-of-{minutes}-minutes"
        steps = stepline.read_manual(example / "truth.json")
        named = [
            true.model_copy(update={"text": step.text})
            for true, step in zip(truth, steps, strict=True)
        ]
        video = Video(path=video_of(example), duration=truth.video.duration)
        Timeline(video=video, steps=named).save(work / "example.json")
        for stale in (result, work / "cache"):
            shutil.rmtree(stale, ignore_errors=True)
        options = ("--example", work / "example.json", "-o", result)
        done = run(*STEPLINE, "align", film.path, example / "truth.json", *options, work=work)
        score = stepline.score(result, true_timeline(film.seconds, film.cycles, film.spans))
        cycles = f"{score.cycle_count} of {score.true_cycle_count}"
        rows.append(
            [
                f"{film.seconds / 60:.0f} min",
                round(done.seconds),
                f"{done.peak_gigabytes:.2f}",
                cycles,
                score.miou,
            ]
        )
    print_table(["shift", "seconds", "peak memory, GB", "cycles", "mIoU"], rows)
