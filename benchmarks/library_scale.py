"""A library of generated features at 100, 1,000 and 10,000 ten-minute videos.

python -m benchmarks.library_scale FOLDER

FOLDER needs about 1 MB a video. Features have the default encoders' widths and clusters of task,
step and room. They measure the store and the index, and say nothing of accuracy. No model runs, so
the time to encode a question comes on top; benchmarks.questions has that.
"""

import argparse
import resource
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from statistics import mean, median

import numpy as np
from PIL import Image

from benchmarks.tables import print_table
from stepline import AlignedStep, Library, Span, Status
from stepline._support.arrays import Floats
from stepline._support.progress import progress_bar
from stepline.features.spec import Origin, Sampling
from stepline.library.storage.entry import Entry, Listing, Pictures, Vectors
from stepline.library.storage.header import Header
from stepline.library.storage.store import Store

WIDTH, SENTENCE_WIDTH = 768, 384
STEP_COUNT, FRAME_COUNT, SECONDS = 12, 75, 600.0
VIDEOS_A_TASK, BATCH_SIZE = 10, 50
TIMED_ADDS, QUESTION_COUNT, RECALL_DEPTH = 90, 20, 32
PICTURE = bytes(15_000)


class Planted:
    """Reads "TASK STEP" as that step's vector, with noise as between a sentence and its step."""

    reads_text = True

    def __init__(self, name: str, width: int) -> None:
        self.name, self.identity, self.width = name, name, width

    def encode_pictures(self, pictures: Sequence[Image.Image]) -> Floats:
        raise NotImplementedError

    def encode_texts(self, texts: Sequence[str]) -> Floats:
        pairs = [tuple(map(int, text.split())) for text in texts]
        rows = np.stack([task_steps(task, self.width)[step] for task, step in pairs])
        return rows + noise(np.random.default_rng(pairs[0]), *rows.shape)


ENCODERS = [Planted("first", WIDTH), Planted("second", WIDTH), Planted("sentences", SENTENCE_WIDTH)]
_SAMPLING = Sampling.for_library("balanced")
*_PICTURES, _SENTENCES = (
    Origin(revision=encoder.identity, width=encoder.width, sampling=sampling, normalisation="unit")
    for encoder, sampling in zip(ENCODERS, [_SAMPLING, _SAMPLING, None], strict=True)
)
HEADER = Header(picture_encoders=_PICTURES, sentence_encoder=_SENTENCES)


def noise(random: np.random.Generator, count: int, width: int) -> Floats:
    return random.standard_normal((count, width), np.float32) / width**0.5


@cache
def task_steps(task: int, width: int) -> Floats:
    random = np.random.default_rng([task, width])
    return 0.7 * noise(random, 1, width) + noise(random, STEP_COUNT, width)


def unit(rows: Floats) -> Floats:
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float16)


def video(number: int) -> tuple[Entry, Pictures]:
    random, task = np.random.default_rng(number), number // VIDEOS_A_TASK
    shown = task_steps(task, WIDTH)[np.arange(FRAME_COUNT) * STEP_COUNT // FRAME_COUNT]
    frames = unit(shown + 0.7 * noise(random, 1, WIDTH) + 0.5 * noise(random, FRAME_COUNT, WIDTH))
    drawn, texts = unit(task_steps(task, WIDTH)), unit(task_steps(task, SENTENCE_WIDTH))
    vectors = Vectors(
        np.arange(FRAME_COUNT) * SECONDS / FRAME_COUNT, [frames] * 2, [drawn] * 2, texts
    )
    length = SECONDS / STEP_COUNT
    steps = [
        AlignedStep(
            number=at + 1,
            text=f"{task} {at}",
            status=Status.FOUND,
            spans=[Span(start=at * length, end=(at + 1) * length)],
        )
        for at in range(STEP_COUNT)
    ]
    listing = Listing(
        f"{number:016x}",
        Path(__file__),
        Path(__file__).stat().st_size,
        SECONDS,
        STEP_COUNT,
        "manual",
        "",
    )
    return Entry(listing, steps, vectors), Pictures([PICTURE] * STEP_COUNT, [PICTURE] * STEP_COUNT)


def grow(folder: Path, size: int) -> tuple[float, float]:
    """The mean seconds of the last adds, made singly and with their upkeep; and the peak memory."""
    store = Store.open_or_create(folder, HEADER)
    with progress_bar(f"Growing to {size} videos", size) as report:
        for first in range(len(store), size - TIMED_ADDS, BATCH_SIZE):
            store.put(
                [video(at) for at in range(first, min(first + BATCH_SIZE, size - TIMED_ADDS))]
            )
            report(first)
    videos = [video(number) for number in range(size - TIMED_ADDS, size)]
    started = time.perf_counter()
    for entry, pictures in videos:
        store.listings([entry.listing.id])
        store.put([(entry, pictures)])
    return (time.perf_counter() - started) / TIMED_ADDS, peak_gigabytes()


def ask(folder: Path, size: int) -> list[float]:
    """A question's median and longest seconds, the peak memory, the share right, and recall."""
    library = Library(folder, encoders=ENCODERS[:2], sentence_encoder=ENCODERS[2], progress=False)
    tasks = np.random.default_rng(0).integers(size // VIDEOS_A_TASK, size=QUESTION_COUNT).tolist()
    seconds, right = [], []
    for task in tasks:
        started = time.perf_counter()
        answers = library.plan(f"{task} 2", f"{task} 5")
        seconds.append(time.perf_counter() - started)
        right.append(
            [[step.text for step in answer.steps] for answer in answers[:1]]
            == [[f"{task} {at}" for at in (3, 4, 5)]]
        )
    memory, store, recalls = peak_gigabytes(), Store(folder), []
    for task in tasks:
        for index, encoder in [("pictures", ENCODERS[0]), ("sentences", ENCODERS[2])]:
            [vector] = unit(encoder.encode_texts([f"{task} 2"]))
            found, exact = (
                set(store.nearest(index, vector, RECALL_DEPTH, exact)) for exact in (False, True)
            )
            recalls.append(len(found & exact) / len(exact))
    return [median(seconds), max(seconds), memory, 100.0 * mean(right), 100 * mean(recalls)]


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder")
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 1000, 10_000])
    arguments, rows = parser.parse_args(), []
    # A process for each, so that one's memory does not count for the next.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for size in arguments.sizes:
            adding, adding_memory = pool.submit(grow, arguments.folder, size).result()
            usual, longest, memory, right, recall = pool.submit(
                ask, arguments.folder, size
            ).result()
            precise = (
                f"{figure:.2f}" for figure in (usual, longest, memory, adding, adding_memory)
            )
            rows.append([f"{size:,}", *precise, recall, right])
    header = ["videos", "question (s)", "longest (s)", "asking (GB)", "add (s)", "adding (GB)"]
    print_table([*header, "index recall (%)", "planted plan found (%)"], rows)


if __name__ == "__main__":
    main()
