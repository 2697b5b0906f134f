"""Clear samples of what is rare in real label sequences: pauses, overlaps and nested steps.

Real footage teaches that a step's frames often look like something else. These keep the model
believing its cues where they leave no doubt, and the manual's order where they say nothing.
"""

import numpy as np
from numpy.random import Generator

from stepline.alignment.arrays import array_evidence
from stepline.alignment.evidence import Evidence
from tools.default_model.chance import log_uniform, wandering, weighted
from tools.default_model.footage import Footage, Truth

_TWISTS = {
    "paused": 0.18,
    "nested": 0.14,
    "overlapping": 0.14,
    "other work": 0.08,
    "none": 0.04,
    # Only order and pins can place the steps.
    "unrelated manual": 0.14,
    "blind": 0.28,
}


def draw_exercise(random: Generator) -> tuple[Evidence, Truth]:
    """Steps in order, with one twist."""
    count, width = int(random.integers(3, 10)), random.choice([32, 64])
    twist = weighted(random, _TWISTS)
    usual, spread = log_uniform(random, 9, 35), random.uniform(0, 0.7)
    lengths = np.maximum(usual * random.lognormal(0, spread, count), 6).astype(int)
    shown, step = np.eye(count, dtype=bool).repeat(lengths, axis=0), random.integers(count - 1)
    end, room = lengths[: step + 1].sum(), random.choice([0, 2]) * random.normal(size=width)
    middle = end - round(lengths[step] * random.uniform(0.35, 0.65))
    at, added = middle, np.zeros((round(usual * random.uniform(0.4, 1.3)), count), bool)
    if twist in ("nested", "overlapping"):
        added[:, step : step + 2] = True
        at = middle if twist == "nested" else end
        shown = shown[~shown[:, step + 1]] if twist == "nested" else shown
    elif twist == "other work":
        at, added = end, added.repeat(random.integers(2, 9), axis=0)
    elif twist != "paused":
        added = added[:0]
    shown = np.insert(shown, at, added, axis=0)
    steps = random.normal(size=(count, width))
    rows = room + np.where(
        shown.any(axis=1, keepdims=True), shown @ steps, random.normal(size=width)
    )
    is_other_work = np.zeros(len(rows), bool)
    if twist == "other work":
        is_other_work[at : at + len(added)] = True
        looks = random.normal(size=(len(added), width)) + room.std() * random.normal(size=width)
        rows[is_other_work] = looks[np.arange(len(added)) // round(usual)]
    memory = weighted(random, {0: 0.65, 0.7: 0.35})
    rows += log_uniform(random, 0.25, 1.6) * wandering(random, len(rows), width, memory)
    if twist == "blind":
        rows = room + 1 + (random.random() < 0.65) * random.normal(size=rows.shape)
    if twist in ("unrelated manual", "blind"):
        steps = random.normal(size=steps.shape)
    nothing = np.zeros(len(rows))
    footage = Footage.of(rows, nothing, nothing, shown)._replace(is_other_work=is_other_work)
    return array_evidence(rows, room + steps), footage.truth_in_rows()
