import numpy as np
import pytest

from stepline.alignment.cues.word_matches import words_of
from stepline.media.captions import Passage
from tools.default_model.cooking import Recording
from tools.default_model.narration import Narration
from tools.default_model.samples import Material
from tools.default_model.scripts import Script
from tools.default_model.splits import is_held_back

SPANS = [[(start, start + 12.0)] for start in range(5, 95, 15)]


@pytest.fixture(scope="module")
def material():
    random, script = np.random.default_rng(0), Script.of(SPANS, 100)
    recordings = [
        Recording(f"{recipe} {index}", recipe, split, rows + random.normal(size=rows.shape), SPANS)
        for recipe in ("soup", "tea")
        for rows in [random.normal(size=(7, 16))[script.in_bins(100)]]
        for index, split in enumerate(["train", "train", "val"])
    ]
    texts = [f"add {thing}" for thing in ("salt", "oil", "rice", "egg", "leek", "tofu")]
    vocabulary = [*texts, *(word for text in texts for word, _ in words_of(text))]
    rows = {text: random.normal(size=32) / 32**0.5 for text in vocabulary}
    passages = [Passage(*span, text) for [span], text in zip(SPANS, texts, strict=True)]
    narrations = [Narration(name, 100, passages, texts, SPANS, rows) for name in "abcdefghijkl"]
    assert {is_held_back(narration.name) for narration in narrations} == {False, True}
    return Material({"youcook2": [script], "iaw": [script]}, recordings, narrations)
