"""The docs' commands and Python examples, run as they are written, with their results checked.

They run among the files of `tests/support/docs/workshop.py`, with tiny models in place of the
pretrained ones. An example of a kind that has no check fails.
"""

import json
import re
import shlex
import shutil
import threading
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

import stepline
from stepline.features.encoders import pretrained
from stepline.research.training.config import read_config
from stepline.viewer import serving
from tests.support import ROOT
from tests.support.docs import calls, commands, workshop

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
# Their commands need public data sets, which tests do not have.
PARSED_ONLY = {"benchmarks.md", "grounders.md", "planning.md", "sources.md"}
# tests/research/test_registry.py runs its examples on data that can be learnt.
RUN_ELSEWHERE = "extending.md"
SHELF = "align shelf.mp4 shelf.pdf -o shelf"
EARLIER_COMMANDS = {
    "exports.md": [SHELF],
    "viewer.md": [SHELF, "library add shop shelf.mp4"],
    "library.md": ["align monday.mp4 shelf.pdf -o monday"],
    "questions.md": ["library add shop videos --manual shelf.pdf"],
}
BRIEFLY = ["--set=training.epochs=1", "--set=training.samples_per_epoch=64"]


def page_name(page):
    return page.name


def examples(page):
    """In the page's order: each command as a list of words, and each Python block as a string."""
    pattern = r"(?ms)^( *)```(sh|bash|shell|python|py)\n(.*?)```"
    for indent, language, block in re.findall(pattern, page.read_text(encoding="utf-8")):
        if language.startswith("py"):
            yield re.sub(f"(?m)^{indent}", "", block)
            continue
        for line in re.split(r"\n|&&", block.replace("\\\n", "")):
            if (words := shlex.split(line, comments=True))[:1] == ["stepline"]:
                yield words[1:]


def runnable(page):
    if page.name == RUN_ELSEWHERE:
        return []
    is_parsed_only = page.name in PARSED_ONLY
    return [example for example in examples(page) if isinstance(example, str) or not is_parsed_only]


def file_states():
    files = (path for path in Path().rglob("[!.]*") if path.is_file())
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in files}


@pytest.fixture(scope="module")
def workshop_files(tmp_path_factory):
    workshop.write_files(folder := tmp_path_factory.mktemp("workshop"))
    return folder


@pytest.fixture
def served(monkeypatch):
    """A viewer is asked for its page and its data, and is then stopped. Holds its answers."""
    answers, serve = {}, serving.Server.run

    def serve_briefly(server):
        (thread := threading.Thread(target=serve, args=[server])).start()
        try:
            for path in ("", "api/timeline", "api/library", "api/review", "api/contents"):
                with closing(HTTPConnection(serving.HOST, server.port)) as connection:
                    connection.request("GET", f"/{server.token}/{path}")
                    answers[path] = connection.getresponse().read().decode()
        finally:
            server.stop()
            thread.join()

    monkeypatch.setattr(serving.Server, "run", serve_briefly)
    monkeypatch.setattr("webbrowser.open", lambda url: None)
    return answers


@pytest.fixture
def try_examples(
    run, served, workshop_files, tmp_path, monkeypatch, tiny_siglip, tiny_dinov2, tiny_bert, capsys
):
    """Runs and checks examples in the workshop. Python blocks share their variables."""
    shutil.copytree(workshop_files, tmp_path, dirs_exist_ok=True)
    models = {"google": tiny_siglip, "facebook": tiny_dinov2}
    monkeypatch.setattr(
        pretrained, "_download", lambda name, _: models.get(name.split("/")[0], tiny_bert)
    )
    # So wide that no path in a table is wrapped.
    monkeypatch.setenv("COLUMNS", "400")
    workshop.teach_the_encoders(monkeypatch)
    checked_calls, variables = calls.check_every_call(monkeypatch), {"stepline": stepline}

    def try_command(words):
        check, before = commands.check_of(command := commands.understand(words)), file_states()
        status, printed, notes = run(*words, *BRIEFLY * (command.kind == "train"))
        assert status == 0, notes
        written = {path for path, state in file_states().items() if state != before.get(path)}
        assert not any((workshop_files / path).exists() for path in written)
        for document in (path for path in written if path.suffix == ".json"):
            json.loads(document.read_bytes())
        check(commands.Outcome(printed, notes, written, served))

    def try_program(program):
        checked_calls.clear()
        exec(compile(program, calls.EXAMPLE_FILE_NAME, "exec"), variables)
        printed = capsys.readouterr().out
        assert checked_calls or printed, "this example does nothing that can be checked"
        assert printed or "print(" not in program

    def try_examples(examples):
        for example in examples:
            try:
                try_program(example) if isinstance(example, str) else try_command(example)
            except Exception as error:
                error.add_note(f"in the example {example}")
                raise

    return try_examples


@pytest.mark.usefixtures("one_thread")
@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=page_name)
def test_the_examples_give_the_right_results(page, try_examples, tmp_path):
    if page.name == "training.md":
        workshop.write_corrected_shop(tmp_path)
    try_examples([*map(str.split, EARLIER_COMMANDS.get(page.name, [])), *runnable(page)])


@pytest.mark.parametrize("example", [["score", "a", "b"], "stepline.score('a', 'b')"], ids=str)
def test_an_example_without_a_check_fails(example, try_examples, monkeypatch):
    for checks in (commands.CHECKS, calls.CHECKS):
        monkeypatch.delitem(checks, "score", raising=False)
    with pytest.raises(pytest.fail.Exception, match="score` has no check"):
        try_examples([example])


@pytest.mark.parametrize("name", sorted(PARSED_ONLY))
def test_the_commands_on_public_data_are_understood(name):
    lines = [example for example in examples(ROOT / "docs" / name) if isinstance(example, list)]
    assert lines
    for words in lines:
        commands.understand(words)
        for config in (word for word in words if word.endswith(".toml")):
            read_config(Path(config))


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_every_link_leads_somewhere(page):
    text = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for name, section in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists(), name
        if section:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert section in [
                re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles
            ]
