"""The docs' commands, run as they are written, with tiny models in place of the pretrained ones."""

import re
import shlex
import shutil
from itertools import islice, permutations
from pathlib import Path

import pytest
import typer
from PIL import Image

import stepline
from stepline.cli.commands import app
from stepline.features.encoders import pretrained
from stepline.research.training.config import read_config
from stepline.viewer import serving
from tests.manual.pdfs import Sheet
from tests.manual.test_pdf_written import COLOURS, TEXTS
from tests.support import ROOT, making, planted

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
SHADES = [*COLOURS, "purple", "cyan", "pink"]
# These need public data sets, which tests do not have.
PARSED_ONLY = {"grounders.md", "planning.md", "sources.md"}
SHELF = "align shelf.mp4 shelf.pdf -o shelf"
EARLIER_COMMANDS = {
    "exports.md": [SHELF],
    "viewer.md": [SHELF, "library add shop shelf.mp4"],
    "library.md": ["align monday.mp4 shelf.pdf -o monday"],
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    lines = re.split(r"\n|&&", "\n".join(blocks(page, "sh")).replace("\\\n", ""))
    return [
        own[1:] for line in lines if (own := shlex.split(line, comments=True))[:1] == ["stepline"]
    ]


@pytest.fixture
def desk(tmp_path, monkeypatch, tiny_siglip, tiny_dinov2, tiny_bert):
    """The files that the docs speak of."""
    models = {"google": tiny_siglip, "facebook": tiny_dinov2}
    monkeypatch.setattr(
        pretrained, "_download", lambda name, _: models.get(name.split("/")[0], tiny_bert)
    )
    monkeypatch.setattr(serving.Server, "run", lambda viewer: None)
    monkeypatch.setattr("webbrowser.open", lambda url: None)
    sheet = Sheet(tmp_path / "shelf.pdf")
    for index, colour in enumerate(SHADES):
        sheet.text(50, 90 + 95 * index, f"{index + 1}. {TEXTS[index % 4]}")
        sheet.photo(380, 90 + 95 * index, 100, 70, colour)
    shutil.copy(sheet.save(), tmp_path / "manual.pdf")
    Image.new("RGB", (40, 30), "blue").save(tmp_path / "photo.jpg")
    making.colour_video(tmp_path / "shelf.mp4", [(own, 25) for own in SHADES])
    for name in ("monday", "new"):
        making.colour_video(tmp_path / f"{name}.mp4", [(own, len(name)) for own in SHADES])
    (tmp_path / "videos").mkdir()
    for index, order in enumerate(islice(permutations(SHADES), 0, 12)):
        making.colour_video(tmp_path / f"videos/{index}.mp4", [(own, 2) for own in order])
    shutil.copytree(tmp_path / "videos", tmp_path / "week", ignore=shutil.ignore_patterns("[2-9]*"))
    return tmp_path


def corrected_shop(desk):
    shutil.copy(desk / "monday.mp4", shutil.copytree(desk / "videos", desk / "shop"))
    pictures = sorted(making.colour_pictures(desk / "pictures", SHADES).iterdir())
    for index, order in enumerate(islice(permutations(SHADES), 0, 12)):
        spans = [[(2 * order.index(own), 2 * order.index(own) + 2)] for own in SHADES]
        timeline = planted.true_timeline(spans, 14, desk / f"shop/{index}.mp4", SHADES, pictures)
        timeline.save(desk / f"shop/{index}/timeline.json")


@pytest.mark.usefixtures("one_thread")
@pytest.mark.parametrize(
    "page",
    [own for own in PAGES if commands(own) and own.name not in PARSED_ONLY],
    ids=lambda own: own.name,
)
def test_the_commands_run(page, desk, run):
    if page.name == "training.md":
        corrected_shop(desk)
    for command in [*map(str.split, EARLIER_COMMANDS.get(page.name, [])), *commands(page)]:
        briefly = ["--set=training.epochs=1", "--set=training.samples_per_epoch=16"]
        status, _, error = run(*command, *briefly * (command[0] == "train"))
        assert status == 0, (command, error)
    for program in blocks(page, "python"):
        exec(program, {"stepline": stepline})


@pytest.mark.parametrize("name", sorted(PARSED_ONLY))
def test_the_commands_on_public_data_are_understood(name):
    assert commands(ROOT / "docs" / name)
    for words in commands(ROOT / "docs" / name):
        command = typer.main.get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        for config in (own for own in words if own.endswith(".toml")):
            read_config(Path(config))
        command.make_context("stepline", words)


@pytest.mark.parametrize("page", PAGES, ids=lambda own: own.name)
def test_every_link_leads_somewhere(page):
    text = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for name, section in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists(), name
        if section:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert section in [
                re.sub(r"[^\w -]", "", own).lower().replace(" ", "-") for own in titles
            ]
