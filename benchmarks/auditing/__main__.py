"""Score the finding of cycles and the audit's verdicts, and time a shift of eight hours.

python -m benchmarks.auditing DATA -o WORK [--folds FOLDER] [--only PART...] [--tuning-only]

DATA holds station/ and captaincook4d/, as docs/benchmarks.md describes them. Features stay in
stepline's cache and made videos in WORK, so only the first run is slow. The part `long` always is.
"""

import argparse
import logging
from pathlib import Path

from benchmarks.alignment.unmet import UnmetModels
from benchmarks.auditing import cycles, verdicts, washes
from benchmarks.auditing.long_shifts import print_long_shifts
from stepline._support.progress import announce, showing_progress
from tools.procedures import washes_in

PARTS = (
    "wash-shifts",
    "wash-shifts-alone",
    "cooking-shifts",
    "wash-verdicts",
    "cooking-verdicts",
    "long",
)


def run(part: str, data: Path, work: Path, models: UnmetModels, splits: list[str]) -> None:
    if part.startswith("wash-shifts"):
        has_example = part == "wash-shifts"
        rows = {
            f"Five washes{', idle gaps' * has_gaps}, {'one' if has_example else 'no'} example"
            + ", cuts off" * (not has_cuts): list(
                cycles.wash_outcomes(data, work, models, has_gaps, has_example, has_cuts)
            )
            for has_gaps in (False, True)
            for has_cuts in (True, False)
        }
        cycles.print_outcomes(rows)
    elif part == "cooking-shifts":
        settings = {
            "Three cooks, one example": (True, False),
            "Three cooks, one picture": (False, False),
            "Three cooks amid other cooking, one example": (True, True),
        }
        cycles.print_outcomes(
            {
                name: list(cycles.cooking_outcomes(data, models, splits, *some))
                for name, some in settings.items()
            }
        )
    elif part == "wash-verdicts":
        whole = list(filter(washes.is_whole, washes_in(data)))
        lacking = [wash for wash in washes_in(data) if wash not in whole]
        columns = {
            "Washes": (whole, verdicts.as_aligned(models, True)),
            "Washes, cuts off": (whole, verdicts.as_aligned(models, False)),
            "Washes, by an example that lacks a step": (lacking, verdicts.as_aligned(models, True)),
            "Washes, from the true spans": (whole, verdicts.as_true),
        }
        verdicts.print_verdicts(
            {
                name: list(verdicts.wash_verdicts(data, work, *some))
                for name, some in columns.items()
            }
        )
    elif part == "cooking-verdicts":
        verdicts.print_verdicts(
            {"CaptainCook4D": list(verdicts.cooking_verdicts(data, models, splits))}
        )
    else:
        print_long_shifts(data, work)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.auditing", description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="WORK")
    parser.add_argument("--folds", type=Path, help="the WORK of the tools that train the models")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--tuning-only", action="store_true", help="cook with the training videos")
    arguments = parser.parse_args()
    logging.getLogger("stepline").setLevel(logging.ERROR)
    arguments.output.mkdir(parents=True, exist_ok=True)
    models = UnmetModels(arguments.data, arguments.folds)
    splits = ["train"] if arguments.tuning_only else ["val", "test"]
    for part in arguments.only:
        announce(f"Measuring {part}")
        with showing_progress(False):
            run(part, arguments.data, arguments.output, models, splits)


if __name__ == "__main__":
    main()
