"""Turning on-screen captions into a transcript in which each word appears once."""

import html
import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

# In ASS, what follows `\p1` is the outline of a shape, until `\p0`.
_DRAWING = re.compile(r"\{[^{}]*\\p0*[1-9][^{}]*(?<!\\p0)\}.*?(?:\{[^{}]*\\p0[^{}]*\}|\Z)", re.S)
_LINE_BREAK = re.compile(r"\\[Nn]|(?i:<br ?/?>|\[br\])")
_MARKUP = re.compile(r"<rt>[^<]*|\{[^{}]*\}|</?[a-zA-Z][^<>]*>|<\d+:[\d:.]+>")
_NOT_WORDS = re.compile(r"\[[^\[\]]*\]|[♪♫]|^ *>>", re.M)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b\d\.)\s+|(?<=[。！？])")  # noqa: RUF001
_MAX_JOINED_LETTERS, _MAX_JOINED_GAP_SECONDS = 120, 0.6
# Without full stops, captions are joined only until they are long enough to mean something.
# Bytes of UTF-8, because a Chinese character says more than a letter.
_MIN_PUNCTUATED_SHARE, _MIN_PHRASE_BYTES = 0.1, 12
_MIN_PASSAGE_SECONDS = 0.1
_MAX_REDRAW_GAP_SECONDS = 0.1
# A caption that goes faster is a stage of an animation, as when each word lights up in turn.
_MAX_SPOKEN_LETTERS_PER_SECOND = 25
_MAX_WORD_SECONDS = 1.0
_MIN_ROLLING_SHARE = 0.2


class Passage(NamedTuple):
    """Words that are said or shown between two times."""

    start: float
    end: float
    text: str


class Caption(NamedTuple):
    """The lines that are on the screen between two times."""

    start: float
    end: float
    lines: tuple[str, ...]

    @property
    def text(self) -> str:
        """The lines joined into one."""
        return " ".join(self.lines)

    @property
    def seconds(self) -> float:
        """How long the caption stays on the screen."""
        return self.end - self.start


def plain_lines(marked_up: str) -> tuple[str, ...]:
    """A caption's lines without markup, ASS drawings, or sounds such as `[Music]`."""
    text = _LINE_BREAK.sub("\n", _DRAWING.sub(" ", marked_up)).replace("\\h", " ")
    text = _NOT_WORDS.sub("", html.unescape(_MARKUP.sub("", text)))
    lines = (" ".join(line.split()) for line in text.splitlines())
    return tuple(line for line in lines if any(letter.isalnum() for letter in line))


def as_passages(captions: Iterable[Caption]) -> list[Passage]:
    """The passages in time order. Words that merely stay on the screen are not repeated."""
    # ASS draws a line twice to give it a shadow or an outline.
    shown = sorted(dict.fromkeys(captions), key=lambda caption: caption.start)
    is_rolling = _is_rolling(shown)
    passages: list[Passage] = []
    for before, caption in pairwise([Caption(0, 0, ()), *shown]):
        if not caption.lines:
            continue
        text = _added_text(before, caption)
        # In rolling captions the upper line is old even after a pause.
        is_kept = _is_redrawn(before, caption) or (is_rolling and bool(text))
        if not is_kept or (not text and not is_rolling and _is_said_again(before, caption)):
            text = caption.text
        end = max(caption.end, caption.start + _MIN_PASSAGE_SECONDS)
        if text:
            passages.append(Passage(caption.start, end, text))
        elif not is_rolling:
            passages[-1] = passages[-1]._replace(end=max(passages[-1].end, caption.end))
    return passages


def as_sentences(passages: list[Passage]) -> list[Passage]:
    """Captions are cut to fit a screen. This joins and splits them where sentences end."""
    stops = sum(bool(_SENTENCE_END.search(f"{passage.text} ")) for passage in passages)
    is_punctuated = stops >= _MIN_PUNCTUATED_SHARE * len(passages)
    sentences: list[Passage] = []
    for start, end, text in passages:
        parts = [part for part in _SENTENCE_END.split(text) if part.strip()]
        letters_left = sum(map(len, parts))
        for part in parts:
            finish = start + (end - start) * len(part) / letters_left
            last, piece = sentences[-1] if sentences else None, Passage(start, finish, part)
            if (
                last
                and runs_on(last, piece)
                and (is_punctuated or len(last.text.encode()) < _MIN_PHRASE_BYTES)
                and len(last.text) + len(part) < _MAX_JOINED_LETTERS
            ):
                sentences[-1] = Passage(last.start, finish, f"{last.text} {part}")
            else:
                sentences.append(piece)
            start, letters_left = finish, letters_left - len(part)
    return sentences


def runs_on(before: Passage, passage: Passage) -> bool:
    """Whether no full stop, capital or pause comes between them."""
    return (
        before.text[-1] not in ".!?。！？"  # noqa: RUF001
        and not passage.text[0].isupper()
        and passage.start - before.end < _MAX_JOINED_GAP_SECONDS
    )


def _is_rolling(captions: list[Caption]) -> bool:
    """Whether lines move up to make room for the next, as in automatic and live captions."""
    rolls = sum(
        _is_redrawn(before, caption) and _added_text(before, caption) not in ("", caption.text)
        for before, caption in pairwise(captions)
    )
    return rolls > 0 and rolls >= _MIN_ROLLING_SHARE * (len(captions) - 1)


def _is_redrawn(before: Caption, caption: Caption) -> bool:
    return caption.start - before.end <= _MAX_REDRAW_GAP_SECONDS


def _is_said_again(before: Caption, caption: Caption) -> bool:
    is_later = caption.start >= before.end - _MAX_REDRAW_GAP_SECONDS
    letters = len(caption.text)
    return is_later and letters <= _MAX_SPOKEN_LETTERS_PER_SECOND * min(
        before.seconds, caption.seconds
    )


def _added_text(before: Caption, caption: Caption) -> str:
    """The text of `caption` after any lines that it carries over from `before`."""
    # Live captions also grow a word at a time.
    may_grow = before.seconds < _MAX_WORD_SECONDS
    for first in range(len(before.lines)):
        kept = before.lines[first:]
        is_growing = may_grow and caption.text.startswith(" ".join([*kept, ""]))
        if is_growing or caption.lines[: len(kept)] == kept:
            return caption.text[len(" ".join(kept)) :].strip()
    return caption.text
