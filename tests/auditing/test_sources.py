"""Which timelines an audit takes, and the command that runs it."""

import json
import subprocess
import sys

import pytest

import stepline
from tests.support.shifts import in_order, shift

USUAL = in_order(10, 20, 10, 10)


@pytest.fixture
def results(tmp_path):
    """Two folders of results. Beside one timeline lie an earlier version and an export."""
    for name, cycles in {"night/10": [USUAL], "night/9": [USUAL] * 2, "day/a": [USUAL[:3]]}.items():
        timeline = shift(*cycles, video=tmp_path / f"films/{name}.mp4")
        timeline.save(tmp_path / "out" / name / "timeline.json")
    timeline.save(tmp_path / "out/day/a/timeline-earlier-1.json")
    timeline.save(tmp_path / "out/day/a/exports/a.timeline.json")
    (tmp_path / "out/notes.json").write_text("[]")
    return tmp_path / "out"


def test_the_json_is_in_order_of_video_and_time(results, run):
    status, printed, _ = run("audit", "out", "out/day/a", "--json")
    cycles = json.loads(printed)["cycles"]
    assert status == 0
    assert [(cycle["video"], cycle["cycle"], cycle["result"]) for cycle in cycles] == [
        ("../films/day/a.mp4", 1, "fail"),
        ("../films/night/9.mp4", 1, "pass"),
        ("../films/night/9.mp4", 2, "pass"),
        ("../films/night/10.mp4", 1, "pass"),
    ]
    assert (cycles[2]["start"], cycles[2]["end"]) == (110, 160)
    assert cycles[0]["steps"][2:] == [
        {"number": 3, "verdict": "done", "seconds": 10, "marks": []},
        {"number": 4, "verdict": "skipped", "seconds": None, "marks": []},
    ]
    assert (results.with_name("out-audit") / "audit.html").is_file()


def test_a_correction_counts_at_once(results, run):
    assert "3 pass, 1 fail, 0 review" in run("audit", "out")[1]
    stepline.read_timeline(results / "day/a").with_spans(4, [(70, 80)]).save(results / "day/a")
    assert "4 pass, 0 fail, 0 review" in run("audit", "out")[1]


def test_no_model_is_loaded(results):
    program = "import sys, stepline; stepline.write_audit(stepline.audit(sys.argv[1]), sys.argv[1])"
    program += "; print({'torch', 'transformers', 'onnxruntime'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program, results], text=True) == "set()\n"


def test_a_step_that_was_dropped_or_renamed_for_one_video(results):
    timeline = stepline.read_timeline(results / "day/a")
    timeline.without_step(4).with_text(1, "Moisten").save(results / "day/a")
    first = stepline.audit(results).cycles[0]
    assert (first.result, [step.seconds for step in first.steps]) == ("pass", [10, 20, 10, None])


def test_timelines_without_videos_are_told_apart():
    assert [cycle.name for cycle in stepline.audit([shift(USUAL)] * 2).cycles] == [
        "timeline 1",
        "timeline 2",
    ]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("empty", "empty: this folder holds no timeline"),
        ("missing", "missing: the file does not exist"),
        ("other.json", "its steps are not those of"),
        ("out/notes.json", "notes.json: "),
    ],
)
def test_bad_input_is_explained_and_writes_nothing(results, run, given, message):
    results.with_name("empty").mkdir()
    shift([(1, 5)], steps=["Paint"]).save(results.with_name("other.json"))
    status, printed, error = run("audit", "out", given, "-o", "study")
    assert (status, printed, message in error) == (2, "", True)
    assert not results.with_name("study").exists()
