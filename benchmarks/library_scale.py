"""A library of 100, 1,000 and 10,000 videos, asked with the real models.

python -m benchmarks.library_scale DATA FOLDER

FOLDER needs about 1 MB a video. The videos' steps and speech are those of the 199 narrated training
videos in DATA, again and again. Their frames' features are generated, in clusters of task, step and
room. So this measures the store, the indexes and the verifier, and says nothing of accuracy.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import mean, median

import numpy as np

from benchmarks.tables import print_table
from stepline import Library, Span, Step
from stepline._support.arrays import Floats, unit_rows
from stepline._support.progress import progress_bar, showing_progress
from stepline.library.clues import Clue
from stepline.library.encoders import EncoderChoice, Encoders
from stepline.library.storage.entry import Entry, Listing, Pictures, Speech, Vectors
from stepline.library.storage.store import Store
from stepline.timeline import aligned_step
from tools.default_model.narration import read_narration
from tools.verifier.procedures import LABELS, read_labels

WIDTH, FRAME_COUNT, BATCH_SIZE = 768, 75, 50
TIMED_ADDS, QUESTION_COUNT, RECALL_DEPTH = 90, 40, 32
PICTURE = bytes(15_000)
DEFAULT_MODELS = EncoderChoice(None, None, None, "cpu")


class Videos:
    """Makes any number of entries from the narrated videos."""

    def __init__(self, data: Path, encoders: Encoders) -> None:
        folders = sorted((data / "narration/train").iterdir())
        self._narrations = [read_narration(folder, {}) for folder in folders]
        with showing_progress(False):
            self._rows = [
                encoders.sentences.text_rows([*one.texts, *(said.text for said in one.passages)])
                for one in self._narrations
            ]

    def __getitem__(self, number: int) -> tuple[Entry, Pictures]:
        random, task = np.random.default_rng(number), number % len(self._narrations)
        narration, own = self._narrations[task], np.random.default_rng([task, 1])
        count, rows = len(narration.texts), self._rows[task]
        drawn = 0.7 * noise(own, 1) + noise(own, count)
        shown = drawn[np.arange(FRAME_COUNT) * count // FRAME_COUNT]
        frames = unit(shown + 0.7 * noise(random, 1) + 0.5 * noise(random, FRAME_COUNT))
        # No two videos have the very same vectors.
        rows = unit(rows + 0.2 * noise(random, *rows.shape))
        times = np.linspace(0, narration.seconds, FRAME_COUNT, endpoint=False)
        vectors = Vectors(times, [frames] * 2, [unit(drawn)] * 2, rows[:count])
        steps = [
            aligned_step(
                Step(number=at + 1, text=narration.texts[at]), [Span(start=start, end=end)]
            )
            for at, [(start, end)] in enumerate(narration.spans)
        ]
        file = Path(__file__)
        listing = Listing(
            f"{number:016x}", file, file.stat().st_size, narration.seconds, count, "manual", ""
        )
        entry = Entry(listing, steps, vectors, Speech(narration.passages, rows[count:]))
        return entry, Pictures([PICTURE] * count, [PICTURE] * count)


def noise(random: np.random.Generator, count: int, width: int = WIDTH) -> Floats:
    return random.standard_normal((count, width), np.float32) / width**0.5


def unit(rows: Floats) -> Floats:
    return unit_rows(rows).astype(np.float16)


def grow(data: Path, folder: Path, size: int) -> tuple[float, float]:
    """The mean seconds of the last adds, made singly and with their upkeep; and the peak memory."""
    videos = Videos(data, encoders := Encoders(folder, DEFAULT_MODELS))
    store = Store.open_or_create(folder, encoders.header(videos[0][0].vectors))
    with progress_bar(f"Growing to {size} videos", size) as report:
        for first in range(len(store), size - TIMED_ADDS, BATCH_SIZE):
            store.put(
                [videos[at] for at in range(first, min(first + BATCH_SIZE, size - TIMED_ADDS))]
            )
            report(first)
    last = [videos[number] for number in range(size - TIMED_ADDS, size)]
    started = time.perf_counter()
    for entry, pictures in last:
        store.listings([entry.listing.id])
        store.put([(entry, pictures)])
    return (time.perf_counter() - started) / TIMED_ADDS, peak_gigabytes()


def ask(folder: Path) -> list[float]:
    """A question's median and longest seconds, the peak memory, and the index's recall."""
    library, seconds = Library(folder, device="cpu", progress=False), []
    asked = [one for one in read_labels(LABELS / "questions.jsonl") if one["kind"] != "open"]
    questions = asked[:: len(asked) // QUESTION_COUNT]
    library.plan("The models are not loaded", "They are")
    for question in questions:
        started = time.perf_counter()
        library.plan(question["from"], question["to"])
        seconds.append(time.perf_counter() - started)
    memory, store, recalls = peak_gigabytes(), Store(folder), []
    for clue in Clue.of([one["to"] for one in questions[::4]], Encoders(folder, DEFAULT_MODELS)):
        found, exact = (
            set(store.nearest("sentences", clue.meaning, RECALL_DEPTH, is_exact))
            for is_exact in (False, True)
        )
        recalls.append(len(found & exact) / len(exact))
    return [median(seconds), max(seconds), memory, 100 * mean(recalls)]


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("folder", type=Path, help="a new folder")
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 1000, 10_000])
    arguments, rows = parser.parse_args(), []
    # A process for each, so that one's memory does not count for the next.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for size in arguments.sizes:
            adding, adding_memory = pool.submit(
                grow, arguments.data, arguments.folder, size
            ).result()
            usual, longest, memory, recall = pool.submit(ask, arguments.folder).result()
            precise = (
                f"{figure:.2f}" for figure in (usual, longest, memory, adding, adding_memory)
            )
            rows.append([f"{size:,}", *precise, recall])
    header = ["videos", "question (s)", "longest (s)", "asking (GB)", "add (s)", "adding (GB)"]
    print_table([*header, "index recall (%)"], rows)


if __name__ == "__main__":
    main()
