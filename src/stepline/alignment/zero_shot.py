"""Aligning without training: from a video and a manual to evidence, and on to a timeline."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stepline._support.arrays import Floats, unit_rows
from stepline.alignment.constants import ENOUGH_FRAMES_SHARE, MANY_BINS
from stepline.alignment.cues.drawings import around_the_action
from stepline.alignment.evidence import Evidence, Example, Mentions, View
from stepline.alignment.examples import Corrected
from stepline.alignment.inference import decode
from stepline.alignment.models import Models
from stepline.alignment.pinning import GivenPins, read_pins
from stepline.alignment.result import Alignment, described_video
from stepline.features.encoders.lines import LineEncoder, are_drawings
from stepline.features.encoders.pretrained import DEFAULT_ENCODERS
from stepline.features.extraction import extract, scan
from stepline.features.screen_text import read_screen
from stepline.manual import Manual
from stepline.media.captions import Passage
from stepline.media.scan import ScannedVideo
from stepline.timeline import Cue
from stepline.timeline.metrics import Interval
from stepline.timeline.same_video import require_same_length


class _StepFeatures(NamedTuple):
    """The `rows` [K, D] of K of the manual's `steps`, from the extractor with that index."""

    cue: Cue
    extractor_index: int
    steps: list[int]
    rows: Floats


class ZeroShotAligner:
    """One manual with its examples, which are encoded once for any number of videos."""

    def __init__(self, manual: Manual, models: Models, examples: Sequence[Corrected] = ()) -> None:
        self.manual, self._models, self._corrected = manual, models, examples
        has_pictures = any(step.image for step in manual.steps)
        self._extractors = models.extractors(has_pictures or bool(examples))
        self._lines = models.extractor(LineEncoder())

    def align(
        self, path: Path, pins: GivenPins | None = None, subtitles: list[Passage] | None = None
    ) -> Alignment:
        """A video that is itself one of the examples keeps its corrected times."""
        video = self.scan(path)
        for example in self._corrected:
            if self._models.cache.digest(example.video) == video.digest:
                pins = {**dict(enumerate(example.spans, 1)), **(pins or {})}
        checked = read_pins(pins, len(self.manual.steps), described_video(video).duration)
        words = self._models.words
        speech = words.mentions(Cue.SPEECH, words.spoken(video, subtitles), self.manual.steps)
        evidence = self.gather_evidence(video, speech)
        decoding = decode(evidence, checked)
        if sparseness := self._sparseness(evidence, decoding.cycles):
            evidence = self.gather_evidence(video, speech, sparseness)
            decoding = decode(evidence, checked)
        return Alignment.of(video, self.manual, evidence, decoding)

    def scan(self, path: Path) -> ScannedVideo:
        """Measure a video as closely as the quality asks."""
        return scan(path, self._extractors)

    def gather_evidence(
        self, video: ScannedVideo, speech: Sequence[Mentions] = (), density: float = 1
    ) -> Evidence:
        """The `speech`, with every cue of `density` times the usual number of frames."""
        steps, step_features, examples = self.manual.steps, self._step_features, self._examples
        extractors = [*self._extractors, *[self._lines] * any(step.image for step in steps)]
        bins, frames = extract(video, extractors, round(density * len(steps)))
        embeddings, views = frames[: len(self._extractors)], []
        for cue, extractor_index, indices, rows in step_features:
            seen = frames[extractor_index]
            seen = around_the_action(seen) if cue is Cue.CHANGE else seen
            views.append(View(cue, np.array(indices), rows, seen))
        words, cache = self._models.words, self._models.cache
        limit = self._models.effort.read_frames_per_step * len(steps)
        written = read_screen(video, bins, unit_rows(embeddings[0]), limit, cache)
        mentions = [*speech, *words.mentions(Cue.SCREEN_TEXT, written, steps)]
        is_default = self._extractors[0].encoder.name == Path(DEFAULT_ENCODERS[0]).name
        return Evidence(len(steps), bins, embeddings, views, mentions, examples, None, is_default)

    def _sparseness(self, evidence: Evidence, cycles: list[Interval]) -> float | None:
        """How many times more frames the task needs, if it fills only a small part of the video."""
        start, end = max(cycles, key=lambda cycle: cycle[1] - cycle[0])
        times, edges = evidence.bins.sample_times, evidence.bins.edges
        wanted = self._models.effort.frames_per_step * evidence.step_count
        is_sparse = ((start <= times) & (times < end)).sum() < ENOUGH_FRAMES_SHARE * wanted
        density = min(edges[-1] / (end - start), MANY_BINS / wanted)
        return density if is_sparse and density > 1 / ENOUGH_FRAMES_SHARE else None

    @cached_property
    def _step_features(self) -> list[_StepFeatures]:
        steps = list(enumerate(self.manual.steps))
        texts = {index: step.text for index, step in steps if step.text}
        pictures = {index: step.image for index, step in steps if step.image}
        # Sentences come first: their tower is the largest, and is freed before the others load.
        found = [
            _StepFeatures(Cue.TEXT, index, list(texts), extractor.text_rows(list(texts.values())))
            for index, extractor in enumerate(self._extractors)
            if texts and extractor.encoder.reads_text
        ]
        paths = list(pictures.values())
        found += [
            _StepFeatures(Cue.PICTURE, index, list(pictures), extractor.picture_rows(paths))
            for index, extractor in enumerate(self._extractors)
            if paths
        ]
        if not paths:
            return found
        drawn = self._lines.picture_rows(paths)
        found.append(_StepFeatures(Cue.LAYOUT, len(self._extractors), list(pictures), drawn))
        # Between photos, hands and light change more than the work does.
        if are_drawings(paths):
            # The first drawing adds to a blank page. Its lines never change, yet must stay in view.
            lines = around_the_action(np.pad(drawn, ((1, 0), (0, 0))))[1:]
            found.append(_StepFeatures(Cue.CHANGE, len(self._extractors), list(pictures), lines))
        return found

    @cached_property
    def _examples(self) -> list[Example]:
        examples = []
        for path, duration_seconds, spans in self._corrected:
            video = self.scan(path)
            require_same_length(path, video.changes.duration_seconds, duration_seconds)
            bins, embeddings = extract(video, self._extractors, len(self.manual.steps))
            examples.append(Example(bins.edges, embeddings, spans))
        return examples
