"""A Markdown file as blocks."""

import logging
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from stepline._support.documents import resolve_named_file
from stepline.errors import InputError
from stepline.manual.readers.markdown_html import EmbeddedHtml
from stepline.manual.readers.plain_text import (
    blocks_from_lines,
    is_heading,
    read_manual_text,
    sub_step_lines,
)
from stepline.manual.structure.blocks import Block, Kind, join_sentences
from stepline.manual.structure.headings import caution_word, opens_caution_in_item
from stepline.manual.structure.labels import parse_label
from stepline.manual.structure.tables import Row, table_blocks

_logger = logging.getLogger(__name__)

# Metadata at the top, and the boxes of a check list.
_NOT_CONTENT = re.compile(r"\A---\n\w+:.*?\n---\n|(?<=[-*.] )\[[ xX]\] ", re.DOTALL)
_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]+:|//", re.IGNORECASE)
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")
_LISTS = {"ordered_list": Kind.NUMBERED, "bullet_list": Kind.BULLET}
# The parser drops whatever lies deeper than this. A list inside a list takes two levels.
_MAX_NESTING = 50


def markdown_blocks(path: Path) -> list[Block]:
    """The top-level headings, list items and paragraphs, as plain text with their pictures."""
    return _Reader(_with_lists_closed(_NOT_CONTENT.sub("", read_manual_text(path))), path).blocks()


def _with_lists_closed(source: str) -> str:
    """Insert a blank line before "Steps:" or "Step 2", or Markdown joins it to a list item."""
    lines, is_in_item = [], False
    for line in source.split("\n"):
        words = line.replace("*", "")
        if _ITEM.match(line) or not line.strip():
            is_in_item = bool(line.strip())
        elif is_in_item and words[:1].isupper():
            label = parse_label(words)
            if is_heading(words) or (label and label.style == "word"):
                lines.append("")
                is_in_item = False
        lines.append(line)
    return "\n".join(lines)


class _Reader:
    def __init__(self, source: str, path: Path) -> None:
        self._source, self._lines, self._path = source, source.split("\n"), path
        self._html = EmbeddedHtml(source)

    def blocks(self) -> list[Block]:
        nodes = self._parse()
        if not all(node.type == "paragraph" for node in nodes):
            return [block for node in nodes for block in self._node_blocks(node)]
        contents = [self._content(node) for node in nodes]
        if any(pictures for _, pictures in contents):
            return [block for content in contents for block in _paragraph_blocks(*content)]
        return blocks_from_lines("\n\n".join(texts[0] for texts, _ in contents).split("\n"))

    def _parse(self) -> list[SyntaxTreeNode]:
        parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING}).enable("table")
        self._html.restrict(parser)
        tokens = parser.parse(self._source)
        for token in tokens:
            if token.level >= _MAX_NESTING - 1 and token.map:
                cause = f"lists or quotations are nested too deeply at line {token.map[0] + 1}"
                raise InputError(self._path, cause)
            if token.children:
                token.children = list(_flattened(token.children))
        return SyntaxTreeNode(tokens).children

    def _node_blocks(self, node: SyntaxTreeNode) -> list[Block]:
        if node.type in _LISTS:
            return [block for item in node.children for block in self._item_blocks(item, node)]
        if node.type == "table":
            rows = [self._row(row) for part in node.children for row in part.children]
            blocks = table_blocks(rows)
            # Markdown's first row is always a header.
            blocks = blocks[1:] if len(blocks) == len(rows) and not blocks[0].number else blocks
        else:
            texts, pictures = self._content(node)
            if node.type == "heading":
                blocks = [Block(Kind.HEADING, join_sentences(texts), pictures, int(node.tag[1]))]
            elif node.type == "paragraph":
                blocks = _paragraph_blocks(texts, pictures)
            else:
                blocks = [Block(Kind.PARAGRAPH, _quotation_text(texts), pictures)]
        for block in blocks[:1]:
            block.after_blank = self._is_after_blank(node)
        return blocks

    def _item_blocks(self, node: SyntaxTreeNode, parent: SyntaxTreeNode) -> list[Block]:
        """The item, and then those sub-steps that Markdown has no list for, such as `a.`."""
        texts, pictures = self._content(node)
        parts: list[list[str]] = [[]]
        sub_steps = sub_step_lines(["-", *"\n".join(texts).split("\n")])
        index = 0
        for text in texts:
            parts[-1].append("")
            for line in text.split("\n"):
                index += 1
                if index in sub_steps and index > 1:
                    parts.append([""])
                elif opens_caution_in_item(line):
                    parts[-1].append("")
                parts[-1][-1] += f" {line}"
        first, *others = map(join_sentences, parts)
        source_line = self._lines[node.map[0] if node.map else 0]
        item = Block(_LISTS[parent.type], first, pictures, after_blank=self._is_after_blank(node))
        item.indent = len(source_line) - len(source_line.lstrip())
        if item.kind is Kind.NUMBERED:
            item.number, item.marker = int(node.info), node.markup
        return [item, *(Block(Kind.PARAGRAPH, text) for text in others)]

    def _row(self, row: SyntaxTreeNode) -> Row:
        cells = [self._content(cell) for cell in row.children]
        pictures = [picture for _, cell_pictures in cells for picture in cell_pictures]
        return Row([join_sentences(texts) for texts, _ in cells], pictures)

    def _is_after_blank(self, node: SyntaxTreeNode) -> bool:
        return bool(node.map and node.map[0] and not self._lines[node.map[0] - 1].strip())

    def _content(self, node: SyntaxTreeNode) -> tuple[list[str], list[Path]]:
        """The text of each paragraph inside `node` with its line breaks, and the pictures."""
        texts = []
        self._html.picture_sources.clear()
        for part in node.walk():
            if part.type == "html_block":
                texts.append(self._html.text_of(part.content))
            elif part.type in ("fence", "code_block"):
                texts.append(part.content)
            elif part.type == "inline":
                texts.append("".join(map(self._inline_text, part.children)).strip())
        pictures = []
        for source in self._html.picture_sources:
            if _ADDRESS.match(source):
                message = "%s: left out a picture that is not a file: %.80s"
                _logger.warning(message, self._path, source)
            else:
                pictures.append(_picture_file(source, self._path))
        if any("![" in text for text in texts):
            message = "%s: a picture's link is not valid Markdown; write ![](<a b.png>)"
            _logger.warning(message, self._path)
        return texts, pictures

    def _inline_text(self, node: SyntaxTreeNode) -> str:
        if node.type == "image":
            self._html.picture_sources.append(str(node.attrs["src"]))
            return ""
        if node.type == "html_inline":
            return self._html.text_of(node.content)
        return "\n" if node.type in ("softbreak", "hardbreak") else node.content


def _flattened(tokens: Sequence[Token]) -> Iterator[Token]:
    """The tokens without emphasis and links, which can nest deeply. `2*4*8` keeps its stars."""
    are_literal: list[bool] = []
    for before, token in pairwise([Token("text", "", 0), *tokens]):
        if token.nesting == 1:
            is_in_word = before.type == "text" and re.match(r"[0-9A-Za-z]", before.content[-1:])
            are_literal.append(token.markup == "*" and bool(is_in_word))
        if token.nesting == 0:
            yield token.copy(children=None)
        elif are_literal[-1] if token.nesting == 1 else are_literal.pop():
            yield Token("text", "", 0, content=token.markup)


def _paragraph_blocks(texts: list[str], pictures: list[Path]) -> list[Block]:
    """Markdown runs lines such as `Step 1: ...` and `Step 2: ...` into one paragraph."""
    blocks = blocks_from_lines(texts[0].split("\n")) or [Block(Kind.PARAGRAPH)]
    blocks[0].after_blank = True
    # With one picture per block they pair up. Otherwise all pictures go to the last block.
    for index, picture in enumerate(pictures):
        blocks[index if len(pictures) == len(blocks) else -1].pictures.append(picture)
    return blocks


def _quotation_text(texts: list[str]) -> str:
    """A first line such as `[!WARNING]` becomes "WARNING:"."""
    first_line, _, rest = (texts[0] if texts else "").partition("\n")
    word = caution_word(first_line)
    return join_sentences([f"{word}:", rest, *texts[1:]] if word else texts)


def _picture_file(source: str, document: Path) -> Path:
    """A link is an address: it may end in `?raw=true`, and `/` may mean the project's folder."""
    name = unquote(urlsplit(source).path)
    candidates = [resolve_named_file(candidate, document) for candidate in (name, name.lstrip("/"))]
    return next((file for file in candidates if file.is_file()), candidates[0])
