"""Every video against a manual from another set. The sets take turns.

python -m benchmarks.mismatches FOLDER

FOLDER is as for benchmarks.videos, which counts the right pairs that get the warning.
"""

import argparse
import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from benchmarks.tables import print_table
from benchmarks.videos import aligner_of, procedures, video_of
from stepline import Status
from stepline._support.progress import progress_bar, showing_progress


def wrong_pairs(folder: Path) -> Iterator[tuple[Path, Path, bool]]:
    """A video's procedure, the manual's, and whether both were used in tuning."""
    tuning, sets = dict(procedures(folder)), defaultdict(list)
    for procedure in tuning:
        sets[procedure.parent].append(procedure)
    for at, procedure in enumerate(tuning):
        foreign = [manual for name, manual in sets.items() if name != procedure.parent]
        others = foreign[at % len(foreign)]
        other = others[at // len(foreign) % len(others)]
        yield procedure, other, tuning[procedure] and tuning[other]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    pairs, groups = list(wrong_pairs(parser.parse_args().folder)), defaultdict(list)
    logging.getLogger("stepline").setLevel(logging.ERROR)
    with progress_bar(f"Aligning {len(pairs)} pairs", len(pairs)) as report:
        for done, (procedure, other, is_tuning) in enumerate(pairs, 1):
            with showing_progress(False):
                timeline = aligner_of(other / "truth.json").align(video_of(procedure)).timeline
            finds_nothing = all(step.status is not Status.FOUND for step in timeline.steps)
            for name in (other.parent.name, "~all", *["~held out"] * (not is_tuning)):
                groups[name].append((finds_nothing, timeline.mismatch))
            report(done)
    print_table(
        ["manual from", "pairs", "no step found", "warned"],
        [
            [
                name.lstrip("~"),
                len(outcomes),
                *(100.0 * mean(part) for part in zip(*outcomes, strict=True)),
            ]
            for name, outcomes in sorted(groups.items())
        ],
    )


if __name__ == "__main__":
    main()
