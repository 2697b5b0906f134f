"""The one way from videos and a manual to timelines, without training."""

import logging
import os
import threading
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stepline._support.arrays import Floats, unit_rows
from stepline._support.cache import Cache
from stepline._support.files import StrPath
from stepline._support.quality import Effort
from stepline.alignment.cues.drawings import around_the_action
from stepline.alignment.cues.mismatch import match_probability
from stepline.alignment.cues.words import Words
from stepline.alignment.evidence import Evidence, Example, View
from stepline.alignment.examples import Corrected
from stepline.alignment.inference import decode
from stepline.alignment.pinning import GivenPins, read_pins
from stepline.alignment.result import Alignment, described_video, with_stills
from stepline.errors import InputError
from stepline.features.cached import Frames, encode_pictures, encode_texts
from stepline.features.encoders.lines import LineEncoder, are_drawings
from stepline.features.encoders.pretrained import DEFAULT_ENCODERS, PretrainedEncoder
from stepline.features.encoders.protocol import Encoder
from stepline.features.encoders.topics import topic_rows
from stepline.features.frame_selection import look
from stepline.features.screen_text import read_screen
from stepline.manual import Manual
from stepline.media.captions import Passage
from stepline.media.scan import ScannedVideo, scan_video
from stepline.timeline import Cue
from stepline.timeline.same_video import require_same_length

_logger = logging.getLogger(__name__)

MISMATCH_WARNING = "the manual does not seem to match this video, so no step counts as found"
# A scan that is in the cache is quicker, and then the features probably are too.
_SLOW_SCAN_SECONDS = 0.5


class _Rows(NamedTuple):
    """Some of the manual's steps in the space of the encoder with this index."""

    cue: Cue
    encoder: int
    steps: list[int]
    rows: Floats


class Aligner:
    """One manual, with its examples, for any number of videos. Models load once, when needed."""

    def __init__(
        self,
        manual: Manual,
        encoders: Sequence[Encoder | StrPath] | None,
        device: str,
        cache: Cache,
        effort: Effort,
        examples: Sequence[Corrected] = (),
    ) -> None:
        self.manual, self._cache, self._corrected = manual, cache, examples
        has_pictures = any(step.image for step in manual.steps)
        load = partial(PretrainedEncoder, device=device, cache=cache, precision=effort.precision)
        self._effort = effort
        self._encoders = _choose(encoders, has_pictures or bool(examples), load)
        self._words = Words(device, cache)

    def align(
        self, path: Path, pins: GivenPins | None = None, subtitles: list[Passage] | None = None
    ) -> Alignment:
        """A video that is itself one of the examples keeps its corrected times."""
        video = self.scan(path)
        described = described_video(video)
        for own in self._corrected:
            if self._cache.digest(own.video) == video.digest:
                pins = {**dict(enumerate(own.spans, 1)), **(pins or {})}
        checked = read_pins(pins, len(self.manual.steps), described.duration)
        evidence = self.look(video, subtitles)
        # Whoever pins a step has seen it in the video.
        is_vouched = any(pin.spans or pin.moments for pin in checked.values())
        decoding = decode(
            evidence, checked, 1.0 if is_vouched else self.match_probability(evidence)
        )
        timeline = decoding.timeline(described, self.manual.steps)
        if timeline.mismatch:
            _logger.warning("%s: %s", path, MISMATCH_WARNING)
        return Alignment(
            with_stills(timeline, evidence.bins, decoding.resemblance), video, evidence
        )

    def look(self, video: ScannedVideo, subtitles: list[Passage] | None = None) -> Evidence:
        """Every cue that this video offers."""
        steps, manual_rows, examples = self.manual.steps, self._manual_rows, self._examples
        has_lines = any(own.cue is Cue.CHANGE for own in manual_rows)
        encoders = [*self._encoders, *[LineEncoder()] * has_lines]
        bins, frames = look(Frames(video, self._cache), len(steps), encoders, self._effort)
        embeddings = frames[: len(self._encoders)]
        frames[len(embeddings) :] = map(around_the_action, frames[len(embeddings) :])
        views = [
            View(own.cue, np.array(own.steps), own.rows, frames[own.encoder]) for own in manual_rows
        ]
        spoken = self._words.spoken(video, subtitles)
        limit = self._effort.read_frames_per_step * len(steps)
        written = read_screen(video, bins, unit_rows(embeddings[0]), limit, self._cache)
        mentions = self._words.mentions(Cue.SPEECH, spoken, steps)
        mentions += self._words.mentions(Cue.SCREEN_TEXT, written, steps)
        return Evidence(len(steps), bins, embeddings, views, mentions, examples)

    def match_probability(self, evidence: Evidence) -> float:
        """That the manual is for this video. Only the default SigLIP's levels are known."""
        is_known = self._encoders[0].name == Path(DEFAULT_ENCODERS[0]).name
        return match_probability(evidence, topic_rows()) if is_known else 1.0

    def scan(self, path: Path) -> ScannedVideo:
        """As thoroughly as the effort allows. If that takes a while, models load meanwhile."""
        loader = threading.Timer(_SLOW_SCAN_SECONDS, self._warm_up)
        loader.start()
        try:
            return scan_video(path, self._cache, self._effort)
        finally:
            loader.cancel()
            loader.join()

    def _warm_up(self) -> None:
        for encoder in self._encoders:
            if isinstance(encoder, PretrainedEncoder):
                encoder.warm_up()

    @cached_property
    def _manual_rows(self) -> list[_Rows]:
        steps, cache = list(enumerate(self.manual.steps)), self._cache
        texts = {at: step.text for at, step in steps if step.text}
        pictures = {at: step.image for at, step in steps if step.image}
        # Sentences first: their tower is the largest, and is gone before the others load.
        found = [
            _Rows(Cue.TEXT, at, list(texts), encode_texts(list(texts.values()), own, cache))
            for at, own in enumerate(self._encoders)
            if texts and own.reads_text
        ]
        paths = list(pictures.values())
        for at, own in enumerate(self._encoders if paths else []):
            found.append(_Rows(Cue.PICTURE, at, list(pictures), encode_pictures(paths, own, cache)))
        # Between photos, hands and light change more than the work does.
        if are_drawings(paths):
            drawn = encode_pictures(paths, LineEncoder(), cache)
            # The first drawing adds to a blank page. Its lines never change, yet must stay in view.
            lines = around_the_action(np.pad(drawn, ((1, 0), (0, 0))))[1:]
            found.append(_Rows(Cue.CHANGE, len(self._encoders), list(pictures), lines))
        return found

    @cached_property
    def _examples(self) -> list[Example]:
        examples = []
        for own in self._corrected:
            video = self.scan(own.video)
            require_same_length(own.video, video.changes.duration_seconds, own.duration_seconds)
            frames, step_count = Frames(video, self._cache), len(self.manual.steps)
            bins, embeddings = look(frames, step_count, self._encoders, self._effort)
            examples.append(Example(bins.edges, embeddings, own.spans))
        return examples


def _choose(
    sources: Sequence[Encoder | StrPath] | None,
    compares_pictures: bool,
    load: Callable[[StrPath], Encoder],
) -> list[Encoder]:
    """The encoders that have something to compare the frames with."""
    if sources is None:
        sources = DEFAULT_ENCODERS if compares_pictures else DEFAULT_ENCODERS[:1]
    encoders = [
        load(source) if isinstance(source, str | os.PathLike) else source for source in sources
    ]
    useful = [encoder for encoder in encoders if compares_pictures or encoder.reads_text]
    if not useful:
        raise InputError("encoders", "none of them can read this manual; sentences need SigLIP")
    return useful
