"""A command that is stopped at any of its writes loses nothing, and can be run again."""

import errno
import os
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from stepline._support.files import TEMPORARY_PREFIX
from tests.support import making, planted

pytestmark = pytest.mark.usefixtures("one_thread")

KILLED = (
    "import os, runpy; os.fsync = lambda _: os._exit(9); "
    "runpy.run_module('stepline', run_name='__main__')"
)
COMMANDS = {
    "align": "align colours.mp4 pictures -o out --encoder {model} --pin 1={version}-3 --no-cache",
    "export": "export data/{version}/timeline.json --to clips -o out",
    "extract": "data extract --data data -o out --set data.seconds_per_row=1 "
    "--set data.video_encoder={model} --set data.picture_encoder={model}",
}


def contents():
    files = (path for path in Path("out").rglob("[!.]*") if path.is_file())
    return {path: path.read_bytes() for path in files if "earlier" not in path.name}


@pytest.fixture
def command_of(tmp_path, colours, tiny_dinov2):
    """The second version of a command overwrites files of the first, or adds to them."""

    def command_of(name, version):
        video = making.colour_video(tmp_path / f"data/{version}/a.mp4", making.SHOTS[version:])
        spans, pictures = [[(0, 1)], [(1, 1 + version)]], sorted(colours[1].iterdir())[:2]
        timeline = planted.true_timeline(
            spans, (8.7, 4.6)[version - 1], video, [None] * 2, pictures
        )
        timeline.save(video.with_name("timeline.json"))
        return COMMANDS[name].format(model=tiny_dinov2, version=version).split()

    for version in "12":
        (tmp_path / "data" / version).mkdir(parents=True)
    return command_of


@pytest.mark.parametrize(
    "fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space")], ids=repr
)
@pytest.mark.parametrize("name", COMMANDS)
def test_every_file_is_the_old_or_the_new_one(run, command_of, monkeypatch, name, fault):
    assert run(*command_of(name, 1))[0] == 0
    old, second = contents(), command_of(name, 2)
    shutil.copytree("out", "first")
    assert run(*second)[0] == 0
    new = contents()
    assert new != old
    for allowed in count():
        shutil.rmtree("out")
        shutil.copytree("first", "out")
        writes = count()

        def fsync(_, writes=writes, allowed=allowed):
            if next(writes) >= allowed:
                raise fault

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fsync)
            status, _, error = run(*second)
        if status == 0:
            break
        assert "Traceback" not in error
        assert old.keys() <= contents().keys()
        assert all(data in (old.get(path), new[path]) for path, data in contents().items())
        assert not list(Path("out").rglob(f"{TEMPORARY_PREFIX}*"))
        assert run(*second)[0] == 0
        assert contents() == new
    assert allowed > 1


def test_a_kill_while_writing_leaves_the_earlier_files(run, command_of):
    run(*command_of("export", 1))
    old, second = contents(), command_of("export", 2)
    assert subprocess.run([sys.executable, "-c", KILLED, *second], check=False).returncode == 9
    assert contents() == old
    assert run(*second)[0] == 0


def test_two_processes_share_the_cache(run, command_of, private_cache):
    command = [sys.executable, "-m", "stepline", *command_of("align", 1)[:-1]]
    processes = [subprocess.Popen([*command, "-o", name]) for name in ("one", "two")]
    assert [process.wait() for process in processes] == [0, 0]
    assert Path("one/timeline.json").read_text() == Path("two/timeline.json").read_text()
    assert not list(private_cache.rglob(".*"))
