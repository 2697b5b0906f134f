"""Videos whose plans can be read off their features, but not off their queries.

A video has a start, a middle and an end step, each one of two in its task. Both have the same state
descriptions, so a query only tells the task. The middle step follows from the first.
"""

import json
from itertools import product

import numpy as np
import tomli_w

from stepline.research.datasets.annotated import Action, AnnotatedVideo

TASKS = ["red", "lime", "blue", "yellow"]
WIDTH = 24


def video(name, labels, task="task", split="train", seconds=10.0):
    """Annotations alone: a step every `seconds`."""
    actions = [Action(label, at * seconds, (at + 1) * seconds) for at, label in enumerate(labels)]
    return AnnotatedVideo(
        name, name, name, split, len(labels) * seconds, [], [], task=task, actions=actions
    )


def write_data_set(folder, copies=(8, 4)):
    """In NIV's layout, with `copies` of each of the 16 kinds of video in each released split."""
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(0)
    descriptors = {task: {} for task in TASKS}
    for file, count in zip(("niv_train", "niv_valid"), copies, strict=True):
        records = {}
        for task, first, last, copy in product(range(len(TASKS)), (0, 1), (0, 1), range(count)):
            name = f"{file}_{task}{first}{last}{copy}"
            actions = 6 * task + np.array([first, 2 + first, 4 + last])
            rows = np.eye(WIDTH)[actions].repeat(4, axis=0)
            rows = 4 * rows + 0.2 * random.normal(size=rows.shape)
            np.save(folder / f"{name}.npy", {"frames_features": rows.astype(np.float32)})
            labels = [f"move {chr(ord('c') + action)}" for action in actions]
            steps = [
                {"action": label, "start": 4 * at, "end": 4 * at + 4}
                for at, label in enumerate(labels)
            ]
            records[name] = {"task": TASKS[task], "steps": steps}
            states = {"before": [TASKS[task]], "after": [TASKS[task]]}
            descriptors[TASKS[task]] |= dict.fromkeys(labels, states)
        (folder / f"{file}.json").write_text(json.dumps(records))
    (folder / "descriptors_niv.json").write_text(json.dumps(descriptors))
    return folder


def write_config(path, text_encoder, model, episodes=None, **training):
    content = {
        "data": {"source": "niv", "text_encoder": str(text_encoder)},
        "episodes": {"cells": 6, "candidates": 3} | (episodes or {}),
        "projection": {"video_width": WIDTH, "text_width": 8},
        "model": {"width": 32, "heads": 2, "layers": 1, "dropout": 0.0, "input_dropout": 0.0}
        | model,
        "training": {"epochs": 2, "batch_size": 32, "learning_rate": 5e-3, "warm_up_epochs": 0.3}
        | training,
    }
    if model["name"] == "timeline":
        del content["model"]["heads"]
    path.write_text(tomli_w.dumps(content))
    return path
