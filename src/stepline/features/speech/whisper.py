"""From Whisper's tokens to timed passages, for sounds of up to half a minute each."""

import zlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

from stepline._support.arrays import Floats
from stepline.features.speech.whisper_tokens import Decoding, Piece, WhisperNetwork
from stepline.media.captions import Passage
from stepline.media.sound import SAMPLES_PER_SECOND

_TIMESTAMPS_PER_SECOND = 50
# Text that shrinks more than this, or comes this often in a row, is Whisper repeating itself.
_MAX_COMPRESSION, _LOOP_PASSAGES = 2.4, 8
_LOOP_CHECK_TOKENS = 4
# Sound that is left is heard if it is this long: where Whisper says that more follows, and where
# it does not. It makes words up for a mere breath.
_MIN_ANNOUNCED_REST_SECONDS, _MIN_REST_SECONDS = 0.5, 1.5
_MIN_ADVANCE_SECONDS, _MIN_HALVED_SECONDS = 1.0, 8.0


class _Rest(NamedTuple):
    """What is still to be heard of one of the sounds. Its `language` is known after speech."""

    sound_index: int
    start: float
    end: float
    language: int | None = None

    def piece(self, sounds: Sequence[Floats]) -> Piece:
        first, end = (round(seconds * SAMPLES_PER_SECOND) for seconds in (self.start, self.end))
        return Piece(sounds[self.sound_index][first:end], self.language)


class Whisper:
    """Sound to timed words, in whatever language it hears."""

    def __init__(self, network: WhisperNetwork) -> None:
        self._network, self._first_timestamp = network, network.first_timestamp

    def __call__(
        self, sounds: Sequence[Floats], report: Callable[[int], None] = lambda count: None
    ) -> list[list[Passage]]:
        """For each sound's samples [n]. Times count from its first sample.

        Whisper is trained to stop early, and to be run again from its last timestamp. `report` is
        told how many more runs are done.
        """
        heard: list[list[Passage]] = [[] for _ in sounds]
        rests = [_Rest(at, 0.0, len(one) / SAMPLES_PER_SECOND) for at, one in enumerate(sounds)]
        while rests:
            decodings = self._network.decode(
                [rest.piece(sounds) for rest in rests], self._is_stuck, report
            )
            decoded, rests = zip(rests, decodings, strict=True), []
            for rest, decoding in decoded:
                passages, further = self._read(rest, decoding) if decoding else ([], [])
                heard[rest.sound_index] += passages
                rests += further
        return list(map(sorted, heard))

    def _read(self, rest: _Rest, decoding: Decoding) -> tuple[list[Passage], list[_Rest]]:
        """What was heard, and what is left."""
        start, seconds, follows_speech = (
            rest.start,
            rest.end - rest.start,
            rest.language is not None,
        )
        rest = rest._replace(language=decoding.language)
        passages, reached, unclosed = self._segments(decoding.tokens, seconds)
        if _ends_in_a_loop(passages):
            passages = [passage for passage in passages if passage.text != passages[-1].text]
            reached, unclosed = passages[-1].end if passages else 0.0, ""
        has_advanced = bool(passages) and reached >= _MIN_ADVANCE_SECONDS
        if decoding.is_cut_off and not has_advanced and seconds >= _MIN_HALVED_SECONDS:
            # There is no timestamp to resume from. A loop from the very start is taken for music.
            middle = start + seconds / 2
            halves = [rest._replace(end=middle), rest._replace(start=middle)]
            return [], halves if follows_speech or _is_wording(unclosed) else []
        if _is_wording(unclosed) and not (decoding.is_cut_off and has_advanced):
            passages.append(Passage(reached, max(seconds, reached + 0.1), unclosed))
            reached = seconds
        is_announced = decoding.is_cut_off or all(
            token >= self._first_timestamp for token in decoding.tokens[-2:]
        )
        min_rest = _MIN_ANNOUNCED_REST_SECONDS if is_announced else _MIN_REST_SECONDS
        passages = [Passage(start + first, start + last, text) for first, last, text in passages]
        goes_on = has_advanced and seconds - reached >= min_rest
        return passages, [rest._replace(start=start + reached)] * goes_on

    def _is_stuck(self, tokens: list[int]) -> bool:
        """On music, Whisper repeats itself until it has no tokens left, which takes long."""
        if len(tokens) % _LOOP_CHECK_TOKENS:
            return False
        passages, _, unclosed = self._segments(tokens, float("inf"))
        return _is_repetitive(unclosed) or _ends_in_a_loop(passages)

    def _segments(self, tokens: list[int], seconds: float) -> tuple[list[Passage], float, str]:
        """The passages between timestamps, the last timestamp, and the text after it."""
        passages, reached, first_word = [], 0.0, 0
        for at, token in enumerate(tokens):
            if token >= self._first_timestamp:
                end = min((token - self._first_timestamp) / _TIMESTAMPS_PER_SECOND, seconds)
                if _is_wording(text := self._network.text(tokens[first_word:at])):
                    passages.append(Passage(reached, max(end, reached + 0.1), text))
                reached, first_word = end, at + 1
        return passages, reached, self._network.text(tokens[first_word:])


def _is_wording(text: str) -> bool:
    return any(letter.isalnum() for letter in text) and not _is_repetitive(text)


def _is_repetitive(text: str) -> bool:
    # One byte a letter: in UTF-8, any long text in Devanagari or Thai shrinks as a loop does.
    letters = bytes(ord(letter) % 256 for letter in text)
    return len(letters) >= _MAX_COMPRESSION * len(zlib.compress(letters))


def _ends_in_a_loop(passages: list[Passage]) -> bool:
    texts = [passage.text for passage in passages[-_LOOP_PASSAGES:]]
    return len(texts) == _LOOP_PASSAGES and len(set(texts)) == 1
