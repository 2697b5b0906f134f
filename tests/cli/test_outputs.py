"""One rule for every command: replace only what stepline wrote and nobody has changed."""

import json
import shutil
import stat
from pathlib import Path

import numpy as np
import pytest

import stepline
from stepline import Manual
from stepline._support.outputs import RECORD_FILE_NAME, is_as_written, write_output
from stepline.export.formats import FORMATS
from stepline.library.plan_page import write_plan
from tests.support import FORMATS as STORED
from tests.support.making import colour_video
from tests.support.planted import true_timeline

MINE = b"A person's work"


def visible_files(folder):
    return sorted(path for path in Path(folder).rglob("[!.]*") if path.is_file())


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    shots = [("red", 11), ("lime", 11), ("blue", 11)]
    return colour_video(tmp_path_factory.mktemp("film") / "film.mp4", shots)


def timeline_of(film, boundary=11):
    return true_timeline([[(0, boundary)], [(boundary, 22)], [(22, 33)]], 33, film, list("abc"))


@pytest.mark.parametrize("to", FORMATS)
def test_an_export_replaces_its_own_files_and_keeps_changed_ones(film, tmp_path, to):
    paths = stepline.export_timeline(timeline_of(film), to, tmp_path).paths
    for path in paths:
        path.chmod(0o640)
    stepline.export_timeline(timeline_of(film, 12), to, tmp_path)
    assert visible_files(tmp_path) == sorted(paths)
    assert {mode(path) for path in paths} == {0o640}

    for path in paths:
        path.write_bytes(MINE)
    notes = stepline.export_timeline(timeline_of(film), to, tmp_path).notes
    for path in paths:
        kept = path.with_stem(f"{path.stem}-earlier-1")
        assert (kept.read_bytes(), mode(kept), mode(path)) == (MINE, 0o640, 0o640)
        assert path.read_bytes() != MINE
        assert any(f"kept as {kept.name}" in note for note in notes)


def test_another_video_is_not_destroyed(run, film, tmp_path):
    timeline_of(film).save("out/timeline.json")
    before = colour_video(tmp_path / "holiday.mp4", [("white", 1)]).read_bytes()
    status, _, said = run("export", "out", "--to", "mp4", "-o", "holiday.mp4")
    assert (status, Path("holiday-earlier-1.mp4").read_bytes()) == (0, before)
    assert "kept as holiday-earlier-1.mp4" in said


def test_an_export_from_a_table_spares_the_manual(run, film, tmp_path):
    (manual := tmp_path / "shelf.md").write_bytes(MINE)
    timeline_of(film).model_copy(update={"manual": manual}).save("timeline.json")
    run("export", ".", "--to", "csv", "-o", "x.csv")
    status, _, said = run("export", "x.csv", "--to", "markdown", "-o", "shelf.md")
    assert (status, manual.read_bytes()) == (2, MINE)
    assert "shelf.md: this is one of the export's inputs" in said
    assert not Path("shelf-pictures").exists()


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("align colours.mp4 pictures", ["timeline.json", "report.html", "evidence.npz"]),
        ("align films pictures", ["summary.csv", "summary.html", "colours/report.html"]),
        ("steps pictures", ["manual.json", "contact-sheet.png"]),
    ],
)
def test_a_persons_files_in_the_output_folder_are_kept(run, colours, tiny_dinov2, command, names):
    Path("films").mkdir()
    shutil.copy(colours[0], "films")
    for path in (paths := [Path("out", name) for name in names]):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(MINE)
        path.chmod(0o600)
    words = [*command.split(), "-o", "out", *["--encoder", tiny_dinov2] * ("align" in command)]
    status, _, said = run(*words)
    assert status == 0
    for path in paths:
        kept = path.with_stem(f"{path.stem}-earlier-1")
        assert (kept.read_bytes(), mode(kept), mode(path)) == (MINE, 0o600, 0o600)
        assert kept.name in said
    before = visible_files("out")
    run(*words)
    assert visible_files("out") == before


def test_a_plan_keeps_a_persons_page(tmp_path):
    (tmp_path / "plan.html").write_bytes(MINE)
    write_plan([], "here", "there", tmp_path)
    assert (tmp_path / "plan-earlier-1.html").read_bytes() == MINE


@pytest.mark.parametrize("name", ["steps/05.png", "steps/notes.txt", "steps"])
def test_pictures_stay_out_of_a_persons_steps_folder(run, colours, name):
    (theirs := Path("out", name)).parent.mkdir(parents=True)
    theirs.write_bytes(MINE)
    said = run("steps", "pictures", "-o", "out")[2]
    assert "steps is not stepline's" in said
    shutil.copy("pictures/1.png", "pictures/5.png")
    run("steps", "pictures", "-o", "out")
    assert [step.image.parent.name for step in Manual.load("out/manual.json").steps] == [
        "steps-2"
    ] * 5
    assert theirs.read_bytes() == MINE
    assert list(Path("out/steps").glob("*")) == ([] if name == "steps" else [theirs])


def test_pictures_that_are_there_already_are_used_without_a_record(run, colours):
    run("steps", "pictures", "-o", "out")
    Path("out/steps", RECORD_FILE_NAME).unlink()
    before = visible_files("out")
    run("steps", "pictures", "-o", "out")
    assert visible_files("out") == before


def test_trimming_the_cache_spares_files_that_are_named_like_entries(run, private_cache):
    theirs = [private_cache / "v1/scans" / ("a" * 64 + ".npz")]
    theirs += [
        private_cache / "v1/previews" / name for name in ("b" * 64 + "-1.mp4", f".{'c' * 32}.mp4")
    ]
    for path in theirs:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(MINE)
    theirs.append(theirs[0].with_stem("d" * 64))
    np.savez(theirs[-1], rows=np.ones(3))
    write_output(preview := theirs[1].with_stem("e" * 64 + "-1"), b"a preview")
    write_output(changed := theirs[1].with_stem("f" * 64 + "-1"), b"a preview")
    changed.write_bytes(MINE)
    assert run("cache", "--trim", "0")[0] == 0
    assert all(path.exists() for path in [*theirs, changed])
    assert not preview.exists()


@pytest.mark.parametrize("record", [b"", b"[]", b'{"format": "stepline.written/1", "sha256": 3}'])
def test_a_damaged_record_keeps_everything(tmp_path, record):
    write_output(tmp_path / "a.txt", "first")
    (tmp_path / RECORD_FILE_NAME).write_bytes(record)
    write_output(tmp_path / "a.txt", "second")
    assert [path.read_text() for path in visible_files(tmp_path)] == ["first", "second"]


def test_version_1_of_the_record_opens():
    folder = STORED / "written-1"
    assert list(json.loads((folder / RECORD_FILE_NAME).read_bytes())["sha256"]) == ["guide.md"]
    assert is_as_written(folder / "guide.md")
