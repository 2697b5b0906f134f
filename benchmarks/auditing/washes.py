"""Which washes are joined into shifts, which are spoilt, and which is the example for each."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.auditing.footage import IDLE_VIEWS, Film, idle, joined, take
from stepline.timeline.scoring import read_true_spans
from tools.procedures import washes_in

WHOLE, CUT_OUT, CUT_SHORT = "whole", "cut out", "cut to a third"


class Spoilt(NamedTuple):
    """One wash, with the `fault` in the step of this index."""

    wash: Path
    film: Film
    fault: str
    step: int | None


def is_whole(wash: Path) -> bool:
    """Whether it shows every step."""
    return all(read_true_spans(wash / "truth.json"))


def shifts(data: Path, work: Path, has_gaps: bool) -> Iterator[tuple[Path, list[Path], Film]]:
    """Each wash as the example, the other five in a drawn order, and their shift."""
    for index, example in enumerate(washes := washes_in(data)):
        random = np.random.default_rng([index, has_gaps])
        others, parts = random.permutation([wash for wash in washes if wash != example]), []
        for wash in others:
            parts.append(whole(wash, work))
            if has_gaps:
                parts.append(gap(wash, IDLE_VIEWS[index % 3], int(random.integers(8, 60)), work))
        name = f"shift-{index + 1}{'-with-gaps' * has_gaps}.mp4"
        yield example, list(others), joined(work / name, parts)


def long_shift(data: Path, work: Path, minutes: int) -> tuple[Path, Film]:
    """An example, and the other washes in drawn orders with gaps, for at least so long."""
    example = next(filter(is_whole, washes := washes_in(data)))
    random, parts = np.random.default_rng(0), list[Film]()
    while sum(part.seconds for part in parts) < 60 * minutes:
        for wash in random.permutation([wash for wash in washes if wash != example]):
            if sum(part.seconds for part in parts) < 60 * minutes:
                parts += [whole(wash, work), gap(wash, "sink", int(random.choice([5, 20])), work)]
    return example, joined(work / f"shift-of-{minutes}-minutes.mp4", parts)


def whole(wash: Path, work: Path) -> Film:
    return take(work / f"{wash.name}.mp4", wash)


def gap(wash: Path, view: str, seconds: int, work: Path) -> Film:
    return idle(work / f"{wash.name}-{view}-{seconds}.mp4", wash, view, seconds)


def spoilt(data: Path, work: Path) -> Iterator[Spoilt]:
    """Each wash as it is, and with each of its steps cut out, and cut to its first third."""
    for wash in washes_in(data):
        yield Spoilt(wash, whole(wash, work), WHOLE, None)
        for step, spans in enumerate(read_true_spans(wash / "truth.json")):
            for start, end in spans:
                for fault, kept in [(CUT_OUT, 0), (CUT_SHORT, (end - start) / 3)]:
                    path = work / f"{wash.name}-{step + 1}-{fault.replace(' ', '-')}.mp4"
                    yield Spoilt(wash, take(path, wash, (start + kept, end)), fault, step)
