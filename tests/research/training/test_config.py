import pytest

from stepline import InputError
from stepline.research.training.config import config_toml, parse_overrides, read_config
from stepline.research.training.loop import learning_rate
from stepline.research.training.settings import StageSettings
from tests.support import FORMATS, ROOT

CONFIGS = ROOT / "configs"


def read(folder, text, *assignments):
    (folder / "config.toml").write_text(text, encoding="utf-8")
    return read_config(folder / "config.toml", parse_overrides(list(assignments)))


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*/*.toml")), ids=lambda path: path.stem)
def test_every_shipped_configuration_reads_and_survives_being_stored(path, tmp_path):
    config = read_config(path)
    assert path.parent.name in (config.data.source, "planners")
    assert read(tmp_path, config_toml(config)) == config


@pytest.mark.parametrize(("source", "rate"), [("iaw", 1e-4), ("youcook2", 5e-5)])
def test_the_papers_schedule(source, rate):
    training = read_config(CONFIGS / source / "composite.toml").training
    halvings = {0: 0, 2: 0, 3: 1, 7: 2, 15: 3, 29: 3, 30: 4, 59: 5}
    for epoch, count in halvings.items():
        assert learning_rate(training, epoch, 0.5) == rate / 2**count


def test_the_cosine_schedule_warms_up():
    settings = StageSettings(epochs=100, learning_rate=1.0, schedule="cosine", warm_up_epochs=1.0)
    rates = [learning_rate(settings, epoch, share) for epoch, share in [(0, 0.5), (50, 0), (99, 1)]]
    assert rates == pytest.approx([0.5, 0.5, 0], abs=1e-3)


def test_set_beats_the_file_which_beats_the_one_it_extends(tmp_path):
    (tmp_path / "base.toml").write_text("seed = 1\n[training]\nepochs = 2\nbatch_size = 3")
    config = read(
        tmp_path,
        'extends = "base.toml"\nmodel.name = "composite"\n[training]\nepochs = 4',
        *["seed=5", "model.mask=B", "alignment.enabled=True", "training.learning_rate=1"],
    )
    assert (config.seed, config.training.epochs, config.training.batch_size) == (5, 4, 3)
    assert (config.model.mask, config.alignment.enabled, config.training.learning_rate) == (
        "B",
        True,
        1,
    )


def test_version_1_keeps_the_stacks_learning_rate(tmp_path):
    stored = (FORMATS / "config-2.toml").read_text()
    assert read(tmp_path, stored).model.stack_rate == 0.03
    earlier = stored.replace("config/2", "config/1").replace("stack_rate = 0.03", "")
    assert read(tmp_path, earlier).model.stack_rate == 1
    assert read(tmp_path, earlier.replace('"conv"', '"pool"')).model.stack_rate == 0.03


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_windows_saves_it(encoding, tmp_path):
    (tmp_path / "saved.toml").write_bytes("# café\r\nseed = 7\r\n".encode(encoding))
    assert read_config(tmp_path / "saved.toml").seed == 7


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("training.learnig_rate = 1.0", 'did you mean "training.learning_rate"'),
        ("training.lr = 1.0", 'did you mean "training.learning_rate"'),
        ("trainig.epochs = 1", 'did you mean "training.epochs"'),
        ("epochs = 1", 'did you mean "training.epochs"'),
        ("training.seed = 1", 'did you mean "seed"'),
        ("model.widht = 1", 'did you mean "model.width"'),
        ('model.mask = "A"', 'no setting of the model "best", only of composite, composite-eatr'),
        ('model.name = "Composit"', 'did you mean "composite"'),
        ("training.epochs = 0", "training.epochs: the value should be greater than 0, but is 0"),
        ('training.epochs = "many"', "training.epochs: the value should be a valid integer"),
        ('[model]\nname = "eatr"\nheads = 7', r"model: the width \(256\) must be even and a mult"),
        ('extends = "config.toml"', "not lead back"),
        ('[model]\nname = "composite-eatr"\nslots = 2', "cannot pick 3 queries from 2 slots"),
        ('format = "stepline.config/3"', "newer than this stepline"),
        ("[training", "not valid TOML"),
        ("# nothing", "is empty"),
    ],
)
def test_a_fault_names_the_file_and_the_way_out(text, message, tmp_path):
    with pytest.raises(InputError, match=f"config.toml: .*{message}"):
        read(tmp_path, text)


@pytest.mark.parametrize("assignment", ["sed=1", "seed", "seed=-1"])
def test_a_fault_in_set_is_not_blamed_on_the_file(assignment, tmp_path):
    with pytest.raises(InputError, match=r"^--set: .*seed"):
        read(tmp_path, "seed = 1", assignment)
