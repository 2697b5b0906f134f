"""Questions to small libraries of silent videos that are not about cooking.

They are put together from the labelled states of manuals that the adapter has not met.
"""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from tools.default_model.chance import one_of
from tools.default_model.narration import Narration
from tools.verifier.libraries import Question, Quiz, question, true_window
from tools.verifier.procedures import Labels, tuning_manuals

_STEP_SECONDS = 10.0
_OTHER_VIDEO_COUNTS = (0, 1, 3, 12)


def other_work() -> tuple[Quiz, list[list[str]]]:
    """With the names of the videos that each question is put to."""
    random, manuals = np.random.default_rng(0), tuning_manuals()
    videos = {one["name"]: _video(one["name"], one["steps"]) for one in manuals}
    asked: list[tuple[Question, list[str]]] = []
    for labels in manuals:
        others = [one for one in manuals if one is not labels]
        other = one_of(random, others)
        own = [(one, [labels["name"]]) for one in _in_one(videos, labels, random)]
        own += _across(videos, labels, other, random)
        for one, names in own:
            some = random.permutation(len(others))[: one_of(random, _OTHER_VIDEO_COUNTS)]
            strangers = (others[at]["name"] for at in some if others[at] is not other)
            asked.append((one, [*names, *strangers]))
    return Quiz("other-work", videos, [one for one, _ in asked], []), [names for _, names in asked]


def _video(name: str, steps: list[Labels]) -> Narration:
    spans = [[(_STEP_SECONDS * at, _STEP_SECONDS * (at + 1))] for at in range(len(steps))]
    texts = [step["text"] for step in steps]
    return Narration(name, _STEP_SECONDS * len(steps), [], texts, spans, {})


def _done(labels: Labels, number: int, random: Generator) -> str:
    return str(one_of(random, labels["steps"][number - 1]["done"]))


def _in_one(videos: dict[str, Narration], labels: Labels, random: Generator) -> Iterator[Question]:
    name, steps = labels["name"], labels["steps"]
    for form in range(8):
        before, last = sorted((random.permutation(len(steps))[:2] + 1).tolist())
        start, goal = _done(labels, before, random), _done(labels, last, random)
        forms: list[tuple[str, str | None, str | None, list[int] | None]] = [
            ("answerable", start, goal, [before + 1, last]),
            ("answerable", start, goal, [before + 1, last]),
            ("answerable", steps[before - 1]["pending"], goal, [before, last]),
            one_of(
                random,
                [
                    ("whole", labels["not_begun"], goal, [1, last]),
                    ("whole", start, labels["finished"], [before + 1, len(steps)]),
                ],
            ),
            one_of(
                random,
                [("open", None, goal, [1, last]), ("open", start, None, [before + 1, len(steps)])],
            ),
            ("reversed", goal, start, None),
            ("nearly right", start, steps[last - 1]["near_miss"], None),
            ("nearly right", one_of(random, [start, None]), steps[last - 1]["near_miss"], None),
        ]
        kind, first, second, numbers = forms[form]
        yield question(videos, kind, first, second, name, numbers)


def _across(
    videos: dict[str, Narration], labels: Labels, other: Labels, random: Generator
) -> Iterator[tuple[Question, list[str]]]:
    """It adds two videos that each show a part of the manual, and overlap by a step or two."""
    name, steps = labels["name"], labels["steps"]
    first = int(random.integers(2, len(steps) - 1))
    last = min(first + int(random.integers(2)), len(steps) - 1)
    head, tail = _video(f"{name}-head", steps[:last]), _video(f"{name}-tail", steps[first - 1 :])
    videos |= {head.name: head, tail.name: tail}
    before, reached = int(random.integers(1, first)), int(random.integers(last, len(steps))) + 1
    start, goal = _done(labels, before, random), _done(labels, reached, random)
    windows = [
        true_window(head, before + 1, last),
        true_window(tail, last - first + 2, reached - first + 1),
    ]
    yield Question("joined", start, goal, windows), [head.name, tail.name]
    foreign = _done(other, len(other["steps"]) - 1, random)
    yield Question("other work", start, foreign, [], name), [name, other["name"]]
    yield Question("foreign", start, goal, []), [other["name"]]
