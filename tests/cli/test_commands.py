import json
import wave

import pytest
from PIL import Image

import stepline
from stepline import Timeline
from stepline.demo.booklet import write_booklet
from stepline.demo.house import PARTS
from stepline.features.encoders.pretrained import PretrainedEncoder
from tests.support.making import SHOT_TIMES


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_align_then_score(run, colours, tiny_dinov2, tmp_path):
    status, printed, _ = run("align", *colours, "--encoder", tiny_dinov2, "--json")
    assert status == 0
    assert json.loads(printed) == json.loads(
        (tmp_path / "colours-timeline/timeline.json").read_text()
    )
    assert json.loads(printed)["steps"][1]["image"] == "steps/02.png"
    assert (tmp_path / "colours-timeline/report.html").is_file()

    truth = {"steps": [{"spans": [times]} for times in SHOT_TIMES]}
    (tmp_path / "truth.json").write_text(json.dumps(truth))
    _, printed, _ = run("score", "colours-timeline/timeline.json", "truth.json", "--json")
    assert json.loads(printed)["miou"] == pytest.approx(100)


def test_the_table_shows_text_as_text(run, colours, tiny_dinov2, tmp_path):
    steps = [
        {"text": f"[/bold] :smile: \x1b[2J{n}", "image": f"pictures/{n}.png"} for n in (1, 2, 3, 4)
    ]
    (tmp_path / "manual.json").write_text(json.dumps({"steps": steps}))
    _, printed, _ = run("align", colours[0], "manual.json", "--encoder", tiny_dinov2)
    assert "2 [/bold] :smile: [2J2 0:02.3 0:06.4" in " ".join(printed.split())


def test_steps_writes_a_manual_that_can_be_edited_and_aligned(run, colours, tiny_dinov2, tmp_path):
    write_booklet(tmp_path / "house.pdf")
    _, printed, _ = run("steps", "house.pdf", "-o", "out", "--json")
    steps = json.loads(printed)["steps"]
    assert [step["text"] for step in steps] == [part.instruction for part in PARTS]
    assert [step["page"] for step in steps] == [3, 3, 4, 4, 5, 5, 6, 6]
    assert Image.open(tmp_path / "out/contact-sheet.png").width > 1000

    edited = json.dumps({"steps": [steps[2], steps[0]]})
    (tmp_path / "out/manual.json").write_text(edited)
    pictures = files_in(tmp_path / "out/steps")
    run("align", colours[0], "out/manual.json", "-o", "out", "--encoder", tiny_dinov2)
    aligned = Timeline.load(tmp_path / "out/timeline.json").steps
    assert [(step.number, step.image.name) for step in aligned] == [(1, "03.png"), (2, "01.png")]
    assert files_in(tmp_path / "out/steps") == pictures

    run("steps", "house.pdf", "-o", "out")
    assert (tmp_path / "out/manual-earlier-1.json").read_text() == edited


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gone.mp4 pictures", "gone.mp4: the file does not exist"),
        ("empty.mp4 pictures", "empty.mp4: the file is empty"),
        ("junk.mp4 pictures", "junk.mp4: this is not a video that can be read"),
        ("page.mp4 pictures", "page.mp4: this is a web page"),
        ("sound.wav pictures", "sound.wav: the file has no video track"),
        ("pictures/1.png pictures", "pictures/1.png: this is a picture or a text"),
        ("pictures colours.mp4", "pictures: there is no video in this folder"),
        ("broken.pdf colours.mp4", "broken.pdf: this is a PDF, not a video"),
        ("colours.mp4 gone.pdf", "gone.pdf: the file does not exist"),
        ("colours.mp4 empty.txt", "empty.txt: the file is empty"),
        ("colours.mp4 blank.md", "blank.md: the manual has no steps"),
        ("colours.mp4 junk.txt", "junk.txt: this is not a text file"),
        ("colours.mp4 broken.pdf", "broken.pdf: this is not a PDF that can be read"),
        ("colours.mp4 colours.mp4", "colours.mp4: a manual is a PDF"),
        ("colours.mp4 out", "out: the folder holds no pictures"),
        ("colours.mp4 pictures -o junk.txt/x", "junk.txt: this is a file"),
    ],
)
def test_bad_input_is_one_message_before_any_model(
    run, colours, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.delattr(PretrainedEncoder, "__init__")
    (tmp_path / "out").mkdir()
    for name, content in {
        "out/timeline.json": b"earlier",
        "empty.mp4": b"",
        "empty.txt": b"",
        "blank.md": b" \n\n",
        "junk.mp4": bytes(range(256)) * 9,
        "junk.txt": bytes(range(256)) * 9,
        "page.mp4": b"<!DOCTYPE html><html></html>",
        "broken.pdf": b"%PDF-1.7\nnothing",
    }.items():
        (tmp_path / name).write_bytes(content)
    with wave.open(str(tmp_path / "sound.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))
    before = files_in(tmp_path)

    status, printed, error = run("align", "-o", "out", *arguments.split())
    assert (status, printed) == (2, "")
    assert error.startswith(f"error: {message}")
    assert error.count("\n") == 1
    assert files_in(tmp_path) == before


@pytest.mark.pretrained
def test_the_demo_with_the_real_encoders(run, tmp_path, monkeypatch):
    status, printed, _ = run("demo", "-o", "demo")
    assert status == 0
    assert "mIoU" in printed
    [answer, *_] = json.loads((tmp_path / "demo/plan.json").read_text())["answers"]
    assert [step["number"] for step in answer["steps"]] == [3, 2, 4]
    wall, door, window, roof, flag, *_ = Timeline.load(tmp_path / "demo/timeline.json").steps
    starts = [step.spans[0].start for step in (wall, window, door, roof)]
    assert starts == sorted(starts)
    assert flag.status != "found"
    _, printed, _ = run("score", "demo/timeline.json", "demo/truth.json", "--json")
    assert json.loads(printed)["miou"] > 60
    good, forgetful, hasty, _ = stepline.audit(tmp_path / "demo/shift").cycles
    assert (good.result, forgetful.steps[2].verdict) == ("pass", "skipped")
    assert hasty.steps[3].marks == ["rushed"]
