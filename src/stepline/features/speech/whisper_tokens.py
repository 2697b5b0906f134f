"""Whisper's network: from several pieces of sound at once to their tokens."""

import math
from collections.abc import Callable, Sequence
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from torch import Tensor

from stepline._support.arrays import Floats, Integers
from stepline.features.encoders.arithmetic import Arithmetic
from stepline.features.encoders.loading import load_model, loading_from
from stepline.media.sound import SAMPLES_PER_SECOND

_MAX_NO_SPEECH_PROBABILITY = 0.5
# Start, language and task.
_PROMPT_TOKENS = 3
# A step of the decoder mostly reads its weights, which a batch shares. Each piece takes 40 MB.
_CPU_BATCH, _GPU_BATCH = 6, 24


class Piece(NamedTuple):
    """Up to half a minute of `samples` [n], and the token of its `language` if that is known."""

    samples: Floats
    language: int | None


class Decoding(NamedTuple):
    """One pass of the decoder.

    Attributes:
        tokens: Words and timestamps, without the prompt and the end mark.
        is_cut_off: Whether it was stopped before its end mark.
    """

    language: int
    tokens: list[int]
    is_cut_off: bool


class WhisperNetwork:
    """Decodes greedily. If it `is_reduced`, it runs in reduced precision."""

    def __init__(self, folder: Path, device: str, is_reduced: bool) -> None:
        self._model = load_model(transformers.WhisperForConditionalGeneration, folder, device)
        with loading_from(folder):
            self._processor: Any = transformers.WhisperProcessor.from_pretrained(folder)
        self._arithmetic = (Arithmetic.fastest if is_reduced else Arithmetic)(self._model.device)
        self._arithmetic.prepare(self._model.model.encoder.layers)
        self._arithmetic.prepare_rest(self._model)
        self._arithmetic.release_file(self._model)
        self._settings = settings = self._model.generation_config
        self.first_timestamp: int = settings.no_timestamps_token_id + 1
        self._rules: Any = transformers.LogitsProcessorList(
            [
                transformers.SuppressTokensLogitsProcessor(
                    settings.suppress_tokens or [], self._model.device
                ),
                transformers.WhisperTimeStampLogitsProcessor(settings, _PROMPT_TOKENS),
            ]
        )

    def decode(
        self,
        pieces: Sequence[Piece],
        is_stuck: Callable[[list[int]], bool],
        report: Callable[[int], None],
    ) -> list[Decoding | None]:
        """None for a piece without speech. One whose tokens so far `is_stuck` is cut off.

        `report` is told how many more are done, from any thread.
        """
        size = _CPU_BATCH if self._model.device.type == "cpu" else _GPU_BATCH
        # Each thread gets as many batches, of about one size.
        threads = self._arithmetic.thread_count
        count = min(threads * math.ceil(len(pieces) / size / threads), len(pieces))

        def decode(indices: Integers) -> list[Decoding | None]:
            decodings = self._decode([pieces[at] for at in indices], is_stuck)
            report(len(decodings))
            return decodings

        decoded = self._arithmetic.map(decode, np.array_split(np.arange(len(pieces)), count))
        return [decoding for batch in decoded for decoding in batch]

    def text(self, tokens: list[int]) -> str:
        """The words among the tokens."""
        words = [token for token in tokens if token < self.first_timestamp]
        return self._processor.tokenizer.decode(
            words, skip_special_tokens=True, clean_up_tokenization_spaces=False
        ).strip()

    def _encoded(self, piece: Piece) -> Tensor:
        """[1, 1500, D]."""
        # The spectrogram goes through NumPy, which has no bfloat16.
        with torch.autocast("cpu", enabled=False):
            heard = self._processor(
                piece.samples, sampling_rate=SAMPLES_PER_SECOND, return_tensors="pt"
            )
        return self._model.model.encoder(heard.input_features.to(self._model.device))[0]

    def _decode(
        self, pieces: Sequence[Piece], is_stuck: Callable[[list[int]], bool]
    ) -> list[Decoding | None]:
        """Unlike `generate`, this reads the sound once, and drops each piece as soon as it ends."""
        model, settings = self._model, self._settings
        encoded = torch.cat(list(map(self._encoded, pieces)))
        tokens = torch.full((len(pieces), 1), settings.decoder_start_token_id, device=model.device)
        output = model(encoder_outputs=(encoded,), decoder_input_ids=tokens, use_cache=True)
        cache, first = output.cache, output.logits[:, 0].softmax(dim=1).cpu()
        languages = list(settings.lang_to_id.values())
        rows = [
            [
                settings.decoder_start_token_id,
                piece.language or languages[chances[languages].argmax()],
                settings.task_to_id["transcribe"],
            ]
            for piece, chances in zip(pieces, first, strict=True)
        ]
        # The token for "no speech" comes just before that for "no timestamps".
        has_speech = first[:, settings.no_timestamps_token_id - 1] <= _MAX_NO_SPEECH_PROBABILITY
        active, goes_on = rows, has_speech.tolist()
        while any(goes_on):
            if not all(goes_on):
                kept = torch.tensor(goes_on, device=model.device).nonzero()[:, 0]
                cache.batch_select_indices(kept)
                active, encoded = list(compress(active, goes_on)), encoded[kept]
            tokens = torch.tensor(active, device=model.device)
            new = tokens[:, cache.get_seq_length() :]
            logits = model(encoder_outputs=(encoded,), decoder_input_ids=new, cache=cache).logits
            for row, token in zip(
                active,
                self._rules(tokens, logits[:, -1].float()).argmax(dim=1).tolist(),
                strict=True,
            ):
                row.append(token)
            goes_on = [
                not (self._has_ended(row) or is_stuck(row[_PROMPT_TOKENS:])) for row in active
            ]
        return [
            self._decoding(row) if is_heard else None
            for row, is_heard in zip(rows, has_speech, strict=True)
        ]

    def _has_ended(self, row: list[int]) -> bool:
        is_full = len(row) >= self._model.config.max_target_positions
        return is_full or row[-1] == self._settings.eos_token_id

    def _decoding(self, row: list[int]) -> Decoding:
        is_cut_off = row[-1] != self._settings.eos_token_id
        return Decoding(row[1], row[_PROMPT_TOKENS : None if is_cut_off else -1], is_cut_off)
