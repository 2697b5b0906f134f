"""Holding results against the workshop's truth, whether a command or a Python call gave them."""

import csv
import html
import json
import re
from pathlib import Path

import av
import docx
import pypdfium2
import pytest
from openpyxl import load_workbook
from PIL import Image

import stepline
from stepline._support.times import parse_seconds
from tests.support.docs.workshop import (
    SECONDS_PER_FRAME,
    SHIFT,
    STEPS,
    TEXTS,
    TRUTH,
    duration_of,
    step_in_picture,
    step_in_text,
)
from tests.support.making import intervals

KEYWORDS = ", ".join(step.keyword for step in STEPS)


def near(seconds):
    return pytest.approx(seconds, abs=SECONDS_PER_FRAME + 0.01)


def videos_in(*places):
    found = (sorted(path.rglob("*.mp4")) if path.is_dir() else [path] for path in map(Path, places))
    return [video.resolve() for videos in found for video in videos]


def step_meant(query):
    """The index of the step in a picture's file or in a sentence."""
    index = step_in_picture(Image.open(query)) if Path(query).is_file() else step_in_text(query)
    assert index is not None, f"the stand-in encoders know only the words {KEYWORDS}"
    return index


def check_manual(manual):
    assert [step.text for step in manual.steps] == TEXTS
    assert [step_in_picture(Image.open(step.image)) for step in manual.steps] == [
        *range(len(STEPS))
    ]


def check_pin(step, pin):
    spans = sorted((span.start, span.end) for span in step.spans)
    if pin == "absent":
        assert (step.status, spans) == ("absent", [])
        return
    times = map(parse_seconds, pin.split("-")) if isinstance(pin, str) else pin
    match [pin] if isinstance(pin, int | float) else list(times):
        case [moment]:
            assert any(start <= moment <= end for start, end in spans)
        case [start, end]:
            assert spans == [(start, end)]
        case _:
            pytest.fail(f"the pin {pin} has no check")


def check_timeline(timeline, video, manual=None, pins=None, unpinned=(), is_rough=False):
    """Each step is where its pin or else the truth says.

    Only a step's middle is checked if the timeline `is_rough`, or if pins or missing steps may
    have moved its edges.
    """
    assert timeline.video.path.resolve() == Path(video).resolve()
    assert timeline.video.duration == near(duration_of(video))
    if isinstance(manual, list):
        assert [step.text for step in timeline.steps] == manual
    else:
        check_manual(timeline)
    pins = pins or {}
    is_corrected = any("times" in step.edited for step in timeline.steps)
    is_rough = is_rough or is_corrected or pins or len(timeline.steps) < len(STEPS)
    for step in timeline.steps:
        start, end = TRUTH[Path(video).stem][step_meant(step.text)]
        if step.number in pins:
            check_pin(step, pins[step.number])
        elif "times" in step.edited:
            assert step.number not in unpinned
        elif is_rough:
            assert any(span.start < (start + end) / 2 < span.end for span in step.spans), step
        else:
            assert [(span.start, span.end) for span in step.spans] == [near((start, end))], step


def check_page(path, texts):
    page = html.unescape(Path(path).read_text(encoding="utf-8"))
    assert page.lower().startswith("<!doctype html>")
    assert all(text in page for text in texts)


def check_result_folder(folder, timeline):
    assert intervals(stepline.read_timeline(folder)) == intervals(timeline)
    check_page(Path(folder, "report.html"), [step.text for step in timeline.steps])


def check_summary(folder, timelines):
    with Path(folder, "summary.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["start"]]
    shown = [step for timeline in timelines for step in timeline.steps if step.spans]
    assert sorted((row["text"], round(float(row["start"]))) for row in rows) == sorted(
        (step.text, round(step.spans[0].start)) for step in shown
    )
    names = [timeline.video.path.stem for timeline in timelines]
    check_page(Path(folder, "summary.html"), names)


def check_export(timeline, to, paths):
    """`paths` are all the files that were written."""
    shown = [step for step in timeline.steps if step.spans]
    titles = [f"{step.number}. {step.text[:-1]}" for step in shown]
    paths = sorted(map(Path, paths))
    if to in ("vtt", "csv", "elan", "label-studio", "json"):
        [path] = [path for path in paths if path.suffix in (".vtt", ".csv", ".eaf", ".json")]
        for ours, theirs in zip(
            intervals(timeline), intervals(stepline.read_timeline(path)), strict=True
        ):
            assert theirs == [near(span) for span in ours]
    elif to in ("mp4", "mkv"):
        with av.open(*paths) as file:
            starts = {
                chapter["metadata"]["title"]: float(chapter["start"] * chapter["time_base"])
                for chapter in file.chapters()
            }
            assert file.duration / av.time_base == near(timeline.video.duration)
        assert [starts[title] for title in titles] == near([step.spans[0].start for step in shown])
    elif to in ("youtube", "ffmetadata", "html", "markdown"):
        [path] = [path for path in paths if path.suffix in (".txt", ".html", ".md")]
        assert re.search(".*".join(step.text[:-1] for step in shown), path.read_text(), re.DOTALL)
    elif to == "docx":
        guide = docx.Document(*map(str, paths))
        words = " ".join(guide.element.itertext())
        assert re.search(".*".join(step.text[:-1] for step in shown), words, re.DOTALL)
        assert len(guide.inline_shapes) == len(timeline.steps) + len(shown)
    elif to == "pdf":
        words = " ".join(
            page.get_textpage().get_text_bounded() for page in pypdfium2.PdfDocument(*paths)
        )
        assert re.search(".*".join(step.text[:-1] for step in shown), words, re.DOTALL)
    elif to == "site":
        check_export(timeline, "html", paths)
        check_export(timeline, "clips", [path for path in paths if path.suffix == ".mp4"])
    elif to in ("clips", "stills"):
        for step, path in zip(shown, paths, strict=True):
            with av.open(path) as file:
                frames = [frame.to_image() for frame in file.decode(video=0)]
            assert step_in_picture(frames[len(frames) // 2]) == step_meant(step.text)
    else:
        pytest.fail(f"the format {to} has no check")


def check_added(library, videos, has_steps):
    listed = {video.path: video for video in stepline.Library(library).videos()}
    for video in videos:
        assert listed[video].duration == near(duration_of(video))
        assert listed[video].step_count == len(STEPS)
        assert (listed[video].steps_from in ("manual", "timeline")) == has_steps


def check_draft(timeline):
    """Of a video without words."""
    assert [(step.start, step.end) for step in timeline] == [
        near(span) for span in TRUTH[timeline.video.path.stem].values()
    ]
    pictures = [step_in_picture(Image.open(step.image)) for step in timeline]
    assert pictures == list(TRUTH[timeline.video.path.stem])


def check_plan(answers, start, goal, is_trained):
    """The best answer has its video's steps after the start, up to and with the goal."""
    assert answers
    best = answers[0]
    truth, found = TRUTH[best.video.stem], [step_meant(step.text) for step in best.steps]
    assert 0 <= best.start < best.end <= duration_of(best.video)
    assert (best.start, best.end) == (best.steps[0].start, best.steps[-1].end)
    if is_trained:
        # The planner has had a few batches of training, so only the form of its plan is known.
        assert len(found) == 3
        return
    order = list(truth)
    first = order.index(step_meant(start)) + 1 if start else 0
    assert found == order[first : order.index(step_meant(goal)) + 1 if goal else None]
    assert [(step.start, step.end) for step in best.steps] == [
        near(truth[index]) for index in found
    ]


def check_moment(video, seconds, text, query):
    start, end = TRUTH[Path(video).stem][index := step_meant(query)]
    assert start <= seconds <= end
    assert text == TEXTS[index]


def check_run(folder):
    folder = Path(folder)
    assert json.loads((folder / "run.json").read_text())["finished"]
    assert all((folder / name).stat().st_size for name in ("config.toml", "model.safetensors"))
    with (folder / "history.csv").open() as file:
        assert next(csv.DictReader(file))["epoch"] == "1"
    Image.open(folder / "curves.png").verify()


def true_miou(timelines):
    """In percent, of each step's most confident span."""
    ious = []
    for timeline in timelines:
        for step in timeline.steps:
            start, end = TRUTH[timeline.video.path.stem][step_meant(step.text)]
            span = step.spans[0] if step.spans else stepline.Span(start=end, end=end + 1)
            shared = max(min(end, span.end) - max(start, span.start), 0)
            ious.append(shared / (max(end, span.end) - min(start, span.start)))
    return 100 * sum(ious) / len(ious)


def check_shift(timeline):
    assert len(timeline.cycles) == len(SHIFT)
    for number, (cycle, true) in enumerate(zip(timeline.cycles, SHIFT, strict=True), 1):
        steps = [step for step in timeline.in_cycle(number) if step.spans]
        found = {
            step.number - 1: (step.start - cycle.start, step.end - cycle.start) for step in steps
        }
        assert found == {index: near(span) for index, span in true.items()}


def check_audit(document):
    """Of `shift.mp4`, or of other videos, all of which show every step."""
    for cycle in document["cycles"]:
        name = Path(cycle["video"]).stem
        true = SHIFT[cycle["cycle"] - 1] if name == "shift" else TRUTH[name]
        assert [(step["verdict"], step["seconds"]) for step in cycle["steps"]] == [
            ("done", near(true[index][1] - true[index][0])) if index in true else ("skipped", None)
            for index in range(len(STEPS))
        ]
        if name == "shift":
            assert cycle["result"] == ("pass" if cycle["cycle"] == 1 else "fail")


def check_time_study(folder, cycle_count):
    check_page(folder / "audit.html", TEXTS)
    assert len((folder / "audit.csv").read_text().splitlines()) == 1 + cycle_count * len(STEPS)
    assert load_workbook(folder / "audit.xlsx")["cycles"].max_row == 1 + cycle_count
