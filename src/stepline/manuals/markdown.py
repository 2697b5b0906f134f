"""A Markdown file as blocks."""

import logging
import re
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from stepline._documents import resolve_named_file
from stepline.manuals.labels import parse_label
from stepline.manuals.lists import Block, Kind, join_sentences
from stepline.manuals.plain_text import blocks_from_lines, read_manual_text

_logger = logging.getLogger(__name__)

# Metadata at the top, and the boxes of a check list.
_NOT_CONTENT = re.compile(r"\A---\n\w+:.*?\n---\n|(?<=[-*.] )\[[ xX]\] ", re.DOTALL)
_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]+:|//", re.IGNORECASE)
_LISTS = {"ordered_list": Kind.NUMBERED, "bullet_list": Kind.BULLET}


def markdown_blocks(path: Path) -> list[Block]:
    """The top-level headings, list items and paragraphs, as plain text with their pictures."""
    tokens = (
        MarkdownIt("commonmark").enable("table").parse(_NOT_CONTENT.sub("", read_manual_text(path)))
    )
    nodes = SyntaxTreeNode(tokens).children
    if all(node.type == "paragraph" for node in nodes):
        contents = [_content(node, path, keep_lines=True) for node in nodes]
        if any(pictures for _, pictures in contents):
            return [block for content in contents for block in _paragraph_blocks(*content)]
        return blocks_from_lines("\n\n".join(text for text, _ in contents).split("\n"))
    blocks = []
    for node in nodes:
        if node.type in _LISTS:
            first = int(node.attrs.get("start", 1)) if node.type == "ordered_list" else 0
            blocks += [
                Block(_LISTS[node.type], *_content(item, path), number=first and first + index)
                for index, item in enumerate(node.children)
            ]
        elif node.type == "table":
            blocks += _table_blocks(node, path)
        elif node.type == "heading":
            blocks.append(Block(Kind.HEADING, *_content(node, path), level=int(node.tag[1])))
        elif node.type == "paragraph":
            blocks += _paragraph_blocks(*_content(node, path, keep_lines=True))
        else:
            blocks.append(Block(Kind.PARAGRAPH, *_content(node, path)))
    return blocks


def _table_blocks(table: SyntaxTreeNode, path: Path) -> list[Block]:
    """A row that starts with a number is a numbered item."""
    blocks = []
    for row in (row for body in table.children[1:] for row in body.children):
        texts, pictures = zip(*(_content(cell, path) for cell in row.children), strict=True)
        label = parse_label(texts[0])
        text = join_sentences([label.rest, *texts[1:]] if label else texts)
        kind, number = (Kind.NUMBERED, label.value) if label else (Kind.PARAGRAPH, 0)
        blocks.append(Block(kind, text, [path for own in pictures for path in own], number=number))
    return blocks


def _paragraph_blocks(text: str, pictures: list[Path]) -> list[Block]:
    """Markdown runs lines such as `Step 1: ...` and `Step 2: ...` into one paragraph."""
    blocks = blocks_from_lines(text.split("\n")) or [Block(Kind.PARAGRAPH)]
    # With a picture for each, they pair up; otherwise the pictures follow the last.
    for index, picture in enumerate(pictures):
        blocks[index if len(pictures) == len(blocks) else -1].pictures.append(picture)
    return blocks


def _content(node: SyntaxTreeNode, path: Path, keep_lines: bool = False) -> tuple[str, list[Path]]:
    texts, html = [], _HtmlContent()
    for part in node.walk():
        if part.type == "html_block":
            texts.append(html.text_of(part.content))
        elif part.type in ("fence", "code_block"):
            texts.append(part.content)
        elif part.type == "inline":
            texts.append("".join(_inline_text(child, html) for child in part.children))
    pictures = []
    for source in html.picture_sources:
        if _ADDRESS.match(source):
            _logger.warning("%s: left out a picture that is not a file: %.80s", path, source)
        else:
            pictures.append(_picture_file(source, path))
    if any("![" in text for text in texts):
        _logger.warning("%s: a picture's link is not valid Markdown; write ![](<a b.png>)", path)
    return "".join(texts).strip() if keep_lines else join_sentences(texts), pictures


def _picture_file(source: str, document: Path) -> Path:
    """A link is an address: it may end in `?raw=true`, and `/` may mean the project's folder."""
    name = unquote(urlsplit(source).path)
    readings = [resolve_named_file(reading, document) for reading in (name, name.lstrip("/"))]
    return next((file for file in readings if file.is_file()), readings[0])


class _HtmlContent(HTMLParser):
    """Reads the HTML inside Markdown, and collects every picture in the order met."""

    def __init__(self) -> None:
        super().__init__()
        self.picture_sources: list[str] = []
        self._text = ""

    def text_of(self, html: str) -> str:
        self._text = ""
        self.feed(html)
        self.close()
        return self._text

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "img" and (source := dict(attrs).get("src")):
            self.picture_sources.append(source)
        elif tag == "br":
            self._text += " "

    def handle_data(self, data: str) -> None:
        self._text += data


def _inline_text(node: SyntaxTreeNode, html: _HtmlContent) -> str:
    if node.type == "image":
        html.picture_sources.append(str(node.attrs["src"]))
        return ""
    if node.type == "html_inline":
        return html.text_of(node.content)
    if node.type in ("softbreak", "hardbreak"):
        return "\n"
    if node.children:
        return "".join(_inline_text(child, html) for child in node.children)
    return node.content if node.token else ""
