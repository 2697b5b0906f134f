"""Questions to untrained libraries of real videos.

python -m benchmarks.questions FOLDER -o WORK

FOLDER is as for tools.procedures. Libraries are built in WORK and kept. A question is right if the
first answer has its video and a window at IoU 0.3. Pictures are asked for the kanji set, and the
sentences of questions.json for the sets whose steps have real texts.
"""

import argparse
import json
import shutil
import time
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

import numpy as np

from benchmarks.tables import print_table
from stepline import Library, Manual
from stepline._support.progress import progress_bar
from stepline.media.pictures import load_picture
from stepline.research.cvspp.episodes import enclosing
from stepline.research.cvspp.metrics import iou
from stepline.timeline.metrics import Interval
from stepline.timeline.scoring import read_true_spans
from tools.procedures import procedures, video_of

STEPS_APART = 3
WRITTEN = json.loads(Path(__file__).with_name("questions.json").read_text())


class Question(NamedTuple):
    start: Path | str
    goal: Path | str
    video: Path
    window: Interval
    is_tuning: bool


def true_window(procedure: Path, first: int, last: int) -> Interval:
    steps = read_true_spans(procedure / "truth.json")[first - 1 : last]
    return enclosing([span for spans in steps for span in spans])


def snapshot(picture: Path, path: Path) -> Path:
    """Rescaled, with up to 6% cut from each side, as a JPEG."""
    random, whole = np.random.default_rng(zlib.crc32(path.name.encode())), load_picture(picture)
    left, top, right, bottom = random.uniform(0.01, 0.06, 4) * [*whole.size, *whole.size]
    cropped = whole.crop((left, top, whole.width - right, whole.height - bottom))
    scale = random.uniform(0.6, 1.4)
    cropped.resize([round(side * scale) for side in cropped.size]).save(path, quality=75)
    return path


def picture_questions(kanji: dict[Path, bool], folder: Path) -> Iterator[Question]:
    """From each step's picture to that of the third step after it."""
    folder.mkdir(parents=True, exist_ok=True)
    for procedure, is_tuning in kanji.items():
        steps = Manual.load(procedure / "truth.json").steps
        pictures = [
            snapshot(step.image, folder / f"{procedure.name}-{step.number}.jpg") for step in steps
        ]
        for at in range(len(steps) - STEPS_APART):
            window = true_window(procedure, at + 2, at + 1 + STEPS_APART)
            yield Question(
                pictures[at], pictures[at + STEPS_APART], video_of(procedure), window, is_tuning
            )


def sentence_questions(root: Path, tuning: dict[Path, bool]) -> Iterator[Question]:
    for written in WRITTEN["answerable"]:
        procedure = root / written["video"]
        window = true_window(procedure, *written["steps"])
        yield Question(
            written["from"], written["to"], video_of(procedure), window, tuning[procedure]
        )


def build(folder: Path, chosen: Sequence[Path], with_manuals: bool = True) -> Library:
    library = Library(folder, progress=False)
    with progress_bar(f"Building {folder.name}", len(chosen)) as report:
        for done, procedure in enumerate(chosen, 1):
            library.add(
                video_of(procedure), manual=procedure / "truth.json" if with_manuals else None
            )
            report(done)
    return library


def accuracy(label: str, library: Library, questions: Sequence[Question]) -> list[object]:
    outcomes, seconds = [], []
    with progress_bar(label, len(questions)) as report:
        for question in questions:
            started = time.perf_counter()
            best = next(iter(library.plan(question.start, question.goal)), None)
            seconds.append(time.perf_counter() - started)
            is_video = best is not None and best.video == question.video
            is_right = is_video and iou((best.start, best.end), question.window) >= 0.3
            outcomes.append((best is not None, is_video, is_right))
            report(len(outcomes))
    held_out = [
        outcome[2]
        for outcome, asked in zip(outcomes, questions, strict=True)
        if not asked.is_tuning
    ]
    shares = [100.0 * mean(column) for column in (*zip(*outcomes, strict=True), held_out)]
    return [label, len(questions), *shares, f"{median(seconds):.2f}"]


def answered(
    label: str, library: Library, pairs: Sequence[tuple[Path | str, Path | str]]
) -> list[object]:
    return [label, len(pairs), 100.0 * mean(bool(library.plan(*pair)) for pair in pairs)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, help="where the libraries go")
    arguments = parser.parse_args()
    tuning, work = dict(procedures(arguments.folder)), arguments.output
    kanji = {
        procedure: is_tuning
        for procedure, is_tuning in tuning.items()
        if procedure.parent.name == "kanji"
    }
    pictures = list(picture_questions(kanji, work / "pictures"))
    sentences = list(sentence_questions(arguments.folder, tuning))
    worded = sorted({arguments.folder / written["video"] for written in WRITTEN["answerable"]})

    library = build(work / "kanji", list(kanji))
    rows = [accuracy("Pictures, kanji with manuals", library, pictures)]
    wrong = [
        answered("Pictures in the wrong order", library, [(q.goal, q.start) for q in pictures[::3]])
    ]
    library = build(work / "kanji-bare", list(kanji), with_manuals=False)
    rows.append(accuracy("Pictures, kanji without manuals", library, pictures))
    library = Library(shutil.copytree(work / "kanji", work / "kanji-half"), progress=False)
    library.remove([video_of(procedure) for procedure, is_tuning in kanji.items() if not is_tuning])
    strangers = [(asked.start, asked.goal) for asked in pictures if not asked.is_tuning][::2]
    wrong.append(answered("Pictures of a kanji that the library lacks", library, strangers))
    shutil.rmtree(library.path)

    library = build(work / "worded", worded)
    rows.append(accuracy("Sentences, five other sets with manuals", library, sentences))
    wrong += [
        answered(
            "Sentences in the wrong order",
            library,
            [(asked.goal, asked.start) for asked in sentences],
        ),
        answered(
            "Sentences about other work",
            library,
            [(q["from"], q["to"]) for q in WRITTEN["foreign"]],
        ),
        answered("Kanji pictures to those five sets", library, strangers),
    ]
    header = [
        "Questions",
        "Count",
        "Answered",
        "Right video",
        "Right",
        "Right, held out",
        "Seconds",
    ]
    print_table(header, rows)
    print_table(["Unanswerable questions", "Count", "Answered"], wrong)


if __name__ == "__main__":
    main()
