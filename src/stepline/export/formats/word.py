"""The guide as a Word document. Its looks are in named styles, which a person can change."""

import io

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor
from docx.text.paragraph import Paragraph

from stepline.export.formats.target import Target
from stepline.export.guide.content import GuideStep, make_guide
from stepline.export.guide.language import runs_leftwards
from stepline.manual.shortening import shortened

_PICTURE_ROOM_CM = (7.4, 7.0)
_MAX_PROPERTY_LETTERS = 255
_CAUTION, _TIMES, _UNCHECKED = "Caution", "Video Times", "Not Checked"


def write_docx(target: Target) -> None:
    guide, document = make_guide(target.timeline, target.video, target.notes), docx.Document()
    document.core_properties.title = shortened(guide.title, _MAX_PROPERTY_LETTERS)
    document.core_properties.author = document.core_properties.comments = ""
    _add_styles(document)
    _add_text(document, guide.title, "Title")
    if guide.warning:
        _add_text(document, guide.warning, _UNCHECKED)
    for heading, names in guide.supplies.items():
        _add_text(document, heading, "Heading 1")
        for name in names:
            _add_text(document, name, "List Bullet")
    for step in guide.steps:
        _add_step(document, step)
    with target.writing(target.path) as temporary:
        document.save(str(temporary))


def _add_styles(document: Document) -> None:
    caution, times, unchecked = (
        document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        for name in (_CAUTION, _TIMES, _UNCHECKED)
    )
    caution.base_style = times.base_style = unchecked.base_style = document.styles["Normal"]
    # python-docx has no interface for borders and shading. They must come before the spacing.
    properties, borders = caution.element.get_or_add_pPr(), OxmlElement("w:pBdr")
    rule = {"w:val": "single", "w:sz": "24", "w:space": "6", "w:color": "B02C23"}
    borders.append(OxmlElement("w:left", {qn(name): value for name, value in rule.items()}))
    properties.append(borders)
    properties.append(OxmlElement("w:shd", {qn("w:val"): "clear", qn("w:fill"): "FBEEED"}))
    caution.paragraph_format.left_indent = Pt(9)
    times.font.color.rgb, times.font.italic = RGBColor.from_string("5A6067"), True
    unchecked.font.color.rgb, unchecked.font.bold = RGBColor.from_string("8D5200"), True


def _add_step(document: Document, step: GuideStep) -> None:
    if step.new_section:
        _add_text(document, step.new_section, "Heading 1")
    _add_text(document, step.heading, f"Heading {step.level - 1}")
    paragraphs = [_add_text(document, step.words.body, "Normal")] if step.words.body else []
    paragraphs += [_add_text(document, caution, _CAUTION) for caution in step.words.cautions]
    if step.pictures:
        paragraphs.append(row := document.add_paragraph())
        for picture in step.pictures:
            width = Cm(picture.printed_width_cm(*_PICTURE_ROOM_CM))
            shape = row.add_run().add_picture(io.BytesIO(picture.jpeg), width=width)
            shape._inline.docPr.set("descr", step.description(picture))
            row.add_run(" ")
    for paragraph in paragraphs:
        paragraph.paragraph_format.keep_with_next = True
    _add_text(document, step.when, _UNCHECKED if step.is_unchecked else _TIMES)


def _add_text(document: Document, text: str, style: str) -> Paragraph:
    paragraph = document.add_paragraph(text, style)
    if runs_leftwards(text):
        paragraph._p.get_or_add_pPr().append(OxmlElement("w:bidi"))
        paragraph.runs[0].font.rtl = True
    return paragraph
