"""A Word document as blocks."""

import io
import logging
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from math import ceil, floor
from pathlib import Path
from typing import Any

import docx
from docx.opc.exceptions import OpcError
from docx.oxml.exceptions import XmlchemyError
from docx.oxml.ns import qn
from docx.text.paragraph import Paragraph
from lxml.etree import LxmlError

from stepline._files import file_digest, without_invisibles
from stepline.errors import InputError
from stepline.manuals.labels import parse_label
from stepline.manuals.lists import Block, Kind, join_sentences
from stepline.manuals.plain_text import blocks_from_lines
from stepline.manuals.scratch import scratch_picture
from stepline.media.pictures import decode_picture, png_bytes

_logger = logging.getLogger(__name__)

_MAX_XML_BYTES, _MAX_UNPACKED_BYTES = 50_000_000, 1_000_000_000
_MAX_STYLE_DEPTH = 20
_DAMAGE = (zipfile.BadZipFile, zlib.error, OpcError, XmlchemyError, LxmlError, LookupError)
# Word stores a shape twice, the second time for older programs.
_NO_TWIN = "[not(ancestor::*[local-name()='Fallback'])]"
_NOT_CONTENT_STYLES = re.compile(r"caption|toc |table of ", re.I)


def word_blocks(path: Path) -> list[Block]:
    """Headings, list items, table rows and paragraphs, with tracked changes accepted."""
    try:
        _require_small(path)
        with path.open("rb") as file:
            return list(_Reader(docx.Document(file), path).blocks())
    except InputError:
        raise
    except (*_DAMAGE, ValueError, EOFError, NotImplementedError, RuntimeError) as error:
        cause = "this is not a Word document that can be read; it may be damaged or locked"
        raise InputError(path, cause) from error


def _require_small(path: Path) -> None:
    with zipfile.ZipFile(path) as package:
        sizes = {own.filename: own.file_size for own in package.infolist()}
    xml_bytes = sum(size for name, size in sizes.items() if "/media/" not in name)
    if xml_bytes > _MAX_XML_BYTES or sum(sizes.values()) > _MAX_UNPACKED_BYTES:
        raise InputError(path, "unpacked, a Word document may hold 50 MB of text and 1 GB in all")


class _Reader:
    def __init__(self, document: Any, path: Path) -> None:
        self._document, self._path, self._digest = document, path, file_digest(path)
        self._counts: Counter[str] = Counter()
        self._picture_count = 0

    def blocks(self) -> Iterator[Block]:
        item = None
        for element in self._document.element.body.xpath(".//w:p | .//w:tr"):
            if any(own.tag in (qn("w:p"), qn("w:tr")) for own in element.iterancestors()):
                continue
            if element.tag == qn("w:tr"):
                item = None
                yield self._row(element)
                continue
            text, pictures = _text(element), self._pictures(element)
            style = _styles(Paragraph(element, self._document))[0].name or ""
            if _NOT_CONTENT_STYLES.match(style):
                text = ""
            kind, depth, number = self._list_place(element)
            if heading := re.fullmatch(r"heading ([1-6])|title", style, re.I):
                text, item = f"{number}. {text}" if number else text, None
                yield Block(Kind.HEADING, text, pictures, level=int(heading[1] or 1))
            elif kind and item and (depth or (kind, item.kind) == (Kind.BULLET, Kind.NUMBERED)):
                item.text = join_sentences([item.text, text])
                item.pictures += pictures
            elif kind:
                yield (item := Block(kind, text, pictures, number=number))
            elif text or pictures:
                # Numbers and bullets may also have been typed.
                *earlier, last = blocks_from_lines(text.split("\n")) or [Block(Kind.PARAGRAPH)]
                last.pictures, item = pictures, None if text else item
                yield from (*earlier, last)

    def _row(self, row: Any) -> Block:
        """One that starts with a number, typed or automatic, is a numbered item."""
        paragraphs = row.xpath(f".//w:p{_NO_TWIN}")
        texts = [text for own in paragraphs if (text := _text(own))]
        number = self._list_place(paragraphs[0])[2] if paragraphs else 0
        if not number and texts and (label := parse_label(texts[0])):
            number, texts[0] = label.value, label.rest
        kind = Kind.NUMBERED if number else Kind.PARAGRAPH
        return Block(kind, join_sentences(texts), self._pictures(row), number=number)

    def _list_place(self, element: Any) -> tuple[Kind | None, int, int]:
        """The kind of list that a paragraph is in, its depth, and its number if it has one."""
        owners = [element, *(own.element for own in _styles(Paragraph(element, self._document)))]
        name, depth = (
            next((at for own in owners for at in own.xpath(f"w:pPr/w:numPr/w:{key}/@w:val")), "0")
            for key in ("numId", "ilvl")
        )
        if not int(name):
            return None, 0, 0
        lists = self._document.part.numbering_part.element
        kinds = lists.xpath(
            f"w:abstractNum[@w:abstractNumId=../w:num[@w:numId={int(name)}]/w:abstractNumId/@w:val]"
            f"/w:lvl[@w:ilvl={int(depth)}]/w:numFmt/@w:val"
        )
        if kinds[:1] == ["bullet"]:
            return Kind.BULLET, int(depth), 0
        self._counts[f"{name}/{depth}"] += 1
        return Kind.NUMBERED, int(depth), self._counts[f"{name}/{depth}"]

    def _pictures(self, element: Any) -> list[Path]:
        paths = []
        for picture in element.xpath(
            f".//*[local-name()='blip' or local-name()='imagedata']{_NO_TWIN}"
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
                max(float(margins.get(own, 0)), 0) / 1e5 if margins is not None else 0
                for own in "ltrb"
            )
            if left + right < 0.99 and top + bottom < 0.99:
                width, height = whole.size
                first = (floor(left * width), floor(top * height))
                whole = whole.crop((*first, ceil((1 - right) * width), ceil((1 - bottom) * height)))
            self._picture_count += 1
            paths.append(scratch_picture(self._digest, self._picture_count, png_bytes(whole)))
        return paths


def _styles(paragraph: Paragraph) -> list[Any]:
    """Its style, then those that it is based on."""
    styles: list[Any] = [paragraph.style]
    while styles[-1].base_style is not None and len(styles) < _MAX_STYLE_DEPTH:
        styles.append(styles[-1].base_style)
    return styles


def _text(paragraph: Any) -> str:
    runs = paragraph.xpath(
        ".//w:r[not(ancestor::w:moveFrom | ancestor::w:del | ancestor::w:txbxContent)]"
    )
    return without_invisibles("".join(run.text for run in runs)).replace("\t", " ").strip()
