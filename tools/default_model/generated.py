"""Generated procedures as features: every kind of cue, from exact to useless."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage, signal

from stepline._support.arrays import Floats, unit_rows
from stepline.alignment.evidence import Evidence, Example, View
from stepline.media.sampling import Bins
from stepline.timeline import Cue
from stepline.timeline.metrics import Interval
from tools.default_model.narration import narrate, write_on_screen
from tools.default_model.scripts import PAUSE, Script, ScriptPriors, log_uniform

_WIDTH = 48


def generate(random: Generator) -> tuple[Evidence, list[list[Interval]]]:
    """A video with its manual, and the true spans."""
    world = _World(random)
    film, count = _Film(world), world.priors.step_count
    kind = random.choice(["both", "pictures", "arrays", "text"], p=[0.4, 0.15, 0.1, 0.35])
    encoder_count = 2 if kind in ("both", "pictures") else 1
    views = []
    if kind != "text":
        pictures = film.pictures()
        if encoder_count == 2 and random.random() < 0.07:
            film.show_pages(pictures)
        is_pictured = random.random(count) > (
            0.35 if kind == "both" and random.random() < 0.4 else 0
        )
        is_pictured[random.integers(count)] = True
        steps = np.flatnonzero(is_pictured)
    embeddings = [film.seen() for _ in range(encoder_count)]
    if kind != "text":
        for rows in embeddings:
            step_rows = film.blurred(pictures, random.uniform(0.55, 0.95))
            views.append(View(Cue.PICTURE, steps, step_rows[steps] + world.room, rows))
        if encoder_count == 2 and random.random() < 0.6:
            drawn, seen = film.lines(pictures)
            views.append(View(Cue.CHANGE, steps, drawn[steps], seen))
    if kind in ("both", "text"):
        views.append(View(Cue.TEXT, np.arange(count), film.sentences() + world.room, embeddings[0]))
    bins = film.bins()
    truth = film.script.spans(count, bins.edges)
    mentions = []
    if kind != "arrays" and random.random() < 0.3:
        mentions.append(narrate(truth, bins.edges, kind != "pictures", random))
    if kind != "arrays" and random.random() < 0.12:
        mentions.append(write_on_screen(truth, bins, kind != "pictures", random))
    examples = []
    for _ in range(random.choice(3, p=[0.87, 0.1, 0.03])):
        other = _Film(world)
        edges = np.arange(len(other.rows) + 1.0)
        example_embeddings = [other.seen() for _ in embeddings]
        examples.append(Example(edges, example_embeddings, other.script.spans(count, edges)))
    return Evidence(count, bins, embeddings, views, mentions, examples), truth


class _World:
    """How one procedure looks, whoever performs it."""

    def __init__(self, random: Generator) -> None:
        self.random = random
        self.editing = random.choice(["uncut", "joined", "edited"], p=[0.52, 0.31, 0.17])
        # A step is a steady activity, a burst between pauses, or a movement to a new pose.
        motions = ["steady", "bursts", "gliding"]
        self.motion = (
            random.choice(motions, p=[0.4, 0.3, 0.3]) if self.editing == "uncut" else "steady"
        )
        self.priors = ScriptPriors(random, self.editing == "joined" or self.motion != "steady")
        count = self.priors.step_count
        self.room = 6 * random.normal(size=_WIDTH)
        self.identities = _wandering(random, count, random.uniform(0, 0.8))
        if random.random() < (0.75 if self.motion == "gliding" else 0.25):
            kinds = random.normal(size=(random.integers(2, 6), _WIDTH))
            chosen = np.arange(count) if random.random() < 0.6 else random.permutation(count)
            distinctness = random.uniform(0.3, 0.7)
            self.identities = (
                distinctness * self.identities
                + (1 - distinctness**2) ** 0.5 * kinds[chosen % len(kinds)]
            )
        self.parts = random.normal(size=(count, _WIDTH)) * np.sqrt(6 / (count + 2))
        self.parts *= random.lognormal(0, 0.4, (count, 1))
        self.strokes = random.random((count, _WIDTH)) ** 14
        is_quiet = self.motion == "bursts" and random.random() < 0.7
        self.rest_share = random.uniform(0.3, 0.7) * (self.motion == "bursts")
        self.restlessness = 0.02 if is_quiet else 1 if self.motion != "bursts" else 0.4
        self.identity_weight = log_uniform(random, 0.2, 1.5) * (0.1 if is_quiet else 1)
        has_state = self.motion != "steady" or random.random() < 0.5
        self.state_weight = log_uniform(random, 0.25, 1.5) * has_state
        self.shot_weight = log_uniform(random, 0.3, 1.5)
        self.drift_weight = log_uniform(random, 0.15, 1.0) * (0.4 if is_quiet else 1)
        self.noise_weight = log_uniform(random, 0.08, 0.9) * (0.3 if is_quiet else 1)
        # Some videos show nothing of their steps, and some are slides that never move.
        oddity = random.choice(["blind", "still", "both", "none"], p=[0.05, 0.04, 0.02, 0.89])
        if oddity in ("blind", "both"):
            self.identity_weight = self.state_weight = 0.0
            self.drift_weight *= random.random() < 0.4
        if oddity in ("still", "both") and self.motion == "steady":
            self.drift_weight = self.noise_weight = 0.0
        self.has_fixed_view = self.editing == "uncut" and random.random() < (
            0.2 if self.motion == "steady" else 0.7
        )


class _Film:
    """One performance. `rows` [T, D] are what an ideal encoder would see."""

    def __init__(self, world: _World) -> None:
        self._world, self._random = world, world.random
        random = world.random
        self.script = script = world.priors.perform()
        takes, is_step = script.takes, script.steps != PAUSE
        progress = self._progress()
        # [T, M] how far each step is done. What a take leaves undone shows in the next.
        doing = (script.steps[takes, None] == np.arange(len(world.parts))) * progress[:, None]
        doing = np.vstack([doing, 0 * doing[0]])
        doing[(script.firsts + script.lengths)[is_step], script.steps[is_step]] = 1
        self._done = np.maximum.accumulate(doing[:-1])
        self._is_moving = np.diff(self._done, axis=0, prepend=0).any(axis=1)
        idle = _wandering(random, len(is_step), random.choice([0, 0.95]))
        self._is_left_alone = (~is_step[takes]) & (random.random() < 0.4)
        idle *= not self._is_left_alone.any()
        poses = np.where(is_step[:, None], world.identities[script.steps], idle)
        identities = poses[takes]
        if world.motion != "steady":
            left = np.vstack([idle[:1], poses])[takes]
            identities = left + progress[:, None] * (identities - left)
        elif world.editing == "uncut":
            identities = ndimage.gaussian_filter1d(identities, random.uniform(0.2, 2), axis=0)
            identities *= 1 + random.uniform(0, 0.5) * _wandering(random, len(takes), 0.7)[:, :1]
        self._cuts = _cut_strengths(script, world.editing, random)
        self._shots = (self._cuts[:-1] > 0.6).cumsum()
        unrest = world.drift_weight * _wandering(random, len(takes), random.uniform(0.6, 0.97))
        unrest += world.noise_weight * random.normal(size=unrest.shape)
        is_fresh = self._is_moving | (random.random(len(takes)) < world.restlessness)
        is_fresh &= ~self._is_left_alone | (np.diff(takes, prepend=-1) > 0)
        self.rows = world.identity_weight * identities + unrest[is_fresh.cumsum() - 1]
        self.rows += world.state_weight * self._done @ world.parts
        self.rows += world.shot_weight * self._shot_embeddings()

    def _progress(self) -> Floats:
        """[T] through each bin's take, from 0 to 1. People draw a boundary anywhere in a pause."""
        script, random = self.script, self._random
        takes, count = script.takes, len(script.steps)
        phases = (np.arange(len(takes)) - script.firsts[takes] + 0.5) / script.lengths[takes]
        rests = np.minimum(self._world.rest_share * random.lognormal(0, 0.25, count), 0.85)
        begins = rests * np.clip(random.beta(3, 3) + 0.15 * random.normal(size=count), 0, 1)
        return np.clip((phases - begins[takes]) / (1 - rests[takes]), 0, 1)

    def seen(self) -> Floats:
        """[T, D] by one encoder, which has blind spots and quirks."""
        quirks = np.tanh(_standard(self.rows) @ self._random.normal(size=(_WIDTH, _WIDTH)) / 7)
        return self.rows + 0.6 * self.rows.std(axis=0).mean() * quirks + self._world.room

    def pictures(self) -> Floats:
        """[M, D] each step's result, or a moment of it; from elsewhere, or from this very video."""
        world, random = self._world, self._random
        phase = random.choice([0.5, 1], p=[0.4, 0.6])
        states = world.parts.cumsum(axis=0) - (1 - phase) * world.parts
        poses = world.identities
        if world.motion != "steady":
            poses = phase * poses + (1 - phase) * np.roll(poses, 1, axis=0)
        pictures = world.identity_weight * poses + world.state_weight * states
        if random.random() < 0.3:
            script = self.script
            moments = script.firsts + (script.lengths - 1) * np.maximum(
                random.random(len(script.steps)), phase - 0.2
            )
            is_step = script.steps != PAUSE
            pictures[script.steps[is_step]] = self.rows[moments.round().astype(int)][is_step]
        is_useless = random.random() < (0.04 if world.has_fixed_view else 0.17)
        return self.blurred(pictures, 0 if is_useless else random.uniform(0.3, 1))

    def sentences(self) -> Floats:
        """[M, D]."""
        random = self._random
        fidelity = 0 if random.random() < 0.25 else random.uniform(0.1, 0.85)
        world = self._world
        # A sentence names the part, which stays in sight once it is fitted.
        named = world.identities + random.choice([0, 0.7]) * world.state_weight * world.parts
        return self.blurred(named, fidelity)

    def blurred(self, steps: Floats, fidelity: float) -> Floats:
        """[M, D] with errors, some of which happen to look like other parts of the video."""
        random, count = self._random, len(steps)
        errors = _wandering(random, count, random.uniform(0, 0.8))
        strangers = _standard(self.rows)[random.integers(len(self.rows), size=count)]
        errors += random.uniform(0, 0.45) * strangers * random.normal(size=(count, 1))
        kept = np.clip(fidelity * random.lognormal(0, 0.25, (count, 1)), 0, 1)
        return kept * _standard(steps) + np.sqrt(1 - kept**2) * _standard(errors)

    def lines(self, pictures: Floats) -> tuple[Floats, Floats]:
        """[M, D] and [T, D] of line strengths. Only in a fixed view do they add up alike."""
        world, random = self._world, self._random
        drawn = np.abs(
            1 + 0.5 * self.blurred(pictures, random.uniform(0, 0.6) + 0.4 * world.has_fixed_view)
        )
        seen = np.abs(1 + 0.5 * _standard(self.seen()))
        if not world.has_fixed_view:
            return drawn, seen
        slips = random.uniform(0, 1) * random.random(world.strokes.shape) ** 14
        neighbours = np.roll(world.strokes, 1, axis=0) * random.uniform(0, 0.6, (len(slips), 1))
        clutter = log_uniform(random, 0.1, 1.2) * world.restlessness
        strokes = (world.strokes + slips + neighbours).cumsum(axis=0)
        return strokes + clutter * drawn, self._done @ world.strokes + clutter * seen

    def show_pages(self, pictures: Floats) -> None:
        """Begin most steps with a look at their page."""
        random, scale = self._random, self.rows.std(axis=0).mean()
        paper = self.rows.mean(axis=0) + 1.3 * scale * random.normal(size=_WIDTH)
        for step, first, length in zip(
            self.script.steps, self.script.firsts, self.script.lengths, strict=True
        ):
            if step != PAUSE and length > 1 and random.random() < 0.85:
                end = first + random.integers(1, min(length, 4))
                self.rows[first:end] = paper + scale * pictures[step]
                self._cuts[[first, end]] = random.uniform(1.5, 3, 2)

    def bins(self) -> Bins:
        """With edges moved onto the cuts, and the stillness of the picture at the others."""
        random, count = self._random, len(self.rows)
        cuts = np.pad(self._cuts[1:-1], 1)
        edges = np.arange(count + 1) + (cuts > 0.3) * random.uniform(-0.4, 0.4, count + 1)
        noise = _wandering(random, count, random.uniform(0.3, 0.85))[:, 0]
        bursts = 2.0 * self._is_moving * (self._world.motion == "bursts")
        motion = bursts + noise * (self._world.restlessness + 0.3 * self._is_moving)
        motion[self._is_left_alone] = min(motion.min(), -1.5 * (self._world.motion != "bursts"))
        stillness = -(motion - motion.mean()) / (motion.std() + 0.1) * random.uniform(0.6, 1)
        stillness = np.pad(stillness[1:], 1) * (cuts <= 0.3)
        return Bins((edges[1:] + edges[:-1]) / 2, edges, cuts, stillness)

    def _shot_embeddings(self) -> Floats:
        """[T, D] an embedding for each shot. Shots of one take are more alike; cameras recur."""
        random, takes = self._random, self.script.takes
        count = self._shots[-1] + 1
        embeddings = _wandering(random, count, random.uniform(0, 0.7))
        if random.random() < 0.3:
            embeddings = (
                0.6 * embeddings
                + 0.8 * random.normal(size=(3, _WIDTH))[random.integers(3, size=count)]
            )
        if self._world.editing != "joined":
            return embeddings[self._shots]
        share = random.uniform(0.2, 0.9)
        clips = _wandering(random, takes[-1] + 1, random.uniform(0, 0.7))
        return share * clips[takes] + np.sqrt(1 - share**2) * embeddings[self._shots]


def _cut_strengths(script: Script, editing: str, random: Generator) -> Floats:
    """[T + 1] sudden movements, cuts inside takes, and cuts between them."""
    count = script.lengths.sum() + 1
    strengths = random.exponential(log_uniform(random, 0.02, 0.2), count)
    if editing == "uncut":
        return strengths
    inside = random.choice([0, 0.3, 1, 2.5]) if editing == "joined" else random.uniform(0.2, 3)
    is_cut = random.random(count) < inside * len(script.steps) / count
    level, spread = random.uniform(1.1, 2.5), random.uniform(0.2, 0.6)
    strengths += is_cut * np.abs(random.normal(level * random.uniform(0.6, 1), 0.6, count))
    shown = random.random(len(script.steps)) < (
        0.98 if editing == "joined" else random.uniform(0.3, 0.9)
    )
    strengths[script.firsts[shown]] = np.abs(random.normal(level, spread, shown.sum()))
    return strengths


def _wandering(random: Generator, count: int, memory: float) -> Floats:
    """[count, D] of unit variance, each row correlated with the one before by `memory`."""
    kicks = random.normal(size=(count, _WIDTH))
    kicks[1:] *= np.sqrt(1 - memory**2)
    return signal.lfilter([1], [1, -memory], kicks, axis=0)


def _standard(rows: Floats) -> Floats:
    """Centred, with a mean square of 1."""
    if len(rows) < 3:
        return unit_rows(rows) * np.sqrt(_WIDTH)
    centred = rows - rows.mean(axis=0)
    return centred / (centred.std() + 1e-9)
