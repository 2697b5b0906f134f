"""A check for each kind of command, of what it writes and prints."""

import json
import re
from pathlib import Path
from typing import NamedTuple

import pytest
import typer
from PIL import Image

import stepline
from stepline._support.times import format_clock, parse_seconds
from stepline.cli.commands import app
from tests.support.docs import results
from tests.support.docs.workshop import SHIFT, STEPS, TEXTS


class Command(NamedTuple):
    """A command line as stepline understands it. Its `options` are keyed by their first flag."""

    kind: str
    arguments: list
    options: dict


class Outcome(NamedTuple):
    """Its standard output and error, the files that it wrote, and a viewer's answers by path."""

    printed: str
    notes: str
    written: set[Path]
    served: dict[str, str]

    @property
    def words(self):
        """The standard output, without the tables' padding."""
        return " ".join(self.printed.split())


def understand(words):
    """Raises a usage error for a command or an option that does not exist."""
    if asked := {"--help", "--version"}.intersection(words):
        return Command(asked.pop(), [], {})
    command, names, words = typer.main.get_command(app), [], list(words)
    while hasattr(command, "commands"):
        names.append(name := next(word for word in words if not word.startswith("-")))
        words.remove(name)
        command = command.commands[name]
    words = [word for word in words if word != "--debug"]
    values = command.make_context("stepline", words).params
    given = {parameter.opts[0]: values[parameter.name] for parameter in command.params}
    arguments = [value for name, value in given.items() if not name.startswith("-")]
    return Command(" ".join(names), arguments, given)


def _align(outcome, options, video, manual):
    folder = Path(options["--output"] or f"{Path(video).stem}-timeline")
    assert all(folder in path.parents for path in outcome.written)
    is_rough = bool(options["--model"])
    if Path(video).stem == "shift":
        results.check_shift(stepline.read_timeline(folder))
        assert outcome.words.count(f" of {len(STEPS)}") == len(SHIFT)
        return
    if Path(video).is_dir():
        timelines = [stepline.read_timeline(path) for path in folder.glob("*/timeline.json")]
        assert sorted(timeline.video.path for timeline in timelines) == results.videos_in(video)
        for timeline in timelines:
            results.check_timeline(timeline, timeline.video.path, is_rough=is_rough)
            results.check_result_folder(folder / timeline.video.path.stem, timeline)
        results.check_summary(folder, timelines)
        if options["--json"]:
            assert len(json.loads(outcome.printed)["timelines"]) == len(timelines)
        else:
            assert outcome.words.count(f" {len(STEPS)} 0 0") == len(timelines)
        return
    assert folder / "timeline.json" in outcome.written
    timeline = stepline.read_timeline(folder)
    pins = {
        int(number): time for number, time in (pin.split("=") for pin in options["--pin"] or ())
    }
    results.check_timeline(timeline, video, manual, pins, options["--unpin"] or (), is_rough)
    results.check_result_folder(folder, timeline)
    if options["--json"]:
        assert json.loads(outcome.printed) == json.loads((folder / "timeline.json").read_text())
        return
    for step in timeline.steps:
        times = [format_clock(time) for span in step.spans[:1] for time in (span.start, span.end)]
        assert " ".join([str(step.number), step.text, *(times or ["absent"])]) in outcome.words


def _draft(outcome, options, video):
    folder = Path(options["--output"] or f"{Path(video).stem}-draft")
    results.check_draft(timeline := stepline.read_timeline(folder))
    manual = stepline.read_manual(folder / "manual.json")
    assert [step.image.resolve() for step in manual] == [step.image for step in timeline]


def _library_update(outcome, options, library):
    assert outcome.printed.startswith(f"0 updated, {len(stepline.Library(library).videos())} unch")


def _audit(outcome, options, given):
    folder = Path(options["--output"] or f"{Path(given[0]).name}-audit")
    found = stepline.audit(given).as_dict(folder)
    results.check_audit(found)
    results.check_time_study(folder, len(found["cycles"]))
    if options["--json"]:
        assert json.loads(outcome.printed) == found
    else:
        assert f"{len(found['cycles'])} cycles: " in outcome.words


def _steps(outcome, options, manual):
    folder = Path(options["--output"] or f"{Path(manual).stem}-steps")
    assert {folder / "manual.json", folder / "contact-sheet.png"} <= outcome.written
    results.check_manual(stepline.read_manual(folder / "manual.json"))
    Image.open(folder / "contact-sheet.png").verify()
    assert all(text in outcome.words for text in TEXTS)


def _export(outcome, options, timeline):
    results.check_export(stepline.read_timeline(timeline), options["--to"], outcome.written)
    if options["--output"]:
        assert Path(options["--output"]).exists()
        assert str(options["--output"]) in outcome.notes


def _view(outcome, options, path):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\S+/\n", outcome.printed)
    assert outcome.served[""].lower().startswith("<!doctype html>")
    if Path(path, "library.json").exists():
        served = json.loads(outcome.served["api/library"])["videos"]
        assert [video["id"] for video in served] == [
            video.id for video in stepline.Library(path).videos()
        ]
    elif options["--review"] or not Path(path, "timeline.json").exists():
        counts = json.loads(outcome.served["api/review"])["results"]
        assert sum(counts.values()) == len(stepline.audit(path).cycles)
    else:
        served = json.loads(outcome.served["api/timeline"])["steps"]
        assert [(step["text"], step["spans"][0]["start"]) for step in served] == [
            (step.text, step.spans[0].start) for step in stepline.read_timeline(path).steps
        ]


def _app(outcome, options, folder):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\S+/\n", outcome.printed)
    assert '<label for="video">Video</label>' in outcome.served[""]
    assert json.loads(outcome.served["api/contents"])["path"] == str(Path(folder).resolve())


def _library_add(outcome, options, library, places):
    videos = results.videos_in(*places)
    results.check_added(library, videos, bool(options["--manual"] or options["--timeline"]))
    counts = {name: int(count) for count, name in re.findall(r"(\d+) (\w+)", outcome.printed)}
    assert (counts["added"] + counts["unchanged"], counts["failed"]) == (len(videos), 0)


def _library_list(outcome, options, library):
    assert (videos := stepline.Library(library).videos())
    assert all(video.id in outcome.printed for video in videos)


def _library_remove(outcome, options, library, names):
    assert outcome.printed.startswith(f"Removed {len(names)} video")
    left = {video.path.name for video in stepline.Library(library).videos()}
    assert left.isdisjoint(Path(name).name for name in names)


def _printed_answer(printed):
    headline = re.match(r"(.*), (\S+) to (\S+): \d+ steps?, confidence (\d+)%", printed)
    assert headline, "no answer was printed"
    steps = [
        stepline.PlannedStep(
            number=None, text=text, start=parse_seconds(start), end=parse_seconds(end)
        )
        for text, start, end in re.findall(r"(?m)^[ \d]+(\D+?) +(\d+:\S+) +(\d+:\S+) *$", printed)
    ]
    video, start, end, percent = headline.groups()
    return stepline.Answer(
        video=video,
        start=parse_seconds(start),
        end=parse_seconds(end),
        confidence=int(percent) / 100,
        steps=steps,
    )


def _plan(outcome, options, library):
    def check(answers):
        results.check_plan(answers, options["--from"], options["--to"], bool(options["--model"]))

    def read(document):
        return [stepline.Answer(**answer) for answer in json.loads(document)["answers"]]

    check(read(outcome.printed) if options["--json"] else [_printed_answer(outcome.printed)])
    if options["--output"]:
        check(answers := read(Path(options["--output"], "plan.json").read_text()))
        texts = [step.text for step in answers[0].steps]
        results.check_page(Path(options["--output"], "plan.html"), texts)


def _search(outcome, options, library, query):
    if options["--json"]:
        moments = json.loads(outcome.printed)["moments"]
        rows = [(moment["video"], moment["time"], moment["text"]) for moment in moments]
    else:
        rows = re.findall(r"(?m)^ *(\S+) +(\d+:\S+) +\d+% +\d+ +(.*?) *$", outcome.printed)
        rows = [(video, parse_seconds(time), text) for video, time, text in rows]
    assert rows
    for row in rows:
        results.check_moment(*row, query)


def _data_check(outcome, options, source):
    count = len(list(Path(options["--data"]).rglob("timeline.json")))
    rows = re.findall(r"(?m)^ *(train|val|test) +(\d+) +(\d+) +(\d+)", outcome.printed)
    assert [row[0] for row in rows] == ["train", "val", "test"]
    videos, with_features, spans = (sum(int(row[at]) for row in rows) for at in (1, 2, 3))
    assert (videos, with_features, spans) == (count, count, count * len(STEPS))


def _train(outcome, options, config):
    folder = Path(options["--output"] or f"{Path(config).stem}-run")
    assert all(folder in path.parents for path in outcome.written)
    results.check_run(folder)
    assert "Kept epoch 1" in outcome.notes


def _evaluate(outcome, options, run):
    evaluation = stepline.evaluate(run, options["--data"], split=options["--split"])
    if options["--json"]:
        printed = json.loads(outcome.printed)["miou"]
    else:
        printed = float(re.search(r"mIoU (\S+)", outcome.words)[1])
    assert printed == pytest.approx(results.true_miou(evaluation.timelines.values()), abs=0.1)
    assert printed > 50


def _cache(outcome, options):
    assert re.search(r'\d.* in /|"bytes": \d', outcome.printed)


def _help(outcome, options):
    assert "Usage: stepline" in outcome.words


def _version(outcome, options):
    assert outcome.printed == f"stepline {stepline.__version__}\n"


CHECKS = {
    "app": _app,
    "align": _align,
    "draft": _draft,
    "audit": _audit,
    "steps": _steps,
    "export": _export,
    "view": _view,
    "library add": _library_add,
    "library update": _library_update,
    "library list": _library_list,
    "library remove": _library_remove,
    "plan": _plan,
    "search": _search,
    "data check": _data_check,
    "train": _train,
    "evaluate": _evaluate,
    "cache": _cache,
    "--help": _help,
    "--version": _version,
}


def check_of(command):
    """A function that takes the command's `Outcome`."""
    if command.kind not in CHECKS:
        pytest.fail(f"`stepline {command.kind}` has no check; add one to {__file__}")
    return lambda outcome: CHECKS[command.kind](outcome, command.options, *command.arguments)
