import logging
import os
import sys

import pytest
from hypothesis import settings

from stepline import train
from stepline.cli import main
from stepline.library.verifying.verifier import Verifier
from tests.support import libraries, making, planted, planted_plans
from tools.browser import open_chromium

pytest.register_assert_rewrite("tests.support.docs", "tests.support.parsers")

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# The tests that are marked `pretrained` take this back.
os.environ["STEPLINE_VERIFIER_MODEL"] = "none"

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("STEPLINE_CACHE", str(folder))
    return folder


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Run the command line in `tmp_path`. Returns the exit status, standard output and error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")
    # `main` sets a handler on this test's stream, which is closed afterwards.
    monkeypatch.setattr(logging.getLogger("stepline"), "handlers", [])

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["stepline", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def reads_not_yet(monkeypatch):
    """In place of the verifier, something that only takes "not yet" for a step still to be done."""
    monkeypatch.setattr(Verifier, "load", lambda *_: libraries.NotYetReader())


@pytest.fixture
def colours(tmp_path):
    """A video of four coloured shots, and a folder with a picture of each."""
    video = making.colour_video(tmp_path / "colours.mp4", making.SHOTS)
    return video, making.colour_pictures(tmp_path / "pictures", [name for name, _ in making.SHOTS])


@pytest.fixture(scope="session")
def tiny_dinov2(tmp_path_factory):
    """A model folder with a small, random DINOv2."""
    import torch
    from transformers import Dinov2Config, Dinov2Model

    folder = tmp_path_factory.mktemp("tiny-dinov2")
    torch.manual_seed(0)
    config = Dinov2Config(hidden_size=32, num_hidden_layers=1, num_attention_heads=2, image_size=28)
    Dinov2Model(config).save_pretrained(folder)
    settings = '{"image_mean": [0.5, 0.5, 0.5], "image_std": [0.25, 0.25, 0.25]}'
    (folder / "preprocessor_config.json").write_text(settings)
    return folder


@pytest.fixture(scope="session")
def tiny_siglip(tmp_path_factory):
    """A model folder with a random SigLIP of one layer, as wide as the default one."""
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import SiglipConfig, SiglipModel

    folder = tmp_path_factory.mktemp("tiny-siglip")
    words = ["<pad>", "<unk>", "</s>", *(name for name, _ in making.SHOTS)]
    sizes = {"num_hidden_layers": 1, "intermediate_size": 8}
    texts = {
        "vocab_size": len(words),
        "max_position_embeddings": 6,
        "bos_token_id": 0,
        "eos_token_id": 2,
    }
    torch.manual_seed(0)
    config = SiglipConfig(text_config=sizes | texts, vision_config=sizes | {"image_size": 32})
    SiglipModel(config).save_pretrained(folder)
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(words)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing(
        "$A </s>", special_tokens=[("</s>", 2)]
    )
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text('{"pad_token": "<pad>"}')
    settings = '{"image_mean": [0.5, 0.5, 0.5], "image_std": [0.5, 0.5, 0.5]}'
    (folder / "preprocessor_config.json").write_text(settings)
    return folder


@pytest.fixture(scope="session")
def planted_data(tmp_path_factory):
    return planted.write_data_set(tmp_path_factory.mktemp("planted"))


@pytest.fixture
def one_thread():
    """Tiny models run faster on one."""
    import torch

    count = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(count)


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """A model folder with a small, random BERT that knows four colours."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("tiny-bert")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *(name for name, _ in making.SHOTS)]
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(words), num_hidden_layers=1, **sizes)).save_pretrained(
        folder
    )
    BertTokenizer({word: index for index, word in enumerate(words)}).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def planted_plans_data(tmp_path_factory):
    return planted_plans.write_data_set(tmp_path_factory.mktemp("planted-plans"))


@pytest.fixture(scope="session")
def osef_run(tmp_path_factory, planted_plans_data, tiny_bert):
    """An OSEF with an endpoint head, trained on the planted plans."""
    folder = tmp_path_factory.mktemp("osef")
    model = {"name": "osef", "spans": "endpoints"}
    config = planted_plans.write_config(
        folder / "osef.toml", tiny_bert, model, samples_per_epoch=2500
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STEPLINE_CACHE", str(folder / "cache"))
        train(config, planted_plans_data, folder / "run", progress=False)
    return folder / "run"


@pytest.fixture(scope="session")
def browser():
    with open_chromium() as opened:
        yield opened
