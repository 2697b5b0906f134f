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
from stepline.timeline.lineup import line_up
from stepline.timeline.metrics import Interval
from stepline.timeline.origins import step_identity

# Stored embeddings have 16 bits.
_SAME_ROWS_TOLERANCE = 2e-3


class Reviewed(NamedTuple):
    """An `example`, and the cycle whose steps its lists of spans belong to."""

    example: Example
    part: Timeline


def reviewed_examples(timelines: Mapping[Path, Timeline]) -> list[Reviewed]:
    """From the timelines in these files. One without evidence beside it gives none."""
    found = []
    for file, index in fullest_reviewed(timelines):
        part, stored = timelines[file].in_cycle(index + 1), load_evidence(file.parent)
        if evidence := stored and stored.of(part):
            seen = evidence.during(part.cycles[0].start, part.cycles[0].end)
            spans = [[(span.start, span.end) for span in step.spans] for step in part]
            example = Example.of(seen.bins.edges, seen.embeddings, spans)
            found.append(Reviewed(example, part))
    return found


def with_examples(
    stored: StoredEvidence, timeline: Timeline, reviewed: Sequence[Reviewed]
) -> StoredEvidence:
    """A `timeline`'s evidence with those that its encoders saw too. Known ones get new spans."""
    new = []
    for example, part in reviewed:
        by_identity = _spans_by_identity(example, part, timeline)
        spans = [by_identity.get(identity, []) for identity in stored.origins]
        if any(spans) and _are_comparable(example, stored.evidence):
            new.append(example._replace(spans=spans))
    old = [
        one for one in stored.evidence.examples if not any(_is_same(one, other) for other in new)
    ]
    return stored._replace(
        evidence=replace(stored.evidence, examples=old[:MAX_EXAMPLE_CYCLES] + new)
    )


def _spans_by_identity(
    example: Example, part: Timeline, timeline: Timeline
) -> dict[str, list[Interval]]:
    """An added step goes by what it holds in `timeline`, where it may read differently."""
    origins = [origin for step in part for origin in step.origins]
    spans = {}
    for origin, indices in line_up([part, timeline], origins):
        # A merged step shows neither of its parts alone.
        if 0 in indices and len(part[indices[0]].origins) < 2 and (origin or 1 in indices):
            spans[origin or step_identity(timeline[indices[1]])] = example.spans[indices[0]]
    return spans


def _are_comparable(example: Example, evidence: Evidence) -> bool:
    widths = ([rows.shape[1] for rows in some.embeddings] for some in (example, evidence))
    return next(widths) == next(widths)


def _is_same(one: Example, other: Example) -> bool:
    rows, other_rows = one.embeddings[0], other.embeddings[0]
    return rows.shape == other_rows.shape and np.allclose(rows, other_rows, 0, _SAME_ROWS_TOLERANCE)
