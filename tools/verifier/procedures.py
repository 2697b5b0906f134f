"""Procedures with the states that their steps lead to. The states in labels/ are model-labelled."""

import json
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from stepline._support.arrays import Floats
from stepline.library.verifying.wording import Wording, nearest_spans
from stepline.media.captions import Passage, as_sentences
from stepline.media.subtitles import read_subtitles

LABELS = Path(__file__).with_name("labels")
TUNING_VIDEO_COUNT, _TUNING_MANUAL_COUNT = 80, 40

# [N, E] unit vectors for N sentences.
Labels = dict[str, Any]
Embed = Callable[[Sequence[str]], Floats]


class Procedure(NamedTuple):
    """A video or a manual, and its line of a labels file."""

    wording: Wording
    labels: Labels


def read_labels(path: Path) -> list[Labels]:
    """A file with one JSON object a line."""
    return list(map(json.loads, path.read_text(encoding="utf-8").splitlines()))


def tuning_videos(data: Path) -> list[Path]:
    """The narrated training videos that the tuning questions are about."""
    videos = (data / "narration/train").iterdir()
    return sorted(videos, key=lambda video: zlib.crc32(video.name.encode()))[:TUNING_VIDEO_COUNT]


def tuning_manuals() -> list[Labels]:
    """The labels of the manuals of other work that tuning questions are made from."""
    manuals = read_labels(LABELS / "other-work.jsonl")
    return sorted(manuals, key=lambda one: zlib.crc32(one["name"].encode()))[:_TUNING_MANUAL_COUNT]


def read_procedures(data: Path, embed: Embed) -> list[Procedure]:
    """YouCook2's training videos that have states, and the manuals of other work."""
    annotations = data / "annotations/youcook2/youcookii_annotations_trainval.json"
    videos, procedures = json.loads(annotations.read_bytes())["database"], []
    for labels in read_labels(LABELS / "cooking.jsonl"):
        steps = videos[labels["name"]]["annotations"]
        subtitles = data / "narration/train" / labels["name"] / "subtitles.vtt"
        said = as_sentences(read_subtitles(subtitles)) if subtitles.exists() else []
        texts, spans = ([step[key] for step in steps] for key in ("sentence", "segment"))
        procedures.append(Procedure(_wording(texts, np.array(spans), said, embed), labels))
    for labels in read_labels(LABELS / "other-work.jsonl"):
        texts = [step["text"] for step in labels["steps"]]
        procedures.append(Procedure(_wording(texts, np.zeros((1, 2)), [], embed), labels))
    return procedures


def _wording(texts: list[str], spans: Floats, said: list[Passage], embed: Embed) -> Wording:
    sentences = [passage.text for passage in said]
    rows, stops = embed(texts + sentences), nearest_spans([one[:2] for one in said], spans)
    return Wording(texts, rows[: len(texts)], sentences, rows[len(texts) :], stops)
