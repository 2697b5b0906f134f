"""A first timeline from a long video's key frames, whose doubt chooses the next frames."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from stepline.alignment.evidence import Evidence, Mentions
from stepline.alignment.inference import decode
from stepline.alignment.outcome import Decoding
from stepline.alignment.result import described_video
from stepline.features.frame_selection import Doubts
from stepline.manual import Step
from stepline.media.scan import ScannedVideo
from stepline.timeline import Timeline

Preview: TypeAlias = Callable[[Timeline], None]


class FirstLook(NamedTuple):
    """Without `evidence` it does nothing. It takes no pins, so they never change the frames."""

    evidence: Evidence | None
    video: ScannedVideo
    steps: Sequence[Step]
    preview: Preview | None

    def show(self) -> None:
        """Give the `preview` a timeline from the pictures alone."""
        if self.preview:
            self.doubts([])

    def doubts(self, speech: Sequence[Mentions]) -> Doubts | None:
        """Those that are left with the `speech`. The `preview` gets that timeline too."""
        if self.evidence is None:
            return None
        decoding = decode(replace(self.evidence, mentions=list(speech)), {})
        if self.preview:
            self.preview(decoding.timeline(described_video(self.video), self.steps))
        return doubts_of(self.evidence, decoding)


def doubts_of(evidence: Evidence, decoding: Decoding) -> Doubts:
    """The chance that two of the decoder's paths disagree about a moment."""
    probabilities = np.vstack([decoding.probabilities, 1 - decoding.probabilities.sum(axis=0)])
    doubts = 1 - np.square(probabilities).sum(axis=0)
    # Between two bins that are sure of different steps, the edge is still in doubt.
    changes = 1 - (probabilities[:, :-1] * probabilities[:, 1:]).sum(axis=0)
    times = evidence.bins.sample_times
    knots = np.concatenate([times, (times[:-1] + times[1:]) / 2])
    order = knots.argsort()
    return lambda wanted: np.interp(wanted, knots[order], np.concatenate([doubts, changes])[order])
