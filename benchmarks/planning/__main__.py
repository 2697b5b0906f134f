"""Questions to libraries of YouCook2's 80 narrated validation videos.

python -m benchmarks.planning DATA -o WORK

DATA is described in docs/benchmarks.md. The libraries are built in WORK and kept. The questions
beside this file are model-labelled, and nothing was tuned on them.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy as np

from benchmarks.tables import print_table
from stepline import Library
from stepline._support.progress import progress_bar
from tools.verifier.libraries import Question, Window, built, quizzes
from tools.verifier.procedures import LABELS, tuning_videos

UNANSWERABLE = ("reversed", "nearly right", "foreign")


class Outcome(NamedTuple):
    """Of the first answer, or else of what was nearest."""

    kind: str
    is_answered: bool
    is_right: bool
    confidence: float


def outcome(library: Library, question: Question) -> Outcome:
    answers = library.plan(question.start, question.goal)
    if not (best := next(iter(answers or answers.nearest), None)):
        return Outcome(question.kind, False, False, 0.0)
    windows = [Window(part.video.stem, (part.start, part.end)) for part in best.parts]
    return Outcome(question.kind, bool(answers), question.is_answered_by(windows), best.confidence)


def calibration_error(outcomes: Sequence[Outcome]) -> str:
    """Over ten bins of equal width."""
    confidences = np.array([one.confidence for one in outcomes])
    gaps = confidences - [one.is_right for one in outcomes]
    bins = np.minimum(10 * confidences, 9).astype(int)
    return f"{np.abs(np.bincount(bins, gaps)).sum() / len(gaps):.3f}"


def figures(outcomes: Sequence[Outcome]) -> dict[str, object]:
    def share(label: str, kind: str, *fields: str) -> dict[str, float]:
        own = [all(getattr(one, field) for field in fields) for one in outcomes if one.kind == kind]
        return {f"{label} ({len(own)})": 100.0 * mean(own)}

    found: dict[str, object] = {
        **share("Answerable: answered rightly", "answerable", "is_answered", "is_right"),
        **share("Answerable: answered", "answerable", "is_answered"),
        **share("Answerable: the first or the nearest is right", "answerable", "is_right"),
    }
    for kind in UNANSWERABLE:
        found |= share(f"{kind.capitalize()}: answered", kind, "is_answered")
    found |= share("One half open: answered rightly", "open", "is_answered", "is_right")
    found |= share("Across two videos: joined rightly", "joined", "is_answered", "is_right")
    main = [one for one in outcomes if one.kind in ("answerable", *UNANSWERABLE)]
    found["Calibration error, first or nearest"] = calibration_error(main)
    found["Calibration error, answers only"] = calibration_error(
        [one for one in main if one.is_answered]
    )
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("-o", "--output", type=Path, required=True, help="where the libraries go")
    parser.add_argument("--tuning-only", action="store_true", help="ask the tuning questions")
    arguments = parser.parse_args()
    videos, labels = sorted((arguments.data / "narration/val").iterdir()), Path(__file__).parent
    work = arguments.output / ("tuning" if arguments.tuning_only else "validation")
    if arguments.tuning_only:
        videos, labels = tuning_videos(arguments.data), LABELS
    columns = []
    for is_drafted in (False, True):
        outcomes = []
        for quiz in quizzes(videos, labels):
            library = built(quiz, work, is_drafted)
            with progress_bar(f"Asking {library.path.name}", len(quiz.questions)) as report:
                for done, question in enumerate(quiz.questions, 1):
                    outcomes.append(outcome(library, question))
                    report(done)
        columns.append(figures(outcomes))
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    print_table(["", "true steps", "drafts"], rows)


if __name__ == "__main__":
    main()
