"""A generated assembly with known times: a video, its line-drawn PDF manual, and the truth."""

from pathlib import Path
from typing import NamedTuple

from stepline._support.documents import to_json
from stepline._support.outputs import write_output, writing
from stepline.demo.booklet import write_booklet
from stepline.demo.film import write_film
from stepline.demo.house import DURATION_SECONDS, GARDEN_SECONDS, GARDEN_TAKES, PARTS, TAKES
from stepline.timeline import AlignedStep, Span, Status, Timeline, Video

__all__ = ["QUESTION", "DemoFiles", "generate_demo"]

QUESTION = ("The brick wall stands on the table.", "The roof is on.")


class DemoFiles(NamedTuple):
    """The paths of the generated files, and the true timeline of the second video."""

    video: Path
    manual: Path
    truth: Path
    other_video: Path
    other_timeline: Timeline


def generate_demo(folder: Path) -> DemoFiles:
    """Write the demo's inputs into `folder`."""
    names = ("toy-house.mp4", "toy-house.pdf", "truth.json", "toy-garden.mp4")
    video, manual, truth, garden = (folder / name for name in names)
    files = DemoFiles(video, manual, truth, garden, _garden_timeline(garden))
    with writing(video) as temporary:
        write_film(temporary, TAKES, DURATION_SECONDS)
    with writing(garden) as temporary:
        write_film(temporary, GARDEN_TAKES, GARDEN_SECONDS)
    with writing(files.manual) as temporary:
        write_booklet(temporary)
    steps = [
        {
            "text": part.instruction,
            "spans": [[take.start, take.end] for take in TAKES if take.part is part],
        }
        for part in PARTS
    ]
    write_output(files.truth, to_json({"steps": steps}))
    return files


def _garden_timeline(video: Path) -> Timeline:
    steps = [
        AlignedStep(
            number=number,
            text=part.instruction,
            status=Status.FOUND,
            spans=[Span(start=start, end=end)],
        )
        for number, (part, start, end, _) in enumerate(GARDEN_TAKES, 1)
    ]
    return Timeline(video=Video(path=video, duration=GARDEN_SECONDS), steps=steps)
