"""The colours and the time axis that the notebook view and the plot share."""

from stepline._support.times import format_clock
from stepline.timeline import Status

# Mid tones, which show on both light and dark backgrounds.
COLOURS = {Status.FOUND: "#2a9d68", Status.UNCERTAIN: "#d08a1d", Status.ABSENT: "#858b93"}

_TICK_SECONDS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200)


def tick_interval(seconds: float, max_count: int) -> float:
    """The shortest round interval that divides `seconds` into at most `max_count` parts."""
    shortest = seconds / max_count
    whole_hours = 3600 * (shortest // 3600 + 1)
    return next((interval for interval in _TICK_SECONDS if interval >= shortest), whole_hours)


def tick_label(seconds: float) -> str:
    """Such as `1:30`, with tenths of a second only if there are any."""
    return format_clock(seconds).removesuffix(".0")
