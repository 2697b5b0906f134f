"""Sentence vectors from BERT and its kin, through transformers."""

from collections.abc import Sequence
from pathlib import Path

import torch
import transformers
from torch import Tensor
from torch.nn import functional

from stepline._support.arrays import Floats
from stepline.features.encoders.loading import load_model, load_tokenizer
from stepline.features.encoders.sentence_recipe import SentenceRecipe

_BATCH = 32
_USUAL_POSITIONS = 512


class SentenceTower:
    """Sentences to vectors, pooled as the recipe says."""

    def __init__(self, folder: Path, device: str, recipe: SentenceRecipe) -> None:
        self._recipe = recipe
        self._model = load_model(transformers.AutoModel, folder, device, unused="pooler.")
        self._tokenizer = load_tokenizer(folder)
        # RoBERTa has two more positions than it can take tokens.
        positions = getattr(self._model.config, "max_position_embeddings", _USUAL_POSITIONS)
        limit = min(positions, self._tokenizer.model_max_length)
        self._max_tokens = min(limit, recipe.max_tokens or limit)

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> Floats:
        """[N, D]."""
        texts = [self._recipe.prompt + text for text in texts]
        if self._recipe.is_lower_case:
            texts = [text.lower() for text in texts]
        firsts = range(0, len(texts), _BATCH)
        vectors = torch.cat([self._encode(texts[first : first + _BATCH]) for first in firsts])
        if self._recipe.is_normalised:
            vectors = functional.normalize(vectors, dim=1)
        return vectors.cpu().numpy()

    def _encode(self, texts: Sequence[str]) -> Tensor:
        inputs = self._tokenizer(
            texts,
            truncation=True,
            max_length=self._max_tokens,
            padding=True,
            padding_side="right",
            return_attention_mask=True,
            return_special_tokens_mask=True,
            return_tensors="pt",
        ).to(self._model.device)
        is_word = 1 - inputs.pop("special_tokens_mask")
        mask = inputs["attention_mask"] if self._recipe.pools_special_tokens else is_word
        tokens = self._model(**inputs).last_hidden_state
        return torch.cat([_pool(tokens, mask[..., None], mode) for mode in self._recipe.modes], 1)


def _pool(tokens: Tensor, mask: Tensor, mode: str) -> Tensor:
    """[N, D] from `tokens` [N, L, D], of which those count whose `mask` [N, L, 1] is one."""
    counts = mask.sum(dim=1).clamp(min=1)
    match mode:
        case "cls":
            return tokens[:, 0]
        case "lasttoken":
            return tokens.take_along_dim(counts[:, None] - 1, dim=1)[:, 0]
        case "max":
            return tokens.masked_fill(mask == 0, -torch.inf).amax(dim=1)
        case "weightedmean":
            weights = mask.cumsum(dim=1) * mask
            return (tokens * weights).sum(dim=1) / weights.sum(dim=1).clamp(min=1)
        case "mean_sqrt_len_tokens":
            return (tokens * mask).sum(dim=1) / counts.sqrt()
        case _:
            return (tokens * mask).sum(dim=1) / counts
