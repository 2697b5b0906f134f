"""How often a video would borrow its own manual, and one for other work of the same kind.

python -m benchmarks.borrowing DATA -o WORK

DATA is described in docs/benchmarks.md. The limits were chosen on other videos than these.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from benchmarks.tables import print_table
from stepline import Manual
from stepline._support.progress import progress_bar, showing_progress
from stepline.alignment.models import Models
from stepline.alignment.zero_shot import ZeroShotAligner
from stepline.library.borrowing import is_good_fit
from stepline.library.encoders import EncoderChoice, Encoders
from tools.default_model.narration import read_narration
from tools.procedures import procedures, video_of, washes_in
from tools.verifier.libraries import blank_video
from tools.verifier.procedures import read_labels

# A video, its own folder, and the folder of a similar manual if there is one.
Case = tuple[Path, Path, Path | None]


def cases(data: Path, work: Path) -> Iterator[tuple[str, list[Case]]]:
    narrated, videos = [], data / "narration/val"
    for join in read_labels(Path(__file__).with_name("planning") / "joins.jsonl"):
        own, other = videos / join["first"], videos / join["second"]
        timeline = blank_video(read_narration(own, {}), work / "videos")
        narrated.append((timeline.video.path, own, other))
    yield "narration, and another cook's steps for the same dish", narrated
    for name in ("kanji", "scratch"):
        held_out = [
            folder
            for folder, is_tuning in procedures(data / "videos")
            if folder.parent.name == name and not is_tuning
        ]
        yield name, [(video_of(own), own, held_out[at - 1]) for at, own in enumerate(held_out)]
    yield "station", [(video_of(wash), wash, None) for wash in washes_in(data)[3:]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("-o", "--output", type=Path, required=True, help="where blank videos go")
    arguments = parser.parse_args()
    encoders = Encoders(arguments.output, EncoderChoice(None, None, None, "auto"))
    models = Models([one.encoder for one in encoders.pictures], "balanced", "auto", encoders.cache)

    def borrows(video: Path, folder: Path) -> bool:
        with showing_progress(False):
            aligner = ZeroShotAligner(Manual.load(folder / "truth.json"), models)
            return is_good_fit(aligner.align(video).timeline)

    rows = []
    for name, some in cases(arguments.data, arguments.output):
        own, others = [], []
        with progress_bar(name, len(some)) as report:
            for video, folder, other in some:
                own.append(borrows(video, folder))
                others += [borrows(video, other)] if other else []
                report(len(own))
        rows.append([name, len(some), 100.0 * mean(own), 100.0 * mean(others) if others else ""])
    print_table(["set", "videos", "borrows its own, %", "borrows the similar one, %"], rows)


if __name__ == "__main__":
    main()
