"""A small data set whose steps can be read off its features, in any order."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import tomli_w

from stepline import AlignedStep, Span, Timeline, Video, train

WIDTH = 12
_ACTIONS = np.random.default_rng(0).normal(size=(4, WIDTH))
_SENTENCES = np.random.default_rng(1).normal(size=(4, WIDTH))

TRANSFORMER = {
    "rows": 16,
    "width": 32,
    "heads": 2,
    "decoder_layers": 2,
    "feed_forward_width": 32,
    "projection_width": 32,
    "dropout": 0.0,
    "input_dropout": 0.0,
    "queries": 2,
}
_ENCODED = TRANSFORMER | {"encoder_layers": 1}
_TAN = {"name": "2d-tan", "rows": 20, "width": 16, "layers": 1, "kernel_size": 3}
_BEST = {"name": "best", "rows": 32, "width": 16, "input_dropout": 0.1, "dropout": 0.1}
MODELS = {
    "best": _BEST | {"members": 2},
    "best, refined": _BEST | {"refine_layers": 1},
    "composite": TRANSFORMER | {"name": "composite"},
    "composite, softmax": TRANSFORMER | {"name": "composite", "score_loss": "softmax"},
    "composite-eatr": _ENCODED | {"name": "composite-eatr", "slots": 6},
    "eatr": _ENCODED | {"name": "eatr"},
    "moment-detr": _ENCODED | {"name": "moment-detr"},
    "lvtr": _ENCODED | {"name": "lvtr", "queries": 3, "heads": 4, "score_weight": 10.0},
    "2d-tan, pool": _TAN | {"moments": "pool"},
    "2d-tan, conv": _TAN | {"moments": "conv"},
}


def true_timeline(spans, duration, video="video.mp4", texts=None, images=None):
    steps = [
        AlignedStep(
            number=index + 1,
            text=texts[index] if texts else None,
            image=images[index] if images else None,
            status="found" if intervals else "absent",
            spans=[Span(start=start, end=end) for start, end in intervals],
        )
        for index, intervals in enumerate(spans)
    ]
    return Timeline(video=Video(path=video, duration=duration), steps=steps)


def planted_video(random, performed):
    """Rows, step rows and spans. `performed` are indices into a manual of three steps."""
    actions = random.permutation(len(_ACTIONS))[:3]
    rows, spans = [np.zeros((random.integers(0, 6), WIDTH))], [[], [], []]
    for step in performed:
        start, length = sum(map(len, rows)), int(random.integers(7, 15))
        spans[step].append((start, start + length))
        rows.append(np.tile(_ACTIONS[actions[step]], (length, 1)))
    rows = np.concatenate(rows)
    return rows + 0.2 * random.normal(size=rows.shape), _SENTENCES[actions], spans


def write_data_set(folder, counts=(64, 6, 16), perform=lambda random: random.permutation(3)):
    random = np.random.default_rng(2)
    for split, count in zip(("train", "val", "test"), counts, strict=True):
        for index in range(count):
            rows, steps, spans = planted_video(random, perform(random))
            path = folder / split / f"{index}.json"
            texts = [f"action {row[0]:.2f}" for row in steps]
            true_timeline(spans, len(rows), path.with_suffix(".mp4"), texts).save(path)
            np.savez(path.with_suffix(".npz"), video=rows, steps=steps)
    return folder


def write_config(path, model, **training):
    content = {
        "data": {"video_features": ["{id}.npz#video"], "step_features": "{id}.npz#steps"},
        "model": model,
        "training": {"epochs": 2, "learning_rate": 4e-3, "schedule": "cosine", "chosen_by": "miou"}
        | training,
    }
    path.write_text(tomli_w.dumps(content))
    return path


if __name__ == "__main__":
    # python -m tests.support.planted FOLDER makes a run like the one in tests/formats.
    with TemporaryDirectory() as scratch:
        model = MODELS["best"] | {"members": 1, "width": 8, "layers": 1}
        config = write_config(Path(scratch, "config.toml"), model, epochs=4, samples_per_epoch=2000)
        train(config, write_data_set(Path(scratch, "data")), sys.argv[1])
