"""Single moments that fit a sentence or a picture."""

from collections.abc import Iterator

import numpy as np
from scipy.special import logsumexp

from stepline.library.clues import NO_FIT, Clue
from stepline.library.matching import Fits, Matcher
from stepline.library.results import Moment
from stepline.library.routes import Route

# The weight of the best frame's fit when it is added to the fit of its step.
_FRAME_SHARE = 0.1
# A sentence fits any frame of the same kind of scene, so the frames count for less than words.
_MAX_FRAME_NATS, _FRAME_NATS_BESIDE_WORDS = 8.0, -6.0
# The verifier's fits are against the library's other videos too, which a search need not rule out.
_SEARCH_NATS = 2.5


def best_moments(matcher: Matcher, clue: Clue, limit: int) -> list[Moment]:
    """The best moments first: at most one for each take, and one for each pause between."""
    [fits] = matcher.fits([clue])
    pairs = zip(matcher.routes, fits, strict=True)
    found = [scored for route, own in pairs for scored in _moments(route, own, clue)]
    return [moment for _, moment in sorted(found, key=lambda scored: -scored[0])[:limit]]


def _moments(route: Route, fits: Fits, clue: Clue) -> Iterator[tuple[float, Moment]]:
    """A confidence is the chance that, of this route's steps and pauses, this is the one meant."""
    entry, spans, steps = route.entry, route.spans[route.is_shown], route.steps[route.is_shown]
    is_own = (route.between[0] <= entry.vectors.times) & (entry.vectors.times < route.between[1])
    times, frame_fits = entry.vectors.times[is_own], fits.frames[is_own]
    step_fits = fits.stops[route.is_shown].max(axis=1) + _SEARCH_NATS * fits.is_verified
    has_words = clue.text is not None and (fits.is_verified or entry.vectors.sentences.any())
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
        by_step += _FRAME_SHARE * np.clip(by_frame, -_MAX_FRAME_NATS, _MAX_FRAME_NATS)
        if has_words:
            by_frame = (
                min(by_frame, _MAX_FRAME_NATS) + _FRAME_NATS_BESIDE_WORDS - np.log(len(spans))
            )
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
