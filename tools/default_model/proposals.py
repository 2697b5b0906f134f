"""What a trained run might propose: the true spans with errors, from a few to mostly."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from stepline._support.arrays import Floats, Mask
from stepline.alignment.evidence import Proposals, covered_shares
from stepline.timeline.metrics import Interval, pairwise_ious, span_ious
from tools.default_model.chance import one_of


def propose(truth: list[list[Interval]], edges: Floats, random: Generator) -> Proposals:
    """The skill is that on other videos, so it says only roughly how good these proposals are."""
    hit_share, blur = random.uniform(0.15, 1.15), random.uniform(0.01, 0.4)
    # Some runs know when they are wrong, and others are always sure.
    insight, absence_insight = random.choice([0, 0.5, 1]), random.uniform(0, 0.6)
    is_consistent, lost_share = random.random() < 0.6, random.uniform(0, 0.3)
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

    def guesses() -> tuple[Mask, list[Interval]]:
        hits = (random.random(len(truth)) < hit_share) & np.array(list(map(bool, truth)))
        spans = [guess(step, is_hit) for step, is_hit in enumerate(hits)]
        return _consistent(truth, hits, spans, blur, random) if is_consistent else (hits, spans)

    skill = np.mean([span_ious(guesses()[1], truth) for _ in range(3)])
    hits, best = guesses()
    confidences = 1 - insight * random.beta(0.7 - 0.45 * hits, 0.6 + 0.4 * hits)
    is_shown = np.array(list(map(bool, truth)))
    confidences *= random.random(len(truth)) > np.where(
        is_shown, lost_share * ~hits, absence_insight
    )
    shares = confidences[:, None] * covered_shares([[span] for span in best], edges)
    for _ in range(random.integers(3) if insight else 0):
        runners_up = covered_shares([[span] for span in guesses()[1]], edges)
        shares += (1 - confidences[:, None]) * random.uniform(0, 0.6, (len(truth), 1)) * runners_up
    shares = ndimage.gaussian_filter1d(shares.clip(max=1), random.uniform(0.01, 1), axis=1)
    return Proposals(shares.T, float(skill))


def _consistent(
    truth: list[list[Interval]], hits: Mask, guesses: list[Interval], blur: float, random: Generator
) -> tuple[Mask, list[Interval]]:
    """As from a run that places all steps together, whose errors no overlap gives away.

    Some of the steps that it misses swap places, and neighbours share their boundary's error.
    """
    spans = np.array([some[0] if some else one for some, one in zip(truth, guesses, strict=True)])
    swapped = np.flatnonzero(~hits & (random.random(len(hits)) < random.random()))
    spans[swapped] = np.roll(spans[swapped], 1, axis=0)
    knots, usual = np.unique(spans), np.median(np.diff(spans))
    errors = usual * (blur + (1 - hits.mean()) / 2) * random.standard_t(3, len(knots)) / 2
    moved = np.interp(spans, knots, np.sort(knots + errors).clip(0, knots[-1]))
    ious = pairwise_ious(moved, spans).diagonal()
    is_right = (ious >= 0.5) & ~np.isin(range(len(hits)), swapped) & list(map(bool, truth))
    return is_right, [(start, end) for start, end in moved.tolist()]
