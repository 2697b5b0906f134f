"""The floors: two baselines that see no video, which any useful model must beat."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from stepline._support.arrays import Floats, unit_rows
from stepline.research.cvspp.episodes import Episode, Plan, Query

_Choice = TypeVar("_Choice", str, Plan)


def commonest(choices: Iterable[_Choice]) -> _Choice:
    """The most frequent choice. Ties go by name, so the order of the files does not matter."""
    counts = Counter(choices)
    return min(counts, key=lambda choice: (-counts[choice], choice))


def majority_plans(training: Sequence[Episode], queries: Sequence[Query]) -> list[Plan]:
    """The most frequent training plan, for every query."""
    return [commonest(episode.plan for episode in training)] * len(queries)


def query_only_plans(training: Sequence[Episode], queries: Sequence[Query]) -> list[Plan]:
    """The most frequent training plan of each query.

    An unseen query gets the most probable path from the actions that followed its start in training
    to those that preceded its goal. If both start and goal are unseen, it gets the majority plan.
    """
    seen: dict[Query, list[Plan]] = defaultdict(list)
    for episode in training:
        seen[episode.query].append(episode.plan)
    plans = {query: commonest(seen[query]) for query in set(queries) if query in seen}
    plans |= _walks(training, sorted(set(queries) - plans.keys()))
    majority = commonest(episode.plan for episode in training)
    return [plans.get(query, majority) for query in queries]


def in_training_words(
    training: Sequence[Episode], queries: Sequence[Query], vectors: Mapping[str, Floats]
) -> list[Query]:
    """With each start and each goal replaced by the one in training whose vector is nearest."""
    halves = []
    for side in range(len(Query._fields)):
        known = sorted({episode.query[side] for episode in training})
        rows = np.stack([vectors[text] for text in known])
        asked = np.stack([vectors[query[side]] for query in queries])
        cosines = (asked - rows.mean(axis=0)) @ unit_rows(rows - rows.mean(axis=0)).T
        halves.append([known[index] for index in cosines.argmax(axis=1)])
    return list(map(Query, *halves))


def _walks(training: Sequence[Episode], queries: Sequence[Query]) -> dict[Query, Plan]:
    import torch

    from stepline.research.planners.viterbi import best_paths, transition_counts, transition_table

    labels = sorted({label for episode in training for label in episode.plan})
    numbers = {label: number for number, label in enumerate(labels)}
    plans = torch.tensor([[numbers[label] for label in episode.plan] for episode in training])
    transitions = transition_table(transition_counts(plans, len(labels)))
    firsts: dict[str, list[int]] = defaultdict(list)
    lasts: dict[str, list[int]] = defaultdict(list)
    for episode in training:
        firsts[episode.query.start].append(numbers[episode.plan[0]])
        lasts[episode.query.goal].append(numbers[episode.plan[-1]])

    # An unseen start or goal is blanked, so queries that differ only in it share a path.
    halves = {
        query: Query(query.start * bool(firsts[query.start]), query.goal * bool(lasts[query.goal]))
        for query in queries
    }
    known = sorted(query for query in set(halves.values()) if any(query))
    scores = torch.zeros(len(known), plans.shape[1], len(labels))
    for row, query in zip(scores, known, strict=True):
        for position, actions in [(0, firsts[query.start]), (-1, lasts[query.goal])]:
            if actions:
                row[position] = torch.tensor(actions).bincount(minlength=len(labels)).log()
    paths = dict(zip(known, best_paths(scores, transitions).tolist() if known else [], strict=True))
    return {
        query: tuple(labels[action] for action in paths[known_halves])
        for query, known_halves in halves.items()
        if any(known_halves)
    }
