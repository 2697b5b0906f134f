"""Steps that a video marks itself: by titles on the screen, or by saying "step two"."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby

import numpy as np

from stepline.alignment.cues.step_numbers import named_numbers
from stepline.alignment.cues.word_matches import words_of
from stepline.drafting.sketch import Sketch, until_the_next
from stepline.manual.core import MAX_STEPS
from stepline.manual.outline import holds
from stepline.manual.structure.instructions import names_work
from stepline.media.captions import Passage
from stepline.media.scan import ScannedVideo
from stepline.timeline import Cue

_CONFIDENCE = 0.8
# A screen with more is a program's window or a page.
_MAX_TITLE_LINES, _MAX_TITLE_WORDS = 3, 24
_SAME_TITLE_RATIO = 0.85
# On a title card, this much of the picture has nearly one colour.
_CARD_SHARE, _CARD_TOLERANCE, _CARD_PX = 0.75, 16, 64
_MIN_TITLED_SHARE, _MAX_RETURNING_SHARE = 0.4, 0.25
_SUBTITLE_SHARE = 0.8


def titled_steps(
    written: Sequence[Passage], said: Sequence[Passage], video: ScannedVideo
) -> list[Sketch]:
    """From what `read_screen` found. None if that is rather labels, menus or subtitles."""
    duration, short = video.changes.duration_seconds, _short_texts(written)
    numbered = [title for title in short if named_numbers(title.text, MAX_STEPS)]
    titles = numbered if numbered[1:] else _unnumbered_titles(short, said, video)
    titles = [
        title
        for before, title in zip([None, *titles], titles, strict=False)
        if before is None or not _is_same_title(before.text, title.text)
    ]
    # An opening title and the credits say nothing of the steps between them.
    if len(titles) < (2 if numbered[1:] else 3):
        return []
    # The words of a program's window come back, and those of titles do not.
    texts = [title.text for title in titles]
    returning = sum(any(holds(text, old) for old in texts[:at]) for at, text in enumerate(texts))
    if not numbered[1:] and returning >= _MAX_RETURNING_SHARE * len(titles):
        return []
    starts: list[tuple[float, str | None]] = [(title.start, title.text) for title in titles]
    sketches = until_the_next(starts, duration, Cue.SCREEN_TEXT, _CONFIDENCE)
    longest = max(titles[0].start, *(sketch.end - sketch.start for sketch in sketches))
    return sketches if numbered[1:] or longest < (1 - _MIN_TITLED_SHARE) * duration else []


def announced_steps(said: Sequence[Passage], duration_seconds: float) -> list[Sketch]:
    """None unless someone counts the steps aloud from the first or the second."""
    starts: list[tuple[float, str | None]] = []
    first, last = 0, 0
    for sentence in said:
        numbers = {number.levels[0] for number in named_numbers(sentence.text, MAX_STEPS)}
        # A step may pass unannounced, and an earlier or a later one may be referred to.
        if len(numbers) == 1 and (number := numbers.pop()) in (last + 1, last + 2):
            first, last = first or int(number), int(number)
            starts.append((sentence.start, None))
    if len(starts) < 3 and not (len(starts) == 2 and (first, last) == (1, 2)):
        return []
    lead: list[tuple[float, str | None]] = [(said[0].start, None)] * (first > 1)
    sketches = until_the_next(lead + starts, duration_seconds, Cue.SPEECH, _CONFIDENCE)
    # Many people count only their first few steps.
    rest = sketches[-1].end - sketches[-1].start
    return sketches if rest < 0.6 * (duration_seconds - sketches[0].start) else []


def _short_texts(written: Sequence[Passage]) -> list[Passage]:
    """The whole text of each screen that has little. `read_screen` gives it after its lines."""
    screens = (list(lines) for _, lines in groupby(written, key=lambda line: line[:2]))
    return [
        lines[-1]
        for lines in screens
        if len(lines) <= _MAX_TITLE_LINES + 1 and len(words_of(lines[-1].text)) <= _MAX_TITLE_WORDS
    ]


def _unnumbered_titles(
    texts: list[Passage], said: Sequence[Passage], video: ScannedVideo
) -> list[Passage]:
    """Those that name some work, or stand on a card of their own."""
    if sum(_is_spoken(text, said) for text in texts) > len(texts) / 2:
        return []
    frames = video.contents_at([(text.start + text.end) / 2 for text in texts], _CARD_PX)
    titles = []
    for text, frame in zip(texts, frames, strict=True):
        pixels = np.asarray(frame).reshape(-1, 3)
        is_plain = np.abs(pixels - np.median(pixels, axis=0)).max(axis=1) < _CARD_TOLERANCE
        titles += [text] * bool(names_work(text.text) or is_plain.mean() > _CARD_SHARE)
    return titles


def _is_spoken(text: Passage, said: Sequence[Passage]) -> bool:
    """Whether it is a subtitle: it has the words of a sentence that is said then."""
    shown = {word for word, _ in words_of(text.text)}
    near = (one for one in said if one.start < text.end and text.start < one.end)
    heard = {word for sentence in near for word, _ in words_of(sentence.text)}
    return len(shown) > 4 and len(shown & heard) >= _SUBTITLE_SHARE * len(shown)


def _is_same_title(one: str, other: str) -> bool:
    if named_numbers(one, MAX_STEPS) != named_numbers(other, MAX_STEPS):
        return False
    return SequenceMatcher(None, one.casefold(), other.casefold()).ratio() > _SAME_TITLE_RATIO
