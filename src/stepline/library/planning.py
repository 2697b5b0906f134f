"""Choosing a question's answers among the ways that its candidates offer."""

from functools import cache

import numpy as np
from scipy.special import expit, logit

from stepline.library.clues import Clue
from stepline.library.joins import Joiner
from stepline.library.matching import Matcher
from stepline.library.verifying.claims import Reading
from stepline.library.windows import Way, distinct, halves_of, windows

# A way that is less likely to be right is no answer.
MIN_CONFIDENCE = 0.5
# The entailment model is slow, and could not make an answer of a way that is less likely.
WORTH_CHECKING = 0.08

_NEAREST_COUNT = 3
# Of two ways that are equally sure, the one that shows more of its steps comes first.
_SHARE_A_MISSING_STEP = 0.95


def all_ways(
    matcher: Matcher, start: Clue | None, goal: Clue | None, step_count: int | None, limit: int
) -> list[Way]:
    """The likeliest first. Videos are joined only if no single one shows the whole way."""
    if not matcher.routes:
        return []
    halves = halves_of(matcher, start, goal)
    ways = checked(matcher, windows(matcher, *halves, step_count), goal, limit)
    if not any(is_answer(way) and not _missing_count(way) for way in ways):
        ways += checked(matcher, Joiner(matcher, *halves).ways(step_count), goal, limit)
    return sorted(ways, key=_rank)


def checked(matcher: Matcher, ways: list[Way], goal: Clue | None, limit: int) -> list[Way]:
    """The best `limit` that are worth it, each as sure as its last steps entail the goal.

    If none is worth it, or the goal is no sentence that tells of something done, they stay so.
    """
    ways, verifier = sorted(ways, key=_rank), matcher.verifier
    best = distinct([way for way in ways if way.confidence >= WORTH_CHECKING], limit)
    if not (best and verifier and goal and goal.state):
        return ways
    if goal.reads_as(Reading.DONE, Reading.FINISHED) < 0.5:
        return ways
    entailment, found = cache(verifier.entailment), []
    for way in best:
        route, _, end = way.legs[-1]
        wording = matcher.wordings[matcher.routes.index(route)]
        premise = wording.premise(end, goal.state)
        if premise and (judged := entailment(premise, goal.state.text)) is not None:
            is_written, judged = any(wording.written), np.maximum(judged, -8) / 3
            finished = goal.reads_as(Reading.FINISHED)
            kinds = [is_written, len(way.legs) > 1, finished, finished * judged[0]]
            features = np.array(
                [logit(way.confidence).clip(-5, 5), *judged, *judged * is_written, *kinds]
            )
            confidence = float(expit(verifier.scorer.check.of(features[None]).item()))
            is_doubted = confidence < way.confidence / 2 and way.lacks != "step"
            way = Way(way.legs, confidence, features, "goal" if is_doubted else way.lacks)
        found.append(way)
    return found


def answers_and_nearest(ways: list[Way], limit: int) -> tuple[list[Way], list[Way]]:
    """One of the two is empty."""
    if answers := distinct(list(filter(is_answer, ways)), limit):
        return answers, []
    # A doubtful join is two guesses, and says less than a doubtful window does.
    single = [way for way in ways if len(way.legs) == 1]
    return [], distinct(single, min(limit, _NEAREST_COUNT))


def is_answer(way: Way) -> bool:
    """Whether it is sure enough, and shows its first and its last step."""
    return way.confidence >= MIN_CONFIDENCE and way.lacks != "step"


def _rank(way: Way) -> float:
    return -way.confidence * _SHARE_A_MISSING_STEP ** _missing_count(way)


def _missing_count(way: Way) -> int:
    return sum(leg.end - leg.first - leg.step_count for leg in way.legs)
