"""Generated manuals for generated footage: every kind of visual cue, from exact to useless."""

import numpy as np
from numpy.random import Generator

from stepline._support.arrays import Floats, Integers
from stepline.alignment.evidence import Evidence, View
from stepline.media.sampling import Bins
from stepline.timeline import Cue
from tools.default_model.chance import log_uniform, wandering, weighted
from tools.default_model.films import WIDTH, World, mixed, standard
from tools.default_model.footage import Footage

# Steps also differ in ways that no frame does, such as their wording.
_EXTRA_WIDTH = 16
KINDS = {"text": 0.38, "photos": 0.22, "drawings": 0.3, "arrays": 0.1}


class Encoder:
    """Has blind spots and quirks, which are the same in every video that it sees."""

    def __init__(self, world: World) -> None:
        self._room, self._quirks = world.room, world.random.normal(size=(WIDTH, WIDTH)) / 7

    def __call__(self, rows: Floats) -> Floats:
        """[T, D] from an ideal encoder's rows."""
        rows = rows[:, :WIDTH] + 0.5 * np.tanh((rows[:, :WIDTH] - self._room) @ self._quirks)
        return np.pad(rows, ((0, 0), (0, _EXTRA_WIDTH)))


def visual_evidence(
    world: World, footage: Footage, encoders: list[Encoder], kind: str, edges: Floats
) -> Evidence:
    """For a manual of one of the KINDS."""
    random, count, views = world.random, len(world.parts), []
    pictures = _pictures(world, footage, kind)
    if kind == "drawings" and random.random() < 0.08:
        _show_pages(footage, pictures, world)
    embeddings = [encoder(footage.rows) for encoder in encoders]
    if kind != "text":
        steps = np.arange(count) if kind == "arrays" else pictured_steps(count, random)
        is_apart = kind == "drawings" and not world.style.has_fixed_view and random.random() < 0.7
        gap = log_uniform(random, 0.3, 2) if is_apart else log_uniform(random, 0.02, 0.7)
        for rows in embeddings:
            seen = blurred(pictures, footage.rows, random.uniform(0.65, 0.98), random)
            views.append(View(Cue.PICTURE, steps, _placed(seen, world, footage, gap)[steps], rows))
        if kind != "arrays" and random.random() < 0.95:
            views.append(_layout(world, footage, pictures, steps, is_apart))
        if kind == "drawings":
            drawn, seen = _lines(world, footage, pictures)
            views.append(View(Cue.CHANGE, steps, drawn[steps], seen))
    if kind == "text" or (kind != "arrays" and random.random() < 0.7):
        # Beside pictures, a text is often only a label.
        is_useless = random.random() < (0.2 if kind == "text" else 0.4)
        # A sentence names the part, which stays in sight once it is fitted.
        named = world.identities + random.choice([0, 0.7]) * world.state_weight * world.parts
        said = blurred(named, footage.rows, 0 if is_useless else random.uniform(0.05, 0.75), random)
        step_rows = _placed(said, world, footage, log_uniform(random, 1.2, 6))
        views.append(View(Cue.TEXT, np.arange(count), step_rows, embeddings[0]))
    return Evidence(count, filmed_bins(footage, edges, random), embeddings, views)


def pictured_steps(count: int, random: Generator) -> Integers:
    """Some manuals have no picture for some steps."""
    is_pictured = random.random(count) > 0.4 * (random.random() < 0.3)
    is_pictured[random.integers(count)] = True
    return np.flatnonzero(is_pictured)


def filmed_bins(footage: Footage, edges: Floats, random: Generator) -> Bins:
    """A bin for each moment. Now and then a poor encoding flickers, which looks like cuts."""
    cuts = np.append(footage.cuts, 0)
    if random.random() < 0.1:
        flickers = cuts[random.integers(4) :: random.integers(2, 9)]
        strength = random.uniform(0.2, 1.2) * random.lognormal(0, 0.3, len(flickers))
        flickers[:] = np.maximum(flickers, strength)
    cuts[[0, -1]] = 0
    stillness = -(footage.motion - footage.motion.mean()) / (footage.motion.std() + 0.1)
    stillness = np.pad(stillness[1:], 1) * random.uniform(0.6, 1) * (cuts <= 0.3)
    return Bins((edges[1:] + edges[:-1]) / 2, edges, cuts, stillness)


def blurred(steps: Floats, frames: Floats, fidelity: float, random: Generator) -> Floats:
    """[M, D] with errors, some of which happen to look like other parts of the video."""
    count, width = steps.shape
    errors = wandering(random, count, width, random.uniform(0, 0.8))
    strangers = standard(frames[:, :width])[random.integers(len(frames), size=count)]
    errors += random.uniform(0, 0.6) * strangers * random.standard_t(3, (count, 1))
    kept = np.clip(fidelity * random.lognormal(0, 0.25, (count, 1)), 0, 1)
    return mixed(standard(steps), standard(errors), kept)


def _placed(steps: Floats, world: World, footage: Footage, gap: float) -> Floats:
    """[M, D] near the task's frames, or a `gap` away, as drawings and sentences are."""
    random, task = world.random, footage.rows[~footage.is_other_work, :WIDTH]
    size = np.sqrt(np.square(room := task.mean(axis=0)).mean())
    subject = np.clip(1 - np.tanh(gap) * random.uniform(0, 0.9), 0, 1)
    room = mixed(room, size * random.normal(size=WIDTH), subject)
    spread = (task.std(axis=0).mean() + 0.01) * log_uniform(random, 0.7, 1.4 + gap)
    extra = random.normal(size=(len(steps), _EXTRA_WIDTH)) * spread * gap * random.uniform(0, 1.5)
    return np.hstack([room + spread * steps, extra + gap * size * random.normal(size=_EXTRA_WIDTH)])


def _pictures(world: World, footage: Footage, kind: str) -> Floats:
    """[M, D] each step's result, or a moment of it; from elsewhere, or from this very video."""
    random, style = world.random, world.style
    phase = weighted(random, {0.5: 0.35, 1: 0.65} if kind == "drawings" else {0.5: 0.6, 1: 0.4})
    states = world.parts.cumsum(axis=0) - (1 - phase) * world.parts
    poses = world.identities
    if style.motion != "steady":
        poses = phase * poses + (1 - phase) * np.roll(poses, 1, axis=0)
    pictures = world.identity_weight * poses + world.state_weight * states
    if is_taken_here := random.random() < 0.3:
        pictures += footage.rows[~footage.is_other_work, :WIDTH].mean(axis=0) - pictures.mean(0)
        for step, is_shown in enumerate(footage.shown.T):
            if len(moments := np.flatnonzero(is_shown)):
                moment = moments[round((len(moments) - 1) * max(random.random(), phase - 0.2))]
                pictures[step] = footage.rows[moment, :WIDTH]
    is_useless = random.random() < (0.04 if style.has_fixed_view else 0.13)
    fidelity = random.uniform(0.7 if is_taken_here else 0.3, 1.1)
    return blurred(pictures, footage.rows, 0 if is_useless else fidelity, random)


def _layout(
    world: World, footage: Footage, pictures: Floats, steps: Integers, is_apart: bool
) -> View:
    """Where lines lie says much if the pictures share the camera's view, and else nothing."""
    random, share = world.random, 0.9 if world.style.has_fixed_view else 0.35
    is_same_view = not is_apart and random.random() < share
    fidelity = random.uniform(0.6, 1) if is_same_view else random.uniform(0, 0.3)
    seen = blurred(pictures, footage.rows, fidelity, random)
    step_rows = _placed(seen, world, footage, log_uniform(random, 0.02, 0.3 if is_same_view else 1))
    rows = Encoder(world)(footage.rows)
    rows[:, :WIDTH] += (
        random.uniform(0, 0.7) * rows.std(axis=0).mean() * random.normal(size=(len(rows), WIDTH))
    )
    return View(Cue.LAYOUT, steps, step_rows[steps], rows)


def _lines(world: World, footage: Footage, pictures: Floats) -> tuple[Floats, Floats]:
    """[M, D] and [T, D] of line strengths. Only in a fixed view do they add up alike."""
    random, is_fixed = world.random, world.style.has_fixed_view
    fidelity = random.uniform(0, 0.6) + 0.4 * is_fixed
    drawn = np.abs(1 + 0.5 * blurred(pictures, footage.rows, fidelity, random))
    seen = np.abs(1 + 0.5 * standard(footage.rows[:, :WIDTH]))
    if not is_fixed and random.random() < 0.5:
        drawn, seen = drawn**4, seen**4
    if not is_fixed:
        return drawn, seen
    slips = random.uniform(0, 1) * random.random(world.strokes.shape) ** 14
    neighbours = np.roll(world.strokes, 1, axis=0) * random.uniform(0, 0.6, (len(slips), 1))
    clutter = log_uniform(random, 0.04, 1.2) * world.restlessness
    strokes = (world.strokes + slips + neighbours).cumsum(axis=0)
    return strokes + clutter * drawn, footage.rows[:, WIDTH:] + clutter * seen


def _show_pages(footage: Footage, pictures: Floats, world: World) -> None:
    """Begin most steps with a look at their page."""
    random, rows = world.random, footage.rows[:, :WIDTH]
    scale = rows.std(axis=0).mean()
    paper = rows.mean(axis=0) + 1.3 * scale * random.normal(size=WIDTH)
    for first, step in np.argwhere(np.diff(footage.shown, axis=0, prepend=False) & footage.shown):
        end = first + random.integers(1, 4)
        if end < len(rows) and footage.shown[end, step] and random.random() < 0.85:
            rows[first:end] = paper + scale * pictures[step]
            footage.cuts[[first, end]] = random.uniform(1.5, 3, 2)
