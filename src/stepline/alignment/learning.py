"""Turning reviewed cycles into examples, from the evidence that `align` stored. No encoder runs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stepline.alignment.constants import MAX_EXAMPLE_CYCLES
from stepline.alignment.evidence import Evidence, Example
from stepline.alignment.examples import fullest_reviewed
from stepline.alignment.stored_evidence import StoredEvidence, load_evidence
from stepline.timeline import Timeline

# Stored embeddings have 16 bits.
_SAME_ROWS_TOLERANCE = 2e-3


class Reviewed(NamedTuple):
    """An `example`, and the origin of the step that each list of its spans belongs to."""

    example: Example
    origins: list[str]


def reviewed_examples(timelines: Mapping[Path, Timeline]) -> list[Reviewed]:
    """From the timelines in these files. One without evidence beside it gives none."""
    found = []
    for file, index in fullest_reviewed(timelines):
        part, stored = timelines[file].in_cycle(index + 1), load_evidence(file.parent)
        if evidence := stored and stored.of(part):
            seen = evidence.during(part.cycles[0].start, part.cycles[0].end)
            # A merged step shows neither of its parts alone.
            steps = [step for step in part if len(step.origins) == 1]
            spans = [[(span.start, span.end) for span in step.spans] for step in steps]
            example = Example.of(seen.bins.edges, seen.embeddings, spans)
            found.append(Reviewed(example, [step.origins[0] for step in steps]))
    return found


def with_examples(stored: StoredEvidence, reviewed: Sequence[Reviewed]) -> StoredEvidence:
    """With those that its encoders saw too. One that it already has gets the new spans."""
    new = []
    for example, origins in reviewed:
        by_origin = dict(zip(origins, example.spans, strict=True))
        spans = [by_origin.get(origin, []) for origin in stored.origins]
        if any(spans) and _are_comparable(example, stored.evidence):
            new.append(example._replace(spans=spans))
    old = [
        one for one in stored.evidence.examples if not any(_is_same(one, other) for other in new)
    ]
    return stored._replace(
        evidence=replace(stored.evidence, examples=old[:MAX_EXAMPLE_CYCLES] + new)
    )


def _are_comparable(example: Example, evidence: Evidence) -> bool:
    widths = ([rows.shape[1] for rows in some.embeddings] for some in (example, evidence))
    return next(widths) == next(widths)


def _is_same(one: Example, other: Example) -> bool:
    rows, other_rows = one.embeddings[0], other.embeddings[0]
    return rows.shape == other_rows.shape and np.allclose(rows, other_rows, 0, _SAME_ROWS_TOLERANCE)
