"""A check for each kind of Python call, made whenever an example calls the public interface."""

import inspect
import sys
from functools import wraps
from pathlib import Path

import pytest

import stepline
from tests.support.docs import results
from tests.support.making import intervals

EXAMPLE_FILE_NAME = "<example>"


def _timeline(given):
    return given if isinstance(given, stepline.Timeline) else stepline.read_timeline(given)


def _align(timeline, video, manual, pins, model, **_):
    results.check_timeline(timeline, video, manual, pins, is_rough=bool(model))


def _aligner_align(timeline, self, video, pins, output, unpin, **_):
    texts = [step.text for step in self.manual.steps]
    results.check_timeline(timeline, video, texts, pins, unpin)
    if output:
        results.check_result_folder(output, timeline)


def _align_folder(aligned, folder, output, **_):
    assert [video.resolve() for video in aligned.timelines] == results.videos_in(folder)
    for video, timeline in aligned.timelines.items():
        results.check_timeline(timeline, video)
    if output:
        results.check_summary(output, aligned.timelines.values())


def _read_timeline(timeline, **_):
    results.check_timeline(timeline, timeline.video.path)


def _read_manual(manual, **_):
    results.check_manual(manual)


def _export(exported, timeline, to, path):
    results.check_export(_timeline(timeline), to, exported.paths)
    assert path is None or Path(path).exists()


def _write_report(page, timeline, path):
    assert Path(path) in (page, page.parent)
    results.check_page(page, [step.text for step in _timeline(timeline).steps])


def _write_summary(_, timelines, folder):
    results.check_summary(folder, list(map(_timeline, timelines)))


def _save(_, self, path):
    assert intervals(stepline.read_timeline(path)) == intervals(self)


def _to_records(rows, self):
    assert [(row["text"], row["start"], row["end"]) for row in rows if row["end"]] == [
        (step.text, span.start, span.end) for step in self.steps for span in step.spans
    ]


def _plot(axes, self, **_):
    labels = [label.get_text() for label in axes.get_yticklabels()]
    assert all(step.text in label for step, label in zip(self.steps, labels, strict=True))
    assert axes.get_xlim() == (0, self.video.duration)


def _with_spans(edited, self, number, spans, **_):
    expected = intervals(self)
    expected[number - 1] = sorted(spans)
    assert intervals(edited) == expected


def _with_absent(edited, self, number, **_):
    _with_spans(edited, self, number, [])


def _audit(audit, **_):
    results.check_audit(audit.as_dict())


def _write_audit(paths, audit, folder):
    assert {path.parent for path in paths} == {Path(folder)}
    results.check_time_study(Path(folder), len(audit.cycles))


def _library_add(result, self, videos, manual, timeline, **_):
    videos = results.videos_in(*videos if isinstance(videos, list) else [videos])
    assert sorted(path.resolve() for path in result.added + result.unchanged) == sorted(videos)
    results.check_added(self.path, videos, manual is not None or timeline is not None)


def _plan(answers, start, goal, model, **_):
    results.check_plan(answers, start, goal, bool(model))


def _search(moments, query, **_):
    assert moments
    for moment in moments:
        results.check_moment(moment.video, moment.time, moment.text, query)


# Each takes the result, and then the call's arguments by name.
CHECKS = {
    "align": _align,
    "draft": lambda timeline, **_: results.check_draft(timeline),
    "audit": _audit,
    "write_audit": _write_audit,
    "read_manual": _read_manual,
    "read_timeline": _read_timeline,
    "export_timeline": _export,
    "write_report": _write_report,
    "write_summary": _write_summary,
    "Aligner.align": _aligner_align,
    "Aligner.align_folder": _align_folder,
    "Timeline.load": _read_timeline,
    "Timeline.save": _save,
    "Timeline.to_records": _to_records,
    "Timeline.plot": _plot,
    "Timeline.with_spans": _with_spans,
    "Timeline.with_absent": _with_absent,
    "Library.add": _library_add,
    "Library.plan": _plan,
    "Library.search": _search,
}


def _checked(kind, function, made):
    @wraps(function)
    def checked(*positional, **named):
        if sys._getframe(1).f_code.co_filename != EXAMPLE_FILE_NAME:
            return function(*positional, **named)
        if kind not in CHECKS:
            pytest.fail(f"`stepline.{kind}` has no check; add one to {__file__}")
        result = function(*positional, **named)
        call = inspect.signature(function).bind(*positional, **named)
        call.apply_defaults()
        CHECKS[kind](result, **call.arguments)
        made.append(kind)
        return result

    return checked


def check_every_call(monkeypatch):
    """Returns a list, to which each call's kind is added once it has passed its check."""
    made = []
    for name in stepline.__all__:
        public = getattr(stepline, name)
        if inspect.isfunction(public):
            monkeypatch.setitem(vars(stepline), name, _checked(name, public, made))
            continue
        for method_name, method in list(vars(public).items()):
            function = getattr(method, "__func__", method)
            if inspect.isfunction(function) and not method_name.startswith("_"):
                checked = _checked(f"{name}.{method_name}", function, made)
                is_plain = function is method
                monkeypatch.setattr(
                    public, method_name, checked if is_plain else type(method)(checked)
                )
    return made
