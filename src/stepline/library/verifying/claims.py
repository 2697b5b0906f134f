"""A claim is that a step leads to a state. The cross-encoder judges it."""

from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from stepline._support.arrays import Mask
from stepline.library.verifying.wording import WORD, Quote, Wording, stem, stems_of, union

_PLACE_COUNT, _SETTING_COUNT = 7, 5
MARK_COUNT = _PLACE_COUNT + 1 + _SETTING_COUNT


class Judgement(IntEnum):
    """What a state says of a step."""

    DONE = 0
    PENDING = 1
    UNRELATED = 2


class Reading(IntEnum):
    """What a state says, read by itself. The last two name no particular work."""

    DONE = 0
    PENDING = 1
    NOT_BEGUN = 2
    FINISHED = 3
    ANY_BEGINNING = 4
    ANY_END = 5


class Claim(NamedTuple):
    """A state and a quote, with marks that stand for the rest of the video.

    The model could not read a whole video in time. The marks tell it, for instance, that a word of
    the state is nowhere in the video, or belongs to a later step.

    Attributes:
        places: For each word of the `state`, whether it is in the quote; written up to the stop
            or after it; said before, in or after it; and nowhere.
        setting: Whether the quote is spoken, the stop is the first or the last, and the video has
            written steps or speech.
    """

    state: str
    quote: str = ""
    places: tuple[tuple[bool, ...], ...] = ()
    setting: tuple[bool, ...] = (False,) * _SETTING_COUNT

    @classmethod
    def of(cls, state: str, quote: Quote, wording: Wording) -> Self:
        stop, written, said = quote.stop, wording.written_stems, wording.said_stems
        sets = [stems_of(quote.text), union(written[: stop + 1]), union(written[stop + 1 :])]
        sets += [union(said[:stop]), said[stop], union(said[stop + 1 :])]
        found = ([stem(word) in stems for stems in sets] for word in WORD.findall(state))
        setting = (quote.is_spoken, stop == 0, stop == len(written) - 1)
        return cls(
            state,
            quote.text,
            tuple((*places, not any(places)) for places in found),
            (*setting, any(written), any(said)),
        )

    def marks(self) -> Mask:
        """[L + 1, MARK_COUNT] for each letter of the state and the quote, and for no letter.

        After a word's places comes one mark for a word of the quote that the state has too.
        """
        marks = np.zeros((len(self.state) + len(self.quote) + 1, MARK_COUNT), bool)
        marks[:, -_SETTING_COUNT:] = self.setting
        for word, places in zip(WORD.finditer(self.state), self.places, strict=False):
            marks[word.start() : word.end(), :_PLACE_COUNT] = places
        stated, quoted = stems_of(self.state), marks[len(self.state) :]
        for word in WORD.finditer(self.quote):
            quoted[word.start() : word.end(), _PLACE_COUNT] = stem(word[0]) in stated
        return marks
