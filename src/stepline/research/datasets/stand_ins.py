"""Noise in the shape of features, for trying the pipeline on real annotations."""

import zlib
from collections.abc import Sequence

import numpy as np

from stepline._support.arrays import Floats
from stepline.features.spec import Origin
from stepline.research.datasets.annotated import AnnotatedVideo
from stepline.research.datasets.examples import Example, FeatureSet
from stepline.research.datasets.feature_space import FeatureSpace

_ORIGIN = Origin(revision="stand-in noise", width=768)
_START_COUNT = 4096


def stand_in_texts(texts: Sequence[str]) -> tuple[Floats, Origin]:
    """[N, D] with the same row for the same text."""
    seeds = (zlib.crc32(text.encode(errors="replace")) for text in texts)
    rows = [
        np.random.default_rng(seed).standard_normal(_ORIGIN.width, np.float32) for seed in seeds
    ]
    return np.stack(rows), _ORIGIN


def stand_in_features(videos: Sequence[AnnotatedVideo], seconds_per_row: float) -> FeatureSet:
    """Stretches of one array, so that a whole data set takes next to no memory."""
    counts = [max(round(video.duration_seconds / seconds_per_row), 1) for video in videos]
    longest = max(*counts, *(len(video.steps) for video in videos))
    shape = (_START_COUNT + longest, _ORIGIN.width)
    noise = np.random.default_rng(0).standard_normal(shape, np.float32)

    def stretch(name: str, count: int) -> Floats:
        return noise[zlib.crc32(name.encode(errors="replace")) % _START_COUNT :][:count]

    examples = [
        Example(video, stretch(video.id, count), stretch(f"{video.manual_id}/", len(video.steps)))
        for video, count in zip(videos, counts, strict=True)
    ]
    space = FeatureSpace(seconds_per_row=seconds_per_row, video=_ORIGIN, steps={"steps": _ORIGIN})
    return FeatureSet(space, examples, {})
