"""Fitting the scorer on the tuning questions. Each part learns from what the ones before give."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from stepline._support.arrays import Floats, Integers, Mask
from stepline._support.progress import progress_bar
from stepline.library.clues import Clue
from stepline.library.joins import Joiner, link_features
from stepline.library.matching import Matcher
from stepline.library.routes import Route
from stepline.library.verifying.scorer import Regression, Scorer
from stepline.library.verifying.verifier import Quotes, Verifier
from stepline.library.windows import Way, halves_of, scored, windows
from tools.verifier.libraries import Question, Window

# A drafted boundary is right if it is nearly as close to the true one as any.
_BOUNDARY_SLACK_SECONDS = 8.0
_KEPT_VIDEOS, _KEPT_WAYS = 8, 3


class Asked(NamedTuple):
    """A question to all the videos of a library, with its start and its goal."""

    question: Question
    matcher: Matcher
    clues: tuple[Clue | None, Clue | None]

    def named(self) -> list[tuple[int, Clue]]:
        """The halves that are verified, each with 0 for the start or 1 for the goal."""
        clues = enumerate(self.clues)
        return [(half, clue) for half, clue in clues if clue and clue.open_boundary is None]

    def quotes(self, verifier: Verifier) -> list[Quotes]:
        """Of the `named` halves."""
        states = [clue.state for _, clue in self.named() if clue.state]
        return [verifier.quotes(state, self.matcher.wordings) for state in states]

    def has_right_videos(self, way: Way) -> bool:
        true = [window.video for window in self.question.windows]
        return [name_of(leg.route) for leg in way.legs] == true

    def is_right(self, way: Way) -> bool:
        return self.question.is_answered_by(
            [Window(name_of(route), route.window(first, end)) for route, first, end in way.legs]
        )


class _Choice(NamedTuple):
    """N quotes' `features` and `owners`, and whether each `is_true` [N, 2] as done or pending."""

    features: Floats
    owners: Integers
    is_true: Mask


def name_of(route: Route) -> str:
    """That of its video."""
    return Path(route.entry.listing.path).stem


def fit_scorer(asked: Sequence[Asked], verifier: Verifier) -> Scorer:
    """That of the `verifier`, in place. The questions' matchers must have this verifier."""
    scorer = verifier.scorer
    _fit_choices(scorer.shortlist, _gathered("Ranking quotes", asked, verifier, _ranked))
    _fit_choices(scorer.verdict, _gathered("Verifying quotes", asked, verifier, _judged))
    _fit_chances(scorer.link, [row for one in asked for row in _links(one)])
    _fit_ways(asked, scorer)
    return scorer


def _fit_ways(asked: Sequence[Asked], scorer: Scorer) -> None:
    singles, joined = [], []
    with progress_bar("Finding ways", len(asked)) as report:
        for one in asked:
            halves = halves_of(one.matcher, *one.clues)
            singles.append(_first(windows(one.matcher, *halves, None)) if one.named() else [])
            joined.append(_first(Joiner(one.matcher, *halves).ways(None)))
            report(len(singles))
    _fit_chances(scorer.window, _outcomes(asked, singles))
    # Videos are joined only if no single one answers.
    for ways, joins in zip(singles, joined, strict=True):
        if any(scored(scorer.window, way.features, 1)[1] for way in ways):
            joins.clear()
    _fit_chances(scorer.join, _outcomes(asked, joined))


def _outcomes(asked: Sequence[Asked], found: list[list[Way]]) -> list[tuple[Floats, list[bool]]]:
    return [
        (way.features, [one.has_right_videos(way), one.is_right(way)])
        for one, ways in zip(asked, found, strict=True)
        for way in ways
    ]


def untrained_scorer() -> Scorer:
    """Its ways are ranked by the product of their first features, which are log-probabilities."""
    torch.manual_seed(0)
    scorer = Scorer()
    for part, columns in [(scorer.window, [0, 1, 11]), (scorer.join, [0, 1, 2, 3])]:
        part.linear.weight.data.zero_()[0, columns] = 1
    torch.nn.init.zeros_(scorer.join.get_parameter("curve.2.weight"))
    return scorer


def _gathered(
    work: str,
    asked: Sequence[Asked],
    verifier: Verifier,
    choices: Callable[[Asked, Verifier], Iterator[_Choice]],
) -> list[_Choice]:
    gathered: list[_Choice] = []
    with progress_bar(work, len(asked)) as report:
        for done, one in enumerate(asked, 1):
            gathered += choices(one, verifier)
            report(done)
    return gathered


def _ranked(one: Asked, verifier: Verifier) -> Iterator[_Choice]:
    """Of the videos that are most like the state, and of a few others.

    Whether a video is the true one must not decide, or unlike quotes would seem to be true.
    """
    for (half, _), quotes in zip(one.named(), one.quotes(verifier), strict=True):
        is_true = _truth(one, half, quotes).max(axis=1, keepdims=True)
        order = np.argsort(-quotes.features[:, 0] - quotes.features[:, 3])
        owners = list(dict.fromkeys(quotes.owners[order]))
        kept = owners[:_KEPT_VIDEOS] + owners[2 * _KEPT_VIDEOS :: 2 * _KEPT_VIDEOS]
        is_kept = np.isin(quotes.owners, kept)
        yield _Choice(quotes.features[is_kept], quotes.owners[is_kept], is_true[is_kept])


def _judged(one: Asked, verifier: Verifier) -> Iterator[_Choice]:
    quotes = one.quotes(verifier)
    for (half, _), own, chosen in zip(
        one.named(), quotes, verifier.shortlists(quotes, one.matcher.kinship), strict=True
    ):
        features = verifier.judged(own, chosen, one.matcher.wordings)
        yield _Choice(features, own.owners[chosen], _truth(one, half, own)[chosen])


def _truth(one: Asked, half: int, quotes: Quotes) -> Mask:
    """[N, 2]. If only the video of a true state is known, any of its quotes may be the true one."""
    question, is_true = one.question, np.zeros((len(quotes.quotes), 2), bool)
    names = list(map(name_of, one.matcher.routes))
    if question.windows:
        video, times = question.windows[-half]
        if video not in names:
            return is_true
        spans = one.matcher.routes[owner := names.index(video)].spans
        # The start is before the first step of the window, and the goal after its last.
        errors = np.abs(spans[:, half] - times[half])
        is_drafted = not any(one.matcher.wordings[owner].written)
        boundaries = np.flatnonzero(errors <= errors.min() + _BOUNDARY_SLACK_SECONDS * is_drafted)
        stops = np.array([quote.stop for quote in quotes.quotes])
        is_true = np.isin(stops[:, None] + [1, 0], boundaries + half)
        return is_true & (quotes.owners == owner)[:, None]
    if question.about in names and (question.kind == "reversed" or half == 0):
        is_true[quotes.owners == names.index(question.about)] = True
    return is_true


def _links(one: Asked) -> Iterator[tuple[Floats, list[bool]]]:
    """The first video's stops against those of every other video."""
    names, wordings = list(map(name_of, one.matcher.routes)), one.matcher.wordings
    if sum(window.video in names for window in one.question.windows) < 2:
        return
    first, second = (names.index(window.video) for window in one.question.windows)
    starts = one.matcher.routes[second].spans[:, 0]
    shared = max(np.abs(starts - one.question.windows[1].times[0]).argmin() - 1, 0)
    for other in set(range(len(names))) - {first}:
        features = link_features(
            wordings[first], wordings[other], one.matcher.kinship[first, other]
        )
        for here, there in np.ndindex(features.shape[:2]):
            is_same = len(features) - 1 - here == shared - there
            yield features[here, there], [other == second and is_same]


def _first(ways: list[Way]) -> list[Way]:
    return sorted(ways, key=lambda way: -way.confidence)[:_KEPT_WAYS]


def _fit_choices(part: Regression, choices: Sequence[_Choice]) -> None:
    """In each video, one of the true quotes should win, or else none at all."""
    keys = np.concatenate([at * 10**6 + choice.owners for at, choice in enumerate(choices)])
    groups = torch.from_numpy(np.unique(keys, return_inverse=True)[1])
    features = torch.from_numpy(np.concatenate([choice.features for choice in choices])).float()
    is_true = torch.from_numpy(np.concatenate([choice.is_true for choice in choices]))

    def sums(values: Tensor) -> Tensor:
        return torch.zeros(int(groups.max()) + 1).index_add(0, groups, values.sum(dim=1))

    has_truth = sums(is_true.float()) > 0

    def loss() -> Tensor:
        odds = part(features).clamp(-30, 30).exp()
        return sums(odds).log1p().sum() - sums(odds * is_true)[has_truth].log().sum()

    _minimise(part, loss)


def _fit_chances(part: Regression, rows: Sequence[tuple[Floats, list[bool]]]) -> None:
    """Each outcome in a row is learnt only where the one before it holds."""
    features, targets = (torch.tensor(np.array(side)).float() for side in zip(*rows, strict=True))
    counts = functional.pad(targets[:, :-1], (1, 0), value=1)

    def loss() -> Tensor:
        return functional.binary_cross_entropy_with_logits(
            part(features), targets, counts, reduction="sum"
        )

    _minimise(part, loss)


def _minimise(part: Regression, loss: Callable[[], Tensor]) -> None:
    """With a Gaussian prior on the weights, which is tighter for a network's."""
    optimiser = torch.optim.LBFGS(part.parameters(), max_iter=150, line_search_fn="strong_wolfe")

    def closure() -> Tensor:
        optimiser.zero_grad()
        curve = part.curve.parameters() if part.curve else ()
        prior = 0.5 * part.linear.weight.square().sum() + 2 * sum(
            one.square().sum() for one in curve
        )
        (total := loss() + prior).backward()
        return total

    optimiser.step(closure)
