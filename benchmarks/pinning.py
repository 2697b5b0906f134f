"""How long the viewer takes to answer a pin, from the request to the whole reply.

python -m benchmarks.pinning

The features are generated: two hours at a row a second, 768 wide. They are noisy ("murky") or
clear. The viewer is a process of its own, and saves the timeline and its report for each pin.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any
from urllib.request import ProxyHandler, build_opener

import numpy as np

import stepline
from benchmarks.tables import print_table
from stepline.alignment.arrays import array_evidence
from stepline.alignment.stored_evidence import save_evidence
from stepline.timeline.origins import with_origins

ROW_COUNT, WIDTH, PIN_COUNT = 7200, 768, 7
NOISES = {"murky": 40, "clear": 2}


def call(url: str, body: object = None) -> Any:
    with build_opener(ProxyHandler({})).open(url, body and json.dumps(body).encode()) as reply:
        return json.load(reply)


def pin_seconds(folder: Path, shown: np.ndarray) -> list[float]:
    """Of each pin. They put steps where they are `shown` [ROW_COUNT]."""
    command = [sys.executable, "-m", "stepline", "view", str(folder), "--no-browser"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as viewer:
        try:
            url, seconds = next(viewer.stdout or iter(())).strip() + "api/", []
            state = call(url + "timeline")
            if not state["hasEvidence"]:
                raise RuntimeError("without evidence, a pin would place no other step")
            # The page asks for this as it opens, which loads the model.
            call(url + "evidence")
            for row in np.linspace(0, ROW_COUNT, PIN_COUNT + 2)[1:-1].astype(int).tolist():
                edit = {"do": "pin", "step": int(shown[row]) + 1, "seconds": row}
                started = time.perf_counter()
                state = call(url + "timeline", {"revision": state["revision"], "edit": edit})
                seconds.append(time.perf_counter() - started)
            return seconds
        finally:
            viewer.terminate()


def main() -> None:
    random, rows = np.random.default_rng(0), []
    for count in (20, 100, 150):
        steps = random.normal(size=(count, WIDTH))
        shown = np.sort(random.integers(count, size=ROW_COUNT))
        for name, noise in NOISES.items():
            video = steps[shown] + noise * random.normal(size=(ROW_COUNT, WIDTH))
            timeline = with_origins(stepline.align_features(video, steps))
            with TemporaryDirectory() as work:
                timeline.save(folder := Path(work))
                stepline.write_report(timeline, folder)
                save_evidence(array_evidence(video, steps), timeline, folder)
                seconds = pin_seconds(folder, shown)
            rows.append([count, name, f"{median(seconds):.2f}", f"{max(seconds):.2f}"])
    print_table(["steps", "evidence", "median (s)", "slowest (s)"], rows)


if __name__ == "__main__":
    main()
