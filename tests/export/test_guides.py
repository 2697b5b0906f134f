"""What every guide says, read back from each format."""

import re

import docx
import lxml.html
import pypdfium2
import pytest
from markdown_it import MarkdownIt
from PIL import Image

import stepline
from tests.support.guides import GUIDE_FORMATS, bench_timeline
from tests.support.making import colour_video
from tests.support.shifts import shift, with_fields

MARKUP = '#panic("x") $a$ *b* _c_ `d` <i>e</i> @f // g \\ ] {{ 7 * 7 }} &amp; "h" --- i~j'


@pytest.fixture
def timeline(tmp_path):
    return bench_timeline(tmp_path)


@pytest.fixture(params=GUIDE_FORMATS)
def read(request, tmp_path):
    """Exports a timeline in each format. Returns what a reader sees as one line, and the notes."""

    def read(timeline):
        to = request.param
        (path, *_), notes = stepline.export_timeline(timeline, to, tmp_path / f"guide.{to}")
        if to == "pdf":
            texts = [page.get_textpage().get_text_bounded() for page in pypdfium2.PdfDocument(path)]
        elif to == "docx":
            texts = [paragraph.text for paragraph in docx.Document(path).paragraphs]
        else:
            source = path.read_text(encoding="utf-8")
            page = lxml.html.fromstring(MarkdownIt().render(source) if to == "markdown" else source)
            texts = page.xpath("//text()[not(ancestor::head|ancestor::nav|ancestor::script)]")
        return " ".join(" ".join(texts).split()), notes

    return read


def test_a_guide_says_all_of_the_manual_once_and_in_order(read, timeline):
    text, _ = read(timeline)
    expected = [
        *("Garden bench", "Tools", "Hex key", "Mallet", "Parts and materials", "8 dowels"),
        *("Frame", "Step 1", "Join the legs", "Tap them home.", "Caution: mind your fingers."),
        *("In the video from 0:00 to 0:02", "Step 2", "Fit the rail"),
        *("Seat", "Step 3", "Oil the slats", "Step 4", "Lay the slats"),
    ]
    without_footers = re.sub(r"Garden bench \d / \d", "", text)
    assert re.findall("|".join(map(re.escape, expected)), without_footers) == expected


def test_a_draft_shows_each_still_once(timeline, tmp_path):
    picture = tmp_path / "still.png"
    Image.new("RGB", (8, 8)).save(picture)
    steps = [step.model_copy(update={"image": picture}) for step in timeline if step.spans]
    draft = timeline.model_copy(update={"steps": steps, "drafted": True})
    [page], _ = stepline.export_timeline(draft, "html", tmp_path / "guide.html")
    assert page.read_text(encoding="utf-8").count("<img") == len(steps)


def test_guesses_are_marked_until_a_person_has_checked_them(read, timeline):
    text, notes = read(timeline)
    assert notes == ["Steps 2 and 3 are not checked, and may be wrong."]
    assert "For 2 of 4 steps" in text
    assert "Fit the rail Not checked: perhaps in the video from 0:02 to 0:04" in text
    assert "Oil the slats Not checked: not found in the video" in text

    text, notes = read(timeline.with_spans(2, [(2, 4)]).with_absent(3))
    assert (notes, "checked" in text) == ([], False)
    assert "Oil the slats Not shown in the video" in text


def test_text_stays_text_wherever_it_stands(read, timeline):
    places = {"title": "T", "text": "B", "section": "S", "label": "L"}
    fields = {name: f"{mark}{MARKUP}" for name, mark in places.items()}
    step = timeline[0].model_copy(update=fields | {"cautions": (f"C{MARKUP}",)})
    front = {"title": f"G{MARKUP}", "tools": (f"O{MARKUP}",), "parts": (f"P{MARKUP}",)}
    text, _ = read(timeline.model_copy(update={"steps": [step], **front}))
    # A PDF breaks its lines wherever it may.
    pattern = f"(.){re.escape(MARKUP.replace(' ', ''))}"
    assert re.findall(pattern, text.replace(" ", ""))[:8] == list("GOPSLTBC")


@pytest.mark.parametrize(
    ("manual", "video", "title"),
    [
        ("oak-stool.pdf", "my-film.mp4", "Oak stool"),
        ("manual.pdf", "bird_box.mp4", "Bird box"),
        ("manual.pdf", "video.mp4", "Step-by-step guide"),
    ],
)
def test_without_a_title_a_telling_file_name_will_do(tmp_path, manual, video, title):
    timeline = shift([(1, 1)], steps=["Sand"], gap=0, video=tmp_path / video)
    colour_video(tmp_path / video, [("red", 1)])
    timeline = timeline.model_copy(update={"manual": tmp_path / manual})
    (path, _), notes = stepline.export_timeline(timeline, "markdown", tmp_path / "a.md")
    assert path.read_text().startswith(f"# {title}\n")
    assert bool(notes) == (video == "video.mp4")


def test_steps_have_the_numbers_that_the_manual_prints(timeline, tmp_path):
    for number, label in [(1, "1.1"), (2, "1.2"), (4, "2.1")]:
        timeline = with_fields(timeline, number, label=label)
    path = stepline.export_timeline(timeline, "markdown", tmp_path / "a.md").paths[0]
    names = re.findall("^### ([^:]*)", path.read_text(), re.MULTILINE)
    assert names == ["Step 1.1", "Step 1.2", "Unnumbered step", "Step 2.1"]


def test_of_a_shift_each_step_is_shown_once(tmp_path):
    video = colour_video(tmp_path / "a.mp4", [("red", 9)])
    cycles = [(1, 2, 0.3)], [(1, 2), (2, 2)]
    timeline = shift(*cycles, steps=["Wet", "Rub"], gap=1, video=video)
    (path, *_), notes = stepline.export_timeline(timeline, "markdown", tmp_path / "a.md")
    assert re.findall(r"^\*(.*)\*$", path.read_text(), re.MULTILINE) == [
        "In the video from 0:04 to 0:06, in cycle 2 of 2",
        "In the video from 0:06 to 0:08, in cycle 2 of 2",
    ]
    assert notes[0].startswith("Steps 1 and 2 are not checked in one cycle or more")


def test_word_gets_styles_and_the_direction_of_each_paragraph(timeline, tmp_path):
    timeline = with_fields(timeline, 1, text="חברו את הרגליים")
    [path] = stepline.export_timeline(timeline, "docx", tmp_path / "a.docx").paths
    document = docx.Document(path)
    styles = {paragraph.text: paragraph.style.name for paragraph in document.paragraphs}
    texts = ["Garden bench", "Mallet", "Seat", "Step 2: Fit the rail", timeline[0].cautions[0]]
    expected = ["Title", "List Bullet", "Heading 1", "Heading 2", "Caution"]
    assert [styles[text] for text in texts] == expected
    assert [one.text for one in document.paragraphs if one.runs[0].font.rtl] == [timeline[0].text]
