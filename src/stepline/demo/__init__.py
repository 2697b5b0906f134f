"""A generated assembly with known times: a video, its line-drawn PDF manual, and the truth."""

from pathlib import Path
from typing import NamedTuple

from stepline._documents import to_json
from stepline._files import replacing, write_keeping_earlier
from stepline.demo.booklet import write_booklet
from stepline.demo.film import write_film
from stepline.demo.house import PARTS, TAKES

__all__ = ["DemoFiles", "generate_demo"]


class DemoFiles(NamedTuple):
    """Where the generated files are."""

    video: Path
    manual: Path
    truth: Path


def generate_demo(folder: Path) -> DemoFiles:
    """Write the demo's inputs into `folder`."""
    files = DemoFiles(folder / "toy-house.mp4", folder / "toy-house.pdf", folder / "truth.json")
    with replacing(files.video) as temporary:
        write_film(temporary)
    with replacing(files.manual) as temporary:
        write_booklet(temporary)
    steps = [
        {"text": part.instruction, "spans": [[t.start, t.end] for t in TAKES if t.part is part]}
        for part in PARTS
    ]
    write_keeping_earlier(files.truth, to_json({"steps": steps}))
    return files
