"""Giving a video the steps of a manual that the library already has, if one fits it."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stepline._support.arrays import Floats, unit_rows
from stepline._support.progress import announce
from stepline.alignment.models import Models
from stepline.alignment.zero_shot import ZeroShotAligner
from stepline.library.retrieval import fused
from stepline.library.storage.entry import Entry, Speech
from stepline.library.storage.header import find_header
from stepline.library.storage.store import Store
from stepline.manual import Manual, Step
from stepline.manual.structure.assembly import scratch_picture
from stepline.media.captions import Passage
from stepline.media.scan import ScannedVideo
from stepline.timeline import AlignedStep, Cue, Timeline

_PROBE_COUNT, _HIT_COUNT, _CANDIDATE_COUNT, _TRIED_COUNT = 4, 64, 16, 2
# The mean confidence of a manual's steps. Pictures of look-alike work get far more than words do.
_MIN_BY_WORDS, _MIN_BY_PICTURES = 0.47, 0.85
_MIN_SHOWN_SHARE = 0.7


class Loan(NamedTuple):
    """The `lender`'s steps, placed in the new video."""

    lender: Entry
    steps: list[AlignedStep]


def borrow(
    folder: Path,
    video: ScannedVideo,
    frames: Floats,
    speech: Speech,
    passages: list[Passage],
    models: Models,
) -> Loan | None:
    """`frames` [F, D] are the first picture encoder's, and `passages` what `speech` was made of."""
    if find_header(folder) is None:
        return None
    store = Store(folder)
    for lender in _likely_lenders(store, frames, speech):
        manual = Manual(steps=list(_steps(lender, store)))
        if not models.can_read(manual):
            continue
        announce(f"Trying the manual of {lender.listing.path.name}")
        timeline = ZeroShotAligner(manual, models).align(video.path, subtitles=passages).timeline
        if is_good_fit(timeline):
            return Loan(lender, timeline.steps)
    return None


def is_good_fit(timeline: Timeline) -> bool:
    """Whether its steps are so sure that their manual is this video's, and no similar one."""
    shown = [step for step in timeline if step.spans]
    if timeline.mismatch or len(shown) < max(_MIN_SHOWN_SHARE * len(timeline), 2):
        return False
    pictured_share = np.mean(
        [bool(step.image) and Cue.SPEECH not in step.cues[:1] for step in shown]
    )
    least = _MIN_BY_PICTURES if pictured_share > 0.25 else _MIN_BY_WORDS
    return bool(np.mean([step.spans[0].confidence for step in shown]) >= least)


def _likely_lenders(store: Store, frames: Floats, speech: Speech) -> list[Entry]:
    """Videos with different manuals, those that look and sound most like the new one first."""
    ids = [one.id for one in store.listings() if one.steps_from in ("manual", "timeline")]
    look = _direction(frames)
    if len(ids) > _CANDIDATE_COUNT:
        probes = frames[np.linspace(0, len(frames) - 1, _PROBE_COUNT + 2).astype(int)[1:-1]]
        rankings = [store.nearest("pictures", row, _HIT_COUNT) for row in probes]
        if speech.passages:
            said = " ".join(sentence.text for sentence in speech.passages)
            rankings += [store.mentioning(said, _HIT_COUNT)] * _PROBE_COUNT
        lenders = set(ids)
        ids = fused([name for name in ranking if name in lenders] for ranking in rankings)

    def likeness(entry: Entry) -> float:
        seen = float(_direction(entry.vectors.frames[0]) @ look)
        if not speech.passages:
            return seen
        return seen + float((entry.vectors.sentences @ speech.rows.T).max(axis=1).mean())

    by_manual: dict[object, Entry] = {}
    for entry in sorted(store.entries(ids[:_CANDIDATE_COUNT]), key=likeness, reverse=True):
        by_manual.setdefault(entry.manual_id, entry)
    return list(by_manual.values())[:_TRIED_COUNT]


def _direction(rows: Floats) -> Floats:
    return unit_rows(rows.mean(axis=0, keepdims=True, dtype=np.float32))[0]


def _steps(lender: Entry, store: Store) -> Iterator[Step]:
    """With the small pictures that the library keeps."""
    pictures = dict(enumerate(store.pictures(lender.listing.id).manual))
    for index, step in enumerate(lender.steps):
        picture = pictures.get(index)
        image = scratch_picture(picture, step.number, 1, ".jpg") if picture else None
        yield Step.model_validate(dict(step) | {"image": image})
