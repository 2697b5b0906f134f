import json
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import stepline
from stepline import InputError, Timeline
from stepline.alignment.cues.words import Words
from stepline.drafting.outline import Outliner, snapped
from stepline.drafting.sketch import Sketch
from stepline.export import formats
from tests.support import FORMATS, making

COLOURS = [name for name, _ in making.SHOTS]
SHELF = [
    "Hi everyone and welcome back to the channel.",
    "Today is a lovely day, and I am glad that you are here.",
    "So now we're going to push the dowels into the side panels.",
    "They go in quite easily.",
    "Next you want to screw the shelf to both sides.",
    "That looks good to me.",
    "And then nail the back panel to the frame.",
    "It is a bit noisy, sorry.",
    "Now hang the doors on their hinges.",
    "There we are.",
    "Thanks for watching, and see you next time.",
]


def draft(video, **options):
    return stepline.draft(video, encoders=[making.ColourEncoder()], **options)


def subtitles(path, sentences, seconds):
    times = [f"{at * seconds // 60:02d}:{at * seconds % 60:02d}.000" for at in range(99)]
    cues = (f"{times[at]} --> {times[at + 1]}\n{text}" for at, text in enumerate(sentences))
    path.write_text("\n\n".join(["WEBVTT", *cues]), encoding="utf-8")
    return path


def still_video(path, seconds):
    return making.write_video(path, [making.flat("grey")] * seconds, np.arange(seconds))


@pytest.fixture
def no_text_encoder(monkeypatch):
    monkeypatch.setattr(Words, "has_default_encoder", False)


def test_without_words_a_step_has_its_still_and_other_takes_align_with_it(colours, tmp_path):
    timeline = draft(colours[0], output=tmp_path / "out")
    assert making.intervals(timeline) == [[pytest.approx(span)] for span in making.SHOT_TIMES]
    assert timeline == Timeline.load(tmp_path / "out")
    assert [step.text for step in timeline] == [None] * 4
    other = making.colour_video(tmp_path / "other.mp4", [(name, 3) for name in COLOURS])
    aligned = stepline.align(other, tmp_path / "out/manual.json", encoders=[making.ColourEncoder()])
    assert [step.start for step in aligned] == pytest.approx([0, 3, 6, 9])


def test_every_export_works_from_a_draft(tmp_path):
    timeline = draft(making.colour_video(tmp_path / "a.mp4", [(name, 10) for name in COLOURS]))
    for name in formats.FORMATS:
        assert stepline.export_timeline(timeline, name, tmp_path / f"as-{name}").paths


def test_listed_chapters_are_the_steps(run, colours, tmp_path, monkeypatch):
    (tmp_path / "list.txt").write_text(f"0:00 {making.HOSTILE}\n0:06 The rest")
    with (tmp_path / "list.txt").open() as pasted:
        monkeypatch.setattr("sys.stdin", pasted)
        status, printed, _ = run("draft", colours[0], "--chapters", "-", "--json")
    steps = [(step["text"], step["spans"][0]["end"]) for step in json.loads(printed)["steps"]]
    assert (status, steps) == (0, [(making.HOSTILE, 6), ("The rest", 11)])
    assert stepline.read_manual(tmp_path / "colours-draft/manual.json")[1].text == "The rest"
    with pytest.raises(InputError, match=r"ends at 0:11.0, but the chapters have one at 1:00"):
        draft(colours[0], chapters="0:00 a\n1:00 b")


def test_drafting_again_keeps_a_corrected_draft(colours, tmp_path):
    draft(colours[0], output=tmp_path / "out").with_text(1, "Mine").save(tmp_path / "out")
    draft(colours[0], output=tmp_path / "out", chapters="0:00 a\n0:05 b")
    kept = Timeline.load(tmp_path / "out/timeline-earlier-1.json")
    assert kept[0].text == "Mine"
    assert Image.open(kept[0].image).getpixel((9, 9))[0] > 240


def test_titles_on_the_screen_begin_and_name_the_steps(tmp_path):
    titles, pictures = ["Cut the boards", "Sand the edges", "Paint the frame"], []
    for title, colour in zip(titles, COLOURS, strict=False):
        card = Image.new("RGB", (480, 270), "white")
        ImageDraw.Draw(card).text((40, 110), title, "black", ImageFont.load_default(40))
        pictures += [np.asarray(card)] * 2 + [np.asarray(Image.new("RGB", card.size, colour))] * 6
    timeline = draft(making.write_video(tmp_path / "a.mp4", pictures, np.arange(24)))
    assert [(step.text, step.start) for step in timeline] == list(
        zip(titles, [0, 8, 16], strict=True)
    )


@pytest.mark.usefixtures("no_text_encoder")
def test_counted_steps_get_the_words_that_are_said_in_them(tmp_path):
    said = ["Step one, glue the base.", "Nice.", "Step two, hang the doors.", "Step three. Wax it."]
    file = subtitles(tmp_path / "said.vtt", said, 5)
    timeline = draft(still_video(tmp_path / "a.mp4", 20), subtitles=file)
    assert [(step.start, step.text) for step in timeline] == [
        (0, "Glue the base"),
        (10, "Hang the doors"),
        (pytest.approx(15), "Wax it"),
    ]


@pytest.mark.usefixtures("no_text_encoder")
def test_where_nobody_speaks_for_long_the_picture_tells_the_steps(tmp_path):
    pictures = [making.flat(colour) for colour in COLOURS for _ in range(40)]
    video = making.write_video(tmp_path / "a.mp4", pictures, np.arange(160))
    timeline = draft(video, subtitles=subtitles(tmp_path / "said.vtt", SHELF[2:7], 8))
    assert [(step.start, step.text) for step in timeline[-3:]] == [
        (40, None),
        (80, None),
        (120, None),
    ]
    assert timeline[-4].text
    assert timeline[-4].end <= 40


@pytest.mark.pretrained
def test_narration_of_work_that_is_not_cooking_gives_its_instructions(tmp_path):
    file = subtitles(tmp_path / "said.vtt", SHELF, 8)
    texts = [step.text for step in draft(still_video(tmp_path / "a.mp4", 88), subtitles=file)]
    instructions = {
        "Push the dowels into the side panels",
        "Screw the shelf to both sides",
        "Nail the back panel to the frame",
        "Hang the doors on their hinges",
    }
    assert instructions <= set(texts)
    assert {texts[0], texts[-1]} <= instructions


def test_one_sentence_is_too_little_to_go_by():
    assert Outliner(None, 0).narrated([(0, 1, "Hello")], 10) == []


@pytest.mark.parametrize(
    ("cuts", "edges"),
    [([], [0, 10, 13, 30]), ([11.2], [0, 11.2, 13, 30]), ([9, 14, 25], [0, 9, 14, 30])],
)
def test_edges_move_to_near_cuts_and_no_step_vanishes(cuts, edges):
    sketches = [Sketch(*span, "speech", 0.5) for span in pairwise([0, 10, 13, 30])]
    assert [one[:2] for one in snapped(sketches, np.array(cuts))] == list(pairwise(edges))


def test_a_stored_draft_opens_whole():
    timeline = Timeline.load(FORMATS / "timeline-1-draft.json")
    assert timeline.drafted
    assert (timeline[0].cues, timeline.manual) == (["chapter"], FORMATS / "manual.json")
