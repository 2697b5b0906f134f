import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import stepline
from tests.support.making import SHOTS, ColourEncoder, colour_video, intervals

PROGRAM = """
import json, pathlib, stepline
from tests.support.dying import DyingEncoder
aligner = stepline.Aligner("pictures", encoders=[DyingEncoder(pathlib.Path.cwd())], progress=False)
result = aligner.align_folder("videos", output="there", ray="local")
print(json.dumps([list(map(str, result.timelines)), list(map(str, result.failed.values()))]))
"""


@pytest.mark.ray
def test_two_workers_of_which_one_is_killed_give_the_results_of_one_process(colours, tmp_path):
    (videos := tmp_path / "videos").mkdir()
    for at in range(4):
        colour_video(videos / f"{at}.mp4", [(colour, seconds + at) for colour, seconds in SHOTS])
    (videos / "2.srt").write_text("no subtitles")
    (videos / "bad.mp4").write_text("no video")
    environment = os.environ | {
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "RAY_OVERRIDE_RESOURCES": '{"CPU": 4}',
        # Or Ray's workers would give way to the other tests for minutes.
        "RAY_worker_niceness": "0",
    }
    ended = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        env=environment,
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert ended.returncode == 0, ended.stderr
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


def test_ray_needs_a_folder_of_videos_and_one_for_the_results(run, colours):
    status, _, error = run("align", *colours, "--ray", "local")
    assert (status, "--ray shares out a folder" in error) == (2, True)
    with pytest.raises(stepline.InputError, match="needs `output`"):
        stepline.Aligner(colours[1]).align_folder(colours[0].parent, ray="local")
