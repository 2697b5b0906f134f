"""A shift in the editor and in its report, and the review of a folder."""

import pytest
from playwright.sync_api import expect

import stepline
from stepline import Aligner, Timeline
from stepline.alignment.stored_evidence import load_evidence
from stepline.viewer import open_viewer
from tests.support.making import HOSTILE, ColourEncoder, intervals
from tests.support.shifts import COLOURS, colour_shift, in_order, with_fields
from tests.viewer.driving import VIDEO, choose, press, saved, until

pytestmark = pytest.mark.browser

# With gaps of 3 s, they lie at 3 to 23, 26 to 43 and 46 to 67.
CYCLES = [in_order(4, 5, 3, 4, 4), in_order(5, 0, 4, 4, 4), in_order(3, 4, 5, 4, 5)]


@pytest.fixture
def results(tmp_path):
    for name, cycles in {"a": CYCLES, "b": CYCLES[:1]}.items():
        colour_shift(tmp_path / f"films/{name}.webm", cycles, codec="libvpx-vp9")
    Aligner(COLOURS, encoders=[ColourEncoder()]).align_folder(
        tmp_path / "films", output=tmp_path / "out"
    )
    return tmp_path / "out"


def cycle_times(timeline):
    return [(round(cycle.start), round(cycle.end)) for cycle in timeline.cycles]


def go_to(page, number):
    page.click(f".cycle-strip button >> nth={number - 1}")
    expect(page.locator("#cycle-title")).to_contain_text(f"Cycle {number} of")


def forward(page, seconds, to):
    press(page, *["ArrowRight"] * seconds)
    expect(page.locator("#clock")).to_have_text(to)


def test_an_edit_reaches_only_the_cycle_on_show(results, editor):
    page = editor(path := results / "a/timeline.json")
    before = intervals(Timeline.load(path))
    go_to(page, 2)
    expect(page.locator(".lane >> nth=1")).to_have_text("2not seen")
    choose(page, 4)
    timeline = saved(page, path, "a")
    assert (intervals(timeline)[3], timeline[3].edited_cycles) == (before[3][::2], [2])
    press(page, "]")
    expect(page.locator("#cycle-title")).to_have_text("Cycle 3 of 3")
    choose(page, 1)
    assert saved(page, path, "ArrowRight", "p")[0].edited_cycles == [3]


def test_moving_splitting_joining_removing_and_adding_cycles(results, editor):
    page = editor(path := results / "a/timeline.json")
    go_to(page, 2)
    forward(page, 9, "0:35.0")
    assert cycle_times(saved(page, path, "x")) == [(3, 23), (26, 35), (35, 43), (46, 67)]
    joined = saved(page, path, "k")
    assert (cycle_times(joined), joined.in_cycle(2)[4].start) == ([(3, 23), (26, 43), (46, 67)], 39)
    assert cycle_times(saved(page, path, "}"))[1] == (26, 35)
    assert len(saved(page, path, "d").cycles) == 2
    assert cycle_times(saved(page, path, "v"))[1] == (35, 46)
    assert cycle_times(saved(page, path, "z", "z", "z")) == cycle_times(joined)


def test_playing_on_leads_into_the_next_cycle(results, editor):
    page = editor(results / "a/timeline.json")
    page.evaluate(f"{VIDEO}.currentTime = 25.5")
    press(page, " ")
    expect(page.locator("#cycle-title")).to_have_text("Cycle 2 of 3")


def test_the_report_shows_the_cycle_of_its_link(results, browser):
    page = browser.new_page()
    page.goto((results / "a/report.html").as_uri() + "#t=32")
    expect(page.locator("#cycle-title")).to_have_text("Cycle 2 of 3, 0:26 to 0:43")
    expect(page.locator(".step .status")).to_have_text(
        ["found", "absent", "found", "found", "found"]
    )
    go_to(page, 3)
    expect(page.locator(".step >> nth=1").locator(".jump:visible")).to_contain_text("0:49.0")


@pytest.fixture
def review(results, serve, visit):
    """Four steps are unsure: two in the shift's first cycle, one in its second, one in `b`."""
    shift = with_fields(Timeline.load(results / "a"), 2, unsure_cycles=[1, 2]).with_text(2, HOSTILE)
    with_fields(shift, 5, unsure_cycles=[1]).save(results / "a")
    with_fields(Timeline.load(results / "b"), 3, unsure_cycles=[1]).save(results / "b")
    page = visit(serve(open_viewer(results)).url)
    until(page, f"{VIDEO}.readyState >= 2")
    return page


def answer(page, key, left):
    press(page, key)
    expect(page.locator("#facts")).to_contain_text(f"{left} to review")
    expect(page.locator("#state")).to_have_text("Saved")


def test_one_key_settles_each_unsure_step(review, results):
    expect(review.locator("#step-text")).to_have_text(HOSTILE)
    expect(review.locator("#place")).to_have_text("1 of 4 · a.webm, cycle 1 of 3")
    answer(review, "s", 2)
    answer(review, "z", 4)
    answer(review, "d", 2)
    expect(review.locator("#reason")).to_contain_text("not seen")
    answer(review, "s", 1)
    answer(review, "p", 0)
    expect(review.locator("#finished")).to_be_visible()
    audit = stepline.audit(results)
    assert [cycle.result for cycle in audit.cycles] == ["pass", "fail", "pass", "pass"]
    assert "uncertain" not in (results / "summary.csv").read_text(encoding="utf-8")


def test_reviewed_cycles_become_examples_on_request(review, results):
    expect(review.locator("[data-action=learn]")).to_be_disabled()
    answer(review, "d", 2)
    answer(review, "e", 0)
    [example] = load_evidence(results / "b").evidence.examples
    assert example.spans == [[(0, 4)], [(4, 9)], [(9, 12)], [(12, 16)], [(16, 20)]]
    assert not any(step.edited for step in Timeline.load(results / "b"))


def test_an_answer_to_an_outdated_question_is_refused(review, results):
    Timeline.load(results / "a").with_absent(2, cycle=1).save(results / "a")
    press(review, "d")
    expect(review.locator("#notices")).to_contain_text("changed elsewhere")
    expect(review.locator("#facts")).to_contain_text("3 to review")
    assert Timeline.load(results / "a").in_cycle(1)[1].status == "absent"
