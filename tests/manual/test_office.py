"""Slides, spreadsheets, OpenDocument and the layouts that people build in Word."""

import docx
import openpyxl
import pptx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt
from pptx.util import Cm

import stepline
from tests.manual.documents import COLOURS, add_slide, colours_of, png, write_open_document
from tests.manual.test_procedures import STEPS, A, B, C, D


def read(document, path):
    document.save(path)
    return stepline.read_manual(path)


def texts(manual):
    return [step.text for step in manual]


def test_slides_without_numbers_are_steps_from_the_first_instruction(tmp_path):
    deck = pptx.Presentation()
    add_slide(deck, "Pond pump", "Ann Lee, Pond Works", layout=0)
    add_slide(deck, "The pump", "It has four parts.", ["purple"])
    for text, colour in zip(STEPS, COLOURS, strict=False):
        slide = add_slide(deck, "Cleaning", text, ["teal", colour])
    slide.placeholders[1].text = ""
    slide.notes_slide.notes_text_frame.text = D
    add_slide(deck, "Old way", "Shake the pump.", ["purple"]).element.set("show", "0")
    add_slide(deck, "Questions?", "ann@example.org")
    manual = read(deck, tmp_path / "a.pptx")
    # The picture that every slide has is a logo.
    assert [(step.page, step.text, colours_of(step)) for step in manual] == [
        (page, f"Cleaning. {text}", [colour])
        for page, text, colour in zip(range(3, 7), STEPS, COLOURS, strict=False)
    ]
    assert "each slide is one step" in manual.selection.doubts[0]
    assert "the slide 'The pump' on page 2" in manual.selection.left_out


@pytest.mark.parametrize("torques", [(5, 12, 8, 20), (5, 8, 12, 20), (5, 5, 8, 12)])
def test_a_value_on_every_slide_is_no_footer(tmp_path, torques):
    deck = pptx.Presentation()
    for number, (text, torque) in enumerate(zip(STEPS, torques, strict=True), 1):
        slide = add_slide(deck, text, f"Torque: {torque} Nm")
        slide.shapes.add_textbox(0, Cm(18), Cm(9), Cm(1)).text = f"Pond Works 2020, p. {number}/4"
    manual = read(deck, tmp_path / "a.pptx")
    assert texts(manual) == [
        f"{text} Torque: {torque} Nm" for text, torque in zip(STEPS, torques, strict=True)
    ]
    assert manual.selection.left_out == ("the repeated text 'Pond Works 2020, p. 1/4' on page 1",)


def test_captions_on_a_slide_get_the_pictures_above_them(tmp_path):
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    for index in (2, 0, 3, 1):
        left, top = Cm(1 + 12 * (index % 2)), Cm(1 + 9 * (index // 2))
        shapes.add_textbox(left, top + Cm(6), Cm(10), Cm(1)).text = f"{index + 1}. {STEPS[index]}"
        shapes.add_picture(png(COLOURS[index]), left, top, Cm(7))
    manual = read(deck, tmp_path / "a.pptx")
    assert texts(manual) == STEPS
    assert list(map(colours_of, manual)) == [[colour] for colour in COLOURS[:4]]


def test_automatic_numbers_go_on_from_slide_to_slide(tmp_path):
    deck = pptx.Presentation()
    for start in (1, 3):
        slide = add_slide(deck, "Cleaning", "\n".join(STEPS[start - 1 : start + 1]))
        for paragraph in slide.placeholders[1].text_frame.paragraphs:
            settings = paragraph._p.get_or_add_pPr()
            number = settings.tag.replace("pPr", "buAutoNum")
            settings.append(settings.makeelement(number, {"startAt": str(start)}))
    manual = read(deck, tmp_path / "a.pptx")
    assert [(step.label, step.text) for step in manual] == list(zip("1234", STEPS, strict=True))


def test_pictures_that_lie_over_a_table_on_a_slide(tmp_path):
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    table = shapes.add_table(4, 3, Cm(1), Cm(1), Cm(22), Cm(16)).table
    for row, text in enumerate(STEPS):
        table.cell(row, 0).text, table.cell(row, 1).text = str(row + 1), text
        shapes.add_picture(png(COLOURS[row]), Cm(17), Cm(1.3 + 4 * row), Cm(4))
    manual = read(deck, tmp_path / "a.pptx")
    assert texts(manual) == STEPS
    assert list(map(colours_of, manual)) == [[colour] for colour in COLOURS[:4]]


def test_a_form_in_a_workbook(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.title = "Bill"
    for row in [("Part", "Qty", "Price"), ("Mesh", 2, 3.5), ("Seal", 4, 0.2)]:
        workbook.active.append(row)
    sheet = workbook.create_sheet("Work")
    for row in [
        ("Document", "WI-12", "Revision", 3),
        (),
        (None, "Op", "Description", "Safety", "Time (s)"),
        (None, "Emptying"),
        (None, 10, A, "Wear gloves", 30),
        (None, 20, B, "n/a", 20),
        (None, None, "It is heavy."),
        (None, "Filling"),
        (None, 30, D, None, 60),
    ]:
        sheet.append(row)
    old = workbook.create_sheet("Old")
    old.append((1, "Shake the pump."))
    old.sheet_state = "hidden"
    manual = read(workbook, tmp_path / "a.xlsx")
    assert [(step.label, step.section, step.text) for step in manual] == [
        ("10", "Emptying", f"{A} Safety: Wear gloves"),
        ("20", "Emptying", f"{B} It is heavy."),
        ("30", "Filling", D),
    ]
    assert manual[0].cautions == ("Safety: Wear gloves",)
    assert manual.parts == ("Mesh (2)", "Seal (4)")
    assert "the column 'Time (s)'" in manual.selection.left_out


WITH_COMMAS = ["Drain the tank, slowly.", "Lift the filter out.", "Rinse it, dry it, oil it."]


@pytest.mark.parametrize(
    "content",
    [
        "{}\n{}\n{}",
        'Instruction\n"{}"\n"{}"\n"{}"',
        '1,"{}"\n2,"{}"\n3,"{}"',
        "sep=;\nNr;Text;Wer\n1;{};Ann\n2;{};Ann\n3;{};Bob\n;;",
        "Who\tAction\nAnn\t{}\nAnn\t{}\nBob\t{}",
        'text,number\n"{}",1\n\n"{}",2\n"{}",3',
    ],
)
def test_csv_as_people_save_it(tmp_path, content):
    (tmp_path / "a.csv").write_text(content.format(*WITH_COMMAS))
    assert texts(stepline.read_manual(tmp_path / "a.csv")) == WITH_COMMAS


def test_a_vast_sheet_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("a,b,c,d,e,f\n" * 10_000)
    with pytest.raises(stepline.InputError, match=r"a\.csv: .* 50,000 cells at most"):
        stepline.read_manual(tmp_path / "a.csv")


def in_one_cell(document):
    rows = document.add_table(2, 2).rows
    rows[0].cells[0].text, rows[0].cells[1].text = "Purpose", "Clean the pump."
    rows[1].cells[0].text = "Procedure"
    for text in STEPS:
        rows[1].cells[1].add_paragraph(text, "List Number")


def in_text_boxes(document):
    for number in (2, 1, 4, 3):
        document.add_paragraph()._p.append(
            parse_xml(
                f"<w:r {nsdecls('w')}><w:pict><w:txbxContent><w:p><w:r><w:t>Step {number}: "
                f"{STEPS[number - 1]}</w:t></w:r></w:p></w:txbxContent></w:pict></w:r>"
            )
        )


def in_rows_without_numbers(document):
    table = document.add_table(0, 2)
    for row in [("Action", "Who"), *((text, "Fitter") for text in STEPS)]:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text


def in_a_grid(document):
    table = document.add_table(4, 2)
    for index, text in enumerate(STEPS):
        row, column = 2 * (index // 2), index % 2
        table.cell(row, column).paragraphs[0].add_run().add_picture(png(COLOURS[index]))
        table.cell(row + 1, column).text = f"{index + 1}. {text}"


@pytest.mark.parametrize(
    "lay_out", [in_one_cell, in_text_boxes, in_rows_without_numbers, in_a_grid]
)
def test_layouts_in_word(tmp_path, lay_out):
    document = docx.Document()
    document.add_paragraph("Pond pump")
    lay_out(document)
    manual = read(document, tmp_path / "a.docx")
    assert (manual.title, texts(manual)) == ("Pond pump", STEPS)
    colours = [colour for step in manual for colour in colours_of(step)]
    assert colours == (COLOURS[:4] if lay_out is in_a_grid else [])


@pytest.mark.parametrize(("setting", "value"), [("bold", True), ("size", Pt(16))])
def test_headings_in_word_may_be_formatted_by_hand(tmp_path, setting, value):
    document = docx.Document()
    titles = ["Tank", "Filter", "Mesh", "Water"]
    for title, text in zip(titles, STEPS, strict=True):
        setattr(document.add_paragraph().add_run(title).font, setting, value)
        document.add_paragraph(text)
        document.add_paragraph("It takes a minute.")
    assert [step.title for step in read(document, tmp_path / "a.docx")] == titles


def test_open_document_counts_on_and_leaves_remarks_out(tmp_path):
    def listed(*texts, settings=""):
        items = "".join(
            f"<text:list-item><text:p>{text}</text:p></text:list-item>" for text in texts
        )
        return f'<text:list text:style-name="N" {settings}>{items}</text:list>'

    remark = "<office:annotation><text:p>Ask Ann.</text:p></office:annotation>"
    write_open_document(
        tmp_path / "a.odt",
        listed(A.replace(" ", "<text:s/>"), f"<text:span>{B}</text:span>{remark}")
        + "<text:p>It drips.</text:p>"
        + listed(C, settings='text:continue-numbering="true"'),
    )
    manual = stepline.read_manual(tmp_path / "a.odt")
    assert [(step.label, step.text) for step in manual] == [
        ("1", A),
        ("2", f"{B} It drips."),
        ("3", C),
    ]
