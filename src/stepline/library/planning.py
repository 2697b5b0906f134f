"""Choosing a question's answers among the ways that its candidates offer."""

from stepline.library.clues import Clue
from stepline.library.joins import Joiner
from stepline.library.matching import Matcher
from stepline.library.windows import Way, distinct, halves_of, windows

_NEAREST_COUNT = 3
# Of two ways that are equally sure, the one that shows more of its steps comes first.
_SHARE_A_MISSING_STEP = 0.95


def all_ways(
    matcher: Matcher, start: Clue | None, goal: Clue | None, step_count: int | None
) -> list[Way]:
    """The likeliest first. Videos are joined only if no single one shows the whole way."""
    if not matcher.routes:
        return []
    halves = halves_of(matcher, start, goal)
    ways = windows(matcher, *halves, step_count)
    if not any(is_answer(way) and not _missing_count(way) for way in ways):
        ways += Joiner(matcher, *halves).ways(step_count)
    return sorted(ways, key=_rank)


def answers_and_nearest(ways: list[Way], limit: int) -> tuple[list[Way], list[Way]]:
    """One of the two is empty."""
    if answers := distinct(list(filter(is_answer, ways)), limit):
        return answers, []
    # A doubtful join is two guesses, and says less than a doubtful window does.
    single = [way for way in ways if len(way.legs) == 1]
    return [], distinct(single, min(limit, _NEAREST_COUNT))


def is_answer(way: Way) -> bool:
    """Whether it is sure enough, and shows its first and its last step."""
    return way.is_sure and way.lacks != "step"


def _rank(way: Way) -> float:
    return -way.confidence * _SHARE_A_MISSING_STEP ** _missing_count(way)


def _missing_count(way: Way) -> int:
    return sum(leg.end - leg.first - leg.step_count for leg in way.legs)
