"""Mirrored and interlaced videos look as in a player, wherever their frames are shown."""

import av
import numpy as np
import pytest
from PIL import Image

import stepline
from stepline._support.cache import Cache
from stepline.media.scan import scan_video
from stepline.media.transcoding import PREVIEWS, transcode
from tests.support.planted import true_timeline
from tests.support.recordings import record

UPRIGHT = np.zeros((64, 96, 3), np.uint8)
UPRIGHT[:32, :32], UPRIGHT[:32, 32:], UPRIGHT[32:, :32] = (200, 0, 0), (0, 200, 0), (0, 0, 200)
# A display matrix takes the stored (x, y) to (ax + cy, bx + dy). With each, what must be stored.
MATRICES = {
    (1, 0, 0, 1): UPRIGHT,
    (-1, 0, 0, 1): UPRIGHT[:, ::-1],
    (1, 0, 0, -1): UPRIGHT[::-1],
    (-1, 0, 0, -1): UPRIGHT[::-1, ::-1],
    (0, 1, 1, 0): UPRIGHT.swapaxes(0, 1),
    (0, 1, -1, 0): UPRIGHT[:, ::-1].swapaxes(0, 1),
    (0, -1, 1, 0): UPRIGHT[::-1].swapaxes(0, 1),
    (0, -1, -1, 0): UPRIGHT[::-1, ::-1].swapaxes(0, 1),
}


def pictures_everywhere(path, folder, seconds):
    """The frame at `seconds` of one second of video, by where it is shown."""
    video = scan_video(path, Cache.open())
    timeline = true_timeline([[(0, 1)]], 1, path)
    timeline.steps[0] = timeline.steps[0].model_copy(update={"still": seconds})
    files = {
        to: stepline.export_timeline(timeline, to, folder / f"out.{to}").paths[0]
        for to in ("stills", "clips", "mp4", "mkv")
    }
    transcode(video, folder / "preview.mp4", (0, 1), PREVIEWS["mp4"])
    pictures = {"encoders": next(video.contents_at([seconds], 999))}
    pictures["stills"] = Image.open(files["stills"])
    for name in ("mp4", "mkv"):
        [pictures[name]] = scan_video(files[name], Cache(None)).pictures_at([seconds], 999)
    for name, copy in (("clips", files["clips"]), ("preview", folder / "preview.mp4")):
        with av.open(copy) as file:
            frame = list(file.decode(video=0))[int(seconds * 10)]
            assert not frame.interlaced_frame
            assert "DISPLAYMATRIX" not in frame.side_data
            pictures[name] = frame.to_image()
    return {name: np.asarray(picture, int) for name, picture in pictures.items()}


@pytest.mark.parametrize("entries", MATRICES, ids=str)
def test_each_display_matrix_is_applied(tmp_path, entries):
    a, b, c, d = (65536 * entry for entry in entries)
    path = record(
        tmp_path / "a.mp4",
        [np.ascontiguousarray(MATRICES[entries])] * 10,
        sound=None,
        prepare=lambda _, stream: stream.set_display_matrix([a, b, 0, c, d, 0, 0, 0, 2**30]),
    )
    for name, picture in pictures_everywhere(path, tmp_path, 0.55).items():
        assert picture.shape == UPRIGHT.shape, name
        assert abs(picture - UPRIGHT).mean() < 5, name


def scene(field):
    """A bar that moves on with each field, above still lines one pixel high."""
    picture = np.full((96, 192, 3), 60, np.uint8)
    picture[:48, 8 * field : 8 * field + 24] = 220
    picture[64::8] = 220
    picture[69::8] = 220
    return picture


@pytest.mark.parametrize(
    ("name", "codec", "options", "first_row"),
    [
        ("top.mts", "libx264", {"qp": "4"}, 0),
        ("bottom.mts", "libx264", {"qp": "4"}, 1),
        ("disc.ts", "mpeg2video", {"qmax": "2"}, 0),
    ],
)
def test_interlaced_frames_show_their_first_field_without_combs(
    tmp_path, name, codec, options, first_row
):
    frames = [scene(2 * index + 1) for index in range(10)]
    for index, frame in enumerate(frames):
        frame[first_row::2] = scene(2 * index)[first_row::2]
    order = ("tff", "bff")[first_row]
    path = record(
        tmp_path / name, frames, codec=codec, options=options, sound=None, field_order=order
    )
    for place, picture in pictures_everywhere(path, tmp_path, 0.55).items():
        errors = abs(picture - scene(10))
        assert errors[4:44].max() < 60, f"{place}: the bar is combed"
        assert errors[60:92].max() < 60, f"{place}: the still lines are lost"
    [last] = scan_video(path, Cache(None)).pictures_at([0.95], 999)
    assert abs(np.asarray(last, int) - scene(18))[4:44].max() < 60
