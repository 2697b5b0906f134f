"""Evidence saved beside a timeline, so that the viewer can align again without any encoder."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from stepline._support.arrays import unit_rows
from stepline._support.outputs import writing
from stepline.alignment.evidence import Evidence, Example, Mentions, View
from stepline.media.sampling import Bins
from stepline.timeline import Cue, Timeline

EVIDENCE_FILE_NAME = "evidence.npz"

_FORMAT = "stepline.evidence/1"
# The file format calls bins "cells" and embeddings "looks".
_VIEW_KEYS = ("steps", "step_rows", "cell_rows")


class StoredEvidence(NamedTuple):
    """Evidence read from a file. `origins` identifies each step, or is "" for an added one."""

    evidence: Evidence
    origins: list[str]

    def of(self, timeline: Timeline) -> Evidence | None:
        """The evidence, rearranged for the timeline's current steps.

        Returns None if the evidence belongs to another video or another manual.
        """
        evidence, known = (
            self.evidence,
            {name: index for index, name in enumerate(self.origins) if name},
        )
        # An index past the last stands for a step of which nothing is known.
        stored_indices = np.array(
            [known.get(next(iter(step.origins), ""), len(self.origins)) for step in timeline.steps]
        )
        views = []
        for view in evidence.views:
            if len(steps := np.flatnonzero(np.isin(stored_indices, view.steps))):
                views.append(
                    view._replace(
                        steps=steps,
                        step_rows=view.step_rows[
                            np.searchsorted(view.steps, stored_indices[steps])
                        ],
                    )
                )
        if abs(evidence.bins.edges[-1] - timeline.video.duration) > 0.05 or not (
            views or evidence.examples
        ):
            return None
        mentions = [
            source._replace(
                meanings=np.pad(source.meanings, ((0, 0), (0, 1)), constant_values=np.nan)[
                    :, stored_indices
                ],
                numbers=np.pad(source.numbers, ((0, 0), (0, 1)))[:, stored_indices],
            )
            for source in evidence.mentions
        ]
        examples = [
            example._replace(spans=[[*example.spans, []][index] for index in stored_indices])
            for example in evidence.examples
        ]
        return Evidence(
            len(stored_indices), evidence.bins, evidence.embeddings, views, mentions, examples
        )


def save_evidence(evidence: Evidence, timeline: Timeline, folder: Path) -> None:
    """Write the evidence for this timeline's steps into `folder`."""
    arrays: dict[str, Any] = {"format": _FORMAT, **vars(evidence.bins)}
    arrays["origins"] = [next(iter(step.origins), "") for step in timeline.steps]
    arrays |= {
        f"look {index}": _half_precision(rows) for index, rows in enumerate(evidence.embeddings)
    }
    for index, view in enumerate(evidence.views):
        arrays |= {f"view {index}": view.cue.value, f"view {index} steps": view.steps}
        arrays[f"view {index} step_rows"] = view.step_rows.astype(np.float32)
        shared = [
            encoder for encoder, rows in enumerate(evidence.embeddings) if rows is view.bin_rows
        ]
        arrays[f"view {index} cell_rows"] = (
            shared[0] if shared else view.bin_rows.astype(np.float32)
        )
    for index, (cue, *values) in enumerate(evidence.mentions):
        arrays[f"mentions {index}"] = cue.value
        arrays |= {
            f"mentions {index} {name}": array
            for name, array in zip(Mentions._fields[1:], values, strict=True)
        }
    for index, example in enumerate(evidence.examples):
        spans = [
            (step, *span) for step, step_spans in enumerate(example.spans) for span in step_spans
        ]
        arrays |= {f"example {index}": example.edges, f"example {index} spans": spans}
        arrays |= {
            f"example {index} look {encoder}": _half_precision(rows)
            for encoder, rows in enumerate(example.embeddings)
        }
    with writing(folder / EVIDENCE_FILE_NAME) as temporary:
        np.savez(temporary, allow_pickle=False, **arrays)


def load_evidence(folder: Path) -> StoredEvidence | None:
    """None if the file is missing, damaged or of another version. `align` makes it again."""
    try:
        with (
            (folder / EVIDENCE_FILE_NAME).open("rb") as file,
            np.load(file, allow_pickle=False) as stored,
        ):
            return _parsed(dict(stored)) if str(stored["format"]) == _FORMAT else None
    except Exception:  # A changed byte in a ZIP's or an array's header can raise anything.
        return None


def _parsed(arrays: dict[str, Any]) -> StoredEvidence:
    def names(kind: str) -> list[str]:
        return [name for index in range(len(arrays)) if (name := f"{kind} {index}") in arrays]

    origins = arrays["origins"].tolist()
    embeddings = [arrays[name].astype(np.float32) for name in names("look")]
    views = []
    for name in names("view"):
        steps, step_rows, bin_rows = (arrays[f"{name} {part}"] for part in _VIEW_KEYS)
        views.append(
            View(
                Cue(str(arrays[name])),
                steps,
                step_rows,
                bin_rows if bin_rows.ndim else embeddings[bin_rows],
            )
        )
    mentions = [
        Mentions(
            Cue(str(arrays[name])), *(arrays[f"{name} {part}"] for part in Mentions._fields[1:])
        )
        for name in names("mentions")
    ]
    examples = [
        Example(
            arrays[name],
            [arrays[key].astype(np.float32) for key in names(f"{name} look")],
            [
                [
                    (start, end)
                    for span_step, start, end in arrays[f"{name} spans"].tolist()
                    if span_step == step
                ]
                for step in range(len(origins))
            ],
        )
        for name in names("example")
    ]
    bins = Bins(*(arrays[name] for name in Bins.__dataclass_fields__))
    return StoredEvidence(
        Evidence(len(origins), bins, embeddings, views, mentions, examples), origins
    )


def _half_precision(rows: Any) -> Any:
    return unit_rows(rows).astype(np.float16)
