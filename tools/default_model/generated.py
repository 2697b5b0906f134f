"""Generated samples: real label sequences, with features that are made up."""

from itertools import count

import numpy as np
from numpy.random import Generator

from stepline._support.arrays import Floats
from stepline.alignment.arrays import array_evidence
from stepline.alignment.evidence import Evidence, Example
from stepline.timeline import Cue
from tools.default_model.announcements import add_words
from tools.default_model.chance import log_uniform, weighted
from tools.default_model.films import WIDTH, Style, World, mixed
from tools.default_model.footage import Footage, Truth, arranged, spoilt, thinned
from tools.default_model.manuals import KINDS, Encoder, visual_evidence
from tools.default_model.scripts import IDLE, Scripts, draw_script, performed_again


def draw_generated(
    scripts: Scripts, random: Generator, is_audited: bool = False
) -> tuple[Evidence, Truth]:
    """A video with its manual. One that `is_audited` has examples, and often faults."""
    style, kind = Style(random), weighted(random, KINDS)
    is_assembly = kind == "drawings" and not style.is_tight and "iaw" in scripts
    script = draw_script(scripts, "iaw" if is_assembly else None, style.is_tight, random)
    world, looseness = World(style, script.step_count, random), weighted(random, {0: 0.8, 1: 0.2})
    bin_count = max(script.step_count * random.uniform(5.5, 11), random.uniform(40, 80))
    has_examples, performances = random.random() < 0.15 or is_audited, count()

    def perform() -> Footage:
        is_varied = next(performances) or has_examples
        varied = performed_again(script, looseness, random) if is_varied else script
        return world.film(varied.in_bins(bin_count * random.lognormal(0, 0.15)))

    take = (lambda: spoilt(perform(), random)) if is_audited else perform
    footage = arranged(take, lambda length: other_work(world, length), random)
    # A longer video is sampled more sparsely.
    stride = max(round(len(footage.rows) / bin_count / random.uniform(1, 2)), 1)
    footage = thinned(footage, stride)
    edges = stride * bin_edges(footage, random)
    encoder_count = 1 if kind == "arrays" or random.random() < 0.15 else 2
    encoders = [Encoder(world) for _ in range(encoder_count)]
    evidence, truth = visual_evidence(world, footage, encoders, kind, edges), footage.truth(edges)
    if kind != "arrays":
        add_words(evidence, truth.spans, random)
    for _ in range(has_examples * weighted(random, {1: 0.7, 2: 0.15, 3: 0.15})):
        edges = bin_edges(example := perform(), random)
        seen = [encoder(example.rows) for encoder in encoders]
        evidence.examples.append(Example(edges, seen, example.truth(edges).spans))
    return evidence, truth


def draw_slides(scripts: Scripts, random: Generator) -> tuple[Evidence, Truth]:
    """Rows that are their steps' but for noise. Clear evidence must win over every prior."""
    noise = weighted(random, {0.01: 0.13, 0.5: 0.45, 2: 0.24, 100: 0.18}) * random.lognormal(0, 0.5)
    # However clear the video is, the manual may say nothing of some steps, or of any.
    unrelated_share = weighted(random, {0: 0.72, 0.5: 0.08, 0.9: 0.08, 1: 0.12})
    is_clear = noise < 1.5 and not unrelated_share
    script = draw_script(scripts, None, random.random() < (0.6 if is_clear else 0.85), random)
    takes = np.arange(len(script.steps))
    orders = [takes, takes[::-1], random.permutation(takes), np.insert(takes, len(takes) // 2, 0)]
    script = script.only(orders[is_clear * weighted(random, {0: 0.6, 1: 0.1, 2: 0.15, 3: 0.15})])
    if is_clear and random.random() < 0.3:
        script = script.only(
            slice(random.integers(np.flatnonzero(script.steps != IDLE)[-1] + 1), None)
        )
    spreads = is_clear * weighted(random, {0: 0.55, 0.7: 0.15, 2: 0.3})
    script = script._replace(
        lengths=script.lengths * random.lognormal(0, spreads, len(script.steps))
    )
    if is_clear and random.random() < 0.12:
        script.lengths[random.integers(len(script.steps))] = script.lengths.sum() * random.uniform(
            2, 9
        )
    steps = random.normal(size=(script.step_count + 1, random.choice([6, 32, 64, 128])))
    if script.step_count > 3 and random.random() < 0.15:
        steps[random.integers(script.step_count)] = steps[random.integers(script.step_count)]
    shown = script.in_bins(script.step_count * log_uniform(random, 8, 90))[:, None] == np.arange(
        script.step_count
    )
    for step in random.integers(script.step_count, size=is_clear * random.choice([0, 0, 1, 2])):
        if not len(moments := np.flatnonzero(shown[:, step])):
            continue
        length = round(len(moments) * random.uniform(0.3, 1.2))
        if random.random() < 0.5:
            # It goes on through a part of what follows.
            shown[moments[-1] :, step][:length] = True
        else:
            # The next step is done in the middle of it.
            following, inner = (
                (step + 1) % script.step_count,
                moments[len(moments) // 3 :][: length // 2],
            )
            shown[:, following] = False
            shown[inner, following] = True
    cycles = np.arange(weighted(random, {1: 0.92, 2: 0.05, 3: 0.03})).repeat(len(shown))
    shown, nothing = np.tile(shown, (cycles[-1] + 1, 1)), np.zeros(len(cycles))
    rows = np.where(shown.any(axis=1, keepdims=True), shown @ steps[:-1], steps[IDLE])
    rows += noise * random.normal(size=rows.shape)
    footage = Footage.of(rows, nothing, nothing, shown)._replace(cycles=cycles)
    is_unrelated = random.random((len(steps), 1)) < unrelated_share
    evidence = array_evidence(
        rows, np.where(is_unrelated, random.normal(size=steps.shape), steps)[:-1]
    )
    if random.random() < 0.25:
        evidence.views[0] = evidence.views[0]._replace(cue=Cue.TEXT)
    return evidence, footage.truth_in_rows()


def other_work(world: World, length: int) -> Footage:
    """At least so many bins of other tasks, in this room or in others."""
    random, parts, filled = world.random, [], 0
    likeness = weighted(random, {0.3: 0.45, 0.75: 0.25, 0.97: 0.3})
    while filled < length:
        style = world.style if random.random() < likeness else Style(random)
        lengths = np.ceil(random.lognormal(1.8, 0.6, random.integers(4, 14))).astype(int)
        other = World(style, len(lengths), random)
        other.room = mixed(world.room, world.room.std() * random.normal(size=WIDTH), likeness)
        parts.append(other.film(np.repeat(np.arange(len(lengths)), lengths)))
        parts[-1].cuts[0] = random.uniform(1.2, 3.2)
        filled += lengths.sum()
    parts = [part._replace(shown=part.shown[:, :0]) for part in parts]
    return Footage(*map(np.concatenate, zip(*parts, strict=True)))


def bin_edges(footage: Footage, random: Generator) -> Floats:
    """[T + 1] a bin apart, but moved onto the cuts."""
    is_cut = np.pad(footage.cuts[1:] > 0.3, 1)
    return np.arange(len(is_cut)) + is_cut * random.uniform(-0.4, 0.4, len(is_cut))
