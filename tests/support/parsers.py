"""Our own parsers, each with a valid file to start from. Anything but `InputError` is a fault."""

from contextlib import suppress

import stepline
from stepline._support.times import parse_seconds
from stepline.alignment.cues.step_numbers import named_numbers
from stepline.alignment.pinning import read_pins
from stepline.cli.aligning import typed_pins
from stepline.manual.readers.pdf.selection import read_ranges
from stepline.media.captions import as_sentences
from stepline.media.subtitles import read_subtitles
from stepline.research.training.config import read_config
from stepline.timeline.core import timeline_json
from tests.support import FORMATS


def _manual(path):
    stepline.read_manual(path).save(path.with_name("saved.json"))


def _timeline(path):
    timeline_json(stepline.read_timeline(path), path.parent).encode()


def _typed(path):
    text = path.read_bytes().decode(errors="replace")
    parse_seconds(text), named_numbers(text, 20)
    with suppress(stepline.InputError):
        read_ranges(text)
    read_pins(typed_pins(text.split("\n")), 20, 600)


PARSERS = {
    "steps.txt": (
        _manual,
        b"Shelf\n\nTools:\n- Saw\n\nStep 1: Cut it\n  to size.\n2) Glue.\n2.1 Wait",
    ),
    "steps.md": (
        _manual,
        b"# A\n1. Cut <b>it</b> ![](//a.png)\n   - well\n\n|n|t|\n|-|-|\n|2|Glue|\n",
    ),
    "manual.json": (_manual, b'{"steps": [{"text": "Cut \\u00e9", "page": 1}, "Glue"]}'),
    "timeline.json": (_timeline, (FORMATS / "timeline-1-edited.json").read_bytes()),
    "table.csv": (_timeline, (FORMATS / "table-1.csv").read_bytes()),
    "chapters.vtt": (_timeline, (FORMATS / "legend-1.vtt").read_bytes()),
    "tiers.eaf": (_timeline, (FORMATS / "legend-1.eaf").read_bytes()),
    "tasks.json": (_timeline, (FORMATS / "legend-1-label-studio.json").read_bytes()),
    "words.srt": (
        lambda path: as_sentences(read_subtitles(path)),
        b"1\n00:00:01,000 --> 00:00:02,000\nCut. Glue\n",
    ),
    "config.toml": (read_config, b'seed = 1\n[model]\nname = "best"\n[training]\nepochs = 2\n'),
    "typed": (_typed, b"3=1:23-1m45s\n4=absent\n5=83,5"),
}


def parse(name, data, folder):
    """Whether it was accepted."""
    (folder / name).write_bytes(data)
    try:
        PARSERS[name][0](folder / name)
    except stepline.InputError:
        return False
    return True
