"""The public face of a library."""

import logging
import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

from stepline._support.cache import Cache
from stepline._support.devices import require_device_name
from stepline._support.files import StrPath, require_file
from stepline._support.progress import progress_bar, showing_progress
from stepline._support.quality import Quality, effort_of
from stepline.errors import InputError
from stepline.features.encoders.protocol import Encoder
from stepline.library.adding import AddResult, add_videos, update_videos
from stepline.library.answers import answer_of, illustrated
from stepline.library.clues import Clue, Halves, question_halves, sentence_or_picture
from stepline.library.encoders import EncoderChoice, Encoders
from stepline.library.given_steps import StepFiles
from stepline.library.indexing import content_id
from stepline.library.matching import Matcher
from stepline.library.moments import best_moments
from stepline.library.planning import all_ways, answers_and_nearest
from stepline.library.results import Answer, Answers, LibraryVideo, Moment
from stepline.library.retrieval import candidates, is_small
from stepline.library.storage.entry import Entry, Listing
from stepline.library.storage.store import Store
from stepline.library.trained import open_planner
from stepline.manual import Manual
from stepline.manual.readers import ManualLike, as_manual
from stepline.media.finding import video_files
from stepline.timeline import Timeline

_logger = logging.getLogger(__name__)


class Library:
    """Videos with their steps and features, in one folder. Models load once, when first needed.

    Args:
        path: The folder. The first `add` makes it.
        encoders: The models for pictures, as for `align`. The first video fixes them, and later
            this can only say where the same models are now.
        sentence_encoder: Likewise, the model for the steps' texts.
        quality: How videos are sampled and encoded, as for `align`. The first video fixes it, by
            default at `balanced`. Frames that `align` encoded at the same quality are reused.
        device: As for `align`.
        progress: Whether progress is shown on standard error.
    """

    def __init__(
        self,
        path: StrPath,
        *,
        encoders: Sequence[Encoder | StrPath] | None = None,
        sentence_encoder: Encoder | StrPath | None = None,
        quality: Quality | None = None,
        device: str = "auto",
        progress: bool = True,
    ) -> None:
        require_device_name(device)
        effort_of(quality or "balanced")
        if isinstance(encoders, str | os.PathLike):
            encoders = [encoders]
        self.path, self._progress, self._has_warned = Path(path), progress, False
        self._choice = EncoderChoice(encoders, sentence_encoder, quality, device)

    def add(
        self,
        videos: StrPath | Iterable[StrPath],
        *,
        manual: ManualLike | None = None,
        timeline: Timeline | StrPath | None = None,
        ray: str | None = None,
    ) -> AddResult:
        """Index files, or the videos in folders. A bad file is listed in the result's `failed`.

        Args:
            videos: Those that the library already has, by content, are passed over.
            manual: To align each video with. With no timeline either, a video borrows a manual
                that fits it from the library, or else is drafted.
            timeline: A corrected one, for a single video.
            ray: The address of a Ray cluster to index on, or `local`.
        """
        files = StepFiles(
            # Ray's workers read a file for themselves, as its pictures may be temporary ones.
            Path(manual) if isinstance(manual, str | os.PathLike) else _listed_manual(manual),
            timeline if timeline is None or isinstance(timeline, Timeline) else Path(timeline),
        )
        with showing_progress(self._progress):
            return add_videos(self.path, _paths(videos), files, lambda: self._encoders, ray)

    def videos(self) -> list[LibraryVideo]:
        """All of them, by path."""
        return [_described(listing) for listing in self._store.listings()]

    def remove(self, videos: StrPath | Iterable[StrPath]) -> list[LibraryVideo]:
        """Forget videos, each given by its id, its path or its file name. The videos stay."""
        listings = self._store.listings()
        named = [self._named(path, listings) for path in _paths(videos)]
        chosen = {listing.id: listing for listing in named}
        if chosen:
            self._store.remove(list(chosen))
        return [_described(listing) for listing in chosen.values()]

    def relink(self, places: StrPath | Iterable[StrPath]) -> list[LibraryVideo]:
        """Look in files and folders for the videos that are missing. Returns those found."""
        missing = {listing.id: listing for listing in self._store.listings() if listing.is_missing}
        sizes = {listing.size_bytes for listing in missing.values()}
        cache, found = Cache.open(), []
        for path in (paths := video_files(_paths(places))):
            if not path.is_file():
                require_file(path)
        paths = [path for path in paths if path.stat().st_size in sizes]
        with (
            showing_progress(self._progress),
            progress_bar("Comparing files", len(paths)) as report,
        ):
            for done, path in enumerate(paths, 1):
                if listing := missing.pop(content_id(path, cache), None):
                    self._store.move(listing.id, path.resolve())
                    found.append(_described(listing._replace(path=path.resolve())))
                report(done)
        return found

    def update(self) -> AddResult:
        """Index the speech and the words of the videos that an earlier stepline added.

        Those without a manual are drafted. The others keep their steps and times.
        """
        with showing_progress(self._progress):
            return update_videos(self._store, lambda: self._encoders)

    def plan(
        self,
        start: StrPath | None = None,
        goal: StrPath | None = None,
        *,
        steps: int | None = None,
        model: StrPath | None = None,
        limit: int = 5,
    ) -> Answers:
        """The ways from one state to another, the best first. Empty if the library holds none.

        Args:
            start: The state before the first step: a sentence, or a picture's path. Without it,
                an answer begins with its video's first step.
            goal: The state after the last, likewise. Without it, an answer goes on to the end.
            steps: How many there are. By default any number.
            model: A planner's run folder, which takes two sentences.
            limit: The most answers to give.
        """
        _require_positive(steps=steps, limit=limit)
        halves = question_halves(start, goal)
        if model is not None:
            return Answers(self._trained_answers(halves, Path(model), steps, limit))
        clues, matcher = self._candidates(halves)
        answers, nearest = answers_and_nearest(all_ways(matcher, *clues, steps), limit)
        self._warn_of_missing(leg.route.entry for way in answers for leg in way.legs)
        pictures = matcher.pictures_of
        return Answers(
            (answer_of(way.legs, pictures, way.confidence) for way in answers),
            (answer_of(way.legs, pictures, way.confidence, way.lacks) for way in nearest),
        )

    def search(self, query: StrPath, *, limit: int = 10) -> list[Moment]:
        """The moments that fit a sentence or a picture, the best first."""
        _require_positive(limit=limit)
        (clue, _), matcher = self._candidates((sentence_or_picture(query, "query"), None))
        assert clue is not None
        moments = best_moments(matcher, clue, limit)
        paths = {moment.video for moment in moments}
        entries = (route.entry for route in matcher.routes)
        self._warn_of_missing(entry for entry in entries if entry.listing.path in paths)
        return moments

    @cached_property
    def _store(self) -> Store:
        return Store(self.path)

    @cached_property
    def _encoders(self) -> Encoders:
        return Encoders(self.path, self._choice)

    def _candidates(self, halves: Halves) -> tuple[tuple[Clue | None, Clue | None], Matcher]:
        store, encoders = self._store, self._encoders
        if not self._has_warned and store.is_outdated:
            _logger.warning("%s: `stepline library update` would index its speech too", self.path)
        self._has_warned = True
        given = [half for half in halves if half is not None]
        with showing_progress(self._progress):
            clues = dict(zip(given, Clue.of(given, encoders), strict=True))
        named = [clue for clue in clues.values() if clue.open_boundary is None]
        is_verified = encoders.can_be_verified and any(clue.state for clue in clues.values())
        matcher = Matcher(
            candidates(store, named or list(clues.values())),
            encoders.verifier if is_verified else None,
            store.pictures,
        )
        start, goal = (None if half is None else clues[half] for half in halves)
        return (start, goal), matcher

    def _trained_answers(
        self, halves: Halves, run: Path, steps: int | None, limit: int
    ) -> list[Answer]:
        start, goal = halves
        if not (isinstance(start, str) and isinstance(goal, str)):
            raise InputError("--model", "a trained planner reads two sentences, and no pictures")
        planner = open_planner(run, self._store.header, steps, self._choice.device)
        with showing_progress(self._progress):
            clues = [] if is_small(self._store) else Clue.of([start, goal], self._encoders)
            entries = candidates(self._store, clues)
            found = list(islice(planner.answers(entries, start, goal), limit)) if entries else []
        self._warn_of_missing(entry for entry, _ in found)
        return [
            illustrated(answer, entry, self._store.pictures(entry.listing.id))
            for entry, answer in found
        ]

    def _named(self, name: Path, listings: list[Listing]) -> Listing:
        matches = [
            listing
            for listing in listings
            if listing.id == str(name) or listing.path == name.resolve()
        ]
        matches = matches or [listing for listing in listings if listing.path.name == str(name)]
        if len(matches) != 1:
            ids = ", ".join(listing.id for listing in matches)
            cause = f"several videos have this name; give one of the ids {ids}"
            raise InputError(name, cause if matches else f"{self.path} has no such video")
        return matches[0]

    def _warn_of_missing(self, entries: Iterable[Entry]) -> None:
        for path in sorted({entry.listing.path for entry in entries if entry.listing.is_missing}):
            _logger.warning("%s: this video has moved; `stepline library relink` finds it", path)


def _listed_manual(manual: ManualLike | None) -> Manual | None:
    return None if manual is None else as_manual(manual)


def _paths(given: StrPath | Iterable[StrPath]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else [Path(path) for path in given]


def _described(listing: Listing) -> LibraryVideo:
    return LibraryVideo(**listing._asdict(), missing=listing.is_missing)


def _require_positive(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and count < 1:
            raise InputError(name, f"expected 1 or more, got {count}")
