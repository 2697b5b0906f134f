"""How well a question's start or goal fits each boundary of each candidate route."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import logsumexp

from stepline._support.arrays import Floats
from stepline.library.clues import NO_FIT, Clue
from stepline.library.routes import Route, routes_of
from stepline.library.storage.entry import Entry, Pictures
from stepline.library.verifying.claims import Reading
from stepline.library.verifying.drawings import SAME_CORRELATION, Overlay, overlays
from stepline.library.verifying.wording import Wording

if TYPE_CHECKING:
    from stepline.library.verifying.verifier import Verifier

# A step's text or picture usually shows its result. Matching it to the state before the step costs
# this much.
_AS_BEGINNING_NATS = 3.0
# A frame's fit to a step boundary falls by this much for each step of distance from it.
_NATS_A_STEP_AWAY = 4.0
# A state is best seen as the step before it ends.
_RESULT_LEAD_STEPS = 0.15
# A sentence fits any frame of the same kind of scene, so words outweigh the frames.
FRAME_NATS_BESIDE_WORDS, MAX_FRAME_NATS = -6.0, 8.0
_FRAME_SHARE_BESIDE_TEXTS, _FRAME_SHARE_BESIDE_VERDICTS = 0.2, 0.1
_SAME_DRAWING_NATS, _NATS_A_CORRELATION = 2.0, 25.0


class Fits(NamedTuple):
    """A clue's fits to one route: `stops` [n, 2] of each being done and pending, `frames` [F]."""

    stops: Floats
    frames: Floats
    is_verified: bool

    def are_of_words(self, clue: Clue, route: Route) -> bool:
        """Whether a sentence was set against words, which then outweigh the frames."""
        has_words = self.is_verified or bool(route.entry.vectors.sentences.any())
        return clue.text is not None and has_words


class Matcher:
    """The candidates for one question.

    `verifier` is left out unless the library's sentence vectors are those that it was fitted with.
    """

    def __init__(
        self,
        entries: Sequence[Entry],
        verifier: "Verifier | None",
        pictures_of: Callable[[str], Pictures],
    ) -> None:
        self.routes = [route for entry in entries for route in routes_of(entry)]
        self.verifier, self._entries, self.pictures_of = verifier, entries, cache(pictures_of)

    @cached_property
    def wordings(self) -> list[Wording]:
        """Of each route."""
        return list(map(Wording.of, self.routes))

    @cached_property
    def manual_count(self) -> int:
        """How many different works the candidates show. More takes of one add nothing."""
        return len({entry.manual_id for entry in self._entries})

    @cached_property
    def kinship(self) -> Floats:
        """[R, R] as the verifier gives it."""
        assert self.verifier
        return self.verifier.kinship(self.wordings)

    def fits(self, clues: Sequence[Clue]) -> list[list[Fits]]:
        """For each of one or two clues, and each route."""
        verified: dict[str, list[Floats]] = {}
        if (
            self.verifier
            and self.routes
            and (states := [clue.state for clue in clues if clue.state])
        ):
            found = self.verifier.fits(states, self.wordings, self.kinship)
            verified = {state.text: some for state, some in zip(states, found, strict=True)}
        pairs = zip(clues, overlays(clues, self._entries, self.pictures_of), strict=True)
        return [self._fits(clue, verified.get(clue.text or ""), laid) for clue, laid in pairs]

    def _fits(
        self, clue: Clue, verified: list[Floats] | None, laid: dict[object, Overlay]
    ) -> list[Fits]:
        by_frame = {entry.listing.id: clue.frame_fits(entry.vectors) for entry in self._entries}
        fits = []
        for index, route in enumerate(self.routes):
            frames = by_frame[route.entry.listing.id]
            if verified and (any(self.wordings[index].written) or self.wordings[index].said):
                fits.append(Fits(verified[index], frames, True))
                continue
            own = Fits(_stop_fits(route, self.wordings[index], clue), frames, False)
            overlay = laid.get(route.entry.manual_id) if laid else None
            fits.append(_overlaid(own, route, overlay) if overlay else own)
        return fits


def boundary_fits(route: Route, fits: Fits, clue: Clue) -> Floats:
    """[n + 1] the clue's fit to the state before each of n stops, and after the last."""
    done, pending = fits.stops.T
    by_stop = np.logaddexp(np.append(NO_FIT, done), np.append(pending, NO_FIT))
    by_frame = _by_frames(route, fits.frames)
    if not fits.are_of_words(clue, route):
        return np.logaddexp(by_stop, by_frame)
    by_frame = np.clip(by_frame, -MAX_FRAME_NATS, MAX_FRAME_NATS)
    if fits.is_verified:
        # The frames only choose among boundaries, so that the calibration holds whatever they show.
        return by_stop + _FRAME_SHARE_BESIDE_VERDICTS * (by_frame - by_frame[by_stop.argmax()])
    return np.logaddexp(
        by_stop + _FRAME_SHARE_BESIDE_TEXTS * by_frame, by_frame + FRAME_NATS_BESIDE_WORDS
    )


def _stop_fits(route: Route, wording: Wording, clue: Clue) -> Floats:
    """[n, 2] by vectors alone."""
    fits = clue.step_fits(route.entry.vectors)[route.steps]
    if clue.text is not None and wording.said:
        np.maximum.at(fits, wording.said_stops, clue.sentence_fits(wording.said_rows))
    is_pending = clue.reads_as(Reading.PENDING, Reading.NOT_BEGUN) > 0.5
    return fits[:, None] - _AS_BEGINNING_NATS * np.array([is_pending, not is_pending])


def _overlaid(fits: Fits, route: Route, overlay: Overlay) -> Fits:
    """The very drawing beats any that only resembles it. Without it, nothing fits."""
    total = logsumexp([*fits.stops.ravel(), *fits.frames])
    if (shortfall := SAME_CORRELATION - overlay.correlation) > 0:
        excess = total + 1 + _NATS_A_CORRELATION * shortfall
        return Fits(fits.stops - excess, fits.frames - excess, False)
    fits.stops[route.steps == overlay.step, 0] = total + _SAME_DRAWING_NATS
    return fits


def _by_frames(route: Route, frame_fits: Floats) -> Floats:
    """[n + 1] from the fits [F] of the video's frames."""
    is_own = route.holds(times := route.entry.vectors.times)
    # Each frame's position, counted in takes. A pause between two takes lies on their boundary.
    edges = np.maximum.accumulate(route.spans[route.is_shown].ravel())
    positions = np.interp(times[is_own], edges, (np.arange(len(edges)) + 1) // 2)
    boundaries = np.append(0, route.is_shown.cumsum())
    away = np.abs(positions + _RESULT_LEAD_STEPS - boundaries[:, None])
    return (frame_fits[is_own] - _NATS_A_STEP_AWAY * away).max(axis=1, initial=NO_FIT)
