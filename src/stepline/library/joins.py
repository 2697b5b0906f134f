"""Ways that pass from one video into another at a step that both show."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise, product
from typing import Any

import numpy as np
from scipy.special import expit, log_expit, logsumexp

from stepline._support.arrays import Floats
from stepline.library.matching import Matcher
from stepline.library.routes import Route
from stepline.library.verifying.wording import Wording
from stepline.library.windows import Half, Leg, Way, estimated, scored

_END_ROUTE_COUNT, _MIDDLE_ROUTE_COUNT, _BOUNDARY_COUNT = 5, 6, 2
_SAME_STEP_NATS, _NO_LINK_NATS = 5.0, -20.0
# Without the verifier, steps of different manuals are the same only if they are nearly alike.
_SAME_TEXT_COSINE, _NATS_A_COSINE = 0.9, 40.0
# Routes that are less akin are all just as unrelated.
_KINSHIP_FLOOR = 0.02
_NATS_A_FURTHER_JOIN = 0.15


class Joiner:
    """Finds the best way through two or three of a question's candidate routes."""

    def __init__(self, matcher: Matcher, start: Half, goal: Half) -> None:
        self._matcher, self._routes, self._start, self._goal = matcher, matcher.routes, start, goal
        self._links = cache(self._find_links)
        self._shown_starts, self._shown_goals = (
            _shown_totals(half, matcher.routes, shift) for half, shift in [(start, 0), (goal, 1)]
        )

    def ways(self, step_count: int | None) -> list[Way]:
        """One for each likely pair of a first and a last route, whether or not it is any good."""
        ways: list[Way] = []
        for first, last in product(*map(self._likeliest, (self._shown_starts, self._shown_goals))):
            options = [way for chain in self._chains(first, last) for way in self._along(chain)]
            options = [
                way
                for way in options
                if step_count in (None, sum(leg.step_count for leg in way.legs))
            ]
            ways += sorted(options, key=lambda way: -way.confidence)[:1]
        return ways

    def _likeliest(self, totals: Floats) -> list[int]:
        return np.argsort(-totals, kind="stable")[:_END_ROUTE_COUNT].tolist()

    def _chains(self, first: int, last: int) -> Iterator[list[int]]:
        """Only takes of the same manual are trusted as a bridge between two others."""
        ids = [route.entry.listing.id for route in self._routes]
        # The beginning and the end are only known of one manual.
        is_open = self._start.is_open or self._goal.is_open
        if ids[first] != ids[last] and (not is_open or self._same_steps(first, last).any()):
            yield [first, last]
            middles = [
                at
                for at, name in enumerate(ids)
                if name not in (ids[first], ids[last]) and self._same_steps(first, at).any()
                if self._same_steps(at, last).any()
            ]
            yield from ([first, middle, last] for middle in middles[:_MIDDLE_ROUTE_COUNT])

    def _along(self, chain: list[int]) -> Iterator[Way]:
        start, goal = self._start, self._goal
        firsts, ends = start.likeliest(chain[0]), goal.likeliest(chain[-1])
        for first, end in product(firsts[:_BOUNDARY_COUNT], ends[:_BOUNDARY_COUNT]):
            legs, link = self._legs(chain, first, end)
            if not (legs and legs[0].route.is_shown[first] and legs[-1].route.is_shown[end - 1]):
                continue
            fits = np.array([start.fits[chain[0]][first], goal.fits[chain[-1]][end]])
            # A video that has the other state too would answer alone, or shows the wrong order.
            others = np.array([self._shown_goals[chain[0]], self._shown_starts[chain[-1]]])
            alone = (self._shown_starts + self._shown_goals).max() - fits.sum()
            verifier, features = self._matcher.verifier, np.array([*log_expit(fits), link])
            if verifier and start.is_verified[chain[0]] and goal.is_verified[chain[-1]]:
                rivals = [*expit(others), alone.clip(-6, 6)]
                features = np.array([*features, *self._pair_features(chain[0], chain[-1]), *rivals])
                confidence, is_sure = scored(verifier.scorer.join, features, len(legs))
            else:
                doubt = expit(4 - 2 * alone)
                confidence, is_sure = estimated(expit(fits).prod() * np.exp(link) * doubt)
            yield Way(legs, confidence, is_sure, features, "order")

    def _pair_features(self, first: int, last: int) -> list[float]:
        """How akin two routes are and how well they show the states, also against the others."""
        kinship, start, goal = self._matcher.kinship, self._start.totals, self._goal.totals
        own, totals = kinship[first, last], np.array([start[first], goal[last]])
        closest = (kinship - np.eye(len(kinship)))[[first, last]].max(axis=1)
        return [
            np.log(own + _KINSHIP_FLOOR),
            10 * min(own, 0.3),
            *(10 * (own - closest)).clip(-3),
            *log_expit(totals),
            *totals.clip(0, 4),
            *np.minimum([start.max(), goal.max()] - totals, 8),
            any(self._matcher.wordings[first].written),
            np.log(self._matcher.manual_count),
        ]

    def _legs(self, chain: list[int], first: int, end: int) -> tuple[list[Leg], float]:
        """With the log-probability of their links. The earlier video shows the shared step."""
        # For each boundary at which a route is entered, the best legs that lead to it.
        entries: dict[int, tuple[float, list[Leg]]] = {first: (0.0, [])}
        for here, there in pairwise(chain):
            links, route = log_expit(self._links(here, there)), self._routes[here]
            reached: dict[int, tuple[float, list[Leg]]] = {}
            for entry, (score, legs) in entries.items():
                for shared, column in enumerate(links[entry:].T if entry < len(links) else ()):
                    # Of equally sure steps, the last stays in this video longest.
                    stop = len(column) - 1 - int(column[::-1].argmax())
                    total = score + column[stop] - _NATS_A_FURTHER_JOIN * len(legs)
                    if shared + 1 not in reached or total > reached[shared + 1][0]:
                        reached[shared + 1] = (total, [*legs, Leg(route, entry, entry + stop + 1)])
            entries = reached
        options = [(score, entry, legs) for entry, (score, legs) in entries.items() if entry < end]
        if not options or max(option[0] for option in options) <= _NO_LINK_NATS:
            return [], _NO_LINK_NATS
        score, entry, legs = max(options, key=lambda option: option[:2])
        return [*legs, Leg(self._routes[chain[-1]], entry, end)], score

    def _find_links(self, here: int, there: int) -> Floats:
        """[n, m] the log-odds that the stops of two routes are the same step of the same work."""
        one, other = self._matcher.wordings[here], self._matcher.wordings[there]
        if (is_same := self._same_steps(here, there)).any():
            links = np.where(is_same, _SAME_STEP_NATS, _NO_LINK_NATS)
        elif verifier := self._matcher.verifier:
            features = link_features(one, other, self._matcher.kinship[here, there])
            links = verifier.scorer.link.of(features)[..., 0]
        else:
            cosines = one.written_rows @ other.written_rows.T
            links = (cosines - _SAME_TEXT_COSINE) * _NATS_A_COSINE
        are_shown = self._routes[here].is_shown[:, None] & self._routes[there].is_shown
        return np.where(are_shown, links, _NO_LINK_NATS)

    def _same_steps(self, here: int, there: int) -> Floats:
        """[n, m] which stops are the same step, if the two videos have the same manual."""
        one, other = self._routes[here], self._routes[there]
        return (one.steps[:, None] == other.steps) & (one.entry.manual_id == other.entry.manual_id)


def _shown_totals(half: Half, routes: list[Route], shift: int) -> Floats:
    """[R] like `Half.totals`, for the step after (`shift` 0) or before (1) a state being shown."""
    return np.array(
        [
            logsumexp(fits, b=np.pad(route.is_shown, (shift, 1 - shift), constant_values=True))
            for fits, route in zip(half.fits, routes, strict=True)
        ]
    )


def link_features(one: Wording, other: Wording, kinship: float) -> Floats:
    """[n, m, LINK_FEATURES] how alike the stops of two routes are, and the routes as wholes."""
    cosines = one.written_rows @ other.written_rows.T
    stems = [
        [written or said for written, said in zip(side.written_stems, side.said_stems, strict=True)]
        for side in (one, other)
    ]
    shared = np.array([[len(a & b) / (len(a | b) + 1) for b in stems[1]] for a in stems[0]])
    is_best = (cosines == cosines.max(axis=0)) & (cosines == cosines.max(axis=1, keepdims=True))
    whole = [np.log(kinship + _KINSHIP_FLOOR), any(one.written) and any(other.written)]
    is_last, is_first = np.arange(len(cosines))[::-1, None] == 0, np.arange(cosines.shape[1]) == 0
    columns: list[Any] = [5 * cosines, 5 * shared, is_best, is_last, is_first, *whole]
    return np.stack(np.broadcast_arrays(*columns), axis=-1)
