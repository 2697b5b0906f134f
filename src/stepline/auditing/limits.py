"""The times between which a step is neither rushed nor slow."""

import math
from typing import NamedTuple

from stepline.manual.wording import Standard

# Of a target, which someone chose; and of a usual time, around which people differ widely.
_TARGET_FACTORS, _USUAL_FACTORS = (2 / 3, 1.5), (0.5, 2.0)
# The limits around a usual time follow the cycle's pace by this power. A thorough person is then
# not slow in every step, and yet one who rushes them all is noticed.
_PACE_POWER = 0.5
# A time that stepline measured may be off by this share. So close to a set limit, a person decides.
_MEASURING_SHARE = 0.1


class Limits(NamedTuple):
    """In seconds. A time just beyond a limit that `is_set` by the standard may be mismeasured."""

    least: float
    most: float
    is_least_set: bool
    is_most_set: bool

    @classmethod
    def of(cls, standard: Standard, usual_seconds: float | None, pace: float) -> "Limits":
        """The cycle's `pace` is above 1 if its other steps take longer than usual."""
        least, most = 0.0, math.inf
        if standard.target_seconds:
            least, most = (factor * standard.target_seconds for factor in _TARGET_FACTORS)
        elif usual_seconds:
            least, most = (factor * usual_seconds for factor in _USUAL_FACTORS)
            least, most = least * min(pace, 1) ** _PACE_POWER, most * max(pace, 1) ** _PACE_POWER
        set_least, set_most = standard.min_seconds, standard.max_seconds
        # A limit that is only inferred must not contradict one that is set.
        least = set_least or min(least, (set_most or math.inf) * _USUAL_FACTORS[0])
        most = set_most or max(most, (set_least or 0) * _USUAL_FACTORS[1])
        return cls(least, most, bool(set_least), bool(set_most))

    def is_close_call(self, seconds: float) -> bool:
        """Whether a measured time breaks a set limit by less than it may be off."""
        is_just_short = (
            self.is_least_set and (1 - _MEASURING_SHARE) * self.least <= seconds < self.least
        )
        is_just_long = (
            self.is_most_set and self.most < seconds <= (1 + _MEASURING_SHARE) * self.most
        )
        return is_just_short or is_just_long
