"""Two planners that see no video. A model has shown nothing until it beats both."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

from stepline.research.cvspp.episodes import Episode, Plan, Query

_Item = TypeVar("_Item", str, Plan)


def commonest(items: Iterable[_Item]) -> _Item:
    """Ties go by name, so that neither the order of files nor any numbering matters."""
    counts = Counter(items)
    return min(counts, key=lambda item: (-counts[item], item))


def majority_plans(training: Sequence[Episode], queries: Sequence[Query]) -> list[Plan]:
    """The commonest training plan, whatever is asked."""
    return [commonest(episode.plan for episode in training)] * len(queries)


def query_only_plans(training: Sequence[Episode], queries: Sequence[Query]) -> list[Plan]:
    """The commonest training plan of each query.

    A new query gets the likeliest walk between the steps that its two halves began and ended in
    training, and the majority plan if both halves are new.
    """
    seen: dict[Query, list[Plan]] = defaultdict(list)
    for episode in training:
        seen[episode.query].append(episode.plan)
    plans = {query: commonest(seen[query]) for query in set(queries) if query in seen}
    plans |= _walks(training, sorted(set(queries) - plans.keys()))
    majority = commonest(episode.plan for episode in training)
    return [plans.get(query, majority) for query in queries]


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

    # Queries that differ only in a half that is new share a walk.
    halves = {
        query: Query(query.start * bool(firsts[query.start]), query.goal * bool(lasts[query.goal]))
        for query in queries
    }
    known = sorted(own for own in set(halves.values()) if any(own))
    scores = torch.zeros(len(known), plans.shape[1], len(labels))
    for row, query in zip(scores, known, strict=True):
        for place, own in [(0, firsts[query.start]), (-1, lasts[query.goal])]:
            if own:
                row[place] = torch.tensor(own).bincount(minlength=len(labels)).log()
    paths = dict(zip(known, best_paths(scores, transitions).tolist() if known else [], strict=True))
    return {
        query: tuple(labels[at] for at in paths[own]) for query, own in halves.items() if any(own)
    }
