"""A shelf whose assembly is known: each step is a colour, in the manual and in every video."""

import shutil
from itertools import accumulate, islice, pairwise, permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageColor

from stepline.features.encoders.pretrained import PretrainedEncoder
from tests.manual.pdfs import Sheet
from tests.support import making, planted


class ShelfStep(NamedTuple):
    """To the stand-in encoders, any sentence with the `keyword` means this step."""

    text: str
    keyword: str
    colour: str


STEPS = [
    ShelfStep("Join the sides.", "side", "red"),
    ShelfStep("Fit the back.", "back", "lime"),
    ShelfStep("Tighten the screws.", "screw", "blue"),
    ShelfStep("Slide in the drawer.", "drawer", "yellow"),
    ShelfStep("Hang the doors.", "door", "magenta"),
    ShelfStep("Attach the handles.", "handle", "cyan"),
    ShelfStep("Fasten it to the wall.", "wall", "black"),
]
TEXTS = [step.text for step in STEPS]
SECONDS_PER_FRAME = 0.5

_COLOURS = np.array([ImageColor.getrgb(step.colour) for step in STEPS])
_IN_ORDER = range(len(STEPS))


def _performed(order, seconds):
    return dict(zip(order, pairwise(accumulate(seconds, initial=0)), strict=True))


# By a video's name: the start and the end of each step, by its index, in the order of the video.
TRUTH = {
    # The docs pin step 3 at 1:23, and step 5 to 2:10-2:45.
    "shelf": _performed(_IN_ORDER, [26, 23, 49, 32, 35, 20, 15]),
    "monday": _performed(_IN_ORDER, [6] * 7),
    "new": _performed(_IN_ORDER, [3, 5, 3, 4, 6, 3, 4]),
} | {
    str(name): _performed(order, [3] * 7)
    for name, order in enumerate(islice(permutations(_IN_ORDER), 8))
}

# The cycles of `shift.mp4`. The second skips step 3, and the third rushes step 2.
SHIFT = [
    _performed(_IN_ORDER, [6, 7, 5, 6, 6, 7, 6]),
    _performed([0, 1, 3, 4, 5, 6], [7, 6, 6, 5, 7, 6]),
    _performed(_IN_ORDER, [6, 2, 6, 7, 6, 5, 6]),
]


def write_files(folder):
    sheet = Sheet(folder / "shelf.pdf")
    for index, step in enumerate(STEPS):
        sheet.text(50, 90 + 95 * index, f"{index + 1}. {step.text}")
        sheet.photo(380, 90 + 95 * index, 100, 70, step.colour)
    shutil.copy(sheet.save(), folder / "manual.pdf")
    Image.new("RGB", (40, 30), STEPS[2].colour).save(folder / "photo.jpg")
    (folder / "videos").mkdir()
    for name, cycles in (
        {name: [spans] for name, spans in TRUTH.items()} | {"shift": SHIFT}
    ).items():
        pictures = [
            making.flat(STEPS[index].colour)
            for spans in cycles
            for index, (start, end) in spans.items()
            for _ in np.arange(start, end, SECONDS_PER_FRAME)
        ]
        path = folder / ("videos" if name.isdecimal() else "") / f"{name}.mp4"
        making.write_video(path, pictures, SECONDS_PER_FRAME * np.arange(len(pictures)))
    shutil.copytree(folder / "videos", folder / "week", ignore=shutil.ignore_patterns("[2-9]*"))


def write_corrected_shop(folder):
    """`shop`, with a true timeline for each of its videos but one."""
    shop = shutil.copytree(folder / "videos", folder / "shop")
    colours = [step.colour for step in STEPS]
    pictures = sorted(making.colour_pictures(folder / "pictures", colours).iterdir())
    for video in sorted(shop.iterdir()):
        spans = [[TRUTH[video.stem][index]] for index in _IN_ORDER]
        timeline = planted.true_timeline(spans, duration_of(video), video, TEXTS, pictures)
        timeline.save(shop / video.stem / "timeline.json")
    shutil.copy(folder / "monday.mp4", shop)


def duration_of(video):
    return max(end for _, end in TRUTH[Path(video).stem].values())


def step_in_picture(picture):
    """The index of the step with the nearest colour."""
    colour = np.median(np.asarray(picture.convert("RGB")), axis=(0, 1))
    return int(np.square(_COLOURS - colour).sum(axis=1).argmin())


def step_in_text(text):
    """The index of the step that the sentence speaks of, or None."""
    return next((index for index, step in enumerate(STEPS) if step.keyword in text.lower()), None)


def teach_the_encoders(monkeypatch):
    """The tiny models still run, but their random vectors are replaced by one for each step."""
    random_pictures = PretrainedEncoder.encode_pictures
    random_texts = PretrainedEncoder.encode_texts

    def encode_pictures(encoder, pictures):
        rows = np.zeros_like(random_pictures(encoder, pictures))
        rows[np.arange(len(rows)), list(map(step_in_picture, pictures))] = 1
        return rows

    def encode_texts(encoder, texts):
        rows = np.zeros_like(random_texts(encoder, texts))
        for row, index in zip(rows, map(step_in_text, texts), strict=True):
            row[len(STEPS) if index is None else index] = 1
        if "siglip" in encoder.name:
            # As in the real model, a picture and its description have a cosine of about 0.2.
            rows[:, -1] = 5
        return rows

    monkeypatch.setattr(PretrainedEncoder, "encode_pictures", encode_pictures)
    monkeypatch.setattr(PretrainedEncoder, "encode_texts", encode_texts)
