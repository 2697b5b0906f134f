import csv
import json

import pytest

from stepline import Timeline
from stepline.viewer.document import Document
from stepline.viewer.manual_edits import Drop
from tests.support import libraries
from tests.support.making import HOSTILE, colour_pictures, colour_video, intervals

FILMS = {
    "a.mp4": [("red", 2), ("lime", 2), ("blue", 2), ("yellow", 2)],
    "b #2.mp4": [("red", 2), ("blue", 2), ("lime", 2), ("yellow", 5)],
    "night/=c.mp4": [("red", 2), ("lime", 2), ("yellow", 2)],
}


@pytest.fixture
def summary(run, tmp_path, tiny_dinov2):
    (tmp_path / "films/night").mkdir(parents=True)
    for name, shots in FILMS.items():
        colour_video(tmp_path / "films" / name, shots)
    (tmp_path / "films/broken.mp4").write_bytes(b"nothing")
    colour_pictures(tmp_path / "pictures", ["red", "lime", "blue", "yellow"])
    (tmp_path / "pictures/1.txt").write_text(f"={HOSTILE}", encoding="utf-8")
    return run("align", "films", "pictures", "-o", "out", "--encoder", tiny_dinov2, "--json")


def test_a_folder_gets_a_summary_and_a_bad_file_stops_nothing(summary, tmp_path):
    status, printed, error = summary
    assert (status, len(json.loads(printed)["timelines"])) == (2, 3)
    assert "broken.mp4: this is not a video" in error.splitlines()[-1]
    with (tmp_path / "out/summary.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    marked = [(row["video"], row["step"], key) for row in rows for key in row if row[key] == "yes"]
    assert marked == [
        ("b #2.mp4", "3", "out_of_order"),
        ("b #2.mp4", "4", "slow"),
        ("night/=c.mp4", "3", "skipped"),
    ]
    assert rows[0]["text"] == f"'={HOSTILE}"


@pytest.mark.browser
def test_a_cell_leads_to_its_moment(summary, browser, tmp_path):
    page = browser.new_page()
    page.goto((tmp_path / "out/summary.html").as_uri())
    assert page.locator("thead span").first.text_content() == f"={HOSTILE}"
    page.locator("td .mark.slow").click()
    assert page.locator(".step.current h2").text_content() == "Step 4"
    assert page.title().startswith("b #2.mp4")


def test_pins_and_an_example_from_the_command_line(run, tmp_path, tiny_dinov2):
    libraries.film(tmp_path / "known.mp4", ["red", "lime", "blue"]).save(tmp_path / "known.json")
    colour_video(tmp_path / "new.mp4", [("red", 1), ("lime", 6), ("blue", 2)])
    (tmp_path / "steps.txt").write_text("Paint it red\nPaint it lime\nPaint it blue")
    command = ["align", "new.mp4", "steps.txt", "--encoder", tiny_dinov2, "--example", "known.json"]
    assert run(*command, "--pin", "3=0:07,5-8.5s")[0] == 0
    [first], [second], third = intervals(Timeline.load(tmp_path / "new-timeline/timeline.json"))
    assert (first, second[0], third) == ((0, 1), 1, [(7.5, 8.5)])
    assert "--pin three: expected STEP=TIME" in run(*command, "--pin", "three")[2]
    (tmp_path / "known.mp4").unlink()
    assert "known.json: its video is missing" in run(*command)[2]


def test_a_step_dropped_in_one_video_keeps_its_column(summary, run, tmp_path, tiny_dinov2):
    document = Document(tmp_path / "out/a/timeline.json")
    document.edit(Drop(do="drop", step=2), document.revision)
    run("align", "films", "pictures", "-o", "out", "--encoder", tiny_dinov2)
    with (tmp_path / "out/summary.csv").open(encoding="utf-8-sig") as file:
        assert [row["skipped"] for row in csv.DictReader(file)][:4] == ["", "yes", "", ""]
