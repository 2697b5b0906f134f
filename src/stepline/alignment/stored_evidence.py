"""What `align` saw, kept beside its timeline so that the viewer can align again without a model."""

import zipfile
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
_VIEW_KEYS = ("steps", "step_rows", "cell_rows")


class StoredEvidence(NamedTuple):
    """`origins` names each of the evidence' steps, or is empty for one that a person added."""

    evidence: Evidence
    origins: list[str]

    def of(self, timeline: Timeline) -> Evidence | None:
        """For its steps as they are now. None if it is another video's, or another manual's."""
        evidence, known = self.evidence, {name: at for at, name in enumerate(self.origins) if name}
        # An index past the last stands for a step of which nothing is known.
        old = np.array(
            [known.get(next(iter(own.origins), ""), len(self.origins)) for own in timeline.steps]
        )
        views = []
        for view in evidence.views:
            if len(steps := np.flatnonzero(np.isin(old, view.steps))):
                views.append(
                    view._replace(
                        steps=steps,
                        step_rows=view.step_rows[np.searchsorted(view.steps, old[steps])],
                    )
                )
        if abs(evidence.bins.edges[-1] - timeline.video.duration) > 0.05 or not (
            views or evidence.examples
        ):
            return None
        mentions = [
            own._replace(
                meanings=np.pad(own.meanings, ((0, 0), (0, 1)), constant_values=np.nan)[:, old],
                numbers=np.pad(own.numbers, ((0, 0), (0, 1)))[:, old],
            )
            for own in evidence.mentions
        ]
        examples = [
            own._replace(spans=[[*own.spans, []][at] for at in old]) for own in evidence.examples
        ]
        return Evidence(len(old), evidence.bins, evidence.embeddings, views, mentions, examples)


def save_evidence(evidence: Evidence, timeline: Timeline, folder: Path) -> None:
    """Of this timeline's steps."""
    arrays: dict[str, Any] = {"format": _FORMAT, **vars(evidence.bins)}
    arrays["origins"] = [next(iter(step.origins), "") for step in timeline.steps]
    arrays |= {f"look {at}": _halved(own) for at, own in enumerate(evidence.embeddings)}
    for at, view in enumerate(evidence.views):
        arrays |= {f"view {at}": view.cue.value, f"view {at} steps": view.steps}
        arrays[f"view {at} step_rows"] = view.step_rows.astype(np.float32)
        shared = [index for index, own in enumerate(evidence.embeddings) if own is view.bin_rows]
        arrays[f"view {at} cell_rows"] = shared[0] if shared else view.bin_rows.astype(np.float32)
    for at, (cue, *values) in enumerate(evidence.mentions):
        arrays[f"mentions {at}"] = cue.value
        arrays |= {
            f"mentions {at} {name}": own
            for name, own in zip(Mentions._fields[1:], values, strict=True)
        }
    for at, example in enumerate(evidence.examples):
        spans = [(step, *span) for step, own in enumerate(example.spans) for span in own]
        arrays |= {f"example {at}": example.edges, f"example {at} spans": spans}
        arrays |= {
            f"example {at} look {index}": _halved(own)
            for index, own in enumerate(example.embeddings)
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
    except (OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile):
        return None


def _parsed(arrays: dict[str, Any]) -> StoredEvidence:
    def names(kind: str) -> list[str]:
        return [name for at in range(len(arrays)) if (name := f"{kind} {at}") in arrays]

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
            [arrays[own].astype(np.float32) for own in names(f"{name} look")],
            [
                [(start, end) for at, start, end in arrays[f"{name} spans"].tolist() if at == step]
                for step in range(len(origins))
            ],
        )
        for name in names("example")
    ]
    bins = Bins(*(arrays[name] for name in Bins.__dataclass_fields__))
    return StoredEvidence(
        Evidence(len(origins), bins, embeddings, views, mentions, examples), origins
    )


def _halved(rows: Any) -> Any:
    return unit_rows(rows).astype(np.float16)
