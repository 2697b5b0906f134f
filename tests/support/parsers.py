"""stepline's parsers, each with a valid file to start from, and what must hold for any file."""

import math
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import stepline
from stepline._support.times import parse_seconds
from stepline.alignment.cues.step_numbers import named_numbers
from stepline.alignment.decoding.pins import Pin
from stepline.alignment.pinning import read_pins
from stepline.cli.aligning import typed_pins
from stepline.manual.readers.pdf.selection import read_ranges
from stepline.media.captions import as_sentences
from stepline.media.subtitles import read_subtitles
from stepline.research.training.config import config_toml, read_config
from tests.support import FORMATS

STEP_COUNT, DURATION_SECONDS = 20, 600


def _manual(path):
    manual = stepline.read_manual(path)
    texts = [step.text for step in manual.steps]
    assert [step.number for step in manual.steps] == list(range(1, len(texts) + 1))
    assert texts and all(step.image or step.text.strip() for step in manual.steps)
    manual.save(saved := path.with_name("saved.json"))
    assert [step.text for step in stepline.read_manual(saved).steps] == texts
    return texts


def _timeline(path):
    def content(timeline):
        return [(step.number, step.text, step.status, step.spans) for step in timeline.steps]

    timeline = stepline.read_timeline(path)
    spans = [[(span.start, span.end) for span in step.spans] for step in timeline.steps]
    assert all(0 <= start < end < math.inf for step in spans for start, end in step)
    timeline.save(saved := path.with_name("saved.json"))
    assert content(stepline.Timeline.load(saved)) == content(timeline)
    return spans


def _subtitles(path):
    sentences = as_sentences(read_subtitles(path))
    assert all(text.strip() and 0 <= start <= end < math.inf for start, end, text in sentences)
    return [sentence.text for sentence in sentences]


def _config(path):
    config = read_config(path)
    (saved := path.with_name("saved.toml")).write_text(config_toml(config), encoding="utf-8")
    assert read_config(saved) == config
    return config.seed, config.model.name, config.training.epochs


def _typed(path):
    text = path.read_bytes().decode(errors="replace")
    parse_seconds(text), named_numbers(text, STEP_COUNT)
    with suppress(stepline.InputError):
        read_ranges(text)
    pins = read_pins(typed_pins(text.split("\n")), STEP_COUNT, DURATION_SECONDS)
    for index, pin in pins.items():
        assert 0 <= index < STEP_COUNT
        assert all(0 <= start < end <= DURATION_SECONDS for start, end in pin.spans)
        assert all(0 <= moment <= DURATION_SECONDS for moment in pin.moments)
    return pins


class Parser(NamedTuple):
    """`read` checks that what it has read makes sense, and gives `content` for the `valid` file."""

    read: Callable[[Path], object]
    valid: bytes
    content: object


def _stored(name, spans=([(12, 41.5)], [])):
    return Parser(_timeline, (FORMATS / name).read_bytes(), list(spans))


PARSERS = {
    "steps.txt": Parser(
        _manual,
        b"Shelf\n\nTools:\n- Saw\n\nStep 1: Cut it\n  to size.\nStep 2: Glue.\n2.1 Wait",
        ["Cut it to size.", "Glue. Wait"],
    ),
    "steps.md": Parser(
        _manual,
        b"# A\n1. Cut <b>it</b> ![](//a.png)\n   - well\n\n|n|t|\n|-|-|\n|2|Glue|\n",
        ["Cut it. well", "Glue"],
    ),
    "manual.json": Parser(
        _manual, b'{"steps": [{"text": "Cut \\u00e9", "page": 1}, "Glue"]}', ["Cut é", "Glue"]
    ),
    "timeline.json": _stored("timeline-1-edited.json", [[(12, 41.5)]]),
    "table.csv": _stored("table-1.csv"),
    "chapters.vtt": _stored("legend-1.vtt"),
    "tiers.eaf": _stored("legend-1.eaf"),
    "tasks.json": _stored("legend-1-label-studio.json"),
    "words.srt": Parser(
        _subtitles, b"1\n00:00:01,000 --> 00:00:02,000\nCut. Glue\n", ["Cut.", "Glue"]
    ),
    "config.toml": Parser(
        _config, b'seed = 1\n[model]\nname = "best"\n[training]\nepochs = 2\n', (1, "best", 2)
    ),
    "typed": Parser(
        _typed,
        b"3=1:23-1m45s\n4=absent\n5=83,5",
        {2: Pin(spans=((83, 105),)), 3: Pin(), 4: Pin(moments=(83.5,))},
    ),
}


def parse(name, data, folder):
    """The file's content, or the `InputError` that refused it. Any exception is a fault."""
    (path := folder / name).write_bytes(data)
    try:
        return PARSERS[name].read(path)
    except stepline.InputError as error:
        assert not Path(error.source).name.startswith("saved."), "stepline refuses what it wrote"
        return error
