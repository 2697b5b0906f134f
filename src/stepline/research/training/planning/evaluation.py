"""Evaluating OSEF or a planner, always beside the two floors."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path
from statistics import mean
from typing import TYPE_CHECKING

import numpy as np

from stepline.errors import InputError
from stepline.research.cvspp import metrics
from stepline.research.cvspp.episodes import Episode, Query
from stepline.research.cvspp.features import Features, load_features
from stepline.research.cvspp.floors import in_training_words, majority_plans, query_only_plans
from stepline.research.cvspp.metrics import Response
from stepline.research.cvspp.probes import Probes, changed_queries, read_probes, with_noise
from stepline.research.cvspp.storage import episodes_digest
from stepline.research.training.planning.episode_sets import open_episodes, redraw_episodes
from stepline.research.training.runs import Run
from stepline.research.training.settings import PlanningConfig
from stepline.research.training.trials import (
    Request,
    reopen,
    require_shown,
    split_named,
    warn_of_doubts,
)
from stepline.timeline.metrics import pairwise_ious

if TYPE_CHECKING:
    from stepline.research.cvspp.answering import Answers

_logger = logging.getLogger(__name__)

_FLOORS = {"majority": majority_plans, "query_only": query_only_plans}
_FLOOR_METRICS = ("macc", "plan_sr", "full_sr", "full@0.3", "full@0.5")


@dataclass(frozen=True)
class PlanEvaluation:
    """A planner's results on one split, as `evaluate` returns them. Metrics are percentages.

    Attributes:
        split: The split that was evaluated: `train`, `val` or `test`.
        figures: The metrics by name. `r1`, `r2` and so on, and `mrr`, score video retrieval.
            `span_iou` scores the window where the video is right. `macc` is the accuracy of single
            steps, and `plan_sr` that of whole plans. `full_sr` needs both the right video and the
            right plan, and `full@0.3` and `full@0.5` also need a window with that IoU.
        intervals: Each metric's 95% confidence interval, from a bootstrap over videos. A metric
            that rests on a single video has none.
        floors: The metrics of the two baselines that plan without video, `majority` and
            `query_only`. Their plans are scored with this run's videos and windows.
        span_ceilings: The best mean IoU that the cells allow: `any_span` for a span of any length,
            and `one_cell` for a single cell.
        standing: `floor-adjacent` if FULL-SR is not clearly above the majority plan's PLAN-SR.
            Otherwise `memorisation risk` if `seen_in_training` is at least 90, or else `rankable`.
        beats_query_only: Whether PLAN-SR's whole interval lies above the query-only baseline.
        seen_in_training: The percentage of episodes whose query and plan also occur together in
            training.
        diagnostic: Whether queries that failed the leakage gate were used, here or in training.
        stand_in: Whether the features were noise, so that the metrics say nothing about accuracy.
        probes: The probes that were applied, by name.
        episodes: The number of episodes that were scored.
        dropped: The number of windows that were left out for lack of candidates.
        videos: The number of distinct right videos in the episodes.
        candidates: The number of candidate videos in each episode.
        episode_settings: The `episodes` section of the configuration.
        episodes_sha256: A hash of the episodes. Results with the same hash are on the same
            episodes.
    """

    split: str
    figures: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    floors: dict[str, dict[str, float]]
    span_ceilings: dict[str, float]
    standing: str
    beats_query_only: bool
    seen_in_training: float
    diagnostic: bool
    stand_in: bool
    probes: dict[str, object]
    episodes: int
    dropped: int
    videos: int
    candidates: int
    episode_settings: dict[str, object]
    episodes_sha256: str

    def as_dict(self) -> dict[str, object]:
        """Return the results as `stepline evaluate --json` prints them."""
        rest = asdict(self)
        return rest.pop("figures") | rest


@dataclass(frozen=True)
class PlanTrial:
    """An evaluation with the episodes, features and answers behind it, for plotting."""

    evaluation: PlanEvaluation
    episodes: list[Episode]
    features: Features
    answers: "Answers"


def run_plan_trial(folder: Path, request: Request, named_probes: Mapping[str, object]) -> PlanTrial:
    """Answer every episode of a split."""
    run = Run.open(folder, PlanningConfig)
    probes = read_probes(named_probes, run.config.model)
    config, data_set = reopen(run, request, ("data.", "episodes."))
    _require_same_task(run.config, config, probes)
    split = split_named(request.split or "test")
    if probes.candidates is None:
        built = open_episodes(config, data_set, ["train", "val", split])
    else:
        built = redraw_episodes(config, data_set, probes.candidates)
    training, episodes = built.episodes["train"], changed_queries(built.episodes[split], probes)
    is_same_set = episodes_digest([*training, *built.episodes["val"]]) == run.record.data_digest
    if not is_same_set and config.episodes == run.config.episodes and probes.candidates is None:
        _logger.warning(
            "%s: these are not the episodes that %s was trained on", request.data, folder
        )
    require_shown(request, (name for episode in episodes for name in episode.names), split)
    is_reworded = config.episodes.reworded
    trained_texts = [half for episode in training for half in episode.query if is_reworded]
    features = load_features(data_set, episodes, config.episodes.cells, trained_texts)
    run.record.features.require_same(features.space, request.data)
    warn_of_doubts(run, {episode.footage: episode.id for episode in episodes}, split)
    if diagnostic := built.summary.diagnostic or run.planning.diagnostic:
        _logger.warning("%s: diagnostic only, as queries that failed the gate are used", folder)

    from stepline.research.cvspp.answering import answer
    from stepline.research.cvspp.tables import QuestionTable, targets_of

    system = run.load_planner(request.device)
    table = QuestionTable(
        episodes, with_noise(features, probes.noise), system, config.episodes.cells
    )
    given = targets_of(episodes, features, [], [], system.device) if probes.evidence_given else None
    answers = answer(system, table, run.planning.actions, probes, given, progress=True)
    estimates = metrics.summarise(episodes, answers.responses)
    queries = [episode.query for episode in episodes]
    if is_reworded:
        # A floor that could only look up exact words would be no rival.
        queries = in_training_words(training, queries, features.texts)
    floors = _floors(training, queries, episodes, answers.responses)
    seen = metrics.seen_percent(training, built.episodes[split])
    evaluation = PlanEvaluation(
        split=split,
        figures={name: estimate.value for name, estimate in estimates.items()},
        intervals={
            name: estimate.interval for name, estimate in estimates.items() if estimate.interval
        },
        floors=floors,
        span_ceilings=_span_ceilings(episodes, features),
        standing=metrics.standing(estimates["full_sr"], floors["majority"]["plan_sr"], seen),
        beats_query_only=metrics.is_above(estimates["plan_sr"], floors["query_only"]["plan_sr"]),
        seen_in_training=seen,
        diagnostic=diagnostic,
        stand_in=config.data.stand_in,
        probes=probes.model_dump(exclude_defaults=True, by_alias=True),
        episodes=len(episodes),
        dropped=built.summary.splits[split].dropped,
        videos=len({episode.footage for episode in episodes}),
        candidates=built.summary.splits[split].candidates,
        episode_settings=config.episodes.model_dump(),
        episodes_sha256=episodes_digest(built.episodes[split]),
    )
    return PlanTrial(evaluation, episodes, features, answers)


def _require_same_task(trained: PlanningConfig, now: PlanningConfig, probes: Probes) -> None:
    for key in ("horizon", "evidence_given"):
        if getattr(trained.episodes, key) != getattr(now.episodes, key):
            raise InputError("--set", f"episodes.{key} cannot change after training")
    if now.episodes.evidence_given and probes.candidates is not None:
        raise InputError("--probe", "a run that is given its evidence has only one candidate")


def _floors(
    training: Sequence[Episode],
    queries: Sequence[Query],
    episodes: Sequence[Episode],
    responses: Sequence[Response],
) -> dict[str, dict[str, float]]:
    floors = {}
    for name, planner in _FLOORS.items():
        plans = planner(training, queries)
        swapped = [
            response._replace(plan=plan) for response, plan in zip(responses, plans, strict=True)
        ]
        figures = metrics.summarise(episodes, swapped)
        floors[name] = {metric: figures[metric].value for metric in _FLOOR_METRICS}
    return floors


def _span_ceilings(episodes: Sequence[Episode], features: Features) -> dict[str, float]:
    spans, singles = [], []
    for episode in episodes:
        cells, window = features.right_cells(episode), episode.window
        spans.append(metrics.iou(cells.seconds(*cells.nearest_span(window)), window))
        singles.append(
            pairwise_ious(np.array([window]), np.array([*pairwise(cells.edges_seconds)])).max()
        )
    return {"any_span": 100 * mean(spans), "one_cell": 100 * float(mean(singles))}
