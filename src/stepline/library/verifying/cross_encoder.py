"""A pretrained entailment model, adapted to judge whether a step leads to a state."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn

from stepline._support.arrays import Floats
from stepline.alignment.weights import StoredModule
from stepline.errors import ModelError
from stepline.features.encoders.loading import load_model, load_tokenizer
from stepline.library.verifying.claims import MARK_COUNT, Claim, Judgement, Reading
from stepline.library.verifying.wording import WORD, stem

SHIPPED_ADAPTER = Path(__file__).with_name("adapter.safetensors")

_WIDTH, _BLOCK_COUNT, _RANK = 384, 12, 8
# The inputs and outputs of a block's linear layers.
_LAYERS = [*[(_WIDTH, _WIDTH)] * 4, (_WIDTH, 4 * _WIDTH), (4 * _WIDTH, _WIDTH)] * _BLOCK_COUNT
_MAX_TOKENS, _BATCH = 80, 7
# Slows the learning of the head, so that one rate suits all.
_GAIN = 0.3
# DeBERTa's vocabulary lists the commonest pieces first, from here on.
_FIRST_WORD_ID = 262
# Of the pretrained model's three outputs.
_ENTAILMENT = 1


class Adapter(StoredModule):
    """What was learnt: low-rank changes to the linear layers (LoRA), the marks, and a new head."""

    shipped_file, file_format = SHIPPED_ADAPTER, "stepline.verifier-adapter/1"

    def __init__(self) -> None:
        super().__init__()
        self.downs = nn.ParameterList(torch.randn(size, _RANK) / size**0.5 for size, _ in _LAYERS)
        self.ups = nn.ParameterList(torch.zeros(_RANK, size) for _, size in _LAYERS)
        self.marks = nn.Parameter(torch.zeros(MARK_COUNT, _WIDTH))
        self.head = nn.Linear(3 + 2 * _WIDTH, len(Judgement) + len(Reading))
        nn.init.zeros_(self.head.weight)
        # At first, a step is done if it entails the state.
        self.head.weight.data[Judgement.DONE, _ENTAILMENT] = _GAIN


class CrossEncoder:
    """The model in `folder` with an `adapter`, which can be trained unless it is frozen."""

    def __init__(self, folder: Path, device: str, adapter: Adapter) -> None:
        model_class = transformers.AutoModelForSequenceClassification
        self._model = load_model(model_class, folder, device).requires_grad_(False)
        self._tokenizer, self._adapter = load_tokenizer(folder), adapter
        modules = self._model.base_model.encoder.modules()
        layers = [module for module in modules if isinstance(module, nn.Linear)]
        if [(layer.in_features, layer.out_features) for layer in layers] != _LAYERS:
            raise ModelError(f"{folder}: this is not the model that the verifier was adapted from")
        _shorten(self._model.base_model.encoder)
        for layer, down, up in zip(layers, adapter.downs, adapter.ups, strict=True):
            if up.requires_grad:
                layer.register_forward_hook(partial(_adapted, down, up))
            else:
                layer.weight += (down @ up).T.to(layer.weight)

    def logits(self, claims: Sequence[Claim]) -> tuple[Tensor, Tensor]:
        """[N, 3] of each `Judgement`, and [N, 6] of each `Reading` if there is no quote."""
        states, quotes = [claim.state for claim in claims], [claim.quote for claim in claims]
        inputs = self._tokenizer(
            quotes, states, padding=True, truncation=True, max_length=_MAX_TOKENS
        )
        marks, is_stated = [], []
        for claim, tokens in zip(claims, inputs.encodings, strict=True):
            sides = zip(tokens.sequence_ids, tokens.offsets, strict=True)
            # A token's first letter may be the space before its word, so its last one counts.
            letters = [
                -1 if side is None else (1 - side) * len(claim.state) + end - 1
                for side, (_, end) in sides
            ]
            marks.append(claim.marks()[letters])
            is_stated.append([side == 1 for side in tokens.sequence_ids])
        device = self._model.device
        given = {name: torch.tensor(rows, device=device) for name, rows in inputs.items()}
        added = torch.tensor(np.stack(marks)).float() @ self._adapter.marks
        embedded = self._model.get_input_embeddings()(given.pop("input_ids")) + added.to(device)
        output = self._model(inputs_embeds=embedded, **given, output_hidden_states=True)
        hidden, shares = output.hidden_states[-1].cpu(), torch.tensor(is_stated)[..., None]
        stated = (hidden * shares).sum(dim=1) / shares.sum(dim=1).clamp(min=1)
        pooled = torch.cat([output.logits.cpu(), _GAIN * hidden[:, 0], _GAIN * stated], dim=1)
        logits = self._adapter.head(pooled)
        return logits[:, : len(Judgement)], logits[:, len(Judgement) :]

    @torch.inference_mode()
    def judge(self, claims: Sequence[Claim]) -> Floats:
        """[N, 3] the log-probability of each `Judgement`."""
        # Claims of one length need no padding.
        distinct = sorted(dict.fromkeys(claims), key=lambda one: len(one.state) + len(one.quote))
        judged: dict[Claim, Floats] = {}
        for first in range(0, len(distinct), _BATCH):
            batch = distinct[first : first + _BATCH]
            logits = self.logits(batch)[0].float()
            judged.update(zip(batch, logits.log_softmax(dim=1).numpy(), strict=True))
        return np.reshape([judged[claim] for claim in claims], (-1, len(Judgement)))

    @torch.inference_mode()
    def read(self, states: Sequence[str]) -> Floats:
        """[N, 6] the probability of each `Reading`."""
        return self.logits(list(map(Claim, states)))[1].softmax(dim=1).numpy()

    def weights(self, text: str) -> dict[str, float]:
        """For the stem of each word, how rare the word is. "The" has none."""
        words, tokenizer = WORD.findall(text.casefold()), self._tokenizer
        ranks = [
            tokenizer.vocab_size if at == tokenizer.unk_token_id else at
            for at in tokenizer.convert_tokens_to_ids([f"▁{word}" for word in words])
        ]
        pairs = zip(words, ranks, strict=True)
        return {stem(word): math.log1p(max(at - _FIRST_WORD_ID, 0) / 100) for word, at in pairs}


def _shorten(encoder: Any) -> None:
    """Drop the embeddings of distances that no claim has, which every layer would attend to."""
    embeddings = encoder.rel_embeddings
    middle = len(embeddings.weight) // 2
    embeddings.weight.data = embeddings.weight[middle - _MAX_TOKENS : middle + _MAX_TOKENS]
    for block in encoder.layer:
        block.attention.self.pos_ebd_size = _MAX_TOKENS


def _adapted(down: Tensor, up: Tensor, _: Any, inputs: tuple[Tensor], output: Tensor) -> Tensor:
    return output + inputs[0] @ down @ up
