"""How many actions it takes to correct a timeline in the editor, and how close it then is.

python -m benchmarks.correcting DATA

It aligns DATA/unscored/satsumas and marks the steps in Chromium while the video plays. The
simulated person knows the true times, and presses each key a quarter of a second late.
"""

import argparse
import math
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from playwright.sync_api import Page, expect

import stepline
from benchmarks.tables import print_table
from stepline.timeline.edits import is_unchecked
from stepline.timeline.metrics import Interval
from stepline.timeline.scoring import read_true_spans
from stepline.viewer import open_viewer
from tools.browser import open_chromium

REACTION_SECONDS = 0.25
_VIDEO = "document.querySelector('#video')"
# The page counts, so that no action can be left out.
_COUNT_ACTIONS = """
window.actions = [];
for (const type of ["keydown", "pointerdown", "wheel"]) {
  addEventListener(type, (event) => actions.push(event.key ?? type), true);
}
"""


class Correction(NamedTuple):
    """What was pressed, and the time from the first action to the video's end."""

    actions: list[str]
    seconds: float


def correct(page: Page, truth: Sequence[Sequence[Interval]], speed: int) -> Correction:
    """For steps that are done in the manual's order, each at most once."""

    def react(key: str) -> None:
        page.wait_for_timeout(1000 * REACTION_SECONDS)
        page.keyboard.press(key)

    def watch_until(seconds: float) -> None:
        if page.evaluate(f"{_VIDEO}.paused && {_VIDEO}.currentTime < {seconds}"):
            react("Space")
        is_there = f"() => {_VIDEO}.currentTime >= {seconds} || {_VIDEO}.ended"
        page.wait_for_function(is_there, timeout=0)

    page.wait_for_function(f"() => {_VIDEO}.readyState >= 2")
    page.evaluate(_COUNT_ACTIONS)
    began, duration = time.monotonic(), page.evaluate(f"{_VIDEO}.duration")
    if speed != 1:
        react(str(speed))
    starts = {start for spans in truth for start, _ in spans}
    for number, spans in enumerate(truth, 1):
        expect(page.locator("#mark-label")).to_have_text(f"Step {number} starts here")
        if not spans:
            react("h")
            continue
        [(start, end)] = spans
        watch_until(start)
        react("t")
        # The true times are whole seconds.
        if end not in starts and end < math.floor(duration):
            watch_until(end)
            react("o")
    page.wait_for_function(f"() => {_VIDEO}.ended", timeout=0)
    # The page hears of the end a little later, and only then saves the last step's end.
    expect(page.locator("#next")).to_be_hidden()
    expect(page.locator("#saved")).to_have_text("Saved")
    return Correction(page.evaluate("actions"), time.monotonic() - began)


def errors_seconds(timeline: stepline.Timeline, truth: Sequence[Sequence[Interval]]) -> list[float]:
    """How far each step's worst edge is off. Infinite if it has a span too many or too few."""
    errors = []
    for step, true_spans in zip(timeline, truth, strict=True):
        edges = sorted(edge for span in step.spans for edge in (span.start, span.end))
        true_edges = sorted(edge for span in true_spans for edge in span)
        offsets = (abs(edge - true) for edge, true in zip(edges, true_edges, strict=True))
        errors.append(max(offsets, default=0.0) if len(edges) == len(true_edges) else math.inf)
    return errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--speed", type=int, choices=[1, 2, 4], default=4)
    arguments = parser.parse_args()
    folder = arguments.data / "unscored" / "satsumas"
    truth = read_true_spans(Path(__file__).with_name("satsumas.json"))
    with TemporaryDirectory(ignore_cleanup_errors=True) as work, open_chromium() as browser:
        aligned = stepline.align(folder / "video.mp4", folder / "manual.pdf", output=work)
        server = open_viewer(Path(work))
        (serving := threading.Thread(target=server.run)).start()
        try:
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            page.goto(server.url)
            correction = correct(page, truth, arguments.speed)
        finally:
            server.stop()
            serving.join()
        corrected = stepline.Timeline.load(work)
    before, after = errors_seconds(aligned, truth), errors_seconds(corrected, truth)
    print_table(
        ["step", "error as aligned (s)", "error as corrected (s)"],
        zip(range(1, len(truth) + 1), before, after, strict=True),
    )
    print(f"{len(correction.actions)} actions: {' '.join(correction.actions)}")
    print(f"Largest error: {max(after):.2f} s")
    print(f"Left to check: {sum(map(is_unchecked, corrected))}")
    print(f"Time taken: {correction.seconds:.0f} s")


if __name__ == "__main__":
    main()
