"""Single moments that fit a sentence or a picture."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from stepline.library.clues import NO_FIT, Clue
from stepline.library.results import Moment
from stepline.library.storage.entry import Entry

# The weight of the best frame's fit when it is added to the fit of its step.
_FRAME_SHARE = 0.1


def best_moments(entries: Sequence[Entry], clue: Clue, limit: int) -> list[Moment]:
    """The best moments first: at most one for each take, and one for each pause between."""
    found = [scored for entry in entries for scored in _moments(entry, clue)]
    return [moment for _, moment in sorted(found, key=lambda scored: -scored[0])[:limit]]


def _moments(entry: Entry, clue: Clue) -> list[tuple[float, Moment]]:
    times = entry.vectors.times
    frame_fits = clue.frame_fits(entry.vectors)
    step_fits = clue.step_fits(entry.vectors)
    takes = entry.takes
    # Even numbers are pauses, and odd ones takes.
    stretches = 2 * np.searchsorted([span.start for _, span in takes], times, side="right")
    for index, (_, span) in enumerate(takes):
        stretches[(span.start <= times) & (times < span.end)] = 2 * index + 1
    moments = []
    for stretch in {*stretches.tolist(), *range(1, 2 * len(takes), 2)}:
        take = takes[stretch // 2] if stretch % 2 else None
        inside = np.flatnonzero(stretches == stretch)
        by_frame = float(frame_fits[inside].max(initial=NO_FIT))
        # A very short take may contain no stored frame.
        time = (
            times[inside[frame_fits[inside].argmax()]]
            if len(inside)
            else takes[stretch // 2].span.start
        )
        by_step = step_fits[take.step] + _FRAME_SHARE * max(by_frame, -10) if take else NO_FIT
        if (fit := float(np.logaddexp(by_frame, by_step))) > 0:
            step = entry.steps[take.step] if take else None
            moment = Moment(
                video=entry.listing.path,
                time=float(time),
                confidence=float(expit(fit / 2)),
                step=step.number if step else None,
                text=step.text if step else None,
            )
            moments.append((fit, moment))
    return moments
