"""A step that a person added, in whatever is made of several results."""

import csv

import pytest
from playwright.sync_api import expect

import stepline
from stepline import Aligner, Timeline
from stepline.alignment.learning import reviewed_examples, with_examples
from stepline.alignment.stored_evidence import load_evidence
from stepline.timeline.origins import with_origins
from stepline.viewer import open_viewer
from tests.support.making import ColourEncoder, colour_pictures
from tests.support.shifts import colour_shift, in_order, shift, with_fields
from tests.viewer.driving import press
from tests.viewer.test_cutting import cut
from tests.viewer.test_keeping_edits import edit


def take(steps, *seconds):
    """`steps` are letters, of which the manual has "abc". Any other step was added."""
    timeline = with_origins(shift(in_order(*(seconds or [10] * len(steps))), steps=steps))
    for number, text in enumerate(steps, 1):
        timeline = with_fields(timeline, number, origins=[text] * (text in "abc"))
    return timeline.model_copy(update={"dropped": sorted(set("abc") - set(steps))})


def shown(audit):
    """For each cycle, the audit's steps, with a dash for each that was not done."""
    texts = [step.text for step in audit.steps]
    return [
        "".join(texts[step.number - 1] if step.verdict == "done" else "-" for step in cycle.steps)
        for cycle in audit.cycles
    ]


def test_skipping_it_fails_but_lacking_it_does_not():
    audit = stepline.audit([take("abc"), take("aXbc"), take("aXbc", 10, 0, 10, 10)])
    assert shown(audit) == ["a-bc", "aXbc", "a-bc"]
    assert [cycle.result for cycle in audit.cycles] == ["pass", "pass", "fail"]


@pytest.mark.parametrize(
    ("takes", "expected"),
    [
        pytest.param(["XabcY", "abc"], ["XabcY", "-abc-"], id="first and last"),
        pytest.param(["aXbc", "aYbc"], ["aXbc", "aXbc"], id="reworded"),
        pytest.param(["aYbc", "aXYbc"], ["a-Ybc", "aXYbc"], id="one of two is dropped"),
        pytest.param(["aXYbc", "aYZbc"], ["aXY-bc", "a-YZbc"], id="each has one of its own"),
        pytest.param(["aXbc", "abXc"], ["aXb-c", "a-bXc"], id="the same words elsewhere"),
        pytest.param(["abXc", "aYc"], ["abXc", "a-Xc"], id="the step before it is dropped"),
        pytest.param(["bXc", "aYb"], ["--bXc", "aYb--"], id="no video has the whole manual"),
    ],
)
def test_which_added_steps_are_the_same(takes, expected):
    assert shown(stepline.audit(map(take, takes))) == expected


def test_a_reworded_step_is_known_by_the_copy_of_its_picture(tmp_path):
    first, second = (colour_pictures(tmp_path / name, ["red", "lime"]) for name in "12")
    both = with_fields(take("aXYbc"), 2, image=first / "1.png")
    both = with_fields(both, 3, image=first / "2.png")
    one = with_fields(take("aZbc"), 2, image=second / "2.png")
    assert shown(stepline.audit([both, one])) == ["aXYbc", "a-Ybc"]


def test_each_has_its_own_usual_time():
    audit = stepline.audit([take("aXbYc", 10, seconds, 10, 60, 10) for seconds in (5, 5, 5, 1)])
    assert [[step.marks for step in cycle.steps[1::2]] for cycle in audit.cycles] == [
        *[[[], []]] * 3,
        [["rushed"], []],
    ]


@pytest.fixture
def results(tmp_path):
    """The example's first step was cut in two. Video `b` skips the second half."""
    colour_shift(tmp_path / "films/a.webm", [in_order(4, 4, 4, 4)], codec="libvpx-vp9")
    colour_shift(tmp_path / "films/b.webm", [in_order(4, 0, 4, 4)], codec="libvpx-vp9")
    manual, encoders = ["red", "blue", "yellow"], [ColourEncoder()]
    Aligner(manual, encoders=encoders).align(tmp_path / "films/a.webm", output=tmp_path / "example")
    times = [{"do": "spans", "step": at, "spans": [[4 * at - 1, 4 * at + 3]]} for at in range(1, 5)]
    example = edit(tmp_path / "example/timeline.json", cut(1, "red", "lime"), *times)
    aligner = Aligner(manual, [example], encoders=encoders)
    aligner.align_folder(tmp_path / "films", output=tmp_path / "out")
    return tmp_path / "out"


def summary(folder):
    with (folder / "summary.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["video"] == "b.webm"]
    return [(row["step"], row["text"], row["skipped"]) for row in rows]


def test_a_summary_has_it_as_soon_as_it_is_added(results, tmp_path):
    expected = [("1", "red", ""), ("2", "lime", "yes"), ("3", "blue", ""), ("4", "yellow", "")]
    assert [row[1] for row in summary(results)][1:] == ["lime", "blue", "yellow"]
    edit(results / "b/timeline.json", {"do": "spans", "step": 2, "spans": []})
    stepline.write_summary([results / "a", results / "b"], tmp_path / "again")
    assert summary(results)[1:] == summary(tmp_path / "again")[1:] == expected[1:]
    edit(results / "a/timeline.json", cut(4, "yellow", "black"))
    assert summary(results)[4] == ("5", "black", "yes")


def test_a_reviewed_cycle_teaches_it(results):
    file = results / "a/timeline.json"
    reworded = edit(
        file,
        {"do": "spans", "step": 2, "spans": [[7, 11]]},
        {"do": "rename", "step": 2, "text": "Mine"},
    )
    reviewed, other = reviewed_examples({file: reworded}), results / "b"
    learnt = with_examples(load_evidence(other), Timeline.load(other), reviewed)
    assert learnt.evidence.examples[-1].spans == [[(3, 7)], [(7, 11)], [(11, 15)], [(15, 19)]]


def test_scores_exports_and_libraries_have_it(results, tmp_path):
    timeline = Timeline.load(results / "a")
    assert stepline.score(timeline.with_absent(2), timeline).called_absent_count == 1
    for to, name in [("vtt", "a.vtt"), ("csv", "a.csv"), ("markdown", "a.md")]:
        stepline.export_timeline(timeline, to, tmp_path / name)
        assert "lime" in (tmp_path / name).read_text(encoding="utf-8")
    encoder = ColourEncoder()
    library = stepline.Library(tmp_path / "library", encoders=[encoder], sentence_encoder=encoder)
    library.add(timeline.video.path, timeline=timeline)
    assert [video.step_count for video in library.videos()] == [4]


@pytest.mark.browser
def test_the_review_asks_about_it(results, serve, visit):
    timeline = Timeline.load(results / "b").with_text(2, "Mine")
    with_fields(timeline, 2, unsure_cycles=[1]).save(results / "b")
    page = visit(serve(open_viewer(results)).url)
    expect(page.locator("#step-text")).to_have_text("Mine")
    press(page, "s")
    expect(page.locator("#finished")).to_be_visible()
    assert [cycle.result for cycle in stepline.audit(results).cycles] == ["pass", "fail"]
