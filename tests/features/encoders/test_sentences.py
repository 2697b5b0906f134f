import json
import shutil

import huggingface_hub
import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from stepline import InputError
from stepline._support.cache import Cache
from stepline.features.encoders.pretrained import PretrainedEncoder

# Of different lengths, so that some are padded.
TEXTS = ["red lime blue red", "blue", "lime red"]
STANDARD = ("Transformer", "Pooling")


def load(source, **options):
    return PretrainedEncoder(source, "cpu", Cache(None), "text", **options)


def token_vectors(folder, texts=TEXTS):
    """[L, D] for each text, encoded alone and with its special tokens."""
    model, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    with torch.inference_mode():
        return [model(**tokenizer(text, return_tensors="pt"))[0][0].numpy() for text in texts]


@pytest.fixture
def with_recipe(tiny_bert, tmp_path):
    def write(pooling, modules=STANDARD, **other_files):
        folder = shutil.copytree(tiny_bert, tmp_path / "model", dirs_exist_ok=True)
        listed = [
            {"path": f"{at}_{kind}" if at else "", "type": f"sentence_transformers.models.{kind}"}
            for at, kind in enumerate(modules)
        ]
        (folder / "1_Pooling").mkdir(exist_ok=True)
        for name, content in {
            "modules": listed,
            "1_Pooling/config": pooling,
            **other_files,
        }.items():
            (folder / f"{name}.json").write_text(json.dumps(content))
        return folder

    return write


@pytest.mark.pretrained
def test_minilm_gives_the_vectors_of_sentence_transformers():
    encoder = load("sentence-transformers/all-MiniLM-L6-v2")
    short, long = encoder.encode_texts(["This is an example sentence", "Screw the wheel " * 300])
    np.testing.assert_allclose(short[:4], [0.067657, 0.063496, 0.048713, 0.079305], atol=1e-5)
    # Cut off at the recipe's 256 tokens, and not at the tokenizer's 512.
    np.testing.assert_allclose(long[:3], [-0.047726, -0.061605, -0.042460], atol=1e-5)


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [
        ({"pooling_mode_mean_tokens": True}, lambda rows: rows.mean(axis=0)),
        ({"pooling_mode_cls_token": True}, lambda rows: rows[0]),
        ({"pooling_mode_max_tokens": True}, lambda rows: rows.max(axis=0)),
        ({"pooling_mode": "lasttoken"}, lambda rows: rows[-1]),
        ({"pooling_mode": "mean_sqrt_len_tokens"}, lambda rows: rows.sum(0) / len(rows) ** 0.5),
        (
            {"pooling_mode": "weightedmean"},
            lambda rows: np.average(rows, axis=0, weights=1 + np.arange(len(rows))),
        ),
        (
            {"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": True},
            lambda rows: np.hstack([rows[0], rows.mean(axis=0)]),
        ),
    ],
)
def test_tokens_are_pooled_as_the_model_prescribes(with_recipe, pooling, pool):
    folder = with_recipe(pooling)
    expected = [pool(rows) for rows in token_vectors(folder)]
    np.testing.assert_allclose(load(folder).encode_texts(TEXTS), expected, atol=1e-5)


def test_the_prompt_the_length_limit_and_normalisation_are_followed(with_recipe):
    folder = with_recipe(
        {"pooling_mode": "mean"},
        (*STANDARD, "Normalize"),
        sentence_bert_config={"max_seq_length": 5},
        config_sentence_transformers={"default_prompt_name": "a", "prompts": {"a": "blue "}},
    )
    mean = token_vectors(folder, ["blue red lime"])[0].mean(axis=0)
    np.testing.assert_allclose(
        load(folder).encode_texts(TEXTS)[0], mean / np.linalg.norm(mean), atol=1e-5
    )


def test_without_a_recipe_every_attended_token_counts(tiny_bert):
    expected = [rows.mean(axis=0) for rows in token_vectors(tiny_bert)]
    np.testing.assert_allclose(load(tiny_bert).encode_texts(TEXTS), expected, atol=1e-5)


def test_the_mean_of_words_ignores_special_tokens_and_the_recipe(with_recipe):
    folder = with_recipe({"pooling_mode": "cls"}, (*STANDARD, "Dense", "Normalize"))
    expected = [rows[1:-1].mean(axis=0) for rows in token_vectors(folder)]
    vectors = load(folder, pooling="words").encode_texts(TEXTS)
    np.testing.assert_allclose(vectors, expected, atol=1e-5)


def test_the_pooling_file_changes_the_identity_but_not_the_revision(with_recipe):
    by_mean, by_max = (load(with_recipe({"pooling_mode": mode})) for mode in ("mean", "max"))
    assert by_mean.revision == by_max.revision
    assert by_mean.identity != by_max.identity


@pytest.mark.parametrize(
    ("pooling", "modules", "message"),
    [
        ({}, (*STANDARD, "Dense"), "got Transformer, Pooling, Dense"),
        ({"pooling_mode": "median"}, STANDARD, "expected a pooling mode .* got median"),
        ([], STANDARD, "sentence-transformers files cannot be read"),
    ],
)
def test_a_recipe_that_cannot_be_followed_is_refused(with_recipe, pooling, modules, message):
    with pytest.raises(InputError, match=message):
        load(with_recipe(pooling, modules))


def test_a_download_without_its_pooling_file_is_completed(with_recipe, monkeypatch):
    def snapshot(name, local_files_only=False, **options):
        folder = with_recipe({"pooling_mode": "cls"})
        if local_files_only:
            shutil.rmtree(folder / "1_Pooling")
        return folder

    monkeypatch.setattr(huggingface_hub, "snapshot_download", snapshot)
    assert (load("some/model").folder / "1_Pooling/config.json").exists()
