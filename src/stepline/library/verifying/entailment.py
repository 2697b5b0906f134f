"""The last check of an answer: whether its last steps entail the goal."""

from pathlib import Path

import torch
import transformers

from stepline._support.arrays import Floats
from stepline.errors import ModelError
from stepline.features.encoders.loading import load_model, load_tokenizer

_MAX_TOKENS = 128


class EntailmentModel:
    """A model for natural language inference, as it was published."""

    def __init__(self, folder: Path, device: str) -> None:
        self._model = load_model(transformers.AutoModelForSequenceClassification, folder, device)
        self._tokenizer = load_tokenizer(folder)
        # A premise ends with the step that matters most.
        self._tokenizer.truncation_side = "left"
        labels = {name.lower(): at for at, name in self._model.config.id2label.items()}
        if not {"entailment", "contradiction"} <= labels.keys():
            raise ModelError(f"{folder}: this model does not tell entailment from contradiction")
        self._columns = [labels["entailment"], labels["contradiction"]]

    @torch.inference_mode()
    def __call__(self, premise: str, hypothesis: str) -> Floats:
        """[2] the log-probabilities of entailment and of contradiction."""
        inputs = self._tokenizer(
            premise, hypothesis, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt"
        )
        logits = self._model(**inputs.to(self._model.device)).logits[0]
        return logits.log_softmax(dim=0)[self._columns].cpu().numpy()
