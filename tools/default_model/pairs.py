"""Videos with their own manuals and with others, from which the model learns to tell them apart."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stepline import read_manual
from stepline.alignment.cues.subject import Fit, subject_fits
from stepline.alignment.evidence import Evidence, View
from stepline.features.extraction import even_bins
from stepline.timeline import Cue
from tools.default_model.narration import Narration, blank_evidence, spoken_mentions
from tools.default_model.splits import is_held_back
from tools.procedures import aligner_of, procedures, shared_models, video_of

# Their texts are placeholders, such as "Stroke 1".
_SETS_WITHOUT_SENTENCES = {"kanji", "robo-dopamine"}
_WRONG_NARRATIONS = 3


class Pair(NamedTuple):
    """A video and a manual. The `sources` name the sets of both, and their folders or files."""

    sources: frozenset[str]
    manual_set: str
    is_right: bool
    fits: list[Fit]


def read_pairs(data: Path, narrations: Sequence[Narration]) -> list[Pair]:
    """Of the filmed sets, and of those `narrations` that are not held back."""
    learnt = [narration for narration in narrations if not is_held_back(narration.name)]
    return filmed_pairs(data) + narrated_pairs(learnt)


def filmed_pairs(data: Path) -> list[Pair]:
    """Each video with its manual, and with every manual of another set.

    A manual with both pictures and sentences is also paired with only the one or the other.
    """
    pairs, seen = [], [*_videos(data), *_assembly_frames(data / "manuals")]
    for video_set, video_name, video in seen:
        for manual_set, manual_name, manual in seen:
            if manual is not video and manual_set == video_set:
                continue
            sources = frozenset({video_set, video_name, manual_set, manual_name})
            variants = [manual.views, [view for view in manual.views if view.cue is not Cue.TEXT]]
            if manual_set not in _SETS_WITHOUT_SENTENCES:
                variants.append([view for view in manual.views if view.cue is Cue.TEXT])
            for views in {len(views): views for views in variants if views}.values():
                fits = subject_fits(replace(video, views=views, mentions=[]))
                pairs.append(Pair(sources, manual_set, manual is video, fits))
    return pairs


def narrated_pairs(narrations: Sequence[Narration]) -> list[Pair]:
    """Each video's speech with its steps, and with those of a few others."""
    pairs = []
    for index, video in enumerate(narrations):
        for turn in range(1 + _WRONG_NARRATIONS):
            paired = video._replace(texts=narrations[index - turn].texts)
            heard, blank = [spoken_mentions(paired)], blank_evidence(paired)
            evidence = replace(blank, views=[], mentions=heard, has_default_encoders=True)
            pairs.append(Pair(frozenset(), "narration", not turn, subject_fits(evidence)))
    return pairs


def _videos(data: Path) -> Iterator[tuple[str, str, Evidence]]:
    folders = [folder for folder, _ in procedures(data / "videos")]
    for folder in [*folders, *sorted(data.glob("station/*/"))]:
        aligner = aligner_of(folder / "truth.json")
        with aligner.watching(video_of(folder)) as watch:
            evidence = aligner.gather_evidence(watch)
        yield folder.parent.name, folder.name, evidence


def _assembly_frames(folder: Path) -> Iterator[tuple[str, str, Evidence]]:
    """IKEA's manuals, each with some frames of its assembly for a video."""
    frames = defaultdict(list)
    for frame in json.loads((folder / "frames.json").read_bytes()):
        frames[frame["manual"]].append(folder / frame["frame"])
    for name, paths in frames.items():
        drawings = [step.image for step in read_manual(folder / name) if step.image]
        siglip = shared_models("balanced").extractors(compares_pictures=True)[0]
        steps, rows = np.arange(len(drawings)), siglip.picture_rows(paths)
        view = View(Cue.PICTURE, steps, siglip.picture_rows(drawings), rows)
        # Only its presence matters here, which marks the pictures as drawings.
        views, bins = [view, view._replace(cue=Cue.CHANGE)], even_bins(len(paths), 1)
        yield "ikea", name, Evidence(len(steps), bins, [rows], views, has_default_encoders=True)
