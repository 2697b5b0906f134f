"""Exporting a video for the tests, and looking into the result."""

import av
import numpy as np
import pytest

import stepline
from tests.support.making import with_tracks
from tests.support.planted import true_timeline
from tests.support.recordings import played_frames, record

BOTH = pytest.mark.parametrize("to", ["mp4", "mkv"])


def export(video, to, seconds):
    """With a second step from 1 s on. Returns the first file, and the notes as one text."""
    timeline = true_timeline([[(0, 1)], [(1, seconds)]], seconds, video)
    paths, notes = stepline.export_timeline(timeline, to, video.with_name(f"out.{to}"))
    return paths[0], " ".join(notes)


def codecs(path):
    with av.open(path) as file:
        streams = [stream for stream in file.streams if stream.type != "data"]
        return [stream.codec_context and stream.codec_context.name for stream in streams]


def assert_plays(path, numbers, late_seconds=0.002, expected_times=None):
    """These frames and no others, ten a second from zero, under the chapters of `export`."""
    times, found = zip(*played_frames(path), strict=True)
    assert found == tuple(numbers)
    expected_times = np.arange(len(found)) / 10 if expected_times is None else expected_times
    assert times == pytest.approx(expected_times, abs=late_seconds)
    with av.open(path) as file:
        assert [chapter["start"] * chapter["time_base"] for chapter in file.chapters()] == [0, 1]


def with_subtitles(folder, name, texts):
    """An MKV with a SubRip track, which has a cue in the first half of each second."""
    cues = [
        f"{at + 1}\n00:00:0{at},000 --> 00:00:0{at},500\n{text}\n" for at, text in enumerate(texts)
    ]
    (folder / "cues.srt").write_text("\n".join(cues), encoding="utf-8")
    plain = record(folder / "plain.mp4", range(10 * len(texts)), sound=None)
    return with_tracks(folder / name, plain, "flac", folder / "cues.srt")
