"""Generated takes at a fixed station, where each person has their own way of doing every step."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from stepline._support.arrays import Floats, Integers
from stepline.alignment.evidence import Evidence
from tools.default_model.chance import log_uniform, wandering, weighted
from tools.default_model.cooking_cues import with_manual
from tools.default_model.films import mixed
from tools.default_model.footage import Footage, Truth, arranged, spoilt
from tools.default_model.scripts import IDLE, Scripts, draw_script, performed_again

_WIDTH, _POSE_COUNT = 160, 24


def draw_station(scripts: Scripts, random: Generator) -> tuple[Evidence, Truth]:
    """A take that may have faults, with examples by other people."""
    script = draw_script(scripts, None, random.random() < 0.85, random)
    script = script.listed_as(np.unique(script.steps[script.steps != IDLE]))
    station, looseness = Station(script.step_count, random), weighted(random, {0: 0.88, 0.6: 0.12})
    bin_count = min(max(script.step_count * random.uniform(7, 16), random.uniform(60, 130)), 170)

    def perform() -> Footage:
        varied = performed_again(script, looseness, random)
        return station.film(varied.in_bins(bin_count * random.lognormal(0, 0.12)))

    def stray(length: int) -> Footage:
        other = Station(count := int(random.integers(2, 9)), random)
        other.room = mixed(station.room, other.room, weighted(random, {0.5: 0.3, 1: 0.7}))
        return other.film(np.sort(random.integers(count, size=length)))

    examples = [perform() for _ in range(weighted(random, {1: 0.7, 2: 0.1, 3: 0.15, 6: 0.05}))]
    frames = examples[0].rows
    pictures = frames[
        [np.argmax(shown * random.random(len(frames))) for shown in examples[0].shown.T]
    ]
    footage = arranged(lambda: spoilt(perform(), random), stray, random)
    return with_manual(footage, pictures, examples, random)


class Station:
    """How a task of repeated movements looks from a fixed camera."""

    def __init__(self, count: int, random: Generator) -> None:
        self._random, self._count = random, count
        self.room: Floats = log_uniform(random, 2, 8) * random.normal(size=_WIDTH)
        self._scales = np.arange(1, _WIDTH + 1) ** -random.uniform(0.2, 0.65)
        # The last row is idle time.
        self._movements = wandering(random, count + 1, _WIDTH, random.uniform(0, 0.6))
        if random.random() < 0.5:
            kinds = random.normal(size=(4, _WIDTH))[random.integers(4, size=count + 1)]
            self._movements = mixed(self._movements, kinds, random.uniform(0.4, 0.9))
        # A step can have two halves, as when the left hand follows the right.
        has_halves = random.random(count + 1) < weighted(random, {0: 0.3, 0.3: 0.35, 0.6: 0.35})
        self._halves = random.normal(size=(count + 1, 2, _WIDTH))
        self._half_weights = has_halves * random.uniform(0.3, 1.1, count + 1)
        # Hands pass through the same poses in many steps, but not equally often.
        self._poses = random.normal(size=(_POSE_COUNT, _WIDTH))
        self._pose_odds = random.uniform(0, 2) * random.normal(size=(count + 1, _POSE_COUNT))
        self._parts = random.normal(size=(count, _WIDTH)) * np.sqrt(3 / (count + 2))
        self._parts *= log_uniform(random, 0.3, 1.5) * (random.random() < 0.3)
        self._shared = random.uniform(0.3, 0.95)
        self._pose_weight, self._noise_weight = (log_uniform(random, 0.3, 1.6) for _ in range(2))
        self._drift_weight = log_uniform(random, 0.2, 1.1)
        self._is_joined = random.random() < 0.35

    def film(self, steps: Integers) -> Footage:
        """One more person, with this step [T] in each bin."""
        random, count = self._random, len(steps)
        is_first = np.diff(steps, prepend=IDLE - 1) != 0
        takes, shown = is_first.cumsum() - 1, steps[:, None] == np.arange(self._count)
        lengths = np.bincount(takes)
        phases = (np.arange(count) - (lengths.cumsum() - lengths)[takes] + 0.5) / lengths[takes]
        is_second = phases > random.uniform(0.35, 0.65, len(lengths))[takes]
        sides = (is_second ^ (random.random(len(lengths)) < 0.3)[takes]).astype(int)
        rows = self._personal(self._movements)[steps]
        rows += self._half_weights[steps, None] * self._personal(self._halves)[steps, sides]
        rows += np.maximum.accumulate(shown * phases[:, None]) @ self._parts
        if not self._is_joined:
            rows = ndimage.gaussian_filter1d(rows, log_uniform(random, 0.2, 1.2), axis=0)
        poses = (self._pose_odds[steps] + random.gumbel(size=(count, _POSE_COUNT))).argmax(axis=1)
        rows += self._pose_weight * self._personal(self._poses)[poses]
        rows += self._drift_weight * wandering(random, count, _WIDTH, random.uniform(0.7, 0.98))
        rows += self._noise_weight * random.normal(size=rows.shape)
        rows = (rows + self.room + random.uniform(0, 2) * random.normal(size=_WIDTH)) * self._scales

        cuts = random.exponential(log_uniform(random, 0.02, 0.25), count)
        if self._is_joined:
            is_turn = np.diff(is_second, prepend=False) & (self._half_weights[steps] > 0)
            level = log_uniform(random, 0.3, 2)
            cuts = np.maximum(cuts, (is_first | is_turn) * random.normal(level, level / 2, count))
        motion = wandering(random, count, 1, random.uniform(0.3, 0.85))[:, 0]
        motion += random.uniform(0, 1) * random.normal(size=self._count + 1)[steps]
        motion -= is_first * weighted(random, {0: 0.5, 0.5: 0.3, 1.2: 0.2})
        return Footage.of(rows.astype(np.float32), cuts, motion, shown)

    def _personal(self, looks: Floats) -> Floats:
        """Each of these as one person does it: some much as the others do, and some not."""
        shares = self._shared * self._random.lognormal(0, 0.2, (*looks.shape[:-1], 1))
        return mixed(looks, self._random.normal(size=looks.shape), shares.clip(max=0.99))
