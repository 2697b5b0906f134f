"""How long it takes to place steps once the features are there, and again after a pin.

python -m benchmarks.decoding

The features are generated: two hours at a row a second, 768 wide. They are noisy
("murky") or clear.
"""

import time
from collections.abc import Callable
from functools import partial
from statistics import median

import numpy as np

import stepline
from benchmarks.tables import print_table
from stepline.alignment.arrays import array_evidence
from stepline.alignment.realignment import align_again
from stepline.viewer.step_edits import PinAt

ROW_COUNT, WIDTH, REPEATS = 7200, 768, 5
NOISES = {"murky": 40, "clear": 2}


def median_seconds(work: Callable[[], object]) -> str:
    seconds = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return f"{median(seconds):.2f}"


def main() -> None:
    random, rows = np.random.default_rng(0), []
    for count in (20, 100, 150):
        steps = random.normal(size=(count, WIDTH))
        shown = np.sort(random.integers(count, size=ROW_COUNT))
        for name, noise in NOISES.items():
            video = steps[shown] + noise * random.normal(size=(ROW_COUNT, WIDTH))
            align = partial(stepline.align_features, video, steps)
            pinned = PinAt(do="pin", step=count // 2, seconds=ROW_COUNT / 2).apply(align())
            again = partial(align_again, pinned, array_evidence(video, steps))
            rows.append([count, name, median_seconds(align), median_seconds(again)])
    print_table(
        ["steps", "evidence", "`align_features` (s)", "after a pin in the viewer (s)"], rows
    )


if __name__ == "__main__":
    main()
