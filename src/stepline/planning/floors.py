"""Two planners that see no video. A model has shown nothing until it beats both."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

from stepline.planning.episodes import Episode, Plan, Query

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

    from stepline.planning.models.viterbi import best_paths, transition_counts, transition_table

    labels = sorted({label for episode in training for label in episode.plan})
    numbers = {label: number for number, label in enumerate(labels)}
    plans = torch.tensor([[numbers[label] for label in episode.plan] for episode in training])
    transitions = transition_table(transition_counts(plans, len(labels)))
    firsts: dict[str, list[int]] = defaultdict(list)
    lasts: dict[str, list[int]] = defaultdict(list)
    for episode in training:
        firsts[episode.query.start].append(numbers[episode.plan[0]])
        lasts[episode.query.goal].append(numbers[episode.plan[-1]])

    walks = {}
    for query in queries:
        ends = {0: firsts[query.start], -1: lasts[query.goal]}
        if any(ends.values()):
            scores = torch.zeros(1, plans.shape[1], len(labels))
            for place, own in ends.items():
                if own:
                    scores[0, place] = torch.tensor(own).bincount(minlength=len(labels)).log()
            walks[query] = tuple(labels[at] for at in best_paths(scores, transitions)[0].tolist())
    return walks
