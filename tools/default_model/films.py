"""Generated features of a performance, as an ideal encoder would see it."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from stepline._support.arrays import Floats, Integers, Mask
from tools.default_model.chance import log_uniform, wandering, weighted
from tools.default_model.footage import Footage
from tools.default_model.scripts import IDLE

WIDTH = 48
# How many there are on average, in a video that is joined from a clip for each step.
CUTS_INSIDE_A_CLIP = {0: 0.3, 0.15: 0.15, 0.3: 0.2, 0.8: 0.15, 1.2: 0.13, 2.5: 0.07}


class Style:
    """How a task is filmed."""

    def __init__(self, random: Generator) -> None:
        self.editing = weighted(random, {"uncut": 0.52, "joined": 0.36, "edited": 0.12})
        # A step is a steady activity, a burst between pauses, or a movement to a new pose.
        motions = {"steady": 0.4, "bursts": 0.3, "gliding": 0.3}
        self.motion = weighted(random, motions) if self.editing == "uncut" else "steady"
        tightness = {"joined": 0.92, "edited": 0.2, "uncut": 0.5}[self.editing]
        self.is_tight = random.random() < (tightness if self.motion == "steady" else 0.85)
        fixed_share = 0.2 if self.motion == "steady" else 0.7
        self.has_fixed_view = self.editing == "uncut" and random.random() < fixed_share


class World:
    """How one procedure looks, whoever performs it."""

    def __init__(self, style: Style, count: int, random: Generator) -> None:
        self.style, self.random, motion = style, random, style.motion
        self.room: Floats = log_uniform(random, 1, 7) * random.normal(size=WIDTH)
        self.identities = wandering(random, count, WIDTH, random.uniform(0, 0.8))
        if random.random() < (0.75 if motion == "gliding" else 0.25):
            kinds = random.normal(size=(random.integers(2, 6), WIDTH))
            chosen = np.arange(count) if random.random() < 0.6 else random.permutation(count)
            self.identities = mixed(
                self.identities, kinds[chosen % len(kinds)], random.uniform(0.3, 0.7)
            )
        self.parts = random.normal(size=(count, WIDTH)) * np.sqrt(6 / (count + 2))
        self.parts *= random.lognormal(0, 0.4, (count, 1))
        self.strokes = random.random((count, WIDTH)) ** 14
        is_quiet = motion == "bursts" and random.random() < 0.7
        self.rest_share = random.uniform(0.3, 0.7) * (motion == "bursts")
        # Whether people begin a step where its movement begins, or end it where that ends.
        self.rest_before = random.beta(2, 2)
        is_loose = style.editing != "joined" and random.random() < 0.3
        self.label_slip_bins = random.uniform(0.3, 1.8) * is_loose
        self.restlessness = 0.02 if is_quiet else 1 if motion != "bursts" else 0.4
        self.identity_weight = log_uniform(random, 0.2, 1.5) * (0.1 if is_quiet else 1)
        has_state = motion != "steady" or random.random() < 0.5
        self.state_weight = log_uniform(random, 0.25, 1.5) * has_state
        self.shot_weight = log_uniform(random, 0.3, 1.5)
        self.scene_weight = log_uniform(random, 0.3, 1.5) * (
            random.random() < 0.45 and not is_quiet
        )
        self.drift_weight = log_uniform(random, 0.15, 1.0) * (0.4 if is_quiet else 1)
        self.noise_weight = log_uniform(random, 0.08, 1.3) * (0.3 if is_quiet else 1)
        # Some videos show nothing of their steps, and some are slides that never move.
        oddity = weighted(random, {"blind": 0.04, "still": 0.04, "both": 0.01, "none": 0.91})
        if oddity in ("blind", "both"):
            self.identity_weight = self.state_weight = 0.0
        if oddity in ("still", "both") and motion == "steady":
            self.drift_weight = self.noise_weight = 0.0

    def film(self, steps: Integers) -> Footage:
        """For the step [T] in each bin. The rows are the features, and beside them the lines."""
        random, style, count = self.random, self.style, len(steps)
        labelled = steps[:, None] == np.arange(len(self.parts))
        # People do not draw a boundary exactly where the picture changes.
        slips = self.label_slip_bins * wandering(random, count, 1, 0.9)[:, 0]
        steps = steps[np.sort((np.arange(count) + slips).round().astype(int).clip(0, count - 1))]
        is_first = np.diff(steps, prepend=IDLE - 1) != 0
        takes, shown = is_first.cumsum() - 1, steps[:, None] == np.arange(len(self.parts))
        progress = self._progress(takes)
        # What a take leaves undone shows in the next.
        doing = shown * progress[:, None]
        doing[1:] += shown[:-1] & is_first[1:, None]
        done = np.maximum.accumulate(doing)
        is_moving = np.diff(done, axis=0, prepend=0).any(axis=1)
        is_left_alone = (steps == IDLE) & (random.random() < 0.4)

        cuts = self._cuts(is_first)
        unrest = self.drift_weight * wandering(random, count, WIDTH, random.uniform(0.6, 0.97))
        unrest += self.noise_weight * random.normal(size=unrest.shape)
        is_fresh = is_moving | (random.random(count) < self.restlessness)
        is_fresh &= ~is_left_alone | is_first
        rows = self.identity_weight * self._poses(steps[is_first], takes, progress, is_left_alone)
        rows = self._with_cutaways(rows + self.state_weight * done @ self.parts, cuts, takes)
        if steps[0] == IDLE and random.random() < 0.4:
            # An opening often shows the result, or a title that names it.
            teased = weighted(random, {-1: 0.6, int(random.integers(len(self.parts))): 0.4})
            opening = rows[: random.integers(1, np.sum(takes == 0) + 1)]
            opening[:] = self.identity_weight * self.identities[teased] * random.uniform(1, 2)
            opening += self.state_weight * self.parts.cumsum(axis=0)[teased]
        rows += unrest[is_fresh.cumsum() - 1]
        rows += self.shot_weight * self._shots(cuts, takes)
        rows += self.scene_weight * self._scenes(count, is_first.mean())
        rows += self.room + random.uniform(0, 0.6) * random.normal(size=WIDTH)

        is_bursts = style.motion == "bursts"
        motion = wandering(random, count, 1, random.uniform(0.3, 0.85))[:, 0]
        motion = 2.0 * is_moving * is_bursts + motion * (self.restlessness + 0.3 * is_moving)
        # Hands often slow down between two steps.
        motion -= is_first * weighted(random, {0: 0.5, 0.5: 0.3, 1.2: 0.2}) * (not is_bursts)
        motion[is_left_alone] = min(motion.min(), -1.5 * (not is_bursts))
        return Footage.of(np.hstack([rows, done @ self.strokes]), cuts, motion, labelled)

    def _progress(self, takes: Integers) -> Floats:
        """[T] through each bin's take, from 0 to 1."""
        random, lengths = self.random, np.bincount(takes)
        phases = (np.arange(len(takes)) - (lengths.cumsum() - lengths)[takes] + 0.5) / lengths[
            takes
        ]
        rests = np.minimum(self.rest_share * random.lognormal(0, 0.25, len(lengths)), 0.85)
        begins = rests * np.clip(self.rest_before + 0.15 * random.normal(size=len(lengths)), 0, 1)
        return np.clip((phases - begins[takes]) / (1 - rests[takes]), 0, 1)

    def _poses(
        self, steps: Integers, takes: Integers, progress: Floats, is_left_alone: Mask
    ) -> Floats:
        """[T, D] what the hands do, for takes of these `steps`."""
        random = self.random
        idle = wandering(random, len(steps), WIDTH, random.choice([0, 0.95]))
        idle *= not is_left_alone.any()
        by_take = np.where(steps[:, None] != IDLE, self.identities[steps], idle)
        poses = by_take[takes]
        if self.style.motion != "steady":
            left = np.vstack([idle[:1], by_take])[takes]
            return left + progress[:, None] * (poses - left)
        # A step can have two halves, as when the left hand follows the right.
        halves = 2 * takes + (progress > random.uniform(0.3, 0.7, len(steps))[takes])
        has_halves = random.random(len(steps)) < weighted(random, {0: 0.6, 0.5: 0.4})
        varied = mixed(poses, random.normal(size=(2 * len(steps), WIDTH))[halves], 0.8)
        poses = np.where(has_halves[takes, None], varied, poses)
        if self.style.editing != "uncut":
            return poses
        poses = ndimage.gaussian_filter1d(poses, log_uniform(random, 0.2, 2), axis=0)
        return poses * (1 + random.uniform(0, 0.5) * wandering(random, len(takes), 1, 0.7))

    def _cuts(self, is_first: Mask) -> Floats:
        """[T] sudden movements, cuts inside takes, and cuts between them."""
        random, count, editing = self.random, len(is_first), self.style.editing
        strengths = random.exponential(log_uniform(random, 0.02, 0.25), count)
        if editing == "uncut":
            return strengths
        is_joined = editing == "joined"
        inside = weighted(random, CUTS_INSIDE_A_CLIP) if is_joined else random.uniform(0.2, 3)
        is_cut = random.random(count) < inside * is_first.mean()
        level = random.uniform(0.4, 1.1) if random.random() < 0.2 else random.uniform(1.1, 2.5)
        spread = level * random.uniform(0.1, 0.35)
        strengths += is_cut * np.abs(random.normal(level * random.uniform(0.6, 1), spread, count))
        is_cut = is_first & (
            random.random(count) < (0.98 if is_joined else random.uniform(0.3, 0.9))
        )
        return np.where(is_cut, np.abs(random.normal(level, spread, count)), strengths)

    def _with_cutaways(self, rows: Floats, cuts: Floats, takes: Integers) -> Floats:
        """Of a take's shots, often only one shows what the manual does. The others may recur."""
        random = self.random
        if self.style.editing == "uncut" or random.random() < 0.4:
            return rows
        shots = (cuts > 0.6).cumsum() + takes
        main = [random.choice(shots[takes == take]) for take in range(takes[-1] + 1)]
        is_cutaway = ~np.isin(shots, main) & (random.random(shots[-1] + 1) < 0.8)[shots]
        kinds = random.integers(int(log_uniform(random, 2, 20)), size=shots[-1] + 1)
        views = random.normal(size=(20, WIDTH))[kinds[shots]] * random.uniform(1, 2) * rows.std()
        return np.where(is_cutaway[:, None], rows.mean(axis=0) + views, rows)

    def _scenes(self, count: int, takes_per_bin: float) -> Floats:
        """[T, D] lasting changes that have nothing to do with where steps begin."""
        random = self.random
        scenes = (random.random(count) < log_uniform(random, 0.3, 2.5) * takes_per_bin).cumsum()
        looks = wandering(random, scenes[-1] + 1, WIDTH, random.uniform(0, 0.8))[scenes]
        return ndimage.gaussian_filter1d(looks, log_uniform(random, 0.2, 1.5), axis=0)

    def _shots(self, cuts: Floats, takes: Integers) -> Floats:
        """[T, D] an embedding for each shot. Shots of one take are more alike; cameras recur."""
        random, shots = self.random, (cuts > 0.6).cumsum()
        count = shots[-1] + 1
        embeddings = wandering(random, count, WIDTH, random.uniform(0, 0.7))
        if random.random() < 0.3:
            cameras = random.normal(size=(3, WIDTH))[random.integers(3, size=count)]
            embeddings = mixed(embeddings, cameras, 0.6)
        if self.style.editing != "joined":
            return embeddings[shots] * (self.style.editing != "uncut" or random.random() < 0.3)
        clips = wandering(random, takes[-1] + 1, WIDTH, random.uniform(0, 0.7))
        return mixed(clips[takes], embeddings[shots], random.uniform(0.2, 0.9))


def mixed(kept: Floats, other: Floats, share: Floats | float) -> Floats:
    """As large as the two if they are independent, and correlated with `kept` by `share`."""
    return share * kept + np.sqrt(1 - np.square(share)) * other


def standard(rows: Floats) -> Floats:
    """Centred, with a mean square of 1."""
    rows = rows - rows.mean(axis=0) * (len(rows) > 2)
    return rows / (np.sqrt(np.square(rows).mean()) + 1e-9)
