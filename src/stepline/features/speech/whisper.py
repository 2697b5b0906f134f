"""Running Whisper on half a minute of sound."""

import zlib
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers

from stepline._support.arrays import Floats
from stepline.features.encoders.loading import load_model, loading_from
from stepline.media.captions import Passage
from stepline.media.sound import SAMPLES_PER_SECOND

_TIMESTAMPS_PER_SECOND = 50
_MAX_NO_SPEECH_PROBABILITY = 0.5
# Start, language and task.
_PROMPT_TOKENS = 3
# Text that shrinks more than this, or comes this often in a row, is Whisper repeating itself.
_MAX_COMPRESSION, _LOOP_PASSAGES = 2.4, 8
# Sound that is left is heard if it is this long: where Whisper says that more follows, and where
# it does not. It makes words up for a mere breath.
_MIN_ANNOUNCED_REST_SECONDS, _MIN_REST_SECONDS = 0.5, 1.5
_MIN_ADVANCE_SECONDS, _MIN_HALVED_SECONDS = 1.0, 8.0


class _Decoding(NamedTuple):
    """One pass of the decoder.

    Attributes:
        tokens: Words and timestamps, without the prompt and the end mark.
        is_cut_off: Whether it was stopped before its end mark.
    """

    language: str
    tokens: list[int]
    is_cut_off: bool


class Whisper:
    """Sound to timed words, in whatever language it hears."""

    def __init__(self, folder: Path, device: str) -> None:
        self._model = load_model(transformers.WhisperForConditionalGeneration, folder, device)
        with loading_from(folder):
            self._processor: Any = transformers.WhisperProcessor.from_pretrained(folder)
        self._folder = folder
        self._first_timestamp = self._model.generation_config.no_timestamps_token_id + 1
        self._max_tokens = self._model.config.max_target_positions - _PROMPT_TOKENS

    def __call__(self, samples: Floats) -> list[Passage]:
        """Empty if it hears no speech. Times count from the first sample."""
        return self._transcribed(samples, 0.0, len(samples) / SAMPLES_PER_SECOND, None)

    def _transcribed(
        self, samples: Floats, start: float, end: float, language: str | None
    ) -> list[Passage]:
        """Whisper is trained to stop early, and to be run again from its last timestamp."""
        heard = samples[round(start * SAMPLES_PER_SECOND) : round(end * SAMPLES_PER_SECOND)]
        if (decoding := self._decode(heard, language)) is None:
            return []
        seconds, follows_speech = end - start, language is not None
        passages, reached, unclosed = self._segments(decoding.tokens, seconds)
        if _ends_in_a_loop(passages):
            passages = [passage for passage in passages if passage.text != passages[-1].text]
            reached, unclosed = passages[-1].end if passages else 0.0, ""
        has_advanced = bool(passages) and reached >= _MIN_ADVANCE_SECONDS
        if decoding.is_cut_off and not has_advanced and seconds >= _MIN_HALVED_SECONDS:
            # There is no timestamp to resume from. A loop from the very start is taken for music.
            halves = [(start, start + seconds / 2), (start + seconds / 2, end)]
            return [
                passage
                for half in (halves if follows_speech or _is_wording(unclosed) else [])
                for passage in self._transcribed(samples, *half, decoding.language)
            ]
        if _is_wording(unclosed) and not (decoding.is_cut_off and has_advanced):
            passages.append(Passage(reached, max(seconds, reached + 0.1), unclosed))
            reached = seconds
        is_announced = decoding.is_cut_off or all(
            token >= self._first_timestamp for token in decoding.tokens[-2:]
        )
        min_rest = _MIN_ANNOUNCED_REST_SECONDS if is_announced else _MIN_REST_SECONDS
        passages = [Passage(start + first, start + last, text) for first, last, text in passages]
        if has_advanced and seconds - reached >= min_rest:
            passages += self._transcribed(samples, start + reached, end, decoding.language)
        return passages

    @torch.inference_mode()
    def _decode(self, samples: Floats, language: str | None) -> _Decoding | None:
        """None if it hears no speech."""
        model, settings = self._model, self._model.generation_config
        features = self._processor(samples, sampling_rate=SAMPLES_PER_SECOND, return_tensors="pt")
        encoded = model.model.encoder(features.input_features.to(model.device))
        start = torch.tensor([[settings.decoder_start_token_id]], device=model.device)
        first = model(encoder_outputs=encoded, decoder_input_ids=start).logits[0, 0].softmax(dim=0)
        # The token for "no speech" comes just before that for "no timestamps".
        if first[settings.no_timestamps_token_id - 1] > _MAX_NO_SPEECH_PROBABILITY:
            return None
        language = language or max(
            settings.lang_to_id, key=lambda name: first[settings.lang_to_id[name]]
        )
        with loading_from(self._folder):
            output = model.generate(
                encoder_outputs=encoded,
                language=language,
                task="transcribe",
                return_timestamps=True,
                force_unique_generate_call=True,
                max_new_tokens=self._max_tokens,
                stopping_criteria=transformers.StoppingCriteriaList([self._is_stuck]),
                return_dict_in_generate=True,
            )
        tokens, end_mark = output.sequences[0, _PROMPT_TOKENS:].tolist(), settings.eos_token_id
        return _Decoding(
            language, [token for token in tokens if token != end_mark], tokens[-1] != end_mark
        )

    def _is_stuck(self, sequences: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
        """On music, Whisper repeats itself until it has no tokens left, which takes long."""
        passages, _reached, unclosed = self._segments(sequences[0].tolist(), float("inf"))
        is_stuck = _is_repetitive(unclosed) or _ends_in_a_loop(passages)
        return torch.tensor([is_stuck], device=sequences.device)

    def _segments(self, tokens: list[int], seconds: float) -> tuple[list[Passage], float, str]:
        """The passages between timestamps, the last timestamp, and the text after it."""
        passages, reached, first_word = [], 0.0, 0
        for at, token in enumerate(tokens):
            if token >= self._first_timestamp:
                end = min((token - self._first_timestamp) / _TIMESTAMPS_PER_SECOND, seconds)
                if _is_wording(text := self._text(tokens[first_word:at])):
                    passages.append(Passage(reached, max(end, reached + 0.1), text))
                reached, first_word = end, at + 1
        return passages, reached, self._text(tokens[first_word:])

    def _text(self, tokens: list[int]) -> str:
        words = [token for token in tokens if token < self._first_timestamp]
        return self._processor.tokenizer.decode(
            words, skip_special_tokens=True, clean_up_tokenization_spaces=False
        ).strip()


def _is_wording(text: str) -> bool:
    return any(letter.isalnum() for letter in text) and not _is_repetitive(text)


def _is_repetitive(text: str) -> bool:
    # One byte a letter: in UTF-8, any long text in Devanagari or Thai shrinks as a loop does.
    letters = bytes(ord(letter) % 256 for letter in text)
    return len(letters) >= _MAX_COMPRESSION * len(zlib.compress(letters))


def _ends_in_a_loop(passages: list[Passage]) -> bool:
    texts = [passage.text for passage in passages[-_LOOP_PASSAGES:]]
    return len(texts) == _LOOP_PASSAGES and len(set(texts)) == 1
