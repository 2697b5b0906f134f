"""How well PDFs are cut into steps: F1 of the boxes at IoU 0.6.

python -m benchmarks.pdf_steps FOLDER

FOLDER holds the PDFs and boxes.json: {pdf: [{page, box: [left, top, right, bottom]}]}.
"""

import argparse
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
from scipy.optimize import linear_sum_assignment

import stepline
from benchmarks.tables import print_table
from stepline._support.progress import showing_progress

MIN_IOU = 0.6
PageBox = tuple[int, Sequence[float]]


def box_iou(first: PageBox, second: PageBox) -> float:
    (first_page, a), (second_page, b) = first, second
    width, height = min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
    shared = max(width, 0) * max(height, 0) * (first_page == second_page)
    return shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)


def count_matches(found: list[PageBox], true: list[PageBox]) -> Counter[str]:
    """Each true box can be claimed by one found box."""
    hits = np.array([box_iou(a, b) >= MIN_IOU for a in found for b in true])
    hits = hits.reshape(len(found), len(true))
    matched = int(hits[linear_sum_assignment(hits, maximize=True)].sum())
    return Counter(found=len(found), true=len(true), matched=matched)


def f1(counts: Counter[str]) -> str:
    return f"{2 * counts['matched'] / (counts['found'] + counts['true']):.3f}"


def cut_boxes(path: Path) -> list[PageBox]:
    try:
        with showing_progress(False):
            return [(step.page, step.box) for step in stepline.read_manual(path, cache=False).steps]
    except stepline.InputError:
        return []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tuning-only", action="store_true", help="leave the held-out third alone")
    arguments = parser.parse_args()
    truth = json.loads((arguments.folder / "boxes.json").read_bytes())

    results = []
    for index, name in enumerate(sorted(truth)):
        part = "held out" if index % 3 == 1 else "tuning"
        if part == "tuning" or not arguments.tuning_only:
            path = arguments.folder / name
            true = [(step["page"], step["box"]) for step in truth[name]]
            pages = [(page + 1, (0, 0, 1, 1)) for page in range(len(pdfium.PdfDocument(path)))]
            ours = count_matches(cut_boxes(path), true)
            results.append((name, part, ours, count_matches(pages, true)))
    totals = [
        (
            "total",
            part,
            *(
                sum((result[column] for result in results if part in (result[1], "all")), Counter())
                for column in (2, 3)
            ),
        )
        for part in [*sorted({result[1] for result in results}), "all"]
    ]
    print_table(
        ["manual", "part", "true", "found", "matched", "F1", "F1 of a step a page"],
        [
            [name, part, ours["true"], ours["found"], ours["matched"], f1(ours), f1(pages)]
            for name, part, ours, pages in results + totals
        ],
    )


if __name__ == "__main__":
    main()
