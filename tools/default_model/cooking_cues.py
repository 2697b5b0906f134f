"""Real features as `align` sees a video: one frame for each bin, and every kind of manual.

If only generated samples had some cue, the model would trust real videos with that cue as far as it
can trust generated ones.
"""

import numpy as np
from numpy.random import Generator

from stepline._support.arrays import Floats
from stepline.alignment.evidence import Evidence, Example, View
from stepline.timeline import Cue
from tools.default_model.announcements import add_words
from tools.default_model.chance import log_uniform, weighted
from tools.default_model.films import standard
from tools.default_model.footage import Footage, Truth, thinned
from tools.default_model.manuals import blurred, filmed_bins, pictured_steps

_LINE_WIDTH = 48


def as_filmed(
    footage: Footage, pictures: Floats, examples: list[Footage], random: Generator
) -> tuple[Evidence, Truth]:
    """The steps' `pictures` [M, D] are real frames. Sentences and drawings resemble them."""
    count = len(pictures)
    bin_count = max(count * random.uniform(6, 11), random.uniform(40, 80))
    stride = max(round(len(footage.rows) / bin_count), 1)
    footage, examples = thinned(footage, stride), [thinned(one, stride) for one in examples]
    return with_manual(footage, pictures, examples, random)


def with_manual(
    footage: Footage, pictures: Floats, examples: list[Footage], random: Generator
) -> tuple[Evidence, Truth]:
    """Like `as_filmed`, with a bin for each moment."""
    rows, edges, count = footage.rows, np.arange(len(footage.rows) + 1.0), len(pictures)

    def like_pictures(fidelity: float, gap: float) -> Floats:
        away = gap * rows.std() * random.normal(size=rows.shape[1])
        spread = rows.std(axis=0).mean() * log_uniform(random, 1, 1 + gap)
        return pictures.mean(axis=0) + away + spread * blurred(pictures, rows, fidelity, random)

    kind, views = weighted(random, {"text": 0.45, "photos": 0.35, "drawings": 0.2}), []
    if kind != "text":
        steps, is_drawn = pictured_steps(count, random), kind == "drawings"
        drawn = like_pictures(random.uniform(0.3, 1), log_uniform(random, 0.2, 1.5))
        views.append(View(Cue.PICTURE, steps, (drawn if is_drawn else pictures)[steps], rows))
        layout = like_pictures(random.choice([0, 0.3, 1]), log_uniform(random, 0.02, 0.5))
        lines, seen = layout[steps, :_LINE_WIDTH], rows[:, :_LINE_WIDTH]
        views.append(View(Cue.LAYOUT, steps, lines, seen))
        if is_drawn:
            power = random.choice([1, 4])
            lines, seen = (np.abs(1 + 0.5 * standard(some)) ** power for some in (lines, seen))
            views.append(View(Cue.CHANGE, steps, lines, seen))
    if kind == "text" or random.random() < 0.7:
        fidelity = random.uniform(0, 1.1) * (random.random() < (0.9 if kind == "text" else 0.6))
        sentences = like_pictures(fidelity, log_uniform(random, 1, 4))
        views.append(View(Cue.TEXT, np.arange(count), sentences, rows))
    known = [
        Example(np.arange(len(one.rows) + 1.0), [one.rows], one.truth_in_rows().spans)
        for one in examples
    ]
    evidence = Evidence(count, filmed_bins(footage, edges, random), [rows], views, examples=known)
    add_words(evidence, (truth := footage.truth_in_rows()).spans, random)
    return evidence, truth
