"""The audit's verdicts on takes in which it is known what was skipped or cut short."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

import stepline
from benchmarks.alignment.cases import step_pictures, three_examples
from benchmarks.alignment.unmet import UnmetModels
from benchmarks.auditing import washes
from benchmarks.auditing.cycles import aligned_film, placed, true_timeline
from benchmarks.tables import print_table
from stepline import AuditedStep, Mark, Timeline, Verdict
from stepline.alignment.arrays import array_example, divided_rows
from stepline.timeline.scoring import read_true_spans
from tools.default_model.cooking import read_recordings
from tools.procedures import washes_in

DONE, SKIPPED, SHORT = "done", "skipped", "short"


class Judged(NamedTuple):
    """What the audit `found` of a step whose `truth` is DONE, SKIPPED or SHORT."""

    truth: str
    found: AuditedStep


# Gives the timeline of a spoilt wash, from the wash that is its example.
Timer = Callable[[washes.Spoilt, Path], Timeline]


def wash_verdicts(
    data: Path, work: Path, examples: Sequence[Path], time: Timer
) -> Iterator[Judged]:
    """Every spoilt wash with each of the `examples` but itself, each audited on its own.

    A step also counts as short if it really took under half of its median over all the washes.
    """
    truth = [read_true_spans(wash / "truth.json") for wash in washes_in(data)]
    usual = [
        np.median([np.ptp(spans) for spans in step if spans]) for step in zip(*truth, strict=True)
    ]
    for spoilt in washes.spoilt(data, work):
        wash, film, fault, spoilt_step = spoilt
        truths = [
            SKIPPED if not spans else SHORT if np.ptp(spans) < seconds / 2 else DONE
            for spans, seconds in zip(film.spans[0], usual, strict=True)
        ]
        if spoilt_step is not None and fault == washes.CUT_SHORT:
            truths[spoilt_step] = SHORT
        for example in (example for example in examples if example != wash):
            yield from _judged(time(spoilt, example), truths)


def as_aligned(models: UnmetModels, has_cuts: bool) -> Timer:
    return lambda spoilt, example: aligned_film(
        spoilt.film, spoilt.wash, example, has_cuts, models.for_wash(spoilt.wash)
    )


def as_true(spoilt: washes.Spoilt, example: Path) -> Timeline:
    """What a perfect aligner would give, which shows the best that the audit's limits allow."""
    timeline = true_timeline(spoilt.film.seconds, spoilt.film.cycles, spoilt.film.spans)
    steps = [
        step.model_copy(update={"example_seconds": float(np.ptp(spans))})
        for step, spans in zip(timeline, read_true_spans(example / "truth.json"), strict=True)
    ]
    return timeline.model_copy(update={"steps": steps})


def cooking_verdicts(data: Path, models: UnmetModels, splits: Sequence[str]) -> Iterator[Judged]:
    """The skips are real. For the short steps, each of a video's steps is cut in turn."""
    recordings = read_recordings(data / "captaincook4d")
    references = json.loads((data / "captaincook4d" / "references.json").read_bytes())
    for video in (one for one in recordings if one.split in splits):
        known, unmet = (
            three_examples(video.recipe, recordings, references[video.recipe]),
            models.for_recipe(video.recipe),
        )
        examples, pictures = (
            [array_example(one.rows, one.spans) for one in known],
            step_pictures(known[0]),
        )
        truths = [DONE if spans else SKIPPED for spans in video.spans]
        cuts = {step: spans[0] for step, spans in enumerate(video.spans) if len(spans) == 1}
        for step, (start, end) in [(None, (0, 0)), *cuts.items()]:
            rows = np.delete(
                video.rows, slice(round(start + (end - start) / 3), round(end)), axis=0
            )
            timeline = placed(*divided_rows(rows, pictures, examples, search=unmet.search), unmet)
            judged = list(_judged(timeline, truths))
            yield from judged if step is None else [judged[step]._replace(truth=SHORT)]


def _judged(timeline: Timeline, truths: Sequence[str]) -> Iterator[Judged]:
    """A take that is wrongly divided is judged by its longest cycle."""
    cycle = max(stepline.audit(timeline).cycles, key=lambda cycle: cycle.end - cycle.start)
    return map(Judged, truths, cycle.steps)


def print_verdicts(columns: dict[str, list[Judged]]) -> None:
    figures = {name: _figures(judged) for name, judged in columns.items()}
    names = next(iter(figures.values()))
    print_table(
        ["", *columns], [[name, *(one[name] for one in figures.values())] for name in names]
    )


def _figures(judged: Sequence[Judged]) -> dict[str, str]:
    done, skipped, short = (
        [found for truth, found in judged if truth == kind] for kind in (DONE, SKIPPED, SHORT)
    )
    shares = {
        "Skips called `done`": [step.verdict is Verdict.DONE for step in skipped],
        "Skips called `skipped`": [step.verdict is Verdict.SKIPPED for step in skipped],
        "Short steps marked rushed": [Mark.RUSHED in step.marks for step in short],
        "Short steps `done` without a mark": [
            step.verdict is Verdict.DONE and Mark.RUSHED not in step.marks for step in short
        ],
        "Done steps called `skipped` or rushed": [
            step.verdict is Verdict.SKIPPED or Mark.RUSHED in step.marks for step in done
        ],
        "Done steps called `skipped`": [step.verdict is Verdict.SKIPPED for step in done],
        "Done steps marked out of order": [Mark.OUT_OF_ORDER in step.marks for step in done],
        "Done steps sent to review": [step.verdict is Verdict.UNSURE for step in done],
        "Steps to review": [found.verdict is Verdict.UNSURE for _, found in judged],
    }
    return {
        name: f"{sum(some)} of {len(some)} ({np.mean(some):.1%})" for name, some in shares.items()
    }
