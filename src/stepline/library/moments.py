"""Single moments that fit a sentence or a picture."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from stepline.library.clues import NO_FIT, Clue
from stepline.library.results import Moment
from stepline.library.storage.entry import Entry

# Within a step that fits, this share of a frame's own fit picks the frame.
_FRAME_SHARE = 0.1


def best_moments(entries: Sequence[Entry], clue: Clue, limit: int) -> list[Moment]:
    """The best first: at most one for each take, and one for each pause between takes."""
    found = [scored for entry in entries for scored in _moments(entry, clue)]
    return [moment for _, moment in sorted(found, key=lambda own: -own[0])[:limit]]


def _moments(entry: Entry, clue: Clue) -> list[tuple[float, Moment]]:
    times = entry.vectors.times
    frames = clue.frame_fits(entry.vectors)
    steps = clue.step_fits(entry.vectors)
    takes = entry.takes
    # Even numbers are pauses, and odd ones takes.
    stretches = 2 * np.searchsorted([span.start for _, span in takes], times, side="right")
    for at, (_, span) in enumerate(takes):
        stretches[(span.start <= times) & (times < span.end)] = 2 * at + 1
    moments = []
    for stretch in {*stretches.tolist(), *range(1, 2 * len(takes), 2)}:
        take = takes[stretch // 2] if stretch % 2 else None
        inside = np.flatnonzero(stretches == stretch)
        seen = float(frames[inside].max(initial=NO_FIT))
        # A very short take may have no frame of its own.
        time = (
            times[inside[frames[inside].argmax()]]
            if len(inside)
            else takes[stretch // 2].span.start
        )
        named = steps[take.step] + _FRAME_SHARE * max(seen, -10) if take else NO_FIT
        if (fit := float(np.logaddexp(seen, named))) > 0:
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
