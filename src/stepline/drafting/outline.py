"""A video's steps, from the best that it has of chapters, titles, speech or pictures."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from stepline._support.arrays import Floats, unit_rows
from stepline.alignment.cues.words import Words
from stepline.drafting.chapters import Chapters, embedded_steps, listed_steps
from stepline.drafting.phrases import best_phrases
from stepline.drafting.scenes import cut_into_steps
from stepline.drafting.signposts import announced_steps, titled_steps
from stepline.drafting.sketch import Sketch
from stepline.features.extraction import VideoFeatures
from stepline.features.screen_text import read_screen
from stepline.manual.core import MAX_STEPS
from stepline.media.captions import Passage
from stepline.media.scan import ScannedVideo
from stepline.timeline import AlignedStep, Cue, Span
from stepline.timeline.steps import status_of

# Frames are sampled, and read for titles, as for a manual of this many steps.
USUAL_STEP_COUNT = 12
# A step's still is taken this far into it, when most of its result shows.
STILL_SHARE = 0.75

_MIN_SENTENCES = 3
_SCENE_CONFIDENCE = 0.4
_LONG_SILENCE_SECONDS = 45.0
_SNAP_SECONDS, _SNAP_STRENGTH = 2.0, 1.0


class Outliner:
    """Drafts any number of videos. It reads up to `frames_per_step` frames a step for titles."""

    def __init__(self, words: Words, frames_per_step: int) -> None:
        self._words, self._frame_limit = words, frames_per_step * USUAL_STEP_COUNT

    def steps(
        self,
        video: ScannedVideo,
        said: Sequence[Passage],
        look: Callable[[], VideoFeatures],
        chapters: Chapters | None = None,
    ) -> list[AlignedStep]:
        """At least one, with no pictures yet. `look` is not called if there are chapters."""
        duration = round(video.changes.duration_seconds, 6)
        if chapters:
            sketches = listed_steps(chapters, video.path, duration)
        else:
            sketches = embedded_steps(video.path, duration) or self._found(video, said, look())
        sketches = sorted(sorted(sketches, key=lambda one: -one.confidence)[:MAX_STEPS])
        untitled = [(sketch.start, sketch.end) for sketch in sketches if not sketch.text]
        phrases = iter(best_phrases(said, untitled, self._likeness_to_steps))
        return [
            _step(number, sketch, None if sketch.text else next(phrases), duration)
            for number, sketch in enumerate(sketches, 1)
        ]

    def narrated(self, said: Sequence[Passage], duration_seconds: float) -> list[Sketch]:
        """The steps that the words alone suggest."""
        if len(said) < _MIN_SENTENCES:
            return []
        if announced := announced_steps(said, duration_seconds):
            return announced
        # PyTorch takes seconds to import.
        from stepline.drafting.narration import narrated_steps
        from stepline.drafting.network import NarrationModel

        return narrated_steps(said, duration_seconds, self._embed, NarrationModel.shipped())

    def _found(
        self, video: ScannedVideo, said: Sequence[Passage], features: VideoFeatures
    ) -> list[Sketch]:
        bins, rows = features
        written = read_screen(video, bins, rows[0], self._frame_limit, self._words.cache)
        if titled := titled_steps(written, said, video):
            return titled
        duration = video.changes.duration_seconds
        spans = cut_into_steps(np.concatenate(list(map(unit_rows, rows)), axis=1), bins)
        scenes = [Sketch(*span, Cue.CUTS, _SCENE_CONFIDENCE) for span in spans]
        if not (narrated := self.narrated(said, duration)):
            return scenes
        cuts = bins.edges[bins.cut_strengths > _SNAP_STRENGTH]
        return _with_silent_scenes(snapped(narrated, cuts), scenes, said, duration)

    def _embed(self, texts: Sequence[str]) -> Floats:
        from stepline.drafting.network import EMBEDDING_WIDTH

        if self._words.has_default_encoder:
            return self._words.embed(texts)
        return np.zeros((len(texts), EMBEDDING_WIDTH))

    def _likeness_to_steps(self, phrases: Sequence[str]) -> Floats:
        from stepline.drafting.network import NarrationModel
        from stepline.manual.structure.instructions import instructs

        probed = self._embed(phrases) @ NarrationModel.shipped().phrase_probe.numpy()
        return probed + list(map(instructs, phrases))


def _step(number: int, sketch: Sketch, phrase: str | None, duration_seconds: float) -> AlignedStep:
    start, end = round(float(sketch.start), 6), min(round(float(sketch.end), 6), duration_seconds)
    spans = [Span(start=start, end=end, confidence=round(sketch.confidence, 3))]
    cues = list(dict.fromkeys([sketch.cue, *[Cue.SPEECH] * bool(phrase)]))
    return AlignedStep(
        number=number,
        text=sketch.text or phrase,
        status=status_of(spans, cues),
        spans=spans,
        cues=cues,
        still=still_in(start, end),
    )


def still_in(start: float, end: float) -> float:
    """The time of the frame that stands for a span."""
    return round(start + STILL_SHARE * (end - start), 6)


def snapped(sketches: Sequence[Sketch], cuts: Floats) -> list[Sketch]:
    """Each edge goes to the nearest of the `cuts` [N], if that is close and no other edge's."""
    edges = np.unique([sketch[:2] for sketch in sketches])
    distances = np.abs(edges[:, None] - cuts)
    moved = {
        edges[at]: float(cuts[cut])
        for cut, at in enumerate(distances.argmin(axis=0))
        if distances[at, cut] <= _SNAP_SECONDS and distances[at].argmin() == cut
    }
    return [
        one._replace(start=moved.get(one.start, one.start), end=moved.get(one.end, one.end))
        for one in sketches
    ]


def _with_silent_scenes(
    narrated: list[Sketch], scenes: list[Sketch], said: Sequence[Passage], duration_seconds: float
) -> list[Sketch]:
    """Where nobody speaks for long, the picture tells the steps."""
    silences = [
        (before.end, after.start)
        for before, after in pairwise([Passage(0, 0, ""), *said, Passage(duration_seconds, 0, "")])
        if after.start - before.end > _LONG_SILENCE_SECONDS
    ]
    silent = [
        scene._replace(start=max(scene.start, start), end=min(scene.end, end))
        for scene in scenes
        for start, end in silences
        if min(scene.end, end) - max(scene.start, start) > (scene.end - scene.start) / 2
    ]
    spoken = []
    for sketch in narrated:
        for scene in silent:
            if sketch.start < scene.start < sketch.end:
                sketch = sketch._replace(end=scene.start)
            elif scene.start <= sketch.start < scene.end:
                sketch = sketch._replace(start=scene.end)
        spoken += [sketch] * (sketch.start < sketch.end)
    return spoken + silent or scenes
