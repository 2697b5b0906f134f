"""Evidence saved beside a timeline, so that the viewer can align again without any encoder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from stepline._support.arrays import Floats, Integers, read_arrays, unit_rows
from stepline._support.outputs import writing
from stepline.alignment.evidence import Evidence, Example, Mentions, Proposals, View, WordMatches
from stepline.media.sampling import Bins
from stepline.timeline import Cue, Timeline
from stepline.timeline.metrics import Interval
from stepline.timeline.origins import step_identity

EVIDENCE_FILE_NAME = "evidence.npz"

# Version 1 lacks the word matches, the proposals and whether the encoders are the default ones.
_FORMATS = ("stepline.evidence/1", "stepline.evidence/2")
# The file format calls bins "cells" and embeddings "looks".
_VIEW_KEYS = ("steps", "step_rows", "cell_rows")
_MENTION_KEYS = ("times", "meanings", "numbers")


class StoredEvidence(NamedTuple):
    """Evidence read from a file. `origins` has each step's `step_identity`."""

    evidence: Evidence
    origins: list[str]

    def of(self, timeline: Timeline) -> Evidence | None:
        """The evidence, rearranged for the timeline's current steps.

        Returns None if the evidence belongs to another video or another manual.
        """
        known = {name: index for index, name in enumerate(self.origins)}
        # An index past the last stands for a step of which nothing is known.
        indices = [known.get(step_identity(step), len(self.origins)) for step in timeline]
        evidence = _for_steps(self.evidence, np.array(indices))
        is_related = evidence.views or (min(indices) < len(self.origins) and evidence.proposals)
        if abs(evidence.bins.edges[-1] - timeline.video.duration) > 0.05:
            return None
        return evidence if is_related or evidence.examples else None

    def save(self, folder: Path) -> None:
        """Write it into `folder`."""
        with writing(folder / EVIDENCE_FILE_NAME) as temporary:
            np.savez(temporary, allow_pickle=False, **_arrays(*self))


def save_evidence(evidence: Evidence, timeline: Timeline, folder: Path) -> None:
    """Write the evidence for this timeline's steps into `folder`."""
    StoredEvidence(evidence, list(map(step_identity, timeline))).save(folder)


def _arrays(evidence: Evidence, origins: list[str]) -> dict[str, Any]:
    arrays: dict[str, Any] = {"format": _FORMATS[-1], **vars(evidence.bins), "origins": origins}
    arrays["default encoders"] = evidence.has_default_encoders
    arrays |= _looks("look", evidence.embeddings)
    for index, (cue, steps, step_rows, bin_rows) in enumerate(evidence.views):
        shared = (encoder for encoder, rows in enumerate(evidence.embeddings) if rows is bin_rows)
        parts = (steps, step_rows.astype(np.float32), next(shared, bin_rows.astype(np.float32)))
        arrays |= {f"view {index}": cue.value, **_named(f"view {index}", _VIEW_KEYS, parts)}
    for index, mentions in enumerate(evidence.mentions):
        name = f"mentions {index}"
        arrays |= {name: mentions.cue.value, **_named(name, _MENTION_KEYS, mentions[1:-1])}
        if mentions.matches:
            arrays |= _named(f"{name} word", WordMatches._fields, mentions.matches)
    for index, example in enumerate(evidence.examples):
        spans = [(step, *span) for step, some in enumerate(example.spans) for span in some]
        arrays |= {f"example {index}": example.edges, f"example {index} spans": spans}
        arrays |= _looks(f"example {index} look", example.embeddings)
    if evidence.proposals:
        arrays |= _named("proposals", Proposals._fields, evidence.proposals)
    return arrays


def load_evidence(folder: Path) -> StoredEvidence | None:
    """None if the file is missing, damaged or of a later version. `align` makes it again."""
    try:
        with (folder / EVIDENCE_FILE_NAME).open("rb") as file:
            stored = read_arrays(file)
        return _parsed(stored) if str(stored["format"]) in _FORMATS else None
    except Exception:  # A changed byte in a ZIP's or an array's header can raise anything.
        return None


def _parsed(arrays: dict[str, Any]) -> StoredEvidence:
    def names(kind: str) -> list[str]:
        return [name for index in range(len(arrays)) if (name := f"{kind} {index}") in arrays]

    def parts(name: str, keys: Sequence[str]) -> list[Any]:
        return [arrays[f"{name} {key}"] for key in keys]

    def looks(name: str) -> list[Floats]:
        return [arrays[key].astype(np.float32) for key in names(name)]

    origins, embeddings = arrays["origins"].tolist(), looks("look")
    bins = Bins(*(arrays[name] for name in Bins.__dataclass_fields__))
    evidence = Evidence(len(origins), bins, embeddings, [])
    for name in names("view"):
        steps, step_rows, bin_rows = parts(name, _VIEW_KEYS)
        bin_rows = bin_rows if bin_rows.ndim else embeddings[bin_rows]
        evidence.views.append(View(Cue(str(arrays[name])), steps, step_rows, bin_rows))
    for name in names("mentions"):
        mentions = Mentions(Cue(str(arrays[name])), *parts(name, _MENTION_KEYS))
        if f"{name} word uses" in arrays:
            matches = WordMatches(*parts(f"{name} word", WordMatches._fields))
            mentions = mentions._replace(matches=matches)
        evidence.mentions.append(mentions)
    for name in names("example"):
        spans: list[list[Interval]] = [[] for _ in origins]
        for step, start, end in arrays[f"{name} spans"].tolist():
            spans[int(step)].append((start, end))
        evidence.examples.append(Example(arrays[name], looks(f"{name} look"), spans))
    if "proposals shares" in arrays:
        shares, skill = parts("proposals", Proposals._fields)
        evidence = replace(evidence, proposals=Proposals(shares, float(skill)))
    is_default = bool(arrays.get("default encoders"))
    return StoredEvidence(replace(evidence, has_default_encoders=is_default), origins)


def _for_steps(evidence: Evidence, indices: Integers) -> Evidence:
    def columns(values: Floats, unknown: float = 0) -> Floats:
        return np.pad(values, ((0, 0), (0, 1)), constant_values=unknown)[:, indices]

    views = []
    for view in evidence.views:
        steps, rows = np.nonzero(indices[:, None] == view.steps)
        if len(steps):
            views.append(view._replace(steps=steps, step_rows=view.step_rows[rows]))
    mentions = [
        said._replace(
            meanings=columns(said.meanings, np.nan),
            numbers=columns(said.numbers),
            matches=said.matches and said.matches._replace(uses=columns(said.matches.uses.T).T),
        )
        for said in evidence.mentions
    ]
    examples = [
        example._replace(spans=[[*example.spans, []][index] for index in indices])
        for example in evidence.examples
    ]
    proposals = evidence.proposals
    return replace(
        evidence,
        step_count=len(indices),
        views=views,
        mentions=mentions,
        examples=examples,
        proposals=proposals and proposals._replace(shares=columns(proposals.shares)),
    )


def _named(name: str, keys: Sequence[str], values: Sequence[object]) -> dict[str, Any]:
    return {f"{name} {key}": value for key, value in zip(keys, values, strict=True)}


def _looks(name: str, embeddings: list[Floats]) -> dict[str, Any]:
    halves = (unit_rows(rows).astype(np.float16) for rows in embeddings)
    return {f"{name} {encoder}": rows for encoder, rows in enumerate(halves)}
