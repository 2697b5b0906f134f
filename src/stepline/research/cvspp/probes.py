"""The paper's probes: their settings, and those that alter an episode's query or features."""

import difflib
import zlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from pydantic import (
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
)

from stepline.errors import InputError
from stepline.research.cvspp.episodes import Episode, Query
from stepline.research.cvspp.features import Features
from stepline.research.planners.settings import (
    OsefSettings,
    TimelineSettings,
)
from stepline.research.settings import ModelSettings, Settings


class Probes(Settings):
    """Ablations at evaluation time, which can be combined. docs/planning.md explains each."""

    model_config = ConfigDict(alias_generator=lambda name: name.replace("_", "-"))

    candidates: int | None = Field(default=None, ge=1, le=256)
    retain: PositiveInt | None = None
    noise: NonNegativeFloat = 0.0
    mask_attended: NonNegativeInt = 0
    mask_random: NonNegativeInt = 0
    query_only: bool = False
    video_only: bool = False
    task_name: bool = False
    wrong_transition: bool = False
    evidence_given: bool = False


def read_probes(named: Mapping[str, object], model: ModelSettings) -> Probes:
    """Refuses an unknown probe, a bad value, and a probe of a part that `model` lacks."""
    values = {name.replace("_", "-"): value for name, value in named.items()}
    known = list(Probes().model_dump(by_alias=True))
    for name in values.keys() - known:
        [nearest] = difflib.get_close_matches(name, known, n=1, cutoff=0)
        raise InputError("--probe", f'there is no probe "{name}"; did you mean "{nearest}"?')
    try:
        probes = Probes.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = f"{fault['loc'][0]}: {fault['msg'].replace('Input', 'the value')}"
        raise InputError("--probe", cause) from error
    if probes.evidence_given and isinstance(model, TimelineSettings):
        raise InputError("--probe", "the timeline planner needs whole videos")
    interface = model.interface if isinstance(model, OsefSettings) else None
    if probes.mask_attended and interface not in ("token-global", "hard-video"):
        raise InputError("--probe", "mask-attended needs OSEF's adapter, which this run lacks")
    if (probes.retain or probes.mask_random) and interface in (None, "hard"):
        raise InputError("--probe", "this run fuses no cells, so none can be retained or masked")
    return probes


def changed_queries(episodes: list[Episode], probes: Probes) -> list[Episode]:
    """Replace each query by its task's name, or by the query of another plan of the same task."""
    if probes.task_name:
        if any(episode.task is None for episode in episodes):
            raise InputError("--probe", "task-name needs tasks, and this source names none")
        return [
            episode._replace(query=Query(str(episode.task), str(episode.task)))
            for episode in episodes
        ]
    if not probes.wrong_transition:
        return episodes
    by_task = defaultdict(list)
    for episode in episodes:
        by_task[episode.task].append(episode)
    return [
        episode._replace(query=_wrong_query(episode, by_task[episode.task], episodes))
        for episode in episodes
    ]


def with_noise(features: Features, strength: float) -> Features:
    """Gaussian noise on every cell, at `strength` times the root mean square of its clip."""
    if not strength:
        return features
    noisy = {}
    for clip, cells in features.cells.items():
        noise = _random(repr(clip)).standard_normal(cells.rows.shape, np.float32)
        noise_scale = strength * float(np.sqrt(np.square(cells.rows).mean()))
        noisy[clip] = cells._replace(rows=cells.rows + noise_scale * noise)
    return replace(features, cells=noisy)


def _wrong_query(episode: Episode, *pools: list[Episode]) -> Query:
    for pool in pools:
        others = [
            other for other in pool if other.plan != episode.plan and other.query != episode.query
        ]
        if others:
            return others[_random(episode.id).integers(len(others))].query
    raise InputError("--probe", "wrong-transition needs episodes with different queries")


def _random(name: str) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(name.encode(errors="replace")))
