"""What a trained run might propose: the true spans with errors, from a few to mostly."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from stepline._support.arrays import Floats
from stepline.alignment.evidence import Proposals, covered_shares
from stepline.timeline.metrics import Interval, span_ious
from tools.default_model.chance import one_of


def propose(truth: list[list[Interval]], edges: Floats, random: Generator) -> Proposals:
    """The skill is that on other videos, so it says only roughly how good these proposals are."""
    hit_share, blur = random.uniform(0.15, 1.15), random.uniform(0.01, 0.4)
    # Some runs know when they are wrong, and others are always sure.
    insight, absence_insight = random.choice([0, 0.5, 1]), random.uniform(0, 0.6)
    others, seconds = [span for spans in truth for span in spans], edges[-1]

    def guess(step: int, is_hit: bool) -> Interval:
        if is_hit:
            start, end = one_of(random, truth[step])
        else:
            place = (step + 0.5) / len(truth) * seconds + random.normal(0, seconds / 5)
            start, end = min(others, key=lambda span: abs(sum(span) / 2 - place))
        length = (end - start) * random.lognormal(0, blur)
        middle = (start + end) / 2 + (end - start) * random.normal(0, blur if is_hit else 0.7)
        middle = np.clip(middle, 0, seconds)
        return max(middle - length / 2, 0), min(middle + length / 2, seconds)

    def guesses() -> tuple[Floats, list[Interval]]:
        hits = (random.random(len(truth)) < hit_share) & np.array(list(map(bool, truth)))
        return hits, [guess(step, is_hit) for step, is_hit in enumerate(hits)]

    skill = np.mean([span_ious(guesses()[1], truth) for _ in range(3)])
    hits, best = guesses()
    confidences = 1 - insight * random.beta(2 - hits, 1 + hits)
    confidences *= [bool(spans) or random.random() > absence_insight for spans in truth]
    shares = confidences[:, None] * covered_shares([[span] for span in best], edges)
    for _ in range(random.integers(3) if insight else 0):
        runners_up = covered_shares([[span] for span in guesses()[1]], edges)
        shares += (1 - confidences[:, None]) * random.uniform(0, 0.6, (len(truth), 1)) * runners_up
    shares = ndimage.gaussian_filter1d(shares.clip(max=1), random.uniform(0.01, 1), axis=1)
    return Proposals(shares.T, float(skill))
