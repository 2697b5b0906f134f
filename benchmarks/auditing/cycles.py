"""Shifts that are joined from different takes, against the same takes alone."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

import stepline
from benchmarks.alignment.cases import step_pictures
from benchmarks.alignment.unmet import Unmet, UnmetModels
from benchmarks.auditing import washes
from benchmarks.auditing.footage import Film, Spans
from benchmarks.tables import print_table
from stepline import Cycle, Score, Span, Step, Timeline, Video
from stepline.alignment.arrays import array_example, divided_rows
from stepline.alignment.evidence import Evidence
from stepline.timeline import aligned_step
from stepline.timeline.metrics import Interval
from tools.default_model.cooking import Recording, read_recordings
from tools.procedures import aligner_of

_TAKES, _SHIFTS_PER_REFERENCE = 3, 4


class Outcome(NamedTuple):
    """The scores of a `shift`, and of its takes `alone`."""

    shift: Score
    alone: list[Score]


def true_timeline(seconds: float, cycles: Sequence[Interval], spans: Sequence[Spans]) -> Timeline:
    """From each cycle's spans."""
    steps = [
        aligned_step(
            Step(number=number),
            [Span(start=start, end=end) for some in by_cycle for start, end in some],
        )
        for number, by_cycle in enumerate(zip(*spans, strict=True), 1)
    ]
    true_cycles = [Cycle(start=start, end=end) for start, end in cycles]
    return Timeline(video=Video(duration=seconds), steps=steps, cycles=true_cycles)


def placed(evidence: Evidence, cycles: Sequence[Cycle], models: Unmet) -> Timeline:
    """The timeline of numbered steps."""
    steps = [Step(number=number) for number in range(1, evidence.step_count + 1)]
    decoding = models.decode(evidence, {}, cycles).tightened()
    return decoding.timeline(Video(duration=evidence.bins.edges[-1]), steps)


def aligned_film(
    film: Film, manual: Path, example: Path | None, has_cuts: bool, models: Unmet
) -> Timeline:
    """As `align` does it. Without cuts, no bin's edge lies on one either."""
    aligner = aligner_of(manual / "truth.json", example=example)
    with aligner.watching(film.path) as watch:
        evidence, cycles = aligner.divide(watch)
    if not has_cuts:
        times, edges = evidence.bins.sample_times, evidence.bins.edges
        edges = np.concatenate([[0], (times[:-1] + times[1:]) / 2, edges[-1:]])
        evidence = replace(
            evidence, bins=replace(evidence.bins, edges=edges, cut_strengths=0 * edges)
        )
        _, cycles = models.search.sample_and_divide(lambda _: evidence, film.seconds)
    return placed(evidence, cycles, models)


def wash_outcomes(
    data: Path, work: Path, models: UnmetModels, has_gaps: bool, has_example: bool, has_cuts: bool
) -> Iterator[Outcome]:
    for example, others, shift in washes.shifts(data, work, has_gaps):
        scores = [
            stepline.score(
                aligned_film(
                    film, example, example if has_example else None, has_cuts, models.shipped
                ),
                true_timeline(film.seconds, film.cycles, film.spans),
            )
            for film in [shift, *(washes.whole(wash, work) for wash in others)]
        ]
        yield Outcome(scores[0], scores[1:])


def cooking_outcomes(
    data: Path, models: UnmetModels, splits: Sequence[str], has_example: bool, has_gaps: bool
) -> Iterator[Outcome]:
    """With gaps, a stretch of another recipe lies before each take."""
    recordings = read_recordings(data / "captaincook4d")
    references = json.loads((data / "captaincook4d" / "references.json").read_bytes())
    random, scored = np.random.default_rng(0), [one for one in recordings if one.split in splits]
    for reference in (one for one in recordings if one.id in references[one.recipe]):
        unmet = models.for_recipe(reference.recipe)
        pool = [one for one in scored if one.recipe == reference.recipe and one is not reference]
        others = [one for one in scored if one.recipe != reference.recipe]

        def score(
            takes: Sequence[Recording], reference: Recording = reference, unmet: Unmet = unmet
        ) -> Score:
            examples = [array_example(reference.rows, reference.spans)] * has_example
            rows, pictures = np.vstack([one.rows for one in takes]), step_pictures(reference)
            evidence, cycles = divided_rows(rows, pictures, examples, search=unmet.search)
            return stepline.score(placed(evidence, cycles, unmet), _joined_truth(takes))

        alone = {one.id: score([one]) for one in pool if len(pool) >= _TAKES}
        for _ in range(_SHIFTS_PER_REFERENCE * (len(pool) >= _TAKES)):
            takes, parts = [pool[at] for at in random.permutation(len(pool))[:_TAKES]], []
            for take in takes:
                other = others[random.integers(len(others))]
                middle = other.rows[len(other.rows) // 3 : 2 * len(other.rows) // 3]
                parts += [*[other._replace(rows=middle, spans=[])] * has_gaps, take]
            yield Outcome(score(parts), [alone[take.id] for take in takes])


def _joined_truth(takes: Sequence[Recording]) -> Timeline:
    cycles, spans, start = [], [], 0
    for take in takes:
        if take.spans:
            cycles.append((start, start + len(take.rows)))
            spans.append([[(start + a, start + b) for a, b in some] for some in take.spans])
        start += len(take.rows)
    return true_timeline(start, cycles, spans)


def print_outcomes(rows: dict[str, list[Outcome]]) -> None:
    table = []
    for name, outcomes in rows.items():
        shifts = [outcome.shift for outcome in outcomes]
        right = sum(score.cycle_count == score.true_cycle_count for score in shifts)
        alone = [score for outcome in outcomes for score in outcome.alone]
        table.append([name, f"{right} of {len(shifts)}", _pooled(shifts), _pooled(alone)])
    print_table(["", "count right", "mIoU", "mIoU of the same takes alone"], table)


def _pooled(scores: Sequence[Score]) -> float:
    weights = [score.true_span_count for score in scores]
    return float(np.average([score.miou for score in scores], weights=weights))
