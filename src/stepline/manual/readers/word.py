"""A Word document as blocks."""

import io
import logging
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil, floor
from pathlib import Path
from typing import Any

import docx
from docx.opc.exceptions import OpcError
from docx.oxml.exceptions import XmlchemyError
from docx.oxml.ns import qn
from docx.text.paragraph import Paragraph
from lxml.etree import LxmlError

from stepline._support.files import file_digest, without_invisibles
from stepline.errors import InputError
from stepline.manual.readers.plain_text import blocks_from_lines, counted_bare_numbers
from stepline.manual.readers.scratch import scratch_picture
from stepline.manual.structure.blocks import AUTOMATIC_MARKER, Block, Kind, join_sentences
from stepline.manual.structure.headings import opens_caution
from stepline.manual.structure.labels import parse_label
from stepline.manual.structure.left_out import quoted, summary
from stepline.manual.structure.tables import Row, table_blocks
from stepline.media.pictures import decode_picture, png_bytes

_logger = logging.getLogger(__name__)

_MAX_XML_BYTES, _MAX_UNPACKED_BYTES = 50_000_000, 1_000_000_000
_MAX_STYLE_DEPTH = 20
_LIST_LEVELS, _TWIPS_PER_CHARACTER = 9, 90
# A deeper level of a list is nested, however little it is indented.
_LEVEL_INDENT = 100
_DAMAGE = (zipfile.BadZipFile, zlib.error, OpcError, XmlchemyError, LxmlError, LookupError)
# Word stores a shape twice, the second time for older programs.
_NOT_FALLBACK = "[not(ancestor::*[local-name()='Fallback'])]"
_NOT_CONTENT_STYLES = re.compile(r"caption|toc |table of ", re.I)


def word_blocks(path: Path) -> list[Block]:
    """Headings, list items, table rows and paragraphs, with tracked changes accepted."""
    try:
        _require_small(path)
        with path.open("rb") as file:
            return _Reader(docx.Document(file), path).blocks()
    except InputError:
        raise
    except (*_DAMAGE, ValueError, EOFError, NotImplementedError, RuntimeError) as error:
        cause = "this is not a Word document that can be read; it may be damaged or locked"
        raise InputError(path, cause) from error


def _require_small(path: Path) -> None:
    with zipfile.ZipFile(path) as package:
        sizes = {member.filename: member.file_size for member in package.infolist()}
    xml_bytes = sum(size for name, size in sizes.items() if "/media/" not in name)
    if xml_bytes > _MAX_XML_BYTES or sum(sizes.values()) > _MAX_UNPACKED_BYTES:
        raise InputError(path, "unpacked, a Word document may hold 50 MB of text and 1 GB in all")


class _Reader:
    def __init__(self, document: Any, path: Path) -> None:
        self._document, self._path, self._digest = document, path, file_digest(path)
        self._counts: Counter[tuple[int, int]] = Counter()
        self._left_out: dict[str, str] = {}
        self._picture_count = 0

    def blocks(self) -> list[Block]:
        blocks: list[Block] = []
        after_blank = False
        for element in self._document.element.body.xpath(".//w:p | .//w:tbl"):
            if any(parent.tag in (qn("w:p"), qn("w:tbl")) for parent in element.iterancestors()):
                continue
            if element.tag == qn("w:tbl"):
                rows = element.xpath("./w:tr | ./w:sdt/w:sdtContent/w:tr")
                found = table_blocks([self._row(row) for row in rows]) if rows else []
            else:
                found = self._paragraph_blocks(element)
            for block in found[:1]:
                block.after_blank = after_blank
            blocks += [*found, *self._text_box_cautions(element)]
            after_blank = not found
        if self._left_out:
            _logger.warning("%s: %s", self._path, summary(list(self._left_out.values())))
        return _with_bare_numbers_read(blocks)

    def _paragraph_blocks(self, element: Any) -> list[Block]:
        text, pictures = _text(element), self._pictures(element)
        style = _styles(Paragraph(element, self._document))[0].name or ""
        if text and _NOT_CONTENT_STYLES.match(style):
            self._note_left_out("captions and tables of contents", text)
            text = ""
        item = self._list_item(element)
        if heading := re.fullmatch(r"heading ([1-6])|title", style, re.I):
            text = f"{item.number}. {text}" if item and item.number else text
            return [Block(Kind.HEADING, text, pictures, level=int(heading[1] or 1))]
        if item:
            return [replace(item, text=text.strip(), pictures=pictures)]
        if not (text or pictures):
            return []
        # Numbers and bullets may also have been typed.
        blocks = blocks_from_lines(text.split("\n")) or [Block(Kind.PARAGRAPH)]
        blocks[-1].pictures = pictures
        indent = _indent(self._formats(element))
        return [replace(block, indent=block.indent + indent) for block in blocks]

    def _text_box_cautions(self, element: Any) -> Iterator[Block]:
        """The cautions in text boxes. Other text boxes label drawings, and are left out."""
        for box in element.xpath(f".//w:txbxContent{_NOT_FALLBACK}"):
            lines = [
                "".join(part.text or "" for part in paragraph.iter(qn("w:t")))
                for paragraph in box.iter(qn("w:p"))
            ]
            if lines and opens_caution(lines[0]):
                yield Block(Kind.CAUTION, join_sentences(lines))
            elif text := join_sentences(lines):
                self._note_left_out("text boxes", text)

    def _note_left_out(self, what: str, text: str) -> None:
        self._left_out.setdefault(what, f"{what} (first {quoted(text)})")

    def _row(self, row: Any) -> Row:
        paragraphs = row.xpath(f".//w:p{_NOT_FALLBACK}")
        item = self._list_item(paragraphs[0]) if paragraphs else None
        texts = [text for paragraph in paragraphs if (text := _text(paragraph).strip())]
        return Row(texts, self._pictures(row), item.number if item else 0)

    def _formats(self, element: Any) -> list[Any]:
        """A paragraph and its styles. The first that has a setting decides."""
        return [element, *(style.element for style in _styles(Paragraph(element, self._document)))]

    def _list_item(self, element: Any) -> Block | None:
        """An item with no text yet, if Word gives the paragraph a number or a bullet."""
        formats = self._formats(element)
        name, depth = (
            int(
                next(
                    (
                        setting
                        for source in formats
                        for setting in source.xpath(f"w:pPr/w:numPr/w:{key}/@w:val")
                    ),
                    0,
                )
            )
            for key in ("numId", "ilvl")
        )
        if not name:
            return None
        lists = self._document.part.numbering_part.element
        level = (
            f"w:abstractNum[@w:abstractNumId=../w:num[@w:numId={name}]/w:abstractNumId/@w:val]"
            f"/w:lvl[@w:ilvl={depth}]"
        )
        indent = _indent([element]) or _indent([lists], f"{level}/") or _indent(formats)
        indent += depth * _LEVEL_INDENT
        if lists.xpath(f"{level}/w:numFmt/@w:val")[:1] == ["bullet"]:
            return Block(Kind.BULLET, indent=indent)
        self._counts[name, depth] += 1
        for deeper in range(depth + 1, _LIST_LEVELS):
            del self._counts[name, deeper]
        number, marker = self._counts[name, depth], f"{AUTOMATIC_MARKER} {name}/{depth}"
        return Block(Kind.NUMBERED, number=number, marker=marker, indent=indent)

    def _pictures(self, element: Any) -> list[Path]:
        paths = []
        for picture in element.xpath(
            f".//*[local-name()='blip' or local-name()='imagedata']{_NOT_FALLBACK}"
        ):
            # One that is only linked is never fetched.
            part = self._document.part.related_parts.get(
                picture.get(qn("r:embed")) or picture.get(qn("r:id"))
            )
            try:
                whole = decode_picture(io.BytesIO(part.blob if part else b""), self._path)
            except InputError:
                _logger.warning(
                    "%s: left out a picture that is linked, or is no photo or PNG", self._path
                )
                continue
            # Word keeps the whole picture, and notes the margins in thousandths of a percent.
            margins = picture.getparent().find(qn("a:srcRect"))
            left, top, right, bottom = (
                max(float(margins.get(side, 0)), 0) / 1e5 if margins is not None else 0
                for side in "ltrb"
            )
            if left + right < 0.99 and top + bottom < 0.99:
                width, height = whole.size
                first = (floor(left * width), floor(top * height))
                whole = whole.crop((*first, ceil((1 - right) * width), ceil((1 - bottom) * height)))
            self._picture_count += 1
            paths.append(scratch_picture(self._digest, self._picture_count, png_bytes(whole)))
        return paths


def _indent(formats: Sequence[Any], path: str = "") -> int:
    """In characters, from the first of `formats` that sets one."""
    query = f"{path}w:pPr/w:ind/@w:left | {path}w:pPr/w:ind/@w:start"
    twips = next((value for element in formats for value in element.xpath(query)), "0")
    return int(twips) // _TWIPS_PER_CHARACTER if twips.isdecimal() else 0


def _with_bare_numbers_read(blocks: list[Block]) -> list[Block]:
    """Recognise typed numbers without punctuation, which must count up across paragraphs."""
    if any(block.kind is Kind.NUMBERED for block in blocks):
        return blocks
    lines = [block.text if block.kind is Kind.PARAGRAPH else "" for block in blocks]
    for index in counted_bare_numbers(lines):
        if label := parse_label(lines[index]):
            blocks[index] = replace(
                blocks[index], kind=Kind.NUMBERED, text=label.rest, number=label.value
            )
    return blocks


def _styles(paragraph: Paragraph) -> list[Any]:
    """A paragraph's style, followed by the styles that it is based on."""
    styles: list[Any] = [paragraph.style]
    while styles[-1].base_style is not None and len(styles) < _MAX_STYLE_DEPTH:
        styles.append(styles[-1].base_style)
    return styles


def _text(paragraph: Any) -> str:
    runs = paragraph.xpath(
        ".//w:r[not(ancestor::w:moveFrom | ancestor::w:del | ancestor::w:txbxContent)]"
    )
    return without_invisibles("".join(run.text for run in runs)).rstrip()
