"""What `--quality fast` and skimming cost in accuracy, on every set that has pictures.

python -m benchmarks.qualities DATA -o WORK [--tuning-only]

These videos are too short to be skimmed. So each is also saved with B-frames and a key frame for
every two and a half samples, as a long video has them, and that copy is skimmed all the same.
"""

import argparse
import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import NamedTuple
from unittest.mock import patch

import av

from benchmarks.tables import print_table
from stepline._support.files import replacing
from stepline._support.progress import progress_bar, showing_progress
from stepline._support.quality import EFFORTS, Quality
from stepline.media.sampling import longest_gap_seconds, period_within
from stepline.timeline.metrics import Score, best_intervals, span_ious
from stepline.timeline.scoring import read_true_spans
from tools.procedures import aligner_of, procedures, shared_models, video_of, washes_in

# The quality, whether the copy is aligned, and whether it is skimmed.
WAYS: dict[str, tuple[Quality, bool, bool]] = {
    "`balanced`": ("balanced", False, False),
    "`fast`": ("fast", False, False),
    "the copy, decoded whole": ("balanced", True, False),
    "the copy, skimmed": ("balanced", True, True),
}
_GROUP_PERIODS, _MIN_GROUP_FRAMES = 2.5, 12


class Case(NamedTuple):
    """The video in the folder `procedure`, which counts towards a `row` of the table."""

    row: str
    procedure: Path
    manual: Path
    truth: Path
    is_tuning: bool
    example: Path | None = None


def cases_in(data: Path) -> Iterator[Case]:
    for one, is_tuning in procedures(data / "videos"):
        yield Case(one.parent.name, one, one / "truth.json", one / "truth.json", is_tuning)
    stand = data / "unscored" / "satsumas"
    yield Case(
        "satsumas", stand, stand / "manual.pdf", Path(__file__).with_name("satsumas.json"), False
    )
    washes = washes_in(data)
    for at, wash in enumerate(washes):
        truth = wash / "truth.json"
        yield Case("station, sentences", wash, truth, truth, at % 2 == 1)
        yield Case("station, one example", wash, truth, truth, at % 2 == 1, washes[at - 2])


def with_rare_key_frames(case: Case, work: Path) -> Path:
    if (target := work / f"rare-keys-{case.procedure.name}.mp4").exists():
        return target
    with (
        av.open(video_of(case.procedure)) as source,
        replacing(target) as temporary,
        av.open(temporary, "w", "mp4") as copy,
    ):
        old, steps = source.streams.video[0], read_true_spans(case.truth)
        period = period_within(longest_gap_seconds(source.duration / av.time_base, len(steps)))
        group = max(round(_GROUP_PERIODS * period * old.average_rate), _MIN_GROUP_FRAMES)
        options = {
            "preset": "veryfast",
            "crf": "20",
            "g": str(group),
            "bf": "3",
            "sc_threshold": "0",
        }
        new = copy.add_stream("libx264", old.average_rate, options)
        new.width, new.height, new.thread_type = old.width, old.height, "FRAME"
        for frame in source.decode(old):
            frame.pict_type = 0
            copy.mux(new.encode(frame))
        copy.mux(new.encode())
    return target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="WORK")
    parser.add_argument("--tuning-only", action="store_true", help="leave the test videos alone")
    arguments = parser.parse_args()
    logging.getLogger("stepline").setLevel(logging.ERROR)
    cases = [
        case for case in cases_in(arguments.data) if case.is_tuning or not arguments.tuning_only
    ]
    ious: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for way, (quality, is_copy, is_skimmed) in WAYS.items():
        effort = EFFORTS[quality]._replace(decoded_pixels=0) if is_skimmed else EFFORTS[quality]
        aligner_of.cache_clear()
        shared_models.cache_clear()
        with (
            patch.dict(EFFORTS, {quality: effort}),
            progress_bar(f"Aligning: {way}", len(cases)) as report,
            showing_progress(False),
        ):
            for done, case in enumerate(cases, 1):
                video = (
                    with_rare_key_frames(case, arguments.output)
                    if is_copy
                    else video_of(case.procedure)
                )
                timeline = aligner_of(case.manual, quality, case.example).align(video).timeline
                ious[case.row][way] += span_ious(
                    best_intervals(timeline), read_true_spans(case.truth)
                )
                report(done)
    rows = [[row, *(Score.from_ious(some[way]).miou for way in WAYS)] for row, some in ious.items()]
    print_table(
        ["mIoU", *WAYS], [*rows, ["**mean**", *map(mean, list(zip(*rows, strict=True))[1:])]]
    )


if __name__ == "__main__":
    main()
