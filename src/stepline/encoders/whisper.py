"""Running Whisper on half a minute of sound."""

import zlib
from pathlib import Path
from typing import Any

import torch
import transformers

from stepline._arrays import Floats
from stepline.encoders.transformers_towers import load_model, loading_from
from stepline.media.sound import SAMPLES_PER_SECOND
from stepline.media.subtitles import Passage

_MAX_SILENCE_CHANCE = 0.5
_MAX_TOKENS = 200
# Text that shrinks more than this is Whisper repeating itself.
_MAX_COMPRESSION = 2.4


class Whisper:
    """Sound to timed words, in whatever language it hears."""

    def __init__(self, folder: Path, device: str) -> None:
        self._model = load_model(transformers.WhisperForConditionalGeneration, folder, device)
        with loading_from(folder):
            self._processor: Any = transformers.WhisperProcessor.from_pretrained(folder)
        self._folder = folder

    @torch.inference_mode()
    def __call__(self, samples: Floats) -> list[Passage]:
        """Empty if it hears no speech. Times count from the first sample."""
        model, tokenizer = self._model, self._processor.tokenizer
        features = self._processor(samples, sampling_rate=SAMPLES_PER_SECOND, return_tensors="pt")
        heard = model.model.encoder(features.input_features.to(model.device))
        settings = model.generation_config
        start = torch.tensor([[settings.decoder_start_token_id]], device=model.device)
        chances = model(encoder_outputs=heard, decoder_input_ids=start).logits[0, 0].softmax(dim=0)
        # The token for "no speech" comes just before that for "no timestamps".
        if chances[settings.no_timestamps_token_id - 1] > _MAX_SILENCE_CHANCE:
            return []
        language = max(settings.lang_to_id, key=lambda name: chances[settings.lang_to_id[name]])
        with loading_from(self._folder):
            [tokens] = model.generate(
                encoder_outputs=heard,
                language=language,
                task="transcribe",
                return_timestamps=True,
                force_unique_generate_call=True,
                max_new_tokens=_MAX_TOKENS,
            ).tolist()
        first_time, seconds = settings.no_timestamps_token_id + 1, len(samples) / SAMPLES_PER_SECOND
        passages, begin, words = [], 0.0, []
        for token in [*tokens, first_time + round(50 * seconds)]:
            if token < first_time:
                words.append(token)
                continue
            end = min((token - first_time) / 50, seconds)
            text = tokenizer.decode(
                words, skip_special_tokens=True, clean_up_tokenization_spaces=False
            ).strip()
            if len(text.encode()) < _MAX_COMPRESSION * len(zlib.compress(text.encode())) and text:
                passages.append(Passage(begin, max(end, begin + 0.1), text))
            begin, words = end, []
        return passages
