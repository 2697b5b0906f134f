import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import stepline
from stepline.alignment import batches
from tests.support.making import SHOTS, ColourEncoder, colour_video, intervals

PROGRAM = """
import json, pathlib, stepline
from tests.support.dying import DyingEncoder
aligner = stepline.Aligner("pictures", encoders=[DyingEncoder(pathlib.Path.cwd())], progress=False)
result = aligner.align_folder("videos", output="there", ray="local")
print(json.dumps([list(map(str, result.timelines)), list(map(str, result.failed.values()))]))
"""
DEADLY_PROGRAM = """
import json
from stepline._support.on_ray import map_on_ray
from tests.support.dying import double_or_die
outcomes = dict(map_on_ray(lambda: double_or_die, [1, 0, 3], ["a", "b", "c"], "local", "cpu"))
print(json.dumps([str(outcomes[at]) for at in range(3)]))
"""


def run_program(program, folder):
    environment = os.environ | {
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "RAY_OVERRIDE_RESOURCES": '{"CPU": 4}',
        # Or Ray's workers would give way to the other tests for minutes.
        "RAY_worker_niceness": "0",
    }
    ended = subprocess.run(
        [sys.executable, "-c", program], env=environment, cwd=folder, capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stderr
    assert "DeprecationWarning" not in ended.stderr
    return ended


@pytest.mark.ray
def test_two_workers_of_which_one_is_killed_give_the_results_of_one_process(colours, tmp_path):
    (videos := tmp_path / "videos").mkdir()
    for at in range(4):
        colour_video(videos / f"{at}.mp4", [(colour, seconds + at) for colour, seconds in SHOTS])
    (videos / "2.srt").write_text("no subtitles")
    (videos / "bad.mp4").write_text("no video")
    ended = run_program(PROGRAM, tmp_path)
    aligned, [error] = json.loads(ended.stdout)
    assert (tmp_path / "killed").read_text() == "2"
    assert aligned == [f"videos/{at}.mp4" for at in range(4)]
    assert error.startswith("videos/bad.mp4: this is not a video")
    assert "2.srt" in ended.stderr

    aligner = stepline.Aligner(colours[1], encoders=[ColourEncoder()], cache=False)
    here = aligner.align_folder(videos, output=tmp_path / "here")
    for video, timeline in here.timelines.items():
        assert intervals(stepline.Timeline.load(tmp_path / "there" / video.stem)) == intervals(
            timeline
        )
    summaries = [(tmp_path / name / "summary.csv").read_text() for name in ("here", "there")]
    assert summaries[0] == summaries[1]


@pytest.mark.ray
def test_a_video_that_kills_every_worker_fails_alone(tmp_path):
    outcomes = json.loads(run_program(DEADLY_PROGRAM, tmp_path).stdout)
    assert outcomes == ["2", "b: 4 workers died on it, perhaps for lack of memory", "6"]


def test_an_earlier_result_does_not_pass_for_that_of_a_worker_with_its_own_disk(
    colours, tmp_path, monkeypatch
):
    (videos := tmp_path / "videos").mkdir()
    shutil.copy(colours[0], videos)
    aligner = stepline.Aligner(colours[1], encoders=[ColourEncoder()], cache=False)
    aligner.align_folder(videos, output=(output := tmp_path / "out"))
    before = sorted(output.rglob("*"))

    def map_elsewhere(start, items, *_):
        output.rename(tmp_path / "hidden")
        try:
            timeline = start()(items[0])
        finally:
            shutil.rmtree(output, ignore_errors=True)
            (tmp_path / "hidden").rename(output)
        yield 0, timeline

    monkeypatch.setattr(batches, "map_on_ray", map_elsewhere)
    with pytest.raises(stepline.InputError, match="out: Ray's workers do not share this folder"):
        aligner.align_folder(videos, output=output, ray="auto")
    assert sorted(output.rglob("*")) == before


def test_ray_needs_a_folder_of_videos_and_one_for_the_results(run, colours):
    status, _, error = run("align", *colours, "--ray", "local")
    assert (status, "--ray shares out a folder" in error) == (2, True)
    with pytest.raises(stepline.InputError, match="needs `output`"):
        stepline.Aligner(colours[1]).align_folder(colours[0].parent, ray="local")
