"""Small libraries of coloured shots, and entries that need no video."""

from pathlib import Path

import numpy as np

from stepline import Library
from stepline.features.spec import Origin, Sampling
from stepline.library.storage.entry import Entry, Listing, Pictures, Vectors
from stepline.library.storage.header import Header
from stepline.library.verifying.claims import Reading
from stepline.library.verifying.wording import State
from tests.support import making, planted

HEADER = Header(
    picture_encoders=[Origin(revision="eyes", width=16, sampling=Sampling.for_library("balanced"))],
    sentence_encoder=Origin(revision="ears", width=4),
)


class NotYetReader:
    def states(self, texts, meanings):
        readings = np.eye(len(Reading))[[int("not yet" in text) for text in texts]]
        return list(map(State, texts, meanings, [{}] * len(texts), readings))


def library(folder, identity="sharp/1"):
    return Library(
        folder,
        encoders=[making.SharpColours(identity)],
        sentence_encoder=making.ColourWords(),
        progress=False,
    )


def manual(colours):
    return [f"Paint it {colour}" for colour in colours]


def film(path, colours, of=None):
    """Two seconds of each colour, and the true timeline, which may be `of` more colours."""
    path.parent.mkdir(parents=True, exist_ok=True)
    making.colour_video(path, [(colour, 2) for colour in colours])
    shown = {colour: [(2 * at, 2 * at + 2)] for at, colour in enumerate(colours)}
    spans = (
        [shown.get(colour, []) for colour in of]
        if of
        else [[(2 * at, 2 * at + 2)] for at in range(len(colours))]
    )
    return planted.true_timeline(spans, 2 * len(colours), path, manual(of or colours))


def entry(number, text="step"):
    frames = np.random.default_rng(number).normal(size=(8, 16))
    frames = (frames / np.linalg.norm(frames, axis=1, keepdims=True)).astype(np.float16)
    vectors = Vectors(
        np.arange(8.0), [frames], [frames[:1] * 0], np.eye(4, dtype=np.float16)[[number % 4]]
    )
    listing = Listing(f"{number:016x}", Path(f"/videos/{number}.mp4"), 1, 8.0, 1, "manual", text)
    steps = planted.true_timeline([[(0, 8)]], 8, texts=[text]).steps
    return Entry(listing, steps, vectors), Pictures([f"frame {number}".encode()], [b""])
