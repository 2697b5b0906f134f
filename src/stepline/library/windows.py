"""Ways from a start to a goal inside one video, and the chance that each is right."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

import numpy as np
from scipy.special import expit, log_expit, logsumexp, softmax

from stepline._support.arrays import Floats
from stepline.library.clues import NO_FIT, Clue
from stepline.library.matching import Matcher, boundary_fits
from stepline.library.routes import Route
from stepline.library.verifying.claims import Reading

if TYPE_CHECKING:
    from stepline.library.verifying.scorer import Regression

Lack: TypeAlias = Literal["start", "goal", "order", "step"]

# An answer is right if its time overlaps the true window's by this much.
RIGHT_IOU = 0.3

# How sure an answer's video must be. Few unanswerable questions find two videos to join.
_MIN_VIDEO_CHANCE, _MIN_JOINED_VIDEOS_CHANCE = 0.6, 0.3
# Its windows may be less sure than that, unless the confidence is a mere estimate.
_MIN_CONFIDENCE, _MIN_ESTIMATE = 0.25, 0.5
_BOUNDARY_COUNT, _WINDOWS_A_ROUTE = 8, 3
_NATS_A_STEP = 0.05
_OPEN_FIT, _MAX_REGRET_NATS = 4.0, 8.0
# By vectors alone, a video may fit this much worse than the best one before it is doubted.
_FREE_REGRET_NATS = 3.0
# From this confidence on, a first or last step that is not shown is what a way lacks.
_WORTH_NAMING = 0.2


class Leg(NamedTuple):
    """The stops of a route from boundary `first` to boundary `end`."""

    route: Route
    first: int
    end: int

    @property
    def step_count(self) -> int:
        """Of those that are shown."""
        return int(self.route.is_shown[self.first : self.end].sum())


class Way(NamedTuple):
    """Legs that are played one after another.

    Attributes:
        confidence: The chance that its videos and its windows are right.
        is_sure: Whether that is enough for an answer, given how sure the videos alone are.
        features: What both were worked out from.
        lacks: What speaks most against it. It lacks a "step" if its first or last is not shown.
    """

    legs: list[Leg]
    confidence: float
    is_sure: bool
    features: Floats
    lacks: Lack


@dataclass(frozen=True)
class Half:
    """A question's start or goal, set against each route.

    Attributes:
        fits: For each route, [n + 1] of its boundaries.
        is_verified: For each route, whether these are the verifier's.
        is_open: Whether it is simply the beginning or the end of any video.
    """

    fits: list[Floats]
    is_verified: list[bool]
    is_open: bool = False
    is_picture: bool = False

    @cached_property
    def totals(self) -> Floats:
        """[R] the log-odds that each route shows it at all."""
        return np.array([logsumexp(fits) for fits in self.fits])

    def likeliest(self, index: int) -> list[int]:
        """A few boundaries of the route with this index, the best first."""
        best = np.argsort(-self.fits[index], kind="stable")
        return best[: 1 if self.is_open else _BOUNDARY_COUNT].tolist()


def halves_of(matcher: Matcher, start: Clue | None, goal: Clue | None) -> tuple[Half, Half]:
    """A clue that is None, or that only says so, stands for the beginning or the end."""
    given = [(start, 0), (goal, -1)]
    places = [default if clue is None else clue.open_boundary for clue, default in given]
    named = [clue for (clue, _), place in zip(given, places, strict=True) if clue and place is None]
    found, halves = iter(matcher.fits(named)), []
    for (clue, _), place in zip(given, places, strict=True):
        if clue and place is None:
            pairs = list(zip(matcher.routes, next(found), strict=True))
            fits = [boundary_fits(route, own, clue) for route, own in pairs]
            if clue is start and len(named) == 2:
                # Whatever someone has who has not begun, the goal tells which video they need.
                not_begun = np.log(clue.reads_as(Reading.NOT_BEGUN, Reading.ANY_BEGINNING) + 1e-9)
                fits = [np.append(np.logaddexp(own[0], 3 * not_begun), own[1:]) for own in fits]
            halves.append(
                Half(fits, [own.is_verified for _, own in pairs], is_picture=not clue.text)
            )
        else:
            fits = [_open_fits(route, place == 0) for route in matcher.routes]
            halves.append(Half(fits, [True] * len(fits), is_open=True))
    return halves[0], halves[1]


def _open_fits(route: Route, is_beginning: bool) -> Floats:
    fits = np.full(len(route.stops) + 1, 2 * NO_FIT)
    fits[0 if is_beginning else -1] = _OPEN_FIT
    return fits


def windows(matcher: Matcher, start: Half, goal: Half, step_count: int | None) -> list[Way]:
    """The best few of each route, whether or not they are any good.

    Nothing is shared out among routes, so ten takes of the same work are each as sure as one.
    """
    ways = []
    best = [totals.max(initial=NO_FIT) for totals in (start.totals, goal.totals)]
    best_pair = (start.totals + goal.totals).max(initial=NO_FIT)
    for index, route in enumerate(matcher.routes):
        totals = np.array([start.totals[index], goal.totals[index]])
        regrets = np.minimum([*(best - totals), best_pair - totals.sum()], _MAX_REGRET_NATS)
        is_verified = start.is_verified[index] and goal.is_verified[index]
        starts, goals = softmax(start.fits[index]), softmax(goal.fits[index])
        in_order, wording = np.triu(np.outer(starts, goals), 1).sum(), matcher.wordings[index]
        of_route = [*log_expit(totals), *totals.clip(0, 4), np.log(in_order + 1e-6), *regrets]
        of_route += [any(wording.written), bool(wording.said), start.is_open or goal.is_open]
        for leg, share in _legs(route, index, start, goal, step_count):
            shares = np.array([share, starts[leg.first], goals[leg.end]])
            sizes = [leg.step_count, matcher.manual_count]
            features = np.array([*of_route, *np.log(shares + 1e-4), share, *np.log(sizes)])
            if start.is_open and goal.is_open:
                # Any whole video answers this.
                confidence, is_sure = estimated(share)
            elif matcher.verifier and is_verified:
                confidence, is_sure = scored(matcher.verifier.scorer.window, features, 1)
            else:
                doubt = expit(2 * (_FREE_REGRET_NATS - regrets[2]))
                # Neighbouring steps look more alike than they are, so the share understates.
                confidence, is_sure = estimated(np.sqrt(share) * expit(totals).prod() * doubt)
            # The aligner may miss a brief step, whose result the frames show all the same.
            may_be_missed = route.entry.listing.steps_from != "timeline"
            is_reached = all(
                half.is_open or (half.is_picture and may_be_missed) or route.is_shown[stop]
                for half, stop in [(start, leg.first), (goal, leg.end - 1)]
            )
            lacks = _lack(totals, share) if is_reached or confidence < _WORTH_NAMING else "step"
            ways.append(Way([leg], confidence, is_sure, features, lacks))
    return ways


def scored(part: "Regression", features: Floats, leg_count: int) -> tuple[float, bool]:
    """A verified way's `confidence` and `is_sure`, by the scorer's part for its kind."""
    of_videos, of_windows = expit(part.of(features[None])[0]).tolist()
    least = _MIN_VIDEO_CHANCE if leg_count == 1 else _MIN_JOINED_VIDEOS_CHANCE
    confidence = of_videos * of_windows
    return confidence, of_videos >= least and confidence >= _MIN_CONFIDENCE


def estimated(confidence: float) -> tuple[float, bool]:
    """The same for a way that was not verified."""
    return float(confidence), bool(confidence >= _MIN_ESTIMATE)


def _lack(totals: Floats, share: float) -> Lack:
    reasons: tuple[Lack, ...] = ("start", "goal", "order")
    return reasons[int(np.argmin([*expit(totals), 2 * share]))]


def _legs(
    route: Route, index: int, start: Half, goal: Half, step_count: int | None
) -> list[tuple[Leg, float]]:
    """Each with the chance that it is right, if the route shows both states."""
    starts, goals = softmax(start.fits[index]), softmax(goal.fits[index])
    shown, options = np.append(0, route.is_shown.cumsum()), []
    for first, end in product(start.likeliest(index), goal.likeliest(index)):
        # If only missing steps lie between, the step before them is shown.
        earliest = min(first, int(np.searchsorted(shown, shown[end])) - 1)
        if first < end and earliest >= 0:
            options.append((Leg(route, earliest, end), starts[first] * goals[end]))
    if not options:
        return []
    legs, masses = [leg for leg, _ in options], np.array([mass for _, mass in options])
    counts = np.array([leg.step_count for leg in legs])
    early, late = np.array([route.window(first, end) for _, first, end in legs]).T
    overlaps = np.minimum.outer(late, late) - np.maximum.outer(early, early)
    are_alike = overlaps >= RIGHT_IOU * (
        np.maximum.outer(late, late) - np.minimum.outer(early, early)
    )
    is_wanted = counts == (step_count or counts)
    chosen: list[int] = []
    for at in np.argsort(_NATS_A_STEP * counts - np.log(masses + 1e-12), kind="stable").tolist():
        if is_wanted[at] and not are_alike[at, chosen].any():
            chosen.append(at)
    return [
        (legs[at], float(masses[are_alike[at] & is_wanted].sum()))
        for at in chosen[:_WINDOWS_A_ROUTE]
    ]


def distinct(ways: Sequence[Way], limit: int) -> list[Way]:
    """The first `limit`, without those that repeat one in another cycle of its video."""
    chosen: dict[object, Way] = {}
    for way in ways:
        key = tuple(
            (route.entry.listing.id, *route.steps[[first, end - 1]])
            for route, first, end in way.legs
        )
        if len(chosen) < limit:
            chosen.setdefault(key, way)
    return list(chosen.values())
