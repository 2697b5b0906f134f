"""A manual's steps as vectors, in each space in which they are compared with frames."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stepline._support.arrays import Floats, Integers
from stepline.alignment.cues.drawings import around_the_action
from stepline.alignment.evidence import View
from stepline.features.encoders.lines import are_drawings
from stepline.features.extractor import Extractor
from stepline.features.step_parts import encode_step_pictures, encode_step_texts
from stepline.manual import Step
from stepline.timeline import Cue


class StepFeatures(NamedTuple):
    """The `rows` [K, D] of a `View` and their `steps` [K], from the extractor with that index."""

    cue: Cue
    extractor_index: int
    steps: Integers
    rows: Floats

    def view(self, frames: Sequence[Floats]) -> View:
        """With the `frames` [T, D] of each extractor."""
        seen = frames[self.extractor_index]
        seen = around_the_action(seen) if self.cue is Cue.CHANGE else seen
        return View(self.cue, self.steps, self.rows, seen)


def encode_steps(
    manual_steps: Sequence[Step], extractors: Sequence[Extractor], line_extractor: Extractor
) -> list[StepFeatures]:
    """For every cue that they have. The `line_extractor` counts as the one after the others."""
    texts = [step.text for step in manual_steps]
    pictures = [step.images for step in manual_steps]
    # Sentences come first: their tower is the largest, and is freed before any frame is encoded.
    found = [
        StepFeatures(Cue.TEXT, index, *encode_step_texts(texts, extractor))
        for index, extractor in enumerate(extractors)
        if any(texts) and extractor.encoder.reads_text
    ]
    if not any(pictures):
        return found
    found += [
        StepFeatures(Cue.PICTURE, index, *encode_step_pictures(pictures, extractor))
        for index, extractor in enumerate(extractors)
    ]
    steps, drawn = encode_step_pictures(pictures, line_extractor)
    found.append(StepFeatures(Cue.LAYOUT, len(extractors), steps, drawn))
    # Between photos, hands and light change more than the work does.
    if are_drawings([paths[-1] for paths in pictures if paths]):
        # A step's last drawing shows all that it adds.
        is_last = np.diff(steps, append=len(pictures)) > 0
        # The first drawing adds to a blank page. Its lines never change, yet must stay in view.
        lines = around_the_action(np.pad(drawn[is_last], ((1, 0), (0, 0))))[1:]
        found.append(StepFeatures(Cue.CHANGE, len(extractors), steps[is_last], lines))
    return found
