"""Aligning without training: from a video and a manual to evidence, and on to a timeline."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from stepline.alignment.constants import (
    ENOUGH_FRAMES_SHARE,
    ENOUGH_SKIMMED_SHARE,
    EXAMPLE_DENSITY,
    LEAST_STEP_SECONDS,
    MANY_BINS,
    MIN_SHIFT_CYCLES,
    TASK_MARGIN_SHARE,
)
from stepline.alignment.cycles.rates import first_guess_seconds
from stepline.alignment.evidence import Evidence, Example, Mentions, extent
from stepline.alignment.examples import Corrected, example_pins
from stepline.alignment.first_look import FirstLook, Preview, doubts_of
from stepline.alignment.inference import decode
from stepline.alignment.models import Models
from stepline.alignment.pinning import GivenPins, read_pins
from stepline.alignment.result import Alignment, described_video
from stepline.alignment.step_features import StepFeatures, encode_steps
from stepline.features.encoders.lines import LineEncoder
from stepline.features.encoders.pretrained import DEFAULT_ENCODERS
from stepline.features.extraction import VideoFeatures, Watch, extract, scan
from stepline.features.frame_selection import Doubts, Focus
from stepline.features.screen_text import read_screen
from stepline.manual import Manual
from stepline.media.captions import Passage
from stepline.media.sampling import USUAL_FRAMES_PER_STEP, period_within
from stepline.media.scan import ScannedVideo
from stepline.media.sound import has_sound
from stepline.timeline import Cue, Cycle
from stepline.timeline.metrics import Interval
from stepline.timeline.same_video import require_same_length


class ZeroShotAligner:
    """One manual with its examples, which are encoded once for any number of videos."""

    def __init__(self, manual: Manual, models: Models, examples: Sequence[Corrected] = ()) -> None:
        self.manual, self._models, self._corrected = manual, models, examples
        has_pictures = any(step.image for step in manual.steps)
        self._extractors = models.extractors(has_pictures or bool(examples))
        self._lines = models.extractor(LineEncoder())

    def align(
        self,
        path: Path,
        pins: GivenPins | None = None,
        subtitles: list[Passage] | None = None,
        cycles: int | Sequence[Cycle] | None = None,
        preview: Preview | None = None,
    ) -> Alignment:
        """A video that is itself one of the examples keeps its corrected times.

        Its `cycles` are found, unless they or their number are given. `preview` gets the timelines
        of any first look.
        """
        steps, words, digest_of = self.manual.steps, self._models.words, self._models.cache.digest
        digest = digest_of(path) if self._corrected else None
        if known := [one for one in self._corrected if digest_of(one.video) == digest]:
            pins, cycles = {**example_pins(known), **(pins or {})}, cycles or known[0].cycles or 1
        with self.watching(path, cycles) as watch:
            video = watch.video
            checked = read_pins(pins, len(steps), described_video(video).duration)
            first = FirstLook(self._first_evidence(watch, cycles), video, steps, preview)
            if subtitles is None and has_sound(path):
                # Transcribing may take longer than all the rest.
                first.show()
            passages = words.spoken(video, subtitles)
            speech = words.mentions(Cue.SPEECH, passages, steps)
            evidence, found = self.divide(watch, speech, cycles, first.doubts(speech))
            decoding = decode(evidence, checked, cycles=found)
            decoding = decoding if found == cycles else decoding.tightened()
            focus = None if found else self._closer_focus(video, evidence, decoding.cycles[0].task)
            if focus:
                doubts = doubts_of(evidence, decoding) if video.is_skimmed else None
                evidence = self.gather_evidence(watch, speech, focus, doubts)
                decoding = decode(evidence, checked)
        return replace(Alignment.of(video, self.manual, evidence, decoding), passages=passages)

    def watching(
        self, path: Path, cycles: int | Sequence[Cycle] | None = None
    ) -> AbstractContextManager[Watch]:
        """Measure a video as closely as the quality asks, and begin to sample it."""
        extractors = [*self._extractors, *[self._lines] * any(step.image for step in self.manual)]
        focus_of = partial(self._first_focus, cycles=cycles)
        return Watch.of(path, extractors, len(self.manual.steps), focus_of)

    def divide(
        self,
        watch: Watch,
        speech: Sequence[Mentions] = (),
        cycles: int | Sequence[Cycle] | None = None,
        doubts: Doubts | None = None,
    ) -> tuple[Evidence, list[Cycle]]:
        """Evidence that is sampled by the steps' length, and the cycles if there are several."""
        # PyTorch takes seconds to import, and most commands never align.
        from stepline.alignment.cycles.search import CycleSearch

        seconds, count = watch.video.changes.duration_seconds, len(self.manual.steps)
        by_period: dict[float, Evidence] = {}

        def gather(cycle_seconds: float) -> Evidence:
            focus = self._focus(cycle_seconds)
            period = period_within(focus.gap_seconds(seconds, count))
            if period not in by_period:
                # A second period is asked for only if the first look was wrong to assume one take.
                known = None if by_period else doubts
                by_period[period] = self.gather_evidence(watch, speech, focus, known)
            return by_period[period]

        guess = self._first_focus(seconds, cycles).cycle_seconds
        return CycleSearch().sample_and_divide(gather, guess, cycles, LEAST_STEP_SECONDS * count)

    def gather_evidence(
        self,
        watch: Watch,
        speech: Sequence[Mentions] = (),
        focus: Focus | None = None,
        doubts: Doubts | None = None,
    ) -> Evidence:
        """The `speech`, with every cue of as many frames as the `focus` needs."""
        steps, words, focus = self.manual.steps, self._models.words, focus or self._focus(math.inf)
        evidence = self._evidence(self._step_features, watch.features(focus, doubts))
        written = read_screen(
            watch.video,
            evidence.bins,
            evidence.embeddings[0],
            self._models.effort.read_frames_per_step * len(steps),
            self._models.cache,
            partial(words.may_place, steps=steps),
            doubts and doubts(evidence.bins.sample_times),
        )
        return replace(
            evidence, mentions=[*speech, *words.mentions(Cue.SCREEN_TEXT, written, steps)]
        )

    def _first_evidence(
        self, watch: Watch, cycles: int | Sequence[Cycle] | None
    ) -> Evidence | None:
        """None unless the video is skimmed, and is expected to show one take."""
        seconds, step_features = watch.video.changes.duration_seconds, self._step_features
        focus = self._first_focus(seconds, cycles)
        is_one_take = focus.cycle_seconds > seconds / MIN_SHIFT_CYCLES
        features = watch.first_features(focus) if is_one_take else None
        return features and self._evidence(step_features, features)

    def _evidence(self, step_features: list[StepFeatures], features: VideoFeatures) -> Evidence:
        """Of the pictures alone."""
        bins, frames = features
        views = [one.view(frames) for one in step_features]
        embeddings, count = frames[: len(self._extractors)], len(self.manual.steps)
        is_default = self._extractors[0].encoder.name == Path(DEFAULT_ENCODERS[0]).name
        return Evidence(count, bins, embeddings, views, [], self._examples, None, is_default)

    def _first_focus(self, seconds: float, cycles: int | Sequence[Cycle] | None) -> Focus:
        return self._focus(
            first_guess_seconds(seconds, [one.spans for one in self._corrected], cycles)
        )

    def _focus(self, cycle_seconds: float) -> Focus:
        return Focus(cycle_seconds, EXAMPLE_DENSITY if self._corrected else 1)

    def _closer_focus(
        self, video: ScannedVideo, evidence: Evidence, task: Interval
    ) -> Focus | None:
        """For the task, if it is a small part of the video and lacks frames."""
        times, seconds = evidence.bins.sample_times, float(evidence.bins.edges[-1])
        wanted = USUAL_FRAMES_PER_STEP * evidence.step_count
        share = ENOUGH_SKIMMED_SHARE if video.is_skimmed else ENOUGH_FRAMES_SHARE
        is_sparse = ((task[0] <= times) & (times < task[1])).sum() < share * wanted
        length = max(task[1] - task[0], seconds * wanted / MANY_BINS)
        if not is_sparse or length >= ENOUGH_FRAMES_SHARE * seconds:
            return None
        if not video.is_skimmed:
            return self._focus(length)
        margin = TASK_MARGIN_SHARE * length
        return self._focus(length)._replace(task=(task[0] - margin, task[1] + margin))

    @cached_property
    def _step_features(self) -> list[StepFeatures]:
        return encode_steps(self.manual.steps, self._extractors, self._lines)

    @cached_property
    def _examples(self) -> list[Example]:
        examples = []
        for example in self._corrected:
            video, (start, end) = scan(example.video, self._extractors), extent(example.spans)
            require_same_length(
                video.path, video.changes.duration_seconds, example.duration_seconds
            )
            focus = self._focus(end - start)._replace(between=example.stretch)
            bins, embeddings = extract(video, self._extractors, len(self.manual.steps), focus)
            examples.append(Example.of(bins.edges, embeddings, example.spans))
        return examples
