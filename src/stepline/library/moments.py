"""Single moments that fit a sentence or a picture."""

from collections.abc import Iterator

import numpy as np
from scipy.special import logsumexp

from stepline.library.clues import NO_FIT, Clue
from stepline.library.matching import FRAME_NATS_BESIDE_WORDS, MAX_FRAME_NATS, Fits, Matcher
from stepline.library.results import Moment
from stepline.library.routes import Route
from stepline.library.verifying.wording import Wording

# The weight of the best frame's fit when it is added to the fit of its step.
_FRAME_SHARE = 0.1
# The verifier's fits are against the library's other videos too, which a search need not rule out.
_SEARCH_NATS = 2.5
# A search names things and need not be a state, so a step loses this much if it lacks their words.
_WORD_NATS = 4.0


def best_moments(matcher: Matcher, clue: Clue, limit: int) -> list[Moment]:
    """The best moments first: at most one for each take, and one for each pause between."""
    [fits] = matcher.fits([clue])
    found: list[tuple[float, Moment]] = []
    for route, own, wording in zip(matcher.routes, fits, matcher.wordings, strict=True):
        found += _moments(route, _searched(own, wording, clue), clue)
    return [moment for _, moment in sorted(found, key=lambda scored: -scored[0])[:limit]]


def _searched(fits: Fits, wording: Wording, clue: Clue) -> Fits:
    """The verifier's fits, for a sentence that may be a mere topic."""
    if not (fits.is_verified and clue.state):
        return fits
    pairs = zip(wording.written_stems, wording.said_stems, strict=True)
    shares = np.array([clue.state.share_in(written or said) for written, said in pairs])
    nats = _SEARCH_NATS + _WORD_NATS * (shares - shares.max())
    return fits._replace(stops=fits.stops + nats[:, None])


def _moments(route: Route, fits: Fits, clue: Clue) -> Iterator[tuple[float, Moment]]:
    """A confidence is the chance that, of this route's steps and pauses, this is the one meant."""
    entry, spans, steps = route.entry, route.spans[route.is_shown], route.steps[route.is_shown]
    is_own = route.holds(entry.vectors.times)
    times, frame_fits = entry.vectors.times[is_own], fits.frames[is_own]
    step_fits = fits.stops[route.is_shown].max(axis=1)
    has_words = fits.are_of_words(clue, route)
    # Even numbers are pauses, and odd ones takes.
    stretches = 2 * np.searchsorted(spans[:, 0], times, side="right")
    for index, (start, end) in enumerate(spans):
        stretches[(start <= times) & (times < end)] = 2 * index + 1
    found = []
    for stretch in sorted({*stretches.tolist(), *range(1, 2 * len(spans), 2)}):
        take, is_take = divmod(stretch, 2)
        inside = np.flatnonzero(stretches == stretch)
        by_frame = float(frame_fits[inside].max(initial=NO_FIT))
        by_step = step_fits[take] if is_take else NO_FIT
        if max(by_step, by_frame) <= 0:
            continue
        by_step += _FRAME_SHARE * np.clip(by_frame, -MAX_FRAME_NATS, MAX_FRAME_NATS)
        if has_words:
            by_frame = min(by_frame, MAX_FRAME_NATS) + FRAME_NATS_BESIDE_WORDS - np.log(len(spans))
        # A very short take may contain no stored frame.
        time = times[inside[frame_fits[inside].argmax()]] if len(inside) else spans[take, 0]
        step = entry.steps[steps[take]] if is_take else None
        found.append((float(np.logaddexp(by_frame, by_step)), float(time), step))
    # Takes of one step do not compete.
    best = {step.number if step else -time: fit for fit, time, step in sorted(found, key=_fit)}
    total = logsumexp([0, *best.values()])
    for fit, time, step in found:
        yield (
            fit,
            Moment(
                video=entry.listing.path,
                time=time,
                confidence=float(np.exp(fit - total)),
                step=step.number if step else None,
                text=step.text if step else None,
            ),
        )


def _fit(found: tuple[float, float, object]) -> float:
    return found[0]
